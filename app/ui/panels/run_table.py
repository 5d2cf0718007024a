"""The recent runs, newest first. One of them is always selected."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
)

from app.document.results.runs import Run, Runs
from app.ui.descriptions import time_text
from app.ui.widgets import theme
from app.ui.widgets.controls import LEFT, RIGHT, plain_tip
from gpu_pipeline import toolkit

NUMBER, MODEL, CHANGE, ENGINE, TIME = range(5)
_TITLES = ("#", "Model", "What changed", "Engine", "Time")
# A long name of a file leaves room for what changed.
_WIDEST_MODEL = 120


class _Cells(QStyledItemDelegate):
    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Highlight, QColor(theme.current().selection))
        option.palette.setColor(QPalette.ColorRole.HighlightedText, QColor(theme.current().text))


class RunTable(QTableWidget):
    chosen = Signal()

    def __init__(self, runs: Runs) -> None:
        super().__init__(0, len(_TITLES))
        self._runs = runs
        self._listed: list[Run] = []
        self.setAccessibleName("Recent runs")
        self.setItemDelegate(_Cells(self))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        for column, title in enumerate(_TITLES):
            self.setHorizontalHeaderItem(column, _item(column, title))
        header, rows = self.horizontalHeader(), self.verticalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(1)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(CHANGE, QHeaderView.ResizeMode.Stretch)
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.currentCellChanged.connect(self.chosen)

    @property
    def run(self) -> Run | None:
        return self._listed[max(self.currentRow(), 0)] if self._listed else None

    def show_runs(self) -> None:
        """A new run takes the selection."""
        listed, selected = self._runs.recent[::-1], self.run
        row = listed.index(selected) if selected in listed and listed[0] in self._listed else 0
        with QSignalBlocker(self):
            self._listed = listed
            self.setRowCount(len(listed))
            for number, run in enumerate(listed):
                self._show_run(number, run)
            self.setCurrentCell(row, NUMBER)
        for column in (NUMBER, MODEL, ENGINE, TIME):
            width = max(self.sizeHintForColumn(column), self.horizontalHeader().sectionSizeHint(column))
            self.setColumnWidth(column, min(width + 4, _WIDEST_MODEL))

    def _show_run(self, row: int, run: Run) -> None:
        is_baseline = run is self._runs.baseline
        number = f"{run.number} ★" if is_baseline else str(run.number)
        tip = plain_tip(f"{run.name}: {run.change}" + "\nThe baseline" * is_baseline)
        for column, text in enumerate((number, run.name, run.change, _engine(run), time_text(run.ms))):
            item = _item(column, text)
            item.setToolTip(tip)
            self.setItem(row, column, item)


def _item(column: int, text: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(RIGHT if column == TIME else LEFT)
    return item


def _engine(run: Run) -> str:
    record = run.record
    if record["reused"]:
        return "Reused"
    return (
        "GPU+CPU" if record["engine"] == "gpu" and run.fallback_ms else toolkit.ENGINE_NAMES[record["engine"]]
    )
