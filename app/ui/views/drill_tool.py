"""Clicks in the 3D view that place and remove drain holes, and the rings that show where those are."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.document.document import Document
from app.document.picking import hits_along
from app.ui.views.hand_tool import Pixel, Sight
from app.ui.widgets import theme

_LEAST_RADIUS = 6


def click_to_drill(document: Document, sight: Sight, pixel: Pixel) -> Callable[[], None]:
    """This is the slow part. It returns what is then to be done on the window's thread."""
    ray, result = sight.ray(pixel), sight.result
    hits = (one for one in hits_along(ray, result, sight.is_visible) if not one.placed.part.negative)
    hit = next(hits, None)
    for number, (middle, radius, faces_us) in enumerate(_mouths(sight)):
        hole = result.stack.drilled[number]
        is_hidden = hit and np.linalg.norm(hole.outer_end - ray.origin) > hit.distance + 2 * hole.diameter
        if faces_us and not is_hidden and np.hypot(*middle - pixel) <= radius:
            return partial(document.draining.remove, result, number)
    if hit is None:
        return lambda: None
    return partial(document.draining.drill, result, hit.placed, ray.at(hit.distance), -hit.normal(ray))


def paint_holes(painter: QPainter, sight: Sight) -> None:
    """Those on the far side are dotted."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    ink = QColor(theme.current().pictures["ink"])
    for middle, radius, faces_us in _mouths(sight):
        painter.setPen(QPen(ink, 2) if faces_us else QPen(ink, 1, Qt.PenStyle.DotLine))
        if np.isfinite(middle).all():
            painter.drawEllipse(QPointF(*middle), radius, radius)


def _mouths(sight: Sight) -> list[tuple[np.ndarray, float, bool]]:
    """Of each hole: its pixel, its radius in pixels, and whether it opens towards the eye."""
    camera, mouths = sight.camera, []
    for hole in sight.result.stack.drilled:
        end = np.array(hole.outer_end)
        middle, rim = camera.to_pixels([end, end + camera.axes[0] * hole.diameter / 2], sight.size)
        faces_us = bool((end - hole.inner_end) @ (camera.eye - end) > 0)
        mouths.append((middle, max(_LEAST_RADIUS, float(np.hypot(*rim - middle)) + 2), faces_us))
    return mouths
