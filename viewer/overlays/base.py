"""What an overlay is, and the frame that it is given to draw."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.geometry.cameras import OrbitCamera, PlanCamera, Size
from viewer.geometry.paths import DrawnRings
from viewer.rendering.shading import FAR
from viewer.rendering.sketch import Sketch
from viewer.scene import Scene
from viewer.scene.surface import Budget
from viewer.slabs.levels import draft_stride
from viewer.slabs.raster import SlabRaster
from viewer.slabs.viewpoint import Viewpoint

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Frame:
    """All that one picture is drawn from."""

    scene: Scene
    camera: OrbitCamera | PlanCamera
    size: Size
    draft: bool
    cancel: CancelToken | None
    _shared: dict[object, Any] = field(default_factory=dict, init=False)
    outline_width: ClassVar[float] = 1

    @property
    def mm_per_pixel(self) -> float:
        return self.camera.mm_per_pixel(self.size)

    @cached_property
    def rings(self) -> DrawnRings:
        """The current layer's rings. Overlays share this one object, so its points are uploaded once."""
        scene, bare = self.scene, self.scene.stack.part_layers
        return DrawnRings.of_layer(bare[scene.index] if bare and scene.hides_supports else scene.layer)

    @property
    def layer_heights(self) -> NDArray[np.float64]:
        return self.scene.stack.boundaries[self.scene.index : self.scene.index + 2]

    def shared(self, compute: Callable[[Scene], T]) -> T:
        """`compute(scene)`, worked out once however many overlays ask for it."""
        if compute not in self._shared:
            self._shared[compute] = compute(self.scene)
        return self._shared[compute]


@dataclass(frozen=True, eq=False)
class PlanFrame(Frame):
    """A frame of a view from straight above."""

    camera: PlanCamera
    when_outdated: Callable[[], object]
    """An overlay may call this later, on any thread, to have the picture drawn again."""

    @cached_property
    def box(self) -> NDArray[np.float64]:
        """(2, 2): the lowest and the highest corner of the view, in millimetres."""
        half = np.multiply(self.size, self.mm_per_pixel) / 2
        return np.array([-half, half]) + self.camera.eye[:2]


@dataclass(frozen=True, eq=False)
class ModelFrame(Frame):
    """A frame of the 3D view."""

    camera: OrbitCamera
    viewpoint: Viewpoint
    raster: SlabRaster
    budget: Budget
    outline_width: ClassVar[float] = 0.8

    @cached_property
    def stride(self) -> int:
        """How many layers one slab stands for."""
        return draft_stride(self.scene.stack, self.budget.draft_points) if self.draft else 1

    @cached_property
    def slab_thickness(self) -> float:
        """The average thickness of a slab."""
        stack = self.scene.stack
        return float(stack.boundaries[-1] - stack.boundaries[0]) / len(stack) * self.stride

    @cached_property
    def solid_heights(self) -> tuple[float, float]:
        """The heights between which the part is solid. Outside them it is a ghost."""
        scene = self.scene
        return float(scene.stack.boundaries[scene.bottom]) if scene.bottom else -FAR, scene.layer.top


class Overlay(Protocol):
    """One thing in a picture. Each view makes its own instance, which may keep work between frames.

    `frame` is a `ModelFrame` in the 3D view, and a `PlanFrame` in the others.
    """

    def prepare(self, frame: Any) -> None:
        """Does the slow work. Other views can draw meanwhile, as they cannot during `draw`."""
        return

    def draw(self, sketch: Sketch, frame: Any) -> None: ...

    def close(self) -> None:
        """Stops any thread that it started."""
        return
