"""Where the time of the recent slices went."""

import json
from itertools import takewhile
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from app.document.base.events import Change, Events
from app.document.document import Document
from app.document.results.runs import WHOLE, Runs
from app.ui.descriptions import time_text
from app.ui.panels.stage_bars import CLOCK_COLOURS, StageBars
from app.ui.widgets.controls import RIGHT, label, plain_tip, show_summary, summary_label
from app.ui.widgets.layouts import column, row
from gpu_pipeline import toolkit

_COUNTS = ("segments", "crossings", "pieces")
_COLUMNS = ("#", "Engine", "Time", "Layers", "Fallback", *map(str.capitalize, _COUNTS))
_DELAY_MS = 60
_LONGEST_STAGES = 2


class LastTiming(QWidget):
    """The newest slice in three lines: its time, its longest stages, and what made it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.time, self.stages, self.engine = (summary_label() for _ in range(3))
        self.tools = row(label("Timings", "heading"), (self.time, 1), spacing=6)
        self.setLayout(column(self.tools, self.stages, self.engine, spacing=0))
        for line in (self.stages, self.engine):
            line.setFixedHeight(self.fontMetrics().height() + 1)
        document.events.listen(Change.RUNS, self._show_times)
        document.events.listen(Change.PROJECT | Change.RESULT, self._show_engine)

    def _show_times(self) -> None:
        if not (runs := self._document.runs.recent):
            return
        run = runs[-1].record
        times = run["timings_ms"]
        # Loading, and the checks that follow the whole, are no part of the slice's time.
        own = takewhile(lambda name: name != WHOLE, times)
        stages = [name for name in own if name != "load" and run["timing_clocks"][name] == "wall"]
        longest = sorted(stages, key=times.get, reverse=True)[:_LONGEST_STAGES]
        self.time.setText(time_text(times[WHOLE]))
        self.time.setToolTip(plain_tip(_summary(run)))
        texts = [f"{name} {time_text(times[name])}" for name in longest]
        show_summary(self.stages, "Reused from the cache" if run["reused"] else ", ".join(texts))

    def _show_engine(self) -> None:
        if (result := self._document.result) is None:
            show_summary(self.engine, str(self._document.adapters[0]) if self._document.adapters else "")
            return
        stack = result.stack
        words = f"{toolkit.ENGINE_NAMES[stack.engine]} engine", stack.adapter, stack.reason
        show_summary(self.engine, ", ".join(filter(None, words)))


class TimingsPanel(QWidget):
    """The chart and the table of the recent slices. They are made only while they are shown."""

    def __init__(self, runs: Runs, events: Events) -> None:
        super().__init__()
        self._all, self.summary = runs, summary_label()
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
        self.setLayout(row((self.bars, 1), (self.table, 100), margins=(10, 0, 4, 2), spacing=12))
        self.header = row(
            label("Timings", "heading"), (self.summary, 1), self.clocks, margins=(10, 2, 4, 1), spacing=12
        )
        # The chart is slow to make, and a new result gives the other panels enough to do at that moment.
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._show)
        events.listen(Change.RUNS, lambda: self.isVisible() and self.settled and self._delay.start())
        self._show()

    @property
    def _runs(self) -> list[dict[str, Any]]:
        return [run.record for run in self._all.recent]

    @property
    def settled(self) -> bool:
        return not self._delay.isActive()

    def copy_json(self) -> None:
        QGuiApplication.clipboard().setText(json.dumps(list(reversed(self._runs)), indent=2))

    def showEvent(self, event: QShowEvent) -> None:
        self._delay.start()

    def _show(self) -> None:
        newest = self._runs[-1] if self._runs else None
        self.table.setVisible(newest is not None)
        self.clocks.setVisible(newest is not None)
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


def _cells(run: dict[str, Any]) -> list[str]:
    counts = run["layer_count"], run["fallback_layers"], *map(run["counts"].get, _COUNTS)
    engine = "Reused" if run["reused"] else toolkit.ENGINE_NAMES[run["engine"]]
    return [str(run["run"]), engine, time_text(run["timings_ms"][WHOLE]), *(f"{one:,}" for one in counts)]


def _summary(run: dict[str, Any]) -> str:
    how = (
        "Reused from the cache" if run["reused"] else f"The {toolkit.ENGINE_NAMES[run['engine']]} engine ran"
    )
    why = f". {run['reason']}" if run["reason"] else "." if run["reused"] else ", as asked."
    return f"{how} in {time_text(run['timings_ms'][WHOLE])}{why}"
