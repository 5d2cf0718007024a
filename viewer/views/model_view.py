"""The part in space, cut open at the current layer."""

import math

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.geometry.cameras import OrbitCamera, Size, power_of_two_above
from viewer.overlays.base import Frame, ModelFrame, Overlay
from viewer.overlays.problems import problem_at
from viewer.overlays.table import EXPLODED, MODEL, overlays_of
from viewer.rendering.renderer import PYGFX
from viewer.rendering.sketch import update
from viewer.scene import Scene
from viewer.scene.problem_paint import ProblemPaint
from viewer.scene.surface import drawing_budget
from viewer.slabs.raster import SlabRaster
from viewer.slabs.viewpoint import Viewpoint
from viewer.views.base import BaseView

# How far a simplified outline may stray, in samples.
_TOLERANCE_IN_A_DRAFT, _TOLERANCE_AT_REST = 0.25, 0.1


class ModelView(BaseView[OrbitCamera]):
    def __init__(self) -> None:
        super().__init__(gfx.PerspectiveCamera)
        with PYGFX:
            self._raster, self._budget = SlabRaster(self._renderer.device), drawing_budget()
        self._pickable: tuple[Viewpoint, ProblemPaint, int | None] | None = None

    def problem_at(self, pixel: tuple[float, float]) -> int:
        """The row of the problem that the last picture shows at or near a logical pixel, or -1."""
        return problem_at(pixel, *self._pickable, self._sketch, self._renderer) if self._pickable else -1

    def _frame(
        self, scene: Scene, camera: OrbitCamera, size: Size, draft: bool, cancel: CancelToken | None
    ) -> Frame:
        self._pickable = None
        is_cut = scene.display.section and not scene.is_exploded
        kept = scene.section_plane.kept_half(scene.surface.bounds, camera) if is_cut else None
        tolerance = _TOLERANCE_IN_A_DRAFT if draft else _TOLERANCE_AT_REST
        viewpoint = Viewpoint(camera, size, self._renderer.physical_size, tolerance, kept)
        return ModelFrame(scene, camera, size, draft, cancel, viewpoint, self._raster, self._budget)

    def _rows(self, frame: Frame) -> list[tuple[type[Overlay], bool]]:
        view = EXPLODED if frame.scene.is_exploded else MODEL
        return overlays_of(view, from_below=bool(frame.camera.eye[2] <= frame.scene.layer.top))

    def _begin(self, frame: ModelFrame) -> None:
        scene, camera = frame.scene, frame.camera
        self._sketch.begin(scene.palette, scene.surface.origin)
        self._sketch.z, self._sketch.kept = scene.layer.top, frame.viewpoint.kept
        if scene.problems is not None and not scene.is_exploded:
            self._pickable = frame.viewpoint, scene.problems, scene.selected_problem
        # pygfx measures its field of view across the mean of the two sides.
        fov = math.degrees(2 * math.atan(sum(frame.size) * frame.mm_per_pixel / 4 / camera.distance))
        # Rounded, since pygfx works out its matrices again after any change.
        farthest = power_of_two_above(max(_farthest(scene, camera.eye), camera.distance * 2))
        update(self._lens, fov=fov, depth_range=(camera.nearest_depth, farthest))


def _farthest(scene: Scene, eye: NDArray[np.float64]) -> float:
    """A distance beyond all that is drawn."""
    low, high = scene.kit.drawing.bounds(1) if scene.kit and scene.is_exploded else scene.surface.bounds
    volume = 0.0
    if around := scene.build_volume:
        volume = math.hypot(*around.size) + math.dist(around.middle or low[:2], low[:2])
    lines = [2 * math.hypot(*np.abs(one.box - eye).max(axis=0)) for one in scene.lines if len(one.segments)]
    return max([math.dist(eye, (low + high) / 2) + 3 * math.dist(low, high) + volume, *lines])
