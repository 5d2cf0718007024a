"""What the two views share: a sketch, and the picture that comes from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from viewer.cameras import OrbitCamera, PlanCamera, Size
from viewer.marks import Note
from viewer.palette import MEANINGS
from viewer.renderer import Renderer
from viewer.sketch import Sketch


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]
    """(height, width, 4), in device pixels."""
    notes: tuple[tuple[float, float, str], ...]
    """Texts that belong at these logical pixels, the most important first."""
    legend: tuple[str, ...]
    """The palette's names for the colours in the picture that have a meaning."""


class View:
    def __init__(self) -> None:
        self._renderer = Renderer()
        self._sketch = Sketch()

    def close(self) -> None:
        self._renderer.target.close()

    def _picture(
        self,
        lens: gfx.Camera,
        camera: OrbitCamera | PlanCamera,
        notes: Sequence[Note],
        size: Size,
        pixel_ratio: float,
        draft: bool,
    ) -> Picture:
        self._sketch.finish()
        pixels = self._renderer.pixels(self._sketch.root, lens, size, pixel_ratio, draft)
        placed = [(camera.to_pixels(point, size).tolist(), text) for point, text in notes]
        return Picture(
            pixels,
            tuple((x, y, text) for (x, y), text in placed if 0 <= x <= size[0] and 0 <= y <= size[1]),
            tuple(name for name in MEANINGS if name in self._sketch.colours_used),
        )
