"""A chart of the time that each stage of the recent slices took."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QFont, QFontMetrics, QTransform
from PySide6.QtWidgets import QGraphicsSimpleTextItem, QSizePolicy

from app.document.runs import WHOLE, Runs
from app.ui.widgets import theme
from app.ui.widgets.plots import Plot, style_axis

CLOCK_COLOURS = {"wall": "#8f86e8", "device": "#19b394"}
_FIRST_STAGES = ("load", "round", "upload", "gpu", "read-back", "fallback")
_WIDEST_BAR = 22
_LEAST_STAGE_WIDTH, _MOST_WIDTH_DEMANDED = 27, 460


class StageBars(Plot):
    """A group of bars for each stage: the recent runs from left to right, the newest in full colour."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self.stages: list[str] = []
        super().__init__()
        self.plot.showAxis("bottom")
        self.plot.getAxis("bottom").setStyle(
            tickLength=0, textFillLimits=[(0, 100)], hideOverlappingLabels=False
        )
        self.setMinimumHeight(70)
        self.plot.getViewBox().sigResized.connect(self.restyle)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)

    def show_runs(self) -> None:
        self.restyle()
        # Not in `restyle`, which runs during a resize: another within that would leave the picture too small.
        self.setMinimumWidth(min(_LEAST_STAGE_WIDTH * len(self.stages), _MOST_WIDTH_DEMANDED))

    def restyle(self) -> None:
        self.plot.clear()
        style_axis(self.plot.getAxis("bottom"), self.font())
        # A run from the cache has no stages.
        runs = [run for run in self._runs.recent if run["timings_ms"].keys() - {WHOLE}]
        clocks = {stage: clock for run in reversed(runs) for stage, clock in run["timing_clocks"].items()}
        self.stages = sorted(
            (stage for stage in dict.fromkeys([*_FIRST_STAGES, *clocks]) if stage in clocks.keys() - {WHOLE}),
            key=lambda stage: clocks[stage] == "device",
        )
        if runs:
            times = np.array([[run["timings_ms"].get(stage, 0) for stage in self.stages] for run in runs])
            self._add_bars(times, [CLOCK_COLOURS[clocks[stage]] for stage in self.stages])

    def _add_bars(self, times: NDArray[np.float64], colours: list[str]) -> None:
        font = self.plot.getAxis("bottom").style["tickFont"]
        widths = self._lay_out_stages(QFontMetrics(font), times.max() or 1)
        pitch = min(0.8 * widths.min() / len(times), _WIDEST_BAR)
        newest = np.cumsum(widths) - widths / 2 + (len(times) - 1) / 2 * pitch
        for age, heights in enumerate(times[::-1]):
            brushes = [theme.faded(colour, 90) if age else QColor(colour) for colour in colours]
            self.plot.addItem(
                pg.BarGraphItem(
                    x=newest - age * pitch,
                    height=heights,
                    width=pitch - 1,
                    brushes=brushes,
                    pen=pg.mkPen(None),
                )
            )
        for x, ms in zip(newest, times[-1], strict=True):
            if ms:
                self._add_figure(x, ms, font)

    def _add_figure(self, x: float, ms: float, font: QFont) -> None:
        """In Qt's plain item: pyqtgraph's lays out a whole document for each."""
        text = QGraphicsSimpleTextItem(f"{ms:.{0 if ms >= 10 else 1}f}")
        text.setFont(font)
        text.setBrush(QColor(theme.current().text))
        text.setFlag(QGraphicsSimpleTextItem.GraphicsItemFlag.ItemIgnoresTransformations)
        size = text.boundingRect()
        text.setTransform(QTransform.fromTranslate(-size.width() / 2, -size.height()))
        text.setPos(x, ms)
        self.plot.addItem(text, ignoreBounds=True)

    def _lay_out_stages(self, metrics: QFontMetrics, highest: float) -> NDArray[np.float64]:
        """Returns each stage's width. If the names do not fit side by side, they alternate on two lines."""
        widths = np.array(
            [metrics.horizontalAdvance(max(name, "0000", key=len)) + 6.0 for name in self.stages]
        )
        lines = 1 if widths.sum() <= self.width() else 2
        if lines == 1:
            widths += (self.width() - widths.sum()) / len(widths)
        else:
            widths[1:-1] = max(self.width() - widths[0] - widths[-1], len(widths)) / max(len(widths) - 2, 1)
        names = ["\n" * (number % lines) + name for number, name in enumerate(self.stages)]
        axis, axis_height = self.plot.getAxis("bottom"), lines * metrics.height() + 4
        axis.setTicks([list(zip((np.cumsum(widths) - widths / 2).tolist(), names, strict=True))])
        axis.setHeight(axis_height)
        headroom = 1 + metrics.height() / max(self.height() - axis_height - metrics.height() - 2, 1)
        self.plot.setRange(xRange=(0, widths.sum()), yRange=(0, highest * headroom), padding=0)
        return widths
