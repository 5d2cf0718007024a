"""The views from straight above: the current layer, and a kit's sheets."""

from collections.abc import Callable

import numpy as np
import pygfx as gfx

from gpu_pipeline import CancelToken
from viewer.geometry.cameras import PlanCamera, Size, power_of_two_above
from viewer.overlays.base import Frame, Overlay, PlanFrame
from viewer.overlays.table import LAYER, SHEETS, TRACED, overlays_of
from viewer.rendering.sketch import update
from viewer.scene import Scene
from viewer.views.base import BaseView

# Further out than this, float32 would misplace an edge that crosses the view.
_FARTHEST_PIXEL = 50_000


class LayerView(BaseView[PlanCamera]):
    """The current layer, at true scale."""

    def __init__(self, when_outdated: Callable[[], object] = lambda: None) -> None:
        """`when_outdated` is called, on any thread, if the last picture could now be drawn better."""
        super().__init__(gfx.OrthographicCamera)
        self._when_outdated = when_outdated

    def _frame(
        self, scene: Scene, camera: PlanCamera, size: Size, draft: bool, cancel: CancelToken | None
    ) -> Frame:
        return PlanFrame(scene, camera, size, draft, cancel, self._when_outdated)

    def _rows(self, frame: Frame) -> list[tuple[type[Overlay], bool]]:
        return overlays_of(TRACED if frame.scene.traced else LAYER)

    def _begin(self, frame: PlanFrame) -> None:
        scene, eye, scale = frame.scene, frame.camera.eye, frame.mm_per_pixel
        if np.abs(scene.surface.bounds - eye)[:, :2].max() / scale > _FARTHEST_PIXEL:
            self._sketch.begin(scene.palette, eye, np.multiply(frame.size, scale))
        else:
            self._sketch.begin(scene.palette, scene.surface.origin)
        depth = power_of_two_above(max(float(scene.surface.bounds[1, 2]), 1.0) * 2)
        update(self._lens, depth_range=(-depth, depth))


class SheetView(LayerView):
    """A kit's sheets, as they will be cut."""

    def _rows(self, frame: Frame) -> list[tuple[type[Overlay], bool]]:
        return overlays_of(SHEETS)

    def _begin(self, frame: PlanFrame) -> None:
        self._sketch.begin(frame.scene.palette, np.zeros(3))
        update(self._lens, depth_range=(-1, 1))
