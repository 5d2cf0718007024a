"""What the views share: drawing a list of overlays into a picture."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.geometry.cameras import OrbitCamera, PlanCamera, Size
from viewer.overlays.base import Frame, Overlay
from viewer.rendering.renderer import PYGFX, Renderer
from viewer.rendering.sketch import Sketch
from viewer.scene import Scene
from viewer.scene.palette import MEANINGS

Camera = TypeVar("Camera", OrbitCamera, PlanCamera)


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]
    """(height, width, 4), in device pixels."""
    notes: tuple[tuple[float, float, str], ...]
    """Texts that belong at these logical pixels, the most important first."""
    legend: tuple[str, ...]
    """The palette's names for the colours in the picture that have a meaning."""
    lines_legend: tuple[tuple[str, str], ...] = ()
    """The colour and the legend of each `Lines` that is in the picture."""
    figures: tuple[tuple[float, float, str], ...] = ()
    """Short texts that stand right on these logical pixels."""


class BaseView(Generic[Camera]):
    """Each view should have its own thread, so that one can prepare a picture while another draws."""

    def __init__(self, lens: type[gfx.Camera]) -> None:
        with PYGFX:
            self._renderer = Renderer()
            self._sketch = Sketch()
            self._lens = lens(maintain_aspect=False)
        self._overlays: dict[type[Overlay], Overlay] = {}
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
        sketch = self._sketch
        with PYGFX:
            self._renderer.resize(size, pixel_ratio, draft)
            frame = self._frame(scene, camera, size, draft, cancel)
            rows = self._rows(frame)
            self._overlays |= {kind: kind() for kind, _ in rows if kind not in self._overlays}
        for kind, _ in rows:
            self._overlays[kind].prepare(frame)
        with PYGFX:
            self._begin(frame)
            kept = sketch.kept
            for kind, is_clipped in rows:
                sketch.kept = kept if is_clipped else None
                self._overlays[kind].draw(sketch, frame)
            sketch.finish()
            self._aim(frame)
            self._renderer.start(sketch.root, self._lens)
        placed = [(camera.to_pixels(point, size).tolist(), text) for point, text in sketch.notes]
        figures = [(camera.to_pixels(np.append(at, 0), size).tolist(), text) for at, text in sketch.figures]
        return Picture(
            self._renderer.wait_for_pixels(),
            tuple((x, y, text) for (x, y), text in placed if 0 <= x <= size[0] and 0 <= y <= size[1]),
            tuple(name for name in MEANINGS if name in sketch.colours_used),
            tuple(dict.fromkeys(sketch.own_legends)),
            tuple((x, y, text) for (x, y), text in figures),
        )

    def close(self) -> None:
        for overlay in self._overlays.values():
            overlay.close()
        self._renderer.target.close()

    def _aim(self, frame: Frame) -> None:
        if (aim := (frame.camera, frame.size, self._sketch.origin.tolist())) != self._aimed_for:
            matrix = np.eye(4)
            matrix[:3, :3], matrix[:3, 3] = frame.camera.axes.T, frame.camera.eye - self._sketch.origin
            self._lens.local.matrix, self._aimed_for = matrix, aim
            self._lens.set_view_size(*frame.size)
            self._lens.width, self._lens.height = np.multiply(frame.size, frame.mm_per_pixel)

    def _frame(
        self, scene: Scene, camera: Camera, size: Size, draft: bool, cancel: CancelToken | None
    ) -> Frame:
        raise NotImplementedError

    def _rows(self, frame: Any) -> list[tuple[type[Overlay], bool]]:
        raise NotImplementedError

    def _begin(self, frame: Any) -> None:
        """Starts the sketch, and sets the lens's depth range."""
        raise NotImplementedError
