"""The table of problems. Only the rows on the screen are ever put into words."""

from functools import cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from app.document.base.events import Change, Events
from app.document.results.problems import Problems, SortKey
from app.problems import KINDS
from app.problems.wording import problem_cells, problem_text
from app.ui.widgets import theme
from app.ui.widgets.controls import LEFT, RIGHT, plain_tip

Index = QModelIndex | QPersistentModelIndex
Role, Order = Qt.ItemDataRole, Qt.SortOrder
_COLUMNS: dict[str, SortKey] = {"Kind": "kinds", "Size": "amounts", "Layers": "firsts"}
_TITLES = list(_COLUMNS)
# The last columns are buttons for a row's cures. By cure: its icon.
_CURES = {"fill": "format-color-fill", "drain": "water-outline", "support": "transmission-tower"}
_CURE_COLUMNS = range(len(_COLUMNS), len(_COLUMNS) + 2)
_CURE_WIDTH = 18
_BACKGROUND = QStyle.PrimitiveElement.PE_PanelItemViewItem
# Where a kind begins, after its swatch. A model's name lines up with it.
_NAME_INDENT = 18
# The least room between a kind and its size, with the size's own margin.
_GAP = 10
# Rows that are looked at to find how wide a column must be, beside those on the screen.
_ROWS_MEASURED = 20


def swatch(colour: str) -> QIcon:
    return _pixmap_icon("square-rounded", theme.current().pictures[colour])


@cache
def _pixmap_icon(name: str, colour: str) -> QIcon:
    """Kept as a pixmap, since an icon from the font would be drawn anew for every row."""
    return QIcon(theme.icon(name, colour).pixmap(24, 24))


class _Rows(QAbstractTableModel):
    def __init__(self, problems: Problems, parent: QTableView) -> None:
        super().__init__(parent)
        self._problems = problems
        self.table, self.order = problems.table, problems.order

    def follow(self) -> None:
        self.beginResetModel()
        self.table, self.order = self._problems.table, self._problems.order
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else _CURE_COLUMNS.stop

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Role.DisplayRole:
            return _TITLES[section] if section < len(_TITLES) else ""
        return (RIGHT if section else LEFT) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self.table is not None
        row = int(self.order[index.row()])
        if index.column() >= len(_COLUMNS):
            cure = dict(zip(_CURE_COLUMNS, self._problems.cures_of(row), strict=False)).get(index.column())
            if role in (Role.ToolTipRole, Role.AccessibleTextRole):
                return cure and f"{cure.capitalize()} it"
            return cure if role == Role.UserRole else None
        if role == Role.DisplayRole:
            doubt = "?" if index.column() == 0 and self.table.in_doubt[row] else ""
            return problem_cells(self.table, row)[index.column()] + doubt
        if role == Role.ToolTipRole:
            text, name = problem_text(self.table, row), self._problems.part_name(row)
            return plain_tip(f"{name}\n{text}") if name else text
        if role == Role.AccessibleDescriptionRole:
            return self._problems.part_name(row)
        if role == Role.DecorationRole and index.column() == 0:
            return swatch(list(KINDS.values())[self.table.kinds[row]].colour)
        return RIGHT if role == Role.TextAlignmentRole and index.column() else None


class _Cells(QStyledItemDelegate):
    """Keeps a cell to one line. The table's icon size suits only the swatches, so it paints the cures."""

    def __init__(self, table: "ProblemTableView") -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.column() == 0:
            # The table writes the kind, which may be wider than its column.
            option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        first = QStyleOptionViewItem(option)
        first.rect = QRect(option.rect.topLeft(), QSize(option.rect.width(), _line_height(option.widget)))
        if index.column() and self._table.is_wrapped(index.row()):
            first.rect = first.rect.translated(0, option.fontMetrics.height())
        if first.rect != option.rect:
            option.widget.style().drawPrimitive(_BACKGROUND, option, painter, option.widget)
            first.state &= ~QStyle.StateFlag.State_MouseOver
        super().paint(painter, first, index)
        if cure := index.data(Role.UserRole):
            icon = _pixmap_icon(_CURES[cure], theme.current().accent)
            icon.paint(painter, first.rect.adjusted(1, 1, -1, -1))


def _line_height(table: QWidget) -> int:
    return table.fontMetrics().height() + 4


class ProblemTableView(QTableView):
    chosen = Signal(int)
    """The row of the problem that the user wants to see."""
    cured = Signal(int, str)
    """The row of a problem, and the cure that was clicked."""

    def __init__(self, problems: Problems, events: Events) -> None:
        super().__init__()
        self._problems, self._rows = problems, _Rows(problems, self)
        self._marked: int | None = None
        self._wrapped: dict[int, bool] = {}
        """By position, for the rows whose heights have been fitted."""
        self.setModel(self._rows)
        self.setObjectName("problems")
        self.setAccessibleName("Problems")
        # After a click, the arrows should still step through the layers.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setIconSize(QSize(9, 9))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setResizeContentsPrecision(_ROWS_MEASURED)
        header.setHighlightSections(False)
        header.sectionClicked.connect(self._sort)
        header.setMinimumSectionSize(_CURE_WIDTH)
        self.setItemDelegate(_Cells(self))
        for column in _CURE_COLUMNS:
            self.setColumnWidth(column, _CURE_WIDTH)
            self.hideColumn(column)
        self.clicked.connect(self._clicked)
        self.verticalScrollBar().valueChanged.connect(lambda: self._fit_rows_around(self.rowAt(0)))
        events.listen(Change.PROBLEMS, self._show_rows)
        events.listen(Change.DISPLAY, self._show_selection)

    def sizeHint(self) -> QSize:
        """A panel that scrolls makes room for this much, and the table then takes what is left."""
        return self.minimumSize()

    def is_wrapped(self, position: int) -> bool:
        """Whether the row's kind needs a line to itself, above its size and layers."""
        return self._wrapped.get(position, False)

    def step(self, step: int) -> None:
        if (row := self._problems.neighbour(step)) is not None:
            self._choose(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}.get(Qt.Key(event.key())):
            self.step(step)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows_afresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The panel is too narrow for columns of kinds and names, so each is written across its row."""
        super().paintEvent(event)
        if (first := self.rowAt(event.rect().top())) < 0:
            return
        look, line, text_height = theme.current(), _line_height(self), self.fontMetrics().height()
        shown = self._rows.order[first : first + event.rect().height() // line + 2]
        with QPainter(self.viewport()) as painter:
            for position, row in enumerate(shown.tolist(), first):
                if (top := self.rowViewportPosition(position)) > event.rect().bottom():
                    break
                self._write(painter, self._rows.index(position, 0).data(), look.text, top, line)
                if self._problems.has_caption(row):
                    last_line = top + self.rowHeight(position) - text_height - 2
                    self._write(painter, self._problems.caption(row), look.muted, last_line, text_height)

    def _write(self, painter: QPainter, text: str, colour: str, top: int, height: int) -> None:
        width = self.viewport().width() - _NAME_INDENT
        # The end of a name tells copies apart.
        text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)
        painter.setPen(QColor(colour))
        painter.drawText(QRect(_NAME_INDENT, top, width, height), LEFT | Qt.TextFlag.TextSingleLine, text)

    def _fit_rows_around(self, position: int) -> None:
        """Gives their heights to the rows that can be on the screen with this one."""
        metrics, line, order = self.fontMetrics(), _line_height(self), self._rows.order
        page = self.viewport().height() // line + 2
        room = (
            self.viewport().width()
            - sum(map(self.columnWidth, range(2, _CURE_COLUMNS.stop)))
            - _NAME_INDENT
            - _GAP
        )
        for near in range(max(position - page, 0), min(position + page, len(order))):
            if near not in self._wrapped:
                kind_and_size = (self._rows.index(near, column).data() for column in (0, 1))
                self._wrapped[near] = sum(map(metrics.horizontalAdvance, kind_and_size)) > room
                more_lines = self._wrapped[near] + self._problems.has_caption(int(order[near]))
                self.setRowHeight(near, line + more_lines * metrics.height())

    def _fit_rows_afresh(self) -> None:
        self._wrapped = {}
        # The last rows decide how far the table scrolls.
        for position in (self.rowAt(0), len(self._rows.order)):
            self._fit_rows_around(position)

    def _clicked(self, index: QModelIndex) -> None:
        row = int(self._rows.order[index.row()])
        if cure := index.data(Role.UserRole):
            self.cured.emit(row, cure)
        else:
            self._choose(row)

    def _choose(self, row: int) -> None:
        self._problems.select(row)
        self.chosen.emit(row)

    def _sort(self, column: int) -> None:
        """The first click puts the worst, the largest or the lowest first."""
        if column in _CURE_COLUMNS:
            return
        key, problems = _COLUMNS[_TITLES[column]], self._problems
        descending = not problems.descending if key == problems.sort_key else key == "amounts"
        problems.sort(key, descending)
        self.horizontalHeader().setSortIndicatorShown((key, descending) != ("kinds", False))
        self.horizontalHeader().setSortIndicator(
            column, Order.DescendingOrder if descending else Order.AscendingOrder
        )

    def _show_rows(self) -> None:
        self._marked, self._wrapped = None, {}
        self._rows.follow()
        name_line = self.fontMetrics().height() * self._problems.names_parts
        self.verticalHeader().setDefaultSectionSize(_line_height(self) + name_line)
        self.setMinimumHeight(5 * self.fontMetrics().height() + 2 * name_line)
        for column in range(1, len(_COLUMNS)):
            self.resizeColumnToContents(column)
        for number, column in enumerate(_CURE_COLUMNS):
            self.setColumnHidden(column, number >= self._problems.most_cures)
        self._fit_rows_afresh()

    def _show_selection(self) -> None:
        if (position := self._problems.position) == self._marked:
            return
        self._marked = position
        if position is None:
            self.clearSelection()
        else:
            self._fit_rows_around(position)
            self.selectRow(position)
            self.scrollTo(self._rows.index(position, 0))
