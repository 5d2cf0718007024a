"""What the views share: a sketch, and the picture that comes from it."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.cameras import OrbitCamera, PlanCamera, Size
from viewer.marks import Note
from viewer.palette import MEANINGS
from viewer.renderer import PYGFX, Renderer
from viewer.scene import Scene
from viewer.sketch import Sketch

Camera = TypeVar("Camera", OrbitCamera, PlanCamera)


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]
    """(height, width, 4), in device pixels."""
    notes: tuple[tuple[float, float, str], ...]
    """Texts that belong at these logical pixels, the most important first."""
    legend: tuple[str, ...]
    """The palette's names for the colours in the picture that have a meaning."""


class View(Generic[Camera]):
    """Each view should have its own thread, so that one can prepare a picture while another draws."""

    def __init__(self) -> None:
        with PYGFX:
            self._renderer = Renderer()
            self._sketch = Sketch()
            self._lens = self._set_up()
        self._aimed_for: object = None

    def draw(
        self,
        scene: Scene,
        camera: Camera,
        size: Size,
        pixel_ratio: float = 1.0,
        *,
        draft: bool = False,
        cancel: CancelToken | None = None,
    ) -> Picture:
        """`cancel` stops a slow picture part of the way, with a `CancelledError`."""
        with PYGFX:
            self._renderer.resize(size, pixel_ratio, draft)
        self._prepare(scene, camera, size, draft, cancel)
        with PYGFX:
            notes = self._compose(scene, camera, size, draft)
            self._sketch.finish()
            if (aim := (camera, size, scene.surface.bounds.tolist())) != self._aimed_for:
                self._aim(scene.surface.bounds, camera, size)
                self._aimed_for = aim
            self._renderer.start(self._sketch.root, self._lens)
        placed = [(camera.to_pixels(point, size).tolist(), text) for point, text in notes]
        return Picture(
            self._renderer.wait_for_pixels(),
            tuple((x, y, text) for (x, y), text in placed if 0 <= x <= size[0] and 0 <= y <= size[1]),
            tuple(name for name in MEANINGS if name in self._sketch.colours_used),
        )

    def close(self) -> None:
        self._renderer.target.close()

    def _set_up(self) -> gfx.Camera:
        """Makes the view's own pygfx objects, and returns its pygfx camera."""
        raise NotImplementedError

    def _prepare(
        self, scene: Scene, camera: Camera, size: Size, draft: bool, cancel: CancelToken | None
    ) -> None:
        """The slow work, during which another view may draw."""

    def _compose(self, scene: Scene, camera: Camera, size: Size, draft: bool) -> list[Note]:
        """Fills the sketch."""
        raise NotImplementedError

    def _aim(self, bounds: NDArray[np.float64], camera: Camera, size: Size) -> None:
        """Places the pygfx camera, in the coordinates of the sketch."""
        raise NotImplementedError
