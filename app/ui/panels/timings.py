"""Where the time of a slice went."""

import json

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.document.base.events import Change, Events
from app.document.document import Document
from app.document.results.runs import Run, Runs
from app.document.results.time_steps import lacks_device_times, longest_steps, steps_of
from app.ui.descriptions import time_text
from app.ui.panels.run_table import RunTable
from app.ui.panels.step_tree import StepTree
from app.ui.widgets.controls import label, plain_tip, show_summary, small_button, summary_label
from app.ui.widgets.layouts import column, holding, row
from app.wording import counted
from gpu_pipeline import toolkit

# The engine's boundary pieces are called edges here, since a kit has pieces too.
_COUNTS = {"segments": "segment", "crossings": "crossing", "pieces": "edge"}
_DELAY_MS = 60
_LONGEST_STEPS = 2


class LastTiming(QWidget):
    """The shown slice in three lines: its time, its longest steps, and what made it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._run: Run | None = None
        self.time, self.stages, self.engine = (summary_label() for _ in range(3))
        self.tools = row((self.time, 1), spacing=2)
        self.setLayout(
            column(self.tools, column(self.stages, self.engine, margins=(6, 0, 0, 0), spacing=0), spacing=0)
        )
        for line in (self.stages, self.engine):
            line.setFixedHeight(self.fontMetrics().height() + 1)
        document.events.listen(Change.RESULT, self._show_times)
        document.events.listen(Change.PROJECT | Change.RESULT, self._show_engine)

    def _show_times(self) -> None:
        if (run := self._document.slicing.run) is self._run:
            return
        self._run = run
        if run is None:
            for line in (self.time, self.stages):
                show_summary(line, None)
            return
        self.time.setText(time_text(run.ms))
        self.time.setToolTip(plain_tip(_summary(run)))
        texts = [f"{step.name} {time_text(step.ms)}" for step in longest_steps(run)[:_LONGEST_STEPS]]
        show_summary(self.stages, "Reused from the cache" if run.record["reused"] else ", ".join(texts))

    def _show_engine(self) -> None:
        if (result := self._document.result) is None:
            show_summary(self.engine, str(self._document.adapters[0]) if self._document.adapters else "")
            return
        stack = result.stack
        words = f"{toolkit.ENGINE_NAMES[stack.engine]} engine", stack.adapter, stack.reason
        show_summary(self.engine, ", ".join(filter(None, words)))


class TimingsPanel(QWidget):
    """The recent runs, and the steps of the selected one. They are filled in only while they are shown."""

    def __init__(self, runs: Runs, events: Events) -> None:
        super().__init__()
        self._runs = runs
        self.summary, self.counts, self.baseline = (summary_label() for _ in range(3))
        self.table, self.tree = RunTable(runs), StepTree()
        self.keep = small_button("Keep as baseline", self._keep, role="offer")
        self.let_go = small_button("Let go", lambda: runs.keep(None), "Have no baseline", role="offer")
        for view in (self.table, self.tree):
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            view.setMinimumSize(160, 40)
        keeping = row(self.keep, (self.baseline, 1), self.let_go, spacing=6)
        listing = holding(column((self.table, 1), self.counts, keeping, spacing=2))
        self.setLayout(row((listing, 6), (self.tree, 7), margins=(10, 0, 4, 3), spacing=10))
        self.header = row(label("Timings", "heading"), (self.summary, 1), margins=(10, 2, 4, 1), spacing=12)
        self.table.chosen.connect(self._show_run)
        # A new result gives the other panels enough to do at that moment.
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(self._show)
        events.listen(Change.RUNS, lambda: self.isVisible() and self.settled and self._delay.start())
        self._show()

    @property
    def settled(self) -> bool:
        return not self._delay.isActive()

    def copy_json(self) -> None:
        records = [run.record for run in reversed(self._runs.recent)]
        QGuiApplication.clipboard().setText(json.dumps(records, indent=2))

    def showEvent(self, event: QShowEvent) -> None:
        self._delay.start()

    def _keep(self) -> None:
        # The button may be a moment behind the runs.
        if (run := self.table.run) and run.stack is not None:
            self._runs.keep(run)

    def _show(self) -> None:
        self.table.show_runs()
        self._show_run()

    def _show_run(self) -> None:
        run, baseline = self.table.run, self._runs.baseline
        is_gone = run is not None and run.stack is None
        self.keep.setEnabled(run is not None and run is not baseline and not is_gone)
        self.keep.setToolTip(
            "The layers of this run are no longer held" if is_gone else "Compare other runs with this one"
        )
        self.let_go.setVisible(baseline is not None)
        show_summary(self.baseline, f"★ Run {baseline.number}, {baseline.name}" if baseline else None)
        if run is None:
            show_summary(self.summary, "Nothing has been sliced yet.")
            return
        show_summary(self.summary, f"Run {run.number}, {run.name}. {_summary(run)}")
        show_summary(self.counts, _counts(run))
        if baseline is None or baseline is run:
            self.tree.show_steps(steps_of(run), None)
        else:
            self.tree.show_steps(steps_of(run, baseline), steps_of(baseline, run))


def _counts(run: Run) -> str:
    counts = (counted(run.record["counts"][key], noun) for key, noun in _COUNTS.items())
    return ", ".join([counted(run.record["layer_count"], "layer"), *counts])


def _summary(run: Run) -> str:
    record = run.record
    if record["reused"]:
        return f"Reused from the cache in {time_text(run.ms)}. F5 repeats all the work."
    ran = f"The {toolkit.ENGINE_NAMES[record['engine']]} engine ran in {time_text(run.ms)}"
    if run.fallback_ms and record["engine"] != "cpu":
        layers = f" for {counted(record['fallback_layers'], 'layer')}" if record["fallback_layers"] else ""
        ran += f", of which the CPU took {time_text(run.fallback_ms)}{layers}"
    lack = "This GPU gave no times for its kernels." if lacks_device_times(run) else None
    return " ".join(filter(None, (f"{ran}.", record["reason"], lack)))
