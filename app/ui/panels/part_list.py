"""The parts as a list to select and hide them in. Each row says what its part has of its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.arranging.layout import beside_screen
from app.document.base.events import Change
from app.document.document import Document
from app.plate.part import Part
from app.plate.project import SavedProject
from app.ui.widgets import theme
from app.ui.widgets.controls import RIGHT, plain_tip
from app.wording import counted
from gpu_pipeline import toolkit

_LEAST_ROWS, _USUAL_ROWS = 3, 5
_INDENT = "    "
_MARKS = Qt.ItemDataRole.UserRole
_MOST_FOR_MARKS, _PADDING = 0.5, 5
# By setting: its mark when it is on, and when it is off.
_OWN_MARKS = {
    "hollow": ("hollow", "solid"),
    "drain": ("drained", "undrained"),
    "offset": ("offset", "no offset"),
    "close_holes": ("closed", "not closed"),
    "supports": ("supports", "no supports"),
}


@dataclass(frozen=True)
class _Row:
    parts: tuple[Part, ...]
    """Several for the heading of a group."""
    text: str
    marks: str
    tip: str


class PartList(QListWidget):
    menu_wanted = Signal(QPoint)
    """With the place on the screen."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._rows: list[_Row] = []
        self._is_selecting = False
        self.setAccessibleName("Models")
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_MarkedRows(self))
        self.setMinimumHeight(self._height_of(_LEAST_ROWS))
        self.itemSelectionChanged.connect(self._select)
        self.itemChanged.connect(self._ticked)
        document.events.listen(Change.PROJECT, self._show)
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self._height_of(_USUAL_ROWS))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A tick is for all the selection if its row is part of that, and so must select nothing itself."""
        item = self.itemAt(place := event.position().toPoint())
        if item and event.button() == Qt.MouseButton.LeftButton and self._is_on_tick(item, place):
            self._set_visible(self._rows[self.row(item)], item.checkState() != Qt.CheckState.Checked)
            return
        super().mousePressEvent(event)
        if self.selectedItems() and not self._document.edit.holds_selection:
            self._select()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _is_on_tick(self, item: QListWidgetItem, place: QPoint) -> bool:
        return place.x() - self.visualItemRect(item).left() < self.fontMetrics().height() + _PADDING

    def _height_of(self, rows: int) -> int:
        return rows * (self.fontMetrics().height() + 8) + 4

    def _select(self) -> None:
        items = sorted(self.selectedItems(), key=lambda item: item is self.currentItem())
        rows, before = [self._rows[self.row(item)] for item in items], self._document.edit.selection
        # A group's heading adds its parts only when it is chosen. Later, each can be left out again.
        chosen = (row for row in rows if not row.parts[1:] or rows == [row] or not _is_in(row, before))
        keys = [part.key for row in chosen for part in row.parts]
        self._is_selecting = True
        self._document.transform.select(list(dict.fromkeys(reversed(keys)))[::-1], hold=True)
        self._is_selecting = False

    def _ticked(self, item: QListWidgetItem) -> None:
        self._set_visible(self._rows[self.row(item)], item.checkState() == Qt.CheckState.Checked)

    def _set_visible(self, row: _Row, visible: bool) -> None:
        edit = self._document.edit
        keys = edit.selection if _is_in(row, edit.selection) else [part.key for part in row.parts]
        edit.change_parts(keys, visible=visible)

    def _show(self) -> None:
        if self._document.dragging:
            return
        before, self._rows = self._rows, list(_rows_of(self._document.project))
        selection = self._document.edit.selection
        with QSignalBlocker(self):
            # Rows are added and taken at the end, so that the list keeps its place.
            while self.count() > len(self._rows):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(self._rows) - self.count()))
            for number, row in enumerate(self._rows):
                item = self.item(number)
                if before[number : number + 1] != [row]:
                    _fill(item, row)
                is_selected = _is_in(row, selection)
                if item.isSelected() != is_selected:
                    item.setSelected(is_selected)
                    if is_selected and row.parts[-1].key == selection[-1] and not self._is_selecting:
                        self.setCurrentItem(item, self.selectionModel().SelectionFlag.NoUpdate)


def _is_in(row: _Row, keys: tuple[int, ...]) -> bool:
    return all(part.key in keys for part in row.parts)


def _fill(item: QListWidgetItem, row: _Row) -> None:
    shown, states = {part.visible for part in row.parts}, Qt.CheckState
    item.setText(row.text)
    item.setData(_MARKS, row.marks)
    item.setToolTip(plain_tip(row.tip))
    item.setCheckState(
        states.PartiallyChecked if len(shown) > 1 else states.Checked if True in shown else states.Unchecked
    )


def _rows_of(project: SavedProject) -> Iterator[_Row]:
    """A group's parts stand under its heading, and a part's negatives under that part."""
    names = {part.key: part.name for part in project.listed}
    beside = {part.key for part in beside_screen(project)}
    negatives, groups = defaultdict[int, list[Part]](list), defaultdict[object, list[Part]](list)
    for part in project.listed:
        if part.owner is not None and part.owner in names:
            negatives[part.owner].append(part)
        else:
            groups[part.key if part.group is None else ("group", part.group)].append(part)
    headings = 0
    for parts in groups.values():
        if is_group := len(parts) > 1:
            headings += 1
            tip = "These parts are placed as one. Untick to hide them."
            yield _Row(tuple(parts), f"Group {headings}", counted(len(parts), "part"), tip)
        for part in parts:
            yield _row_of(project, part, is_group, names, is_beside=part.key in beside)
            yield from (_row_of(project, one, is_group + 1, names) for one in negatives[part.key])


def _row_of(
    project: SavedProject, part: Part, depth: int, names: Mapping[int, str], *, is_beside: bool = False
) -> _Row:
    """Each mark is a word in the row, and a sentence in its tip."""
    marks = [("off screen", "Reaches beyond the printer's screen")] * is_beside
    if part.negative:
        owner = names.get(part.owner) if part.owner is not None else None
        marks.append(("negative", f"Cuts {owner or 'every part that it meets'}"))
    for name, value in part.own_settings.items():
        shown = "off" if value in (None, False) else "on" if value is True else value
        word = _OWN_MARKS[name][not value or value == "none"] if name in _OWN_MARKS else value
        shown = shown if isinstance(shown, str) else f"{shown:g} mm"
        marks.append((word, f"{toolkit.SETTINGS[name].label}: {shown}, its own"))
    if part.holes:
        marks.append((counted(len(part.holes), "hole"), counted(len(part.holes), "drain hole")))
    if tips := sum(action != "remove" for *_, action in part.tips):
        marks.append((counted(tips, "tip"), f"{counted(tips, 'tip')} of its own"))
    if part.sink:
        marks.append(("sunk", f"Sunk by {part.sink:g} mm"))
    if part.is_mirrored:
        marks.append(("mirrored", "Mirrored"))
    placed = project.with_file(part)
    source = part.file_name if placed.file.is_detached else str(part.path or part.name)
    lines = [part.object_name, source, *(sentence for _, sentence in marks)]
    content = f"{placed.source.triangles:,} triangles. Untick to hide it."
    tip = "\n".join([*filter(None, lines), "A printer file" if project.print_file else content])
    return _Row((part,), _INDENT * depth + part.name, ", ".join(word for word, _ in marks), tip)


class _MarkedRows(QStyledItemDelegate):
    """Paints a row's marks at its right, where a long name cannot push them out of sight."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        row = QStyleOptionViewItem(option)
        self.initStyleOption(row, index)
        metrics, style, elide = row.fontMetrics, row.widget.style(), Qt.TextElideMode
        room = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, row, row.widget).width() - _PADDING
        beside_name = room - metrics.horizontalAdvance(row.text) - 2 * _PADDING
        most = max(int(room * _MOST_FOR_MARKS), beside_name)
        if marks := metrics.elidedText(index.data(_MARKS) or "", elide.ElideRight, most):
            left = room - metrics.horizontalAdvance(marks) - _PADDING
            row.text = metrics.elidedText(row.text, elide.ElideMiddle, left)
        style.drawControl(QStyle.ControlElement.CE_ItemViewItem, row, painter, row.widget)
        painter.save()
        painter.setPen(QColor(theme.current().muted))
        painter.drawText(row.rect.adjusted(0, 0, -_PADDING, 0), RIGHT, marks)
        painter.restore()

    def editorEvent(self, *_: object) -> bool:
        """The list itself takes clicks on a tick, so the release must not toggle it again."""
        return False
