"""Beside the slider: each layer's area or cost, its thickness, and a strip of marks for each problem."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QHelpEvent, QMouseEvent, QPainterPath, QWheelEvent
from PySide6.QtWidgets import QGraphicsPathItem, QToolTip

from app.document.base.events import Change
from app.document.document import Document
from app.document.results.problems import Strips
from app.ui.descriptions import quantity_text
from app.ui.widgets import theme
from app.ui.widgets.plots import Plot
from viewer.scene.palette import MEANINGS, STATE_COLOURS

# These sizes are in pixels, which are also the plot's units across.
_WIDTH = 50
_FALLBACK_STRIP = 7
_CHECK_STRIP, _LEAST_GRAPH = 4, 8
_LEAST_MARK_HEIGHT = 2
_CATCH = 4
# Layers are merged into at most this many bars, so that a tall stack draws as quickly as a short one.
_MOST_ROWS = 1500


class LayerGraph(Plot):
    menu_wanted = Signal(QPoint)

    def __init__(self, document: Document, end_margin: int) -> None:
        """`end_margin` is how far the middle of the slider's handle stays from its ends."""
        self._document, self._quantity = document, document.view.quantity
        super().__init__()
        self.setFixedWidth(_WIDTH)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.layout.setContentsMargins(0, end_margin, 0, end_margin)
        self._line = pg.InfiniteLine(angle=0)
        self._line.setZValue(1)
        self.plot.addItem(self._line)
        # The shapes share a group, since a drag restyles the graph often and `addItem` is slow.
        self._shapes = pg.ItemGroup()
        self.plot.addItem(self._shapes)
        self.plot.getViewBox().sigResized.connect(self.restyle)
        document.events.listen(Change.RESULT | Change.FINDINGS, self.restyle)
        document.events.listen(Change.LAYER, self._show_layer)
        document.events.listen(Change.DISPLAY, self._follow_quantity)

    def restyle(self) -> None:
        for shape in self._shapes.childItems():
            self.scene().removeItem(shape)
        self._line.setVisible(self._document.result is not None)
        if (result := self._document.result) is None:
            return
        look, count = theme.current(), len(result.stack)
        self.plot.setRange(xRange=(0, _WIDTH), yRange=(0, count), padding=0)
        left, engine = 0, "cpu" if result.stack.engine == "cpu" else "gpu"
        for strip in (strips := self._strips()):
            width = _check_width(strips) if left else _FALLBACK_STRIP
            ground, drawn = look.border if left else look.pictures[engine], max(width - 1, 2)
            self._add_bars(left, drawn, np.array([0]), np.array([count]), theme.faded(ground, 90))
            for kind, layers in strip.items():
                self._add_marks(left, drawn, layers, count, look.pictures[kind])
            left += width
        values = result.stack.areas if self._quantity == "area" else result.stack.costs.get(self._quantity)
        if values is not None:
            colour = look.muted if self._quantity == "area" else look.accent
            self._add_filled(pg.arrayToQPath(*_steps(left + 2, values.clip(0))), theme.faded(colour, 130))
        if result.stack.stairs and np.ptp(result.stack.thicknesses) > 0:
            self._add_thicknesses(left + 2, result.stack.thicknesses, look.accent)
        self._line.setPen(look.text)
        self._show_layer()

    def _follow_quantity(self) -> None:
        if self._quantity != self._document.view.quantity:
            self._quantity = self._document.view.quantity
            self.restyle()

    def _strips(self) -> list[Strips]:
        """The layers' states share the first."""
        strips = self._document.problems.strips
        states = {kind: layers for kind, layers in strips.items() if kind in STATE_COLOURS}
        return [states, *({kind: layers} for kind, layers in strips.items() if kind not in states)]

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())

    def _add_marks(self, left: int, width: int, layers: NDArray[np.int64], count: int, colour: str) -> None:
        """However many layers there are, a mark is high enough to see."""
        if not len(layers):
            return
        least = _LEAST_MARK_HEIGHT * self._layers_per_pixel()
        apart = np.diff(layers) > max(least / 2, 1)
        lows, highs = layers[np.append(True, apart)], layers[np.append(apart, True)] + 1
        heights = np.maximum(highs - lows, least)
        lows = np.clip((lows + highs - heights) / 2, 0, count - heights)
        self._add_bars(left, width, lows, lows + heights, QColor(colour))

    def _add_bars(
        self, left: int, width: int, lows: NDArray[np.number], highs: NDArray[np.number], colour: QColor
    ) -> None:
        bars = QPainterPath()
        bars.setFillRule(Qt.FillRule.WindingFill)
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
            bars.addRect(left, low, width, high - low)
        self._add_filled(bars, colour)

    def _add_filled(self, outline: QPainterPath, colour: QColor) -> None:
        shape = QGraphicsPathItem(outline, self._shapes)
        shape.setPen(Qt.PenStyle.NoPen)
        shape.setBrush(colour)

    def _add_thicknesses(self, left: int, thicknesses: NDArray[np.float64], colour: str) -> None:
        xs, ys = _steps(left, thicknesses)
        line = QGraphicsPathItem(pg.arrayToQPath(xs[1:-1] - 1, ys[1:-1]), self._shapes)
        line.setPen(pg.mkPen(colour, width=2))

    def _show_layer(self) -> None:
        self._line.setValue(self._document.cursor.index + 0.5)

    def _layers_per_pixel(self) -> float:
        return self._document.cursor.count / max(self.plot.getViewBox().height(), 1)

    def _layer_at(self, x: float, y: float) -> int:
        """Over a strip, a mark that is near counts as hit: it may be one layer of thousands."""
        point = self.plot.getViewBox().mapSceneToView(pg.Point(x, y))
        index = int(np.clip(point.y(), 0, self._document.cursor.count - 1))
        strips = self._strips()
        strip = 0 if x < _FALLBACK_STRIP else 1 + int(x - _FALLBACK_STRIP) // _check_width(strips)
        if strip < len(strips) and len(layers := np.concatenate([np.empty(0, int), *strips[strip].values()])):
            nearest = int(layers[np.abs(layers - index).argmin()])
            if abs(nearest - index) <= _CATCH * self._layers_per_pixel():
                return nearest
        return index

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton and self._document.result is not None:
            self._document.cursor.go_to(self._layer_at(*event.position().toTuple()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._document.result:
            layer = self._document.result.stack[self._layer_at(event.x(), event.y())]
            strips = self._document.problems.strips
            marks = [MEANINGS[kind] for kind, layers in strips.items() if layer.index in layers]
            if layer.stack.stairs:
                marks.insert(0, f"{layer.thickness:.4g} mm thick (the line)")
            QToolTip.showText(
                event.globalPos(),
                "\n".join([f"Layer {layer.index + 1}: {quantity_text(layer, self._quantity)}", *marks]),
            )
            return True
        return bool(super().viewportEvent(event))


def _check_width(strips: list[Strips]) -> int:
    """Many strips are narrower, so that the last of them and the graph stay in sight."""
    return min(_CHECK_STRIP, (_WIDTH - _FALLBACK_STRIP - _LEAST_GRAPH) // max(len(strips) - 1, 1))


def _steps(left: int, values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The x and y of the outline of a bar for each layer. The longest bar reaches the right edge."""
    firsts = np.arange(0, len(values), -(-len(values) // _MOST_ROWS))
    widths = np.maximum.reduceat(values, firsts) / (values.max() or 1) * max(_WIDTH - left - 1, 0)
    xs = np.concatenate([[0], np.repeat(widths, 2), [0]]) + left
    return xs, np.repeat(np.append(firsts, len(values)), 2)
