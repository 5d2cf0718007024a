"""Paints the model's X, Y and Z as the 3D view sees them."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPixmapCache

from app.ui.views.gizmo_painter import clear_sheet
from app.ui.widgets import theme

_ARM = 26
_DISC = 8
ROOM = _ARM + _DISC + 6
"""From its middle to the sides of the view."""


def paint_axes(painter: QPainter, middle: QPointF, directions: NDArray[np.float64]) -> None:
    """A row of `directions` says how far an axis points to the right, up, and towards the eye."""
    ratio = painter.device().devicePixelRatioF()
    key = f"axes {directions.tolist()} {ratio} {theme.current().pictures['background']}"
    # It keeps still during a drag, whose every frame would otherwise paint it.
    if not QPixmapCache.find(key, sheet := QPixmap()):
        sheet = clear_sheet(QSize(2 * ROOM, 2 * ROOM), ratio)
        with QPainter(sheet) as once:
            _paint(once, QPointF(ROOM, ROOM), directions)
        QPixmapCache.insert(key, sheet)
    painter.drawPixmap(middle - QPointF(ROOM, ROOM), sheet)


def _paint(painter: QPainter, middle: QPointF, directions: NDArray[np.float64]) -> None:
    colours, font = theme.current().pictures, painter.font()
    font.setPixelSize(11)
    font.setBold(True)
    painter.setFont(font)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    far_to_near = sorted(zip("xyz", directions.tolist(), strict=True), key=lambda axis: axis[1][2])
    arms = [
        (name, QColor(colours[f"{name}_axis"]), middle + QPointF(right, -up) * _ARM)
        for name, (right, up, _) in far_to_near
    ]
    for _, colour, tip in arms:
        painter.setPen(QPen(colour, 2, c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(middle, tip)
    for name, colour, tip in arms:
        disc = QRectF(tip - QPointF(_DISC, _DISC), tip + QPointF(_DISC, _DISC))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(disc)
        painter.setPen(QColor(colours["background"]))
        painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, name.upper())
