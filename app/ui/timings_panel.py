"""Where the time of the recent slices went."""

import json
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontMetrics, QGuiApplication
from PySide6.QtWidgets import QLabel, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from app.document.document import Document
from app.document.events import Change
from app.ui import theme
from app.ui.controls import column, label, plain_tip, row
from app.ui.descriptions import ENGINE_NAMES, time_text
from app.ui.plots import Plot, style_axis

Run = dict[str, Any]
_COLUMNS = ("#", "Engine", "Time", "Layers", "Fallback", "Segments", "Crossings", "Pieces")
_WHOLE = "slice"
_CLOCK_COLOURS = {"wall": "#8f86e8", "device": "#19b394"}
_WIDEST_BAR = 22


class StageBars(Plot):
    """A group of bars for each stage: the recent runs from left to right, the newest in full colour."""

    def __init__(self, document: Document) -> None:
        self._runs = document.slicing.runs
        self.stages: list[str] = []
        super().__init__()
        self.plot.showAxis("bottom")
        self.plot.getAxis("bottom").setStyle(
            tickLength=0, textFillLimits=[(0, 100)], hideOverlappingLabels=False
        )
        self.setMinimumSize(200, 70)
        self.plot.getViewBox().sigResized.connect(self.restyle)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def restyle(self) -> None:
        self.plot.clear()
        axis, runs = self.plot.getAxis("bottom"), list(self._runs)
        style_axis(axis, self.font())
        clocks = {stage: clock for run in reversed(runs) for stage, clock in run["timing_clocks"].items()}
        self.stages = sorted(
            (stage for stage in clocks if stage != _WHOLE),
            key=lambda stage: (stage != "load", clocks[stage] == "device"),
        )
        if not self.stages:
            return
        times = np.array([[run["timings_ms"].get(stage, 0) for stage in self.stages] for run in runs])
        # Each stage gets the width that its name needs, and an equal share of what is left.
        metrics = QFontMetrics(axis.style["tickFont"])
        widths = np.array(
            [metrics.horizontalAdvance(max(stage, "0000", key=len)) + 4.0 for stage in self.stages]
        )
        widths += max(self.width() - widths.sum(), 0) / len(widths)
        middles = np.cumsum(widths) - widths / 2
        axis.setTicks([list(zip(middles.tolist(), self.stages, strict=True))])
        axis.setHeight(metrics.height() + 4)
        headroom = 1 + metrics.height() / max(self.height() - 2 * metrics.height() - 6, 1)
        self.plot.setRange(xRange=(0, widths.sum()), yRange=(0, (times.max() or 1) * headroom), padding=0)
        pitch = min(0.8 * widths.min() / len(runs), _WIDEST_BAR)
        for age, heights in enumerate(times[::-1]):
            brushes = [QColor(_CLOCK_COLOURS[clocks[stage]]) for stage in self.stages]
            for brush in brushes:
                brush.setAlpha(90 if age else 255)
            xs = middles + ((len(runs) - 1) / 2 - age) * pitch
            self.plot.addItem(
                pg.BarGraphItem(x=xs, height=heights, width=pitch - 1, brushes=brushes, pen=pg.mkPen(None))
            )
        for middle, newest, highest in zip(middles, times[-1], times.max(axis=0), strict=True):
            if newest:
                text = pg.TextItem(
                    f"{newest:.{0 if newest >= 10 else 1}f}", theme.current().text, anchor=(0.5, 0.85)
                )
                text.setFont(axis.style["tickFont"])
                text.setPos(middle, highest)
                self.plot.addItem(text)


class TimingsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._runs = document.slicing.runs
        self._shown: Run | None = None
        self.summary = label(role="muted")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.clocks = QLabel(textFormat=Qt.TextFormat.RichText)
        self.clocks.setToolTip(
            "Device times are measured by the GPU, and lie within the wall-clock stage named gpu"
        )
        self.bars = StageBars(document)
        self.table = QTableWidget(0, len(_COLUMNS))
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setHorizontalHeaderLabels(_COLUMNS)
        self.table.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        )
        rows = self.table.verticalHeader()
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.header = row(
            label("Timings", "heading"), self.summary, self.clocks, margins=(10, 3, 4, 0), spacing=12
        )
        self.header.setStretchFactor(self.summary, 1)
        self.setLayout(column(row(self.bars, self.table, spacing=12), margins=(10, 0, 4, 2)))
        document.events.listen(Change.RESULT | Change.FINDINGS, self._show)
        self._show()

    def copy_json(self) -> None:
        QGuiApplication.clipboard().setText(json.dumps(list(reversed(self._runs)), indent=2))

    def _show(self) -> None:
        newest = self._runs[-1] if self._runs else None
        self.table.setVisible(newest is not None)
        self.clocks.setVisible(newest is not None)
        if newest is None or newest is self._shown:
            return
        self._shown = newest
        self.summary.setText(_summary(newest))
        self.summary.setToolTip(plain_tip(_summary(newest)))
        self.clocks.setText(
            "&nbsp;&nbsp;".join(
                f'<span style="color: {_CLOCK_COLOURS[clock]}">■</span> {clock} clock, ms'
                for clock in _CLOCK_COLOURS
                if any(clock in run["timing_clocks"].values() for run in self._runs)
            )
        )
        self.bars.restyle()
        self.table.setRowCount(len(self._runs))
        for number, run in enumerate(reversed(self._runs)):
            for place, text in enumerate(_cells(run)):
                item = QTableWidgetItem(text)
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                item.setToolTip(plain_tip(_summary(run)))
                self.table.setItem(number, place, item)
        self.table.resizeColumnsToContents()
        for place in range(len(_COLUMNS)):
            self.table.setColumnWidth(
                place, max(self.table.columnWidth(place), self.table.sizeHintForColumn(place) + 6)
            )
        self.table.setFixedWidth(self.table.horizontalHeader().length() + 12)


def _cells(run: Run) -> list[str]:
    counts = [
        run["layer_count"],
        run["fallback_layers"],
        *map(run["counts"].get, ("segments", "crossings", "pieces")),
    ]
    engine = "Reused" if run["reused"] else ENGINE_NAMES[run["engine"]]
    return [
        str(run["run"]),
        engine,
        time_text(run["timings_ms"][_WHOLE]),
        *(f"{count:,}" for count in counts),
    ]


def _summary(run: Run) -> str:
    how = "Reused from the cache" if run["reused"] else f"The {ENGINE_NAMES[run['engine']]} engine ran"
    why = f". {run['reason']}" if run["reason"] else "." if run["reused"] else ", as asked."
    return f"{how} in {time_text(run['timings_ms'][_WHOLE])}{why}"
