"""What a click in the 3D view hits: a part, a kit's piece, or a drain hole or the place for one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.document.results.picking import Hit, hits_along
from app.document.results.slicing import ShownSlice
from app.document.tools.draining import Draining
from app.kit import Kit, Piece
from app.plate.marks import Mouth, mouths_of
from app.ui.widgets import theme
from viewer.geometry.cameras import OrbitCamera, Size
from viewer.geometry.picking import first_material
from viewer.geometry.rays import Ray
from viewer.scene import Scene

Pixel = tuple[float, float]
Reactions = list[Callable[[], object]]
"""Calls for the window's thread. Finding what a click hit is slow, so a worker does it and returns these."""

_LEAST_RADIUS = 6


@dataclass(frozen=True, eq=False)
class Sight:
    """The result as the 3D view shows it, which is what a click is aimed at."""

    result: ShownSlice
    scene: Scene
    camera: OrbitCamera
    size: Size

    def ray(self, pixel: Pixel) -> Ray:
        return Ray.through(pixel, self.camera, self.size)

    def solid_hit(self, pixel: Pixel) -> Hit | None:
        hits = hits_along(self.ray(pixel), self.result, self.is_visible)
        return next((hit for hit in hits if not hit.placed.part.negative), None)

    def surface_hit(self, pixel: Pixel) -> Hit | None:
        """As `solid_hit`, but on a cavity's wall where the section shows one, and never on the cut itself."""
        ray, hit, scene = self.ray(pixel), self.solid_hit(pixel), self.scene
        if hit is None or not scene.display.section:
            return hit
        kept = scene.section_plane.kept_half(scene.surface.bounds, self.camera)
        if kept.holds(ray.origin):
            return hit
        normal, layers = np.append(kept.normal, 0), scene.stack.part_layers or scene.stack
        cut = ray.to_plane(normal * kept.limit, normal)
        found = first_material(ray, layers, cut, hit.distance)
        if found is None or hit.distance - found < 2 * scene.layer.thickness:
            return hit
        return None if found == cut else replace(hit, distance=found)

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


def click_to_drill(draining: Draining, sight: Sight, pixel: Pixel) -> Reactions:
    """Removes the hole under the click, or else drills one there."""
    ray, result, hit = sight.ray(pixel), sight.result, sight.solid_hit(pixel)
    for mouth, middle, radius, faces_us in _rings(sight):
        is_hidden = hit and np.linalg.norm(mouth.place - ray.origin) > hit.distance + 2 * mouth.diameter
        # A hole that was not drilled may lie inside another part, and must still be removable.
        is_in_reach = faces_us and not (is_hidden and mouth.is_drilled)
        if is_in_reach and np.hypot(*middle - pixel) <= radius:
            return [partial(draining.remove, result, mouth)]
    return (
        [partial(draining.drill, result, hit.placed, ray.at(hit.distance), -hit.normal(ray))] if hit else []
    )


def parts_under(sight: Sight, pixel: Pixel) -> list[int]:
    """Their keys, nearest first."""
    return [hit.placed.part.key for hit in hits_along(sight.ray(pixel), sight.result, sight.is_visible)]


def paint_holes(painter: QPainter, sight: Sight) -> None:
    """Rings the drain holes. Those on the far side are dotted, and those not drilled are crossed."""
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
    """Only the pieces that are drawn solid can be hit."""
    # Imported late, so that a window with no kit never loads shapely.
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
