"""What Qt paints over a picture, so that it need not wait for a slice: the gizmo, the axes and notes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPixmapCache, QPolygonF

from app.ui.widgets import theme
from viewer.gizmos.transform import Handle, TransformGizmo

_SQUARE, _ARROW_HEAD = 5, 8
# The pairs of corners that are a box's edges, with the corners numbered by three bits.
_BOX_EDGES = np.array(
    [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]
)
_ARM = 26
_DISC = 8
_AXES_ROOM = _ARM + _DISC + 6
"""The pixels from the middle of the axis indicator to the sides of the view."""
_MOST_FIGURES = 240
_PIXELS_FOR_EACH_NOTE = 40_000
_LEADER = 16
_CLEARANCE = 10
_SIDES = ((1, 1), (1, -1), (-1, 1), (-1, -1))


def paint_gizmo(
    painter: QPainter, gizmo: TransformGizmo, colours: list[str], hot: Handle | None, *, only_hot: bool
) -> None:
    """`colours` are the palette's names for the three axes of the layers."""
    palette = theme.current().pictures
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    middle = gizmo.pixels(gizmo.middle)
    for handle in reversed(gizmo.all):
        is_hot = hot is not None and (handle.form, handle.axis) == (hot.form, hot.axis)
        if only_hot and not is_hot:
            continue
        seen = gizmo.pixels(handle.points)
        if handle.form == "ring":
            assert handle.axis is not None
            shown = gizmo.is_in_front(handle) | only_hot
            lines = np.stack([seen[:-1], seen[1:]], axis=1)[shown[:-1] & shown[1:]]
            _stroke(painter, lines, palette[colours[handle.axis]], 4 if is_hot else 2)
            continue
        along = int(np.abs(handle.points[0] - gizmo.middle).argmax())
        colour = palette["ink" if handle.axis is None else colours[along]]
        _stroke(painter, np.array([[seen[0] + 0.2 * (middle - seen[0]), seen[0]]]), colour, 1.5)
        _tip(painter, handle, seen[0], seen[0] - middle, colour, 1.35 if is_hot else 1)


def painted_handle(
    gizmo: TransformGizmo, colours: list[str], handle: Handle | None, pixel_ratio: float
) -> tuple[QPoint, QPixmap]:
    """One handle on a pixmap no larger than it needs, with that pixmap's place in the view."""
    seen = gizmo.pixels(np.vstack([gizmo.middle, *([handle.points] if handle else [])]))
    seen = np.clip(np.nan_to_num(seen), 0, gizmo.size).astype(int)
    corner = QPoint(*(seen.min(axis=0) - 2 * _ARROW_HEAD).tolist())
    pixmap = clear_pixmap(QSize(*(np.ptp(seen, axis=0) + 4 * _ARROW_HEAD).tolist()), pixel_ratio)
    with QPainter(pixmap) as painter:
        painter.translate(-corner)
        paint_gizmo(painter, gizmo, colours, handle, only_hot=True)
    return corner, pixmap


def clear_pixmap(size: QSize, pixel_ratio: float) -> QPixmap:
    pixmap = QPixmap(size * pixel_ratio)
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def paint_box(painter: QPainter, corners: NDArray[np.float64]) -> None:
    """Paints a dashed box from the pixels of its eight corners."""
    painter.setPen(QPen(theme.faded(theme.current().pictures["ink"], 130), 1, Qt.PenStyle.DashLine))
    painter.drawLines(_lines(corners[_BOX_EDGES]))


def _stroke(painter: QPainter, lines: NDArray[np.float64], colour: str, width: float) -> None:
    """Lines get a rim, since the Z axis has nearly the colour of the part."""
    for ink, wide in ((theme.current().pictures["background"], width + 2), (colour, width)):
        painter.setPen(QPen(QColor(ink), wide, c=Qt.PenCapStyle.RoundCap))
        painter.drawLines(_lines(lines))


def _tip(
    painter: QPainter,
    handle: Handle,
    at: NDArray[np.float64],
    outward: NDArray[np.float64],
    colour: str,
    zoom: float,
) -> None:
    painter.setPen(QPen(QColor(theme.current().pictures["background"]), 1))
    painter.setBrush(QColor(colour))
    if handle.form == "square":
        painter.drawRect(QRectF(QPointF(*at - _SQUARE * zoom), QPointF(*at + _SQUARE * zoom)))
        return
    ahead = outward / np.linalg.norm(outward) * _ARROW_HEAD * zoom
    aside = ahead[::-1] * [0.8, -0.8]
    painter.drawPolygon(
        QPolygonF([QPointF(*one) for one in (at + ahead, at - ahead + aside, at - ahead - aside)])
    )


def _lines(lines: NDArray[np.float64]) -> list[QLineF]:
    return [QLineF(*line) for line in lines.reshape(-1, 4)[np.isfinite(lines).all(axis=(1, 2))].tolist()]


def paint_axes(painter: QPainter, directions: NDArray[np.float64]) -> None:
    """Paints X, Y and Z at the lower left. A row of `directions` is an axis: right, up, towards the eye."""
    ratio = painter.device().devicePixelRatioF()
    key = f"axes {directions.tolist()} {ratio} {theme.current().pictures['background']}"
    # Cached, since every frame of a drag would otherwise paint the same axes.
    if not QPixmapCache.find(key, pixmap := QPixmap()):
        pixmap = clear_pixmap(QSize(2 * _AXES_ROOM, 2 * _AXES_ROOM), ratio)
        with QPainter(pixmap) as once:
            _draw_axes(once, QPointF(_AXES_ROOM, _AXES_ROOM), directions)
        QPixmapCache.insert(key, pixmap)
    painter.drawPixmap(0, painter.device().height() - 2 * _AXES_ROOM, pixmap)


def _draw_axes(painter: QPainter, middle: QPointF, directions: NDArray[np.float64]) -> None:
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


def paint_figures(painter: QPainter, figures: Sequence[tuple[float, float, str]]) -> None:
    """Each is centred on its place. One that would overprint an earlier one is left out."""
    taken: list[QRectF] = []
    painter.setPen(QColor(theme.current().text))
    backing = theme.faded(theme.current().pictures["background"], 170)
    for x, y, text in figures[:_MOST_FIGURES]:
        box = QRectF(painter.fontMetrics().tightBoundingRect(text)).adjusted(-2, -2, 2, 2)
        box.moveCenter(QPointF(x, y))
        if not any(map(box.intersects, taken)):
            taken.append(box)
            painter.fillRect(box, backing)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)


def paint_notes(painter: QPainter, notes: Sequence[tuple[float, float, str]], within: QRectF) -> None:
    """Ties each note to its place, clear of the others. Later notes that find no room are left out."""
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
