"""A chart of the time that each stage of the recent slices took."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QFont, QFontMetrics, QTransform
from PySide6.QtWidgets import QGraphicsSimpleTextItem, QSizePolicy

from app.document.results.runs import WHOLE, Runs
from app.ui.descriptions import time_text
from app.ui.widgets import theme
from app.ui.widgets.controls import plain_tip
from app.ui.widgets.plots import Plot, style_axis

CLOCK_COLOURS = {"wall": "#8f86e8", "device": "#19b394"}
_FIRST_STAGES = ("load", "round", "upload", "gpu", "read-back", "fallback")
_WIDEST_BAR = 22
_MOST_WIDTH_DEMANDED = 460


class StageBars(Plot):
    """A group of bars for each stage: the recent runs from left to right, the newest in full colour."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self.stages: list[str] = []
        self.names: list[str] = []
        """The names on the axis. The last may be a count of the stages that have no room."""
        super().__init__()
        self.plot.showAxis("bottom")
        self.plot.getAxis("bottom").setStyle(
            tickLength=0, textFillLimits=[(0, 100)], hideOverlappingLabels=False
        )
        self.plot.getAxis("bottom").setTicks([])
        self.setMinimumHeight(70)
        self.plot.getViewBox().sigResized.connect(self.restyle)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def show_runs(self) -> None:
        self.restyle()
        # Not in `restyle`, which runs during a resize: a nested resize would leave the chart too small.
        self.setMinimumWidth(min(int(self._least_width(self.stages)) + 1, _MOST_WIDTH_DEMANDED))

    def restyle(self) -> None:
        self.plot.clear()
        style_axis(self.plot.getAxis("bottom"), self.font())
        # A run from the cache has no stages.
        runs = [run.record for run in self._runs.recent if run.record["timings_ms"].keys() - {WHOLE}]
        clocks = {stage: clock for run in reversed(runs) for stage, clock in run["timing_clocks"].items()}
        self.stages = sorted(
            (stage for stage in dict.fromkeys([*_FIRST_STAGES, *clocks]) if stage in clocks.keys() - {WHOLE}),
            key=lambda stage: clocks[stage] == "device",
        )
        if runs:
            newest = runs[-1]["timings_ms"]
            lines = [f"{stage}: {time_text(newest[stage])}" for stage in self.stages if stage in newest]
            self.setToolTip(plain_tip("\n".join(lines)))
            shown, self.names = self._with_room(newest)
            times = np.array([[run["timings_ms"].get(stage, 0) for stage in shown] for run in runs])
            self._add_bars(times, [CLOCK_COLOURS[clocks[stage]] for stage in shown])

    def _with_room(self, newest: dict[str, float]) -> tuple[list[str], list[str]]:
        """The stages that fit, without the shortest if need be, and the names to draw."""
        shown, names = list(self.stages), list(self.stages)
        while len(shown) > 1 and self._least_width(names) > self.width():
            shown.remove(min(shown, key=lambda stage: newest.get(stage, 0)))
            names = [*shown, f"+{len(self.stages) - len(shown)}"]
        return shown, names

    def _least_width(self, names: list[str]) -> float:
        return _packed(names, QFontMetrics(self.plot.getAxis("bottom").style["tickFont"]), 2)[1]

    def _add_bars(self, times: NDArray[np.float64], colours: list[str]) -> None:
        font = self.plot.getAxis("bottom").style["tickFont"]
        newest = self._name_stages(self.names, QFontMetrics(font), times.max() or 1)[: len(colours)]
        pitch = min(0.8 * np.diff(newest, prepend=0).min() / len(times), _WIDEST_BAR)
        for age, heights in enumerate(times[::-1]):
            brushes = [theme.faded(colour, 90) if age else QColor(colour) for colour in colours]
            xs, no_pen = newest - age * pitch, pg.mkPen(None)
            self.plot.addItem(
                pg.BarGraphItem(x=xs, height=heights, width=pitch - 1, brushes=brushes, pen=no_pen)
            )
        for x, ms in zip(newest, times[-1], strict=True):
            if ms:
                self._add_figure(x, ms, font)

    def _add_figure(self, x: float, ms: float, font: QFont) -> None:
        """Uses Qt's plain text item, since pyqtgraph's lays out a whole document for each figure."""
        text = QGraphicsSimpleTextItem(_figure_text(ms))
        text.setFont(font)
        text.setBrush(QColor(theme.current().text))
        text.setFlag(QGraphicsSimpleTextItem.GraphicsItemFlag.ItemIgnoresTransformations)
        size = text.boundingRect()
        text.setTransform(QTransform.fromTranslate(-size.width() / 2, -size.height()))
        text.setPos(x, ms)
        self.plot.addItem(text, ignoreBounds=True)

    def _name_stages(self, names: list[str], metrics: QFontMetrics, highest: float) -> NDArray[np.float64]:
        """Writes the names on the axis, on two lines if they need it, and returns the x of each."""
        lines = 1 if _packed(names, metrics, 1)[1] <= self.width() else 2
        middles, width = _packed(names, metrics, lines)
        middles *= self.width() / width
        texts = ["\n" * (number % lines) + name for number, name in enumerate(names)]
        axis, axis_height = self.plot.getAxis("bottom"), lines * metrics.height() + 4
        axis.setTicks([list(zip(middles.tolist(), texts, strict=True))])
        axis.setHeight(axis_height)
        headroom = 1 + metrics.height() / max(self.height() - axis_height - metrics.height() - 2, 1)
        self.plot.setRange(xRange=(0, self.width()), yRange=(0, highest * headroom), padding=0)
        return middles


def _packed(names: list[str], metrics: QFontMetrics, lines: int) -> tuple[NDArray[np.float64], float]:
    """The middles of stages as close as their names and figures allow, and the width that they take."""
    figure = metrics.horizontalAdvance("0000") + 2.0
    halves = np.array([max(metrics.horizontalAdvance(name) + 6.0, figure) / 2 for name in names])
    middles = np.maximum(halves, 0.8 * figure)
    for at in range(1, len(names)):
        beside = middles[at - lines] + halves[at - lines] + halves[at] if at >= lines else middles[at]
        middles[at] = max(middles[at - 1] + figure, beside)
    return middles, float((middles + halves).max(initial=0))


def _figure_text(ms: float) -> str:
    return f"{ms / 1000:.0f}s" if ms >= 9999.5 else f"{ms:.{0 if ms >= 10 else 1}f}"
