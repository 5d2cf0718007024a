"""The steps of one run as a tree, with a bar and a time for each, beside the baseline's times."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from app.document.results.time_steps import CHECKS, SLICE, Place, TimeStep
from app.ui.descriptions import time_text
from app.ui.widgets import theme
from app.ui.widgets.controls import RIGHT, plain_tip

Index = QModelIndex | QPersistentModelIndex
Path = tuple[str, ...]
NAME, PLACE, BAR, TIME, BASELINE, DIFFERENCE = range(6)
_TITLES = ("Step", "On", "", "Time", "Baseline", "Difference")
_DATA = Qt.ItemDataRole.UserRole
_NARROWEST_BAR = 3
# In a narrower tree, the differences would leave the bars no room.
_WIDTH_FOR_DIFFERENCES = 540
_NOTHING = "–"


def bar_colour(place: Place) -> str:
    now = theme.current()
    return {"GPU": now.accent, "CPU": now.pictures["cpu"]}.get(place, now.muted)


class _Cells(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(super().sizeHint(option, index).width() + 6, option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if index.column() == BAR and (share := index.data(_DATA)) is not None:
            bar = QRectF(option.rect).adjusted(2, 3, -2, -3)
            painter.fillRect(bar, theme.faded(theme.current().border, 70))
            bar.setWidth(max(bar.width() * share, _NARROWEST_BAR))
            painter.fillRect(bar, QColor(bar_colour(index.sibling(index.row(), PLACE).data())))


class StepTree(QTreeWidget):
    """Only the shown run has bars, so no two models share a scale. What is open stays so for the next run."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[Path, QTreeWidgetItem] = {}
        self._open: set[Path] = {(SLICE,), (CHECKS,)}
        self.setAccessibleName("Steps of the run")
        self.setHeaderLabels(_TITLES)
        self.setItemDelegate(_Cells(self))
        self.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setAllColumnsShowFocus(True)
        self.setUniformRowHeights(True)
        self.setIndentation(13)
        self.setExpandsOnDoubleClick(False)
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(BAR, QHeaderView.ResizeMode.Stretch)
        for column in (TIME, BASELINE, DIFFERENCE):
            self.headerItem().setTextAlignment(column, RIGHT)
        self.hideColumn(BASELINE)
        self.itemClicked.connect(self._toggle)

    def show_steps(self, steps: Sequence[TimeStep], baseline: Sequence[TimeStep] | None) -> None:
        for path, item in self.rows.items():
            if item.childCount():
                (self._open.add if item.isExpanded() else self._open.discard)(path)
        current = next((path for path, item in self.rows.items() if item is self.currentItem()), None)
        scrolled = self.verticalScrollBar().value()
        self.rows = {}
        self.clear()
        self._add(self.invisibleRootItem(), (), steps, baseline or (), max(one.ms for one in steps) or 1)
        self.setColumnHidden(BASELINE, baseline is None)
        self._fit_differences()
        if current in self.rows:
            self.setCurrentItem(self.rows[current])
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_differences()

    def _fit_differences(self) -> None:
        self.setColumnHidden(
            DIFFERENCE, self.isColumnHidden(BASELINE) or self.width() < _WIDTH_FOR_DIFFERENCES
        )

    def _toggle(self, item: QTreeWidgetItem) -> None:
        item.setExpanded(not item.isExpanded())

    def _add(
        self,
        parent: QTreeWidgetItem,
        above: Path,
        steps: Sequence[TimeStep],
        baseline: Sequence[TimeStep],
        longest_ms: float,
    ) -> None:
        own, other = ({one.name: one for one in side} for side in (steps, baseline))
        for name in _merged(list(own), list(other)):
            step, base, path = own.get(name), other.get(name), (*above, name)
            item = self.rows[path] = QTreeWidgetItem(parent, _cells(name, step, base))
            item.setData(BAR, _DATA, step.ms / longest_ms if step else None)
            tip = _tip(step or other[name])
            for column in range(len(_TITLES)):
                item.setToolTip(column, tip)
                if column >= TIME:
                    item.setTextAlignment(column, RIGHT)
            if not above:
                font = self.font()
                font.setBold(True)
                item.setFont(NAME, font)
            self._add(item, path, step.within if step else (), base.within if base else (), longest_ms)
            item.setExpanded(path in self._open)


def _merged(own: list[str], other: list[str]) -> list[str]:
    """Each name that only `other` has comes before the one that follows it there."""
    names, at = list(own), len(own)
    for name in reversed(other):
        if name in names:
            at = names.index(name)
        else:
            names.insert(at, name)
    return names


def _cells(name: str, step: TimeStep | None, base: TimeStep | None) -> list[str]:
    times = [time_text(one.ms) if one else _NOTHING for one in (step, base)]
    difference = ""
    if step and base:
        size = time_text(abs(step.ms - base.ms))
        difference = size if size == time_text(0) else f"{'+' if step.ms > base.ms else '−'}{size}"
    return [name, step.place if step else "", "", *times, difference]


def _tip(step: TimeStep) -> str:
    lines = step.note, step.stage and f"“{step.stage}” in the JSON"
    return plain_tip("\n".join(filter(None, lines))) if any(lines) else ""
