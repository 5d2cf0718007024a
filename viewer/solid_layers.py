"""The layers of the range as slabs, and the faces that a section cuts into them."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, toolkit
from viewer.scene import Scene
from viewer.section import HalfPlane
from viewer.sketch import Sketch
from viewer.slabs.caps import Caps
from viewer.slabs.levels import Level, Part, draft_stride
from viewer.slabs.outlines import Slabs
from viewer.slabs.raster import DepthMap, SlabRaster
from viewer.slabs.relief import draw_relief
from viewer.slabs.viewpoint import Viewpoint


class SolidLayers:
    """Of one stack. Each level of detail is made when it is first drawn."""

    def __init__(self, scene: Scene, points_in_a_draft: int) -> None:
        self.stack = stack = scene.stack
        self._is_passing = scene.is_live
        self._draft_stride = draft_stride(stack, points_in_a_draft)
        self._levels: dict[int, Level] = {}
        self._caps: WeakKeyDictionary[Slabs, Caps] = WeakKeyDictionary()
        self._chosen: tuple[int, int, int, bool] | None = None
        self._parts: list[Part] = []
        self._solid_parts: list[Part] = []
        self._drawn_for: object = None
        # Only an offset reaches beyond the mesh, and rounding.
        flat = scene.surface.bounds[:, :2] + np.array([[-1], [1]]) * (
            max(stack.settings.offset, 0) + stack.resolution
        )
        if not scene.is_live and len(stack.points):
            flat = toolkit.stack_bounds(stack)
        self._bounds = np.c_[flat, stack.boundaries[[0, -1]]]

    def choose(self, scene: Scene, draft: bool, only_ends: bool) -> None:
        """`only_ends` leaves the rest of the range to something else, except for its caps."""
        stride = self._draft_stride if draft else 1
        if stride not in self._levels:
            self._levels[stride] = Level.of(self.stack, stride)
        self.level = self._levels[stride]
        if (chosen := (stride, scene.bottom, scene.index, only_ends)) != self._chosen:
            self._chosen, ends = chosen, (scene.bottom, scene.index)
            self._parts = [self.level.once_between(*ends)] if self._is_passing else self.level.between(*ends)
            self._solid_parts = [self.level.ends(*ends)] if only_ends else self._parts
            lowest = scene.index if only_ends and not scene.bottom else scene.bottom
            self._bounds[:, 2] = self.stack.boundaries[[lowest, scene.index + 1]]

    def rasterise(
        self, raster: SlabRaster, depth_map: DepthMap, viewpoint: Viewpoint, cancel: CancelToken | None
    ) -> None:
        """Skipped when only something else has changed, such as a filter or the selected problem."""
        if self._drawn_for != (self._chosen, viewpoint):
            self._drawn_for = None
            raster.draw(depth_map, self._solid_parts, viewpoint, cancel)
            self._drawn_for = self._chosen, viewpoint

    def caps(self, kept: HalfPlane, origin: NDArray[np.float64]) -> NDArray[np.float32]:
        for slabs, _ in self._parts:
            if slabs not in self._caps or self._caps[slabs].kept != kept:
                self._caps[slabs] = Caps(slabs, kept, origin)
        return np.concatenate([self._caps[slabs].corners(wanted) for slabs, wanted in self._parts])

    def draw(self, sketch: Sketch, depth_map: DepthMap, viewpoint: Viewpoint) -> None:
        draw_relief(
            sketch,
            "lit",
            depth_map,
            viewpoint,
            self._bounds,
            ("gpu", "cpu"),
            thickness=self.level.thickness,
            true_steps=self.level.stride == 1,
        )
