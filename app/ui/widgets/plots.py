"""Plots and rulers from pyqtgraph that follow the theme and take no input."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QFont, QResizeEvent

from app.ui.widgets import theme


class _Themed(pg.GraphicsView):
    """`restyle` is called when the theme changes."""

    def __init__(self) -> None:
        super().__init__(background=theme.current().window)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def restyle(self) -> None:
        raise NotImplementedError

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.setBackground(theme.current().window)
            self.restyle()


class Plot(_Themed):
    """A plot with no axes, menu or zoom."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = pg.PlotItem(enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.showAxes(False)
        self.plot.layout.setContentsMargins(0, 0, 0, 0)
        self.plot.disableAutoRange()
        self.setCentralItem(self.plot)


class Ruler(_Themed):
    """Millimetres along the left or the bottom of a picture."""

    def __init__(self, side: str) -> None:
        super().__init__()
        self.axis = pg.AxisItem(side, maxTickLength=4)
        self.axis.setStyle(maxTickLevel=1, maxTextLevel=0, hideOverlappingLabels=True)
        self.axis.setTickDensity(1.3)
        self.addItem(self.axis)
        if side == "left":
            self.axis.setWidth(30)
            self.setFixedWidth(30)
        else:
            self.axis.setHeight(19)
            self.setFixedHeight(19)

    def restyle(self) -> None:
        style_axis(self.axis, self.font())

    def show_range(self, low: float, high: float) -> None:
        if [low, high] == self.axis.range:
            return
        self.axis.setRange(low, high)
        if self.axis.orientation == "left":
            spacing = self.axis.tickSpacing(low, high, self.height())[0][0]
            texts = self.axis.tickStrings([low, high], 1, spacing)
            width = max(30, 8 + max(self.fontMetrics().horizontalAdvance(text) for text in texts))
            # A new width resizes the picture, which changes the labels. The slack stops that from looping.
            if not width <= self.width() <= width + 14:
                self.axis.setWidth(width)
                self.setFixedWidth(width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if hasattr(self, "axis"):
            self.axis.setGeometry(QRectF(self.rect()))


def style_axis(axis: pg.AxisItem, font: QFont) -> None:
    look = theme.current()
    small = QFont(font)
    small.setPointSizeF(font.pointSizeF() * 0.85)
    axis.setPen(look.border)
    axis.setTickPen(look.muted)
    axis.setTextPen(look.muted)
    axis.setTickFont(small)
