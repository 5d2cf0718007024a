"""Millimetres along the left and the bottom of the layer view, painted on the picture to take no room."""

import math

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPixmap, QPixmapCache

from app.ui.widgets import theme
from viewer.geometry.cameras import PlanCamera, Size

RULER_HEIGHT = 16
_LEAST_SPACING = 60
_TICK = 4
# The left ruler stays clear of the view's title, and of the scale bar.
_CLEAR_ABOVE, _CLEAR_BELOW = 36, 56


def ticks(low: float, high: float, pixels: int) -> list[tuple[float, str]]:
    """Round numbers of millimetres between two ends, each with its distance in pixels from the low one."""
    least = (high - low) / max(pixels, 1) * _LEAST_SPACING
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * times for times in (1, 2, 5, 10, 20) if decade * times >= least)
    places = max(0, -math.floor(math.log10(step) + 1e-9))
    marks = (count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [((mm - low) / (high - low) * pixels, f"{mm:.{places}f}") for mm in marks]


def paint_rulers(painter: QPainter, camera: PlanCamera, size: Size) -> None:
    (left, top), (right, bottom) = camera.to_mm([(0, 0), size], size).tolist()
    width, height = size
    for x, text in ticks(left, right, width):
        mark = _mark(painter, text)
        painter.drawPixmap(round(x - mark.deviceIndependentSize().width() / 2), height - RULER_HEIGHT, mark)
        painter.fillRect(QRectF(x, height - _TICK + 1, 1, _TICK), QColor(theme.current().muted))
    for up, text in ticks(bottom, top, height):
        if _CLEAR_BELOW < up < height - _CLEAR_ABOVE:
            painter.drawPixmap(_TICK, round(height - up - RULER_HEIGHT / 2), _mark(painter, text))
            painter.fillRect(QRectF(0, height - up, _TICK, 1), QColor(theme.current().muted))


def _mark(painter: QPainter, text: str) -> QPixmap:
    """A number on the view's background, so that it can be read over a layer. Cached for drags."""
    look, ratio = theme.current(), painter.device().devicePixelRatioF()
    if not QPixmapCache.find(key := f"ruler {text} {ratio} {look.muted}", pixmap := QPixmap()):
        font = QFont(painter.font())
        font.setPointSizeF(font.pointSizeF() * 0.85)
        size = QSize(painter.fontMetrics().horizontalAdvance(text) + 2, RULER_HEIGHT - 2)
        pixmap = QPixmap(size * ratio)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(theme.faded(look.pictures["background"], 200))
        with QPainter(pixmap) as once:
            once.setFont(font)
            once.setPen(QColor(look.muted))
            once.drawText(QRectF(QPointF(), size), Qt.AlignmentFlag.AlignCenter, text)
        QPixmapCache.insert(key, pixmap)
    return pixmap
