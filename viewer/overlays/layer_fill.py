"""The current layer's material from above: a plain fill, or from close up the printer's own pixels."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, InputError, LayerStack, Screen, toolkit
from viewer.overlays.base import Overlay, PlanFrame
from viewer.overlays.supports import fill_supports
from viewer.rendering.shading import QUEUE
from viewer.rendering.sketch import Sketch
from viewer.scene.build_volume import BuildVolume

# A printer's pixel must cover this many logical pixels of the view to be drawn.
_LEAST_SIZE_OF_A_PIXEL = 3
# How long a picture waits for the mask before it is drawn without.
_PATIENCE_S = 0.15
_CAPTION_AT = (2, 36)


class _MaskRuns(NamedTuple):
    screen: Screen
    ends: NDArray[np.int64]
    greys: NDArray[np.uint8]


class _Patch(NamedTuple):
    """The part of a mask that is in view."""

    greys: NDArray[np.uint8]
    """In rows along X, from the lowest Y."""
    first_centre: NDArray[np.float64]
    pitch: NDArray[np.float64]


class LayerFill(Overlay):
    """The printer's mask is made on a thread of its own, since it may have to wait for a slice."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="pixels")
        self._wanted: object = None
        self._cancel = CancelToken()
        self._runs: Future[_MaskRuns] | None = None
        self._patch: _Patch | None = None
        self._caption: str | None = None

    def prepare(self, frame: PlanFrame) -> None:
        scene, volume = frame.scene, frame.scene.build_volume
        self._patch, self._caption = None, "The supports are hidden" if scene.hides_supports else None
        if volume is None or not scene.display.pixels or scene.is_live:
            return
        if min(volume.screen.pitch) < _LEAST_SIZE_OF_A_PIXEL * frame.mm_per_pixel:
            return
        if (wanted := (volume, scene.stack, scene.index)) != self._wanted or self._runs is None:
            self._cancel.cancel()
            self._wanted, self._cancel = wanted, CancelToken()
            self._runs = self._thread.submit(_runs_of, *wanted, self._cancel)
        if wait([self._runs], _PATIENCE_S).not_done:
            cancel, when_outdated = self._cancel, frame.when_outdated
            self._runs.add_done_callback(lambda _: cancel.cancelled or when_outdated())
            self._caption = "Making the printer's pixels…"
            return
        try:
            self._patch = _patch(self._runs.result(), frame.box)
            self._caption = "The file's pixels" if scene.stack.stored_masks else "The printer's pixels"
        except InputError:
            self._caption = "No pixels: this layer does not fit the screen"

    def draw(self, sketch: Sketch, frame: PlanFrame) -> None:
        if self._caption:
            sketch.note(frame.camera.to_mm(_CAPTION_AT, frame.size), self._caption)
        if self._patch is None:
            sketch.fill(frame.rings, frame.scene.layer.state)
            fill_supports(sketch, frame)
            return
        image = sketch.take("pixels", _new_image)
        image.geometry.grid = gfx.Texture(self._patch.greys, dim=2)
        image.local.position = np.append(self._patch.first_centre, 0) - sketch.origin
        image.local.scale = (*self._patch.pitch, 1)
        sketch.stroke(frame.rings, frame.scene.layer.state, 1.5)

    def close(self) -> None:
        self._cancel.cancel()
        self._thread.shutdown(cancel_futures=True)


def _runs_of(volume: BuildVolume, stack: LayerStack, index: int, cancel: CancelToken) -> _MaskRuns:
    screen = volume.screen_under(stack)
    if stack.stored_masks:
        runs: tuple[NDArray[np.integer], NDArray[np.uint8]] = toolkit.layer_runs(stack.stored_masks, index)
    else:
        (mask,) = stack.masks(
            screen, "runs", range(index, index + 1), antialias=volume.antialias, cancel=cancel
        )
        runs = mask.runs
    return _MaskRuns(screen, toolkit.offsets_of(runs[0])[1:], runs[1])


def _patch(runs: _MaskRuns, seen: NDArray[np.float64]) -> _Patch | None:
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
    return _Patch(np.ascontiguousarray(greys), middles.min(axis=0), np.abs(steps))


def _new_image() -> gfx.Image:
    material = gfx.ImageBasicMaterial(
        clim=(0, 255), interpolation="nearest", render_queue=QUEUE, depth_test=False, depth_write=False
    )
    return gfx.Image(gfx.Geometry(grid=np.zeros((1, 1), np.uint8)), material)
