"""A layer as the printer's own pixels, in the greys that its file gets."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, InputError, LayerStack, Screen, toolkit
from viewer.build_volume import BuildVolume
from viewer.scene import Scene
from viewer.sketch import QUEUE, Sketch

# In logical pixels of the view.
_LEAST_SIZE_OF_A_PIXEL = 3
_PATIENCE_S = 0.15


class _Runs(NamedTuple):
    screen: Screen
    ends: NDArray[np.int64]
    greys: NDArray[np.uint8]


class ScreenPixels:
    """The mask is made on a thread of its own, since it may have to wait for a slice."""

    def __init__(self, when_late: Callable[[], object]) -> None:
        """`when_late` is called, on any thread, once a mask is ready that a picture went without."""
        self._thread, self._when_late = ThreadPoolExecutor(1, thread_name_prefix="pixels"), when_late
        self._wanted: object = None
        self._cancel = CancelToken()
        self._runs: Future[_Runs] | None = None
        self._patch: tuple[NDArray[np.uint8], NDArray[np.float64], NDArray[np.float64]] | None = None
        self.caption: str | None = None

    def prepare(self, scene: Scene, seen: NDArray[np.float64], mm_per_pixel: float) -> None:
        """`seen` is the lowest and highest corner of the view."""
        self._patch = self.caption = None
        volume = scene.build_volume
        if volume is None or not scene.display.pixels or scene.is_live:
            return
        if min(volume.screen.pitch) < _LEAST_SIZE_OF_A_PIXEL * mm_per_pixel:
            return
        if (wanted := (volume, scene.stack, scene.index)) != self._wanted or self._runs is None:
            self._cancel.cancel()
            self._wanted, self._cancel = wanted, CancelToken()
            self._runs = self._thread.submit(_runs_of, *wanted, self._cancel)
        if wait([self._runs], _PATIENCE_S).not_done:
            cancel = self._cancel
            self._runs.add_done_callback(lambda _: cancel.cancelled or self._when_late())
            self.caption = "Making the printer's pixels…"
            return
        try:
            self._patch, self.caption = _patch(self._runs.result(), seen), "The printer's pixels"
        except InputError:
            self.caption = "No pixels: this layer does not fit the screen"

    def draw(self, sketch: Sketch) -> bool:
        """Whether there was anything to draw."""
        if self._patch is None:
            return False
        greys, first, pitch = self._patch
        image = sketch.take("pixels", _new_image)
        image.geometry.grid = gfx.Texture(greys, dim=2)
        image.local.position, image.local.scale = np.append(first, 0) - sketch.origin, (*pitch, 1)
        return True

    def close(self) -> None:
        self._cancel.cancel()
        self._thread.shutdown(cancel_futures=True)


def _runs_of(volume: BuildVolume, stack: LayerStack, index: int, cancel: CancelToken) -> _Runs:
    screen = volume.screen_under(stack)
    (mask,) = stack.masks(screen, "runs", range(index, index + 1), antialias=volume.antialias, cancel=cancel)
    lengths, greys = mask.runs
    return _Runs(screen, toolkit.offsets_of(lengths)[1:], greys)


def _patch(
    runs: _Runs, seen: NDArray[np.float64]
) -> tuple[NDArray[np.uint8], NDArray[np.float64], NDArray[np.float64]] | None:
    """The greys that are seen, in rows along X from the lowest Y; the middle of the first; a pixel's size."""
    turn, shift = runs.screen.transform[:2, :2], runs.screen.transform[:2, 2]
    corners = np.sort(seen @ turn.T + shift, axis=0)
    low, high = (
        one.clip(0, runs.screen.pixels).astype(int) for one in (np.floor(corners[0]), np.ceil(corners[1]))
    )
    if (low == high).any():
        return None
    numbers = np.arange(low[1], high[1])[:, None] * runs.screen.pixels[0] + np.arange(low[0], high[0])
    greys = runs.greys[np.searchsorted(runs.ends, numbers, "right")]
    back = np.linalg.inv(turn)
    steps = back.sum(axis=1)
    x_sign, y_sign = np.sign(steps).astype(int)
    greys = (greys if turn[0, 0] else greys.T)[::y_sign, ::x_sign]
    middles = (np.array([low + 0.5, high - 0.5]) - shift) @ back.T
    return np.ascontiguousarray(greys), middles.min(axis=0), np.abs(steps)


def _new_image() -> gfx.Image:
    material = gfx.ImageBasicMaterial(
        clim=(0, 255), interpolation="nearest", render_queue=QUEUE, depth_test=False, depth_write=False
    )
    return gfx.Image(gfx.Geometry(grid=np.zeros((1, 1), np.uint8)), material)
