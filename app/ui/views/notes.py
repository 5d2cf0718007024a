"""Paints a picture's notes, each tied to its place and clear of the others."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from app.ui.widgets import theme

_PIXELS_FOR_EACH_NOTE = 40_000
_LEADER = 16
_CLEARANCE = 10
_SIDES = ((1, 1), (1, -1), (-1, 1), (-1, -1))


def paint_notes(painter: QPainter, notes: Sequence[tuple[float, float, str]], within: QRectF) -> None:
    """Those that find no room are left out, so the important ones come first."""
    if not notes:
        return
    look, font = theme.current(), painter.font()
    font.setPointSizeF(font.pointSizeF() * 0.9)
    painter.setFont(font)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(QColor(look.raised))
    notes = notes[: 1 + int(within.width() * within.height()) // _PIXELS_FOR_EACH_NOTE]
    taken = [QRectF(x - _CLEARANCE, y - _CLEARANCE, 2 * _CLEARANCE, 2 * _CLEARANCE) for x, y, _ in notes]
    for x, y, text in notes:
        size = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-5, -1, 5, 1).size()
        for right, down in _SIDES:
            corner = QPointF(x + right * _LEADER, y + down * _LEADER)
            box = QRectF(corner, corner + QPointF(right * size.width(), down * size.height())).normalized()
            if within.contains(box) and not any(map(box.intersects, taken)):
                taken.append(box)
                painter.setPen(QColor(look.muted))
                painter.drawLine(QPointF(x, y), corner + QPointF(2 * right, 2 * down))
                painter.drawRoundedRect(box, 4, 4)
                painter.setPen(QColor(look.text))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
                break
