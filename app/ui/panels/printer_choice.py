"""Lists the printers, and chooses one."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPalette, QStandardItemModel
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.document.base.events import Change
from app.document.document import Document
from app.plate.printer import Printer, by_maker
from app.printers.catalogue import known_printers, own_folder
from app.ui.widgets.controls import RIGHT, label, plain_tip, show_text
from app.ui.widgets.inputs import ChoiceBox

_ROUTE = Qt.ItemDataRole.UserRole
_GAP = 8


class PrinterChoice:
    """Its owner places `box`, and `complaints`, which names the printers' files that cannot be read."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._printers: dict[str, Printer] = {}
        self.box = _PrinterBox()
        self.box.setAccessibleName("Printer")
        self.box.setToolTip(plain_tip(f"The resin printer. Add your own as NAME.toml in {own_folder()}"))
        self.box.changed.connect(lambda name: document.printing.choose(self._printers.get(name)))
        self.complaints = label(role="warning", wrap=True)
        document.events.listen(Change.PROJECT, self._show)

    def list_printers(self) -> None:
        """Reads the catalogue anew, since the user may have added a printer."""
        printers, complaints = known_printers()
        self._printers |= {one.name: one for one in printers}
        show_text(self.complaints, "\n".join(complaints))
        self._show()

    def _show(self) -> None:
        printer = self._document.project.printer
        if printer:
            # A project brings its own printer, whose file this machine may lack.
            self._printers.setdefault(printer.name, printer)
        # The chosen printer may have the name of another that is listed.
        shown = self._printers | ({printer.name: printer} if printer else {})
        self.box.set_printers(shown.values())
        self.box.show_value(printer and printer.name)


class _PrinterBox(ChoiceBox):
    """Its values are printers' names. The open list shows their makers and their routes."""

    def __init__(self) -> None:
        super().__init__({})
        self._listed: list[tuple[str, str, str]] | None = None
        self.setItemDelegate(_RoutedRows(self))
        self.set_printers([])

    def set_printers(self, printers: Iterable[Printer]) -> None:
        groups = by_maker(printers)
        listed = [(one.name, one.label, one.route) for group in groups.values() for one in group]
        if listed == self._listed:
            return
        self._listed = listed
        rows: dict[Any, tuple[str, str]] = {None: ("No printer", "")}
        for maker, group in groups.items():
            rows |= {(maker,): (maker, "")} | {one.name: (one.label, one.route) for one in group}
        self.set_choices({value: text for value, (text, _) in rows.items()})
        model, bold = self.model(), QFont(self.font())
        assert isinstance(model, QStandardItemModel)
        bold.setBold(True)
        for row, (value, (_, route)) in enumerate(rows.items()):
            model.item(row).setData(route, _ROUTE)
            if isinstance(value, tuple):
                model.item(row).setEnabled(False)
                model.item(row).setFont(bold)

    def showPopup(self) -> None:
        view = self.view()
        view.setMinimumWidth(view.sizeHintForColumn(0) + view.verticalScrollBar().sizeHint().width())
        super().showPopup()


class _RoutedRows(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        roles, is_selected = QPalette.ColorRole, option.state & QStyle.StateFlag.State_Selected
        painter.save()
        painter.setPen(option.palette.color(roles.HighlightedText if is_selected else roles.PlaceholderText))
        painter.drawText(option.rect.adjusted(0, 0, -_GAP, 0), RIGHT, index.data(_ROUTE))
        painter.restore()

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        route = option.fontMetrics.horizontalAdvance(index.data(_ROUTE))
        return super().sizeHint(option, index) + QSize(route + 3 * _GAP, 4)
