"""Where the time of the recent slices went."""

import json

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from app.document.base.events import Change, Events
from app.document.results.runs import WHOLE, Run, Runs
from app.ui.descriptions import time_text
from app.ui.panels.stage_bars import CLOCK_COLOURS, StageBars
from app.ui.widgets.controls import RIGHT, plain_tip, show_summary, summary_label
from app.ui.widgets.fold import Fold
from app.ui.widgets.layouts import holding, row
from gpu_pipeline import toolkit

_COUNTS = ("segments", "crossings", "pieces")
_COLUMNS = ("#", "Engine", "Time", "Layers", "Fallback", *map(str.capitalize, _COUNTS))
_DELAY_MS = 60
_ANY_HEIGHT = (1 << 24) - 1


class TimingsPanel(QWidget):
    def __init__(self, runs: Runs, events: Events) -> None:
        super().__init__()
        self._runs, self.summary = runs.recent, summary_label()
        self.clocks = QLabel(textFormat=Qt.TextFormat.RichText)
        self.bars = StageBars(runs)
        self.table = QTableWidget(0, len(_COLUMNS))
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setHorizontalHeaderLabels(_COLUMNS)
        self.table.horizontalHeader().setDefaultAlignment(RIGHT)
        rows = self.table.verticalHeader()
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setMinimumWidth(200)
        self.table.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        # The table takes what it needs first, and the bars the rest.
        details = row((self.bars, 1), (self.table, 100), margins=(10, 0, 4, 2), spacing=12)
        self.fold = Fold("Timings", holding(details), is_open=True)
        self.fold.toggled.connect(self._show)
        self.header = row(self.fold, (self.summary, 1), self.clocks, margins=(8, 2, 4, 1), spacing=12)
        self.setLayout(row(self.fold.content))
        # The chart is slow to make, and a new result gives the other panels enough to do at that moment.
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._show)
        events.listen(Change.RUNS, lambda: self.settled and self._delay.start())
        self._show()

    @property
    def settled(self) -> bool:
        return not self._delay.isActive()

    def copy_json(self) -> None:
        QGuiApplication.clipboard().setText(json.dumps(list(reversed(self._runs)), indent=2))

    def _show(self) -> None:
        newest = self._runs[-1] if self._runs else None
        self.table.setVisible(newest is not None)
        self.clocks.setVisible(newest is not None and self.fold.isChecked())
        self.setMaximumHeight(_ANY_HEIGHT if self.fold.isChecked() else 0)
        if newest is None:
            return
        show_summary(self.summary, _summary(newest))
        self._show_clocks()
        self.bars.show_runs()
        self.table.setRowCount(len(self._runs))
        for number, run in enumerate(reversed(self._runs)):
            for place, text in enumerate(_cells(run)):
                item = QTableWidgetItem(text)
                item.setTextAlignment(RIGHT)
                item.setToolTip(plain_tip(_summary(run)))
                self.table.setItem(number, place, item)
        self.table.resizeColumnsToContents()
        for place in range(len(_COLUMNS)):
            self.table.setColumnWidth(
                place, max(self.table.columnWidth(place), self.table.sizeHintForColumn(place) + 6)
            )
        self.table.setMaximumWidth(self.table.horizontalHeader().length() + 12)

    def _show_clocks(self) -> None:
        legend = [
            f'<span style="color: {colour}">■</span> {clock} clock, ms'
            for clock, colour in CLOCK_COLOURS.items()
            if any(clock in run["timing_clocks"].values() for run in self._runs)
        ]
        tip = "Device times are measured by the GPU, and lie within the wall-clock stage named gpu"
        on_the_gpu = [run for run in self._runs if "gpu" in run["timing_clocks"]]
        if on_the_gpu and "device" not in on_the_gpu[-1]["timing_clocks"].values():
            legend.append("·&nbsp;&nbsp;no device times")
            tip = "This GPU gave no times of its own. Its work is in the wall-clock stage named gpu"
        self.clocks.setText("&nbsp;&nbsp;".join(legend))
        self.clocks.setToolTip(tip)


def _cells(run: Run) -> list[str]:
    counts = run["layer_count"], run["fallback_layers"], *map(run["counts"].get, _COUNTS)
    engine = "Reused" if run["reused"] else toolkit.ENGINE_NAMES[run["engine"]]
    return [str(run["run"]), engine, time_text(run["timings_ms"][WHOLE]), *(f"{one:,}" for one in counts)]


def _summary(run: Run) -> str:
    how = (
        "Reused from the cache" if run["reused"] else f"The {toolkit.ENGINE_NAMES[run['engine']]} engine ran"
    )
    why = f". {run['reason']}" if run["reason"] else "." if run["reused"] else ", as asked."
    return f"{how} in {time_text(run['timings_ms'][WHOLE])}{why}"
