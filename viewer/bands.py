"""Draws the triangles or segments that lie in a band of heights: the mesh, its ghost, contours and caps."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit
from viewer.corners import Corners
from viewer.shading import ROWS, Shaded, Shading
from viewer.sketch import QUEUE, Sketch, upload
from viewer.slabs.levels import made_on_cpu
from viewer.surface import HeightSorted, Posed

BANDS = 8192
# With the room to grow that `upload` leaves, these fill most of a 128 MiB binding.
_CAP_CORNERS_AT_ONCE = 6 * 800_000


class Bands:
    def __init__(self, sketch: Sketch) -> None:
        self._sketch = sketch
        self._cpu_bands = gfx.Texture(np.zeros((1, BANDS), np.uint8), dim=2)
        self._buffers: WeakKeyDictionary[HeightSorted, gfx.Buffer] = WeakKeyDictionary()
        self._stack: LayerStack | None = None

    def solid(self, style: str, pieces: list[Posed], stack: LayerStack, low: float, high: float) -> None:
        for posed in pieces:
            self._show(self._by_source(style, stack, low=low, high=high, **_rows(posed)), posed, low, high)

    def caps(self, corners: Corners, stack: LayerStack, seams: bool) -> None:
        for first in range(0, len(corners), _CAP_CORNERS_AT_ONCE):
            some = corners[first : first + _CAP_CORNERS_AT_ONCE]
            shaded = self._by_source("caps", stack, seams=seams)
            shaded.show(0, len(some))
            upload(shaded, some)

    def ghost(self, pieces: list[Posed], low: float, high: float, colour: str, opacity: float) -> None:
        for posed in pieces:
            shaded = self._sketch.take(
                "ghost", lambda: Shaded(Shading("ghost", alpha_mode="blend", render_queue=QUEUE))
            )
            ink = self._sketch.palette[colour]
            shaded.material.set(low=low, high=high, colour=ink, opacity=opacity, **_rows(posed))
            self._show(shaded, posed, low, high)
            self._sketch.colours_used.add(colour)

    def _by_source(self, style: str, stack: LayerStack, **uniforms: Any) -> Shaded:
        if stack is not self._stack:
            self._stack = stack
            self._cpu_bands.set_data(cpu_bands(stack)[None])
        # Opaque, but declared as blended like all else, so that pygfx needs only one render pass.
        shaded = self._sketch.take(
            style,
            lambda: Shaded(
                Shading(style, self._cpu_bands, alpha_mode="blend", depth_write=True, render_queue=QUEUE)
            ),
        )
        shaded.material.set(
            colour=self._sketch.palette["gpu"],
            cpu_colour=self._sketch.palette["cpu"],
            bands_per_mm=BANDS / max(stack.boundaries[-1], 1e-9),
            **uniforms,
        )
        return shaded

    def _show(self, shaded: Shaded, posed: Posed, low: float, high: float) -> None:
        if len(shapes := posed.shapes):
            if shapes not in self._buffers:
                self._buffers[shapes] = gfx.Buffer(shapes.corners)
            if shaded.geometry.positions is not self._buffers[shapes]:
                shaded.geometry.positions = self._buffers[shapes]
        shaded.show(*shapes.between(low, high) if posed.rows is None else (0, len(shapes.corners)))


def cpu_bands(stack: LayerStack) -> NDArray[np.uint8]:
    """For equal bands of the stack's height: 255 where any layer in the band came from the CPU."""
    if stack.engine == "cpu":
        return np.full(BANDS, 255, np.uint8)
    flagged_below = toolkit.offsets_of(made_on_cpu(stack))
    edges = np.linspace(0, stack.boundaries[-1], BANDS + 1)
    firsts = np.clip(np.searchsorted(stack.boundaries, edges[:-1], "right") - 1, 0, len(stack))
    stops = np.minimum(np.searchsorted(stack.boundaries, edges[1:], "left"), len(stack))
    return np.where(flagged_below[stops] > flagged_below[firsts], 255, 0).astype(np.uint8)


def _rows(posed: Posed) -> dict[str, list[float]]:
    return dict(zip(ROWS, (np.eye(3, 4) if posed.rows is None else posed.rows).tolist(), strict=True))
