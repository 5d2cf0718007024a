"""What a click in the 3D view hits: a place for a drain hole, a face to lie on, or a kit's piece."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.document.document import Document
from app.document.results.picking import hits_along
from app.document.results.slicing import ShownSlice
from app.kit import Kit, Piece
from app.plate.drain_marks import Mouth, mouths_of
from app.ui.widgets import theme
from viewer.geometry.cameras import OrbitCamera, Size
from viewer.geometry.rays import Ray
from viewer.scene import Scene

Pixel = tuple[float, float]

_LEAST_RADIUS = 6


@dataclass(frozen=True, eq=False)
class Sight:
    """What the user has before them."""

    result: ShownSlice
    scene: Scene
    camera: OrbitCamera
    size: Size

    def ray(self, pixel: Pixel) -> Ray:
        return Ray.through(pixel, self.camera, self.size)

    def is_visible(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        scene, visible = self.scene, np.ones(len(points), bool)
        if not scene.display.ghost:
            low, high = scene.stack.boundaries[[scene.bottom, scene.index + 1]]
            # The mesh can end up to half a layer above the last one.
            slack = scene.layer.thickness
            visible &= (points[:, 2] >= low - slack) & (points[:, 2] <= high + slack)
        if scene.display.section:
            visible &= scene.section_plane.kept_half(scene.surface.bounds, self.camera).holds(points)
        return visible


def click_to_drill(document: Document, sight: Sight, pixel: Pixel) -> Callable[[], None]:
    """This is the slow part. It returns what is then to be done on the window's thread."""
    ray, result = sight.ray(pixel), sight.result
    hits = (one for one in hits_along(ray, result, sight.is_visible) if not one.placed.part.negative)
    hit = next(hits, None)
    for mouth, middle, radius, faces_us in _rings(sight):
        is_hidden = hit and np.linalg.norm(mouth.place - ray.origin) > hit.distance + 2 * mouth.diameter
        # One that was left out may lie inside another part, where nothing else would reach it.
        is_in_reach = faces_us and not (is_hidden and mouth.is_drilled)
        if is_in_reach and np.hypot(*middle - pixel) <= radius:
            return partial(document.draining.remove, result, mouth)
    if hit is None:
        return lambda: None
    return partial(document.draining.drill, result, hit.placed, ray.at(hit.distance), -hit.normal(ray))


def paint_holes(painter: QPainter, sight: Sight) -> None:
    """Those on the far side are dotted, and those that were left out are crossed."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    colours = theme.current().pictures
    for mouth, middle, radius, faces_us in _rings(sight):
        if not np.isfinite(middle).all():
            continue
        ink = QColor(colours["ink" if mouth.is_drilled else "outside"])
        painter.setPen(QPen(ink, 2) if faces_us else QPen(ink, 1, Qt.PenStyle.DotLine))
        painter.drawEllipse(QPointF(*middle), radius, radius)
        if not mouth.is_drilled:
            for arm in np.array([[1, 1], [1, -1]]) * radius / np.sqrt(2):
                painter.drawLine(QPointF(*middle - arm), QPointF(*middle + arm))


def _rings(sight: Sight) -> list[tuple[Mouth, np.ndarray, float, bool]]:
    """Each hole with its pixel, its radius in pixels, and whether it opens towards the eye."""
    camera, rings = sight.camera, []
    for mouth in mouths_of(sight.result.stack):
        end = mouth.place
        middle, rim = camera.to_pixels([end, end + camera.axes[0] * mouth.diameter / 2], sight.size)
        faces_us = bool(mouth.inward @ (camera.eye - end) < 0)
        rings.append((mouth, middle, max(_LEAST_RADIUS, float(np.hypot(*rim - middle)) + 2), faces_us))
    return rings


def piece_under(sight: Sight, kit: Kit, pixel: Pixel) -> Piece | None:
    """Only what is drawn solid can be hit."""
    # Here, so that a window with no kit never loads shapely.
    from app.kit.picking import piece_along

    scene, ray = sight.scene, sight.ray(pixel)
    assert scene.kit is not None
    heights = scene.kit.drawing.heights(scene.kit.spread)
    if scene.kit.spread:
        return piece_along(ray, kit, heights, range(len(heights)))
    kept = (
        scene.section_plane.kept_half(scene.surface.bounds, sight.camera) if scene.display.section else None
    )
    return piece_along(ray, kit, heights, range(scene.bottom, scene.index + 1), kept)
