"""What the two views share: an offscreen canvas, and the picture that comes from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray
from rendercanvas.offscreen import RenderCanvas

from gpu_pipeline import LayerscopeError
from viewer.budget import drawing_budget
from viewer.cameras import OrbitCamera, PlanCamera, Size
from viewer.marks import Note
from viewer.palette import MEANINGS
from viewer.sketch import Sketch


class NoAdapterError(LayerscopeError):
    """There is nothing to draw with."""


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
        self._budget = drawing_budget()
        self._canvas = RenderCanvas()
        try:
            self._renderer = gfx.WgpuRenderer(
                self._canvas, pixel_filter="tent", ppaa="ddaa", sort_objects=False, enable_events=False
            )
        except RuntimeError as error:
            raise NoAdapterError(str(error)) from error
        self._sketch = Sketch()

    def close(self) -> None:
        self._canvas.close()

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
        self._canvas.set_pixel_ratio(pixel_ratio)
        self._canvas.set_logical_size(*size)
        supersampled = self._budget.supersample and pixel_ratio < 2 and not draft
        self._renderer.pixel_scale = 2 if supersampled else 1
        for smoothing in self._renderer.effect_passes:
            smoothing.enabled = not draft
        # The canvas would log an error in its draw function and carry on.
        failures: list[Exception] = []

        def render() -> None:
            try:
                self._renderer.render(self._sketch.root, lens)
            except Exception as error:
                failures.append(error)

        self._canvas.request_draw(render)
        pixels = self._canvas.draw()
        if failures:
            raise failures[0]
        placed = [(*camera.to_pixels(point, size).tolist(), text) for point, text in notes]
        return Picture(
            np.asarray(pixels),
            tuple((x, y, text) for x, y, text in placed if 0 <= x <= size[0] and 0 <= y <= size[1]),
            tuple(name for name in MEANINGS if name in self._sketch.colours_used),
        )
