"""Millimetres along the left and the bottom of the layer view, painted on the picture to take no room."""

import math

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPixmap, QPixmapCache

from app.ui.views.painting import clear_pixmap
from app.ui.widgets import theme
from viewer.geometry.cameras import PlanCamera, Size

RULER_HEIGHT = 16
_LEFT_WIDTH = 72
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
    across = _strip(painter, QSize(width, RULER_HEIGHT), left, right, is_upright=False)
    painter.drawPixmap(0, height - RULER_HEIGHT, across)
    painter.drawPixmap(0, 0, _strip(painter, QSize(_LEFT_WIDTH, height), bottom, top, is_upright=True))


def _strip(view: QPainter, size: QSize, low: float, high: float, *, is_upright: bool) -> QPixmap:
    """Cached, since every frame of a drag would otherwise paint the same numbers."""
    look, ratio = theme.current(), view.device().devicePixelRatioF()
    if QPixmapCache.find(
        key := f"ruler {size.toTuple()} {low} {high} {ratio} {look.muted}", pixmap := QPixmap()
    ):
        return pixmap
    pixmap = clear_pixmap(size, ratio)
    font, length = QFont(view.font()), size.height() if is_upright else size.width()
    font.setPointSizeF(font.pointSizeF() * 0.85)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor(look.muted))
        for at, text in ticks(low, high, length):
            box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, RULER_HEIGHT - _TICK + 1)
            if not is_upright:
                box.moveLeft(at - box.width() / 2)
                tick = QRectF(at, box.bottom(), 1, _TICK)
            elif _CLEAR_BELOW < at < length - _CLEAR_ABOVE:
                box.moveTo(_TICK, length - at - box.height() / 2)
                tick = QRectF(0, length - at, _TICK, 1)
            else:
                continue
            # The number stands on the view's background, so that it can be read over a layer.
            painter.fillRect(box, theme.faded(look.pictures["background"], 200))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
            painter.fillRect(tick, QColor(look.muted))
    QPixmapCache.insert(key, pixmap)
    return pixmap
