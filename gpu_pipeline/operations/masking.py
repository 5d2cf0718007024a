"""A stack's layers as masks: their place on the screen, their batches, and which engine does each."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, column_bounds, map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_masks import masks_on_device
from gpu_pipeline.cpu.masks.coverage import runs_of
from gpu_pipeline.cpu.masks.run_code import coded
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.pixels import PlacedLayers, Raster
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mask_codes import Code, CodedRuns
from gpu_pipeline.model.masks import Mask, Screen
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError

_POINTS_PER_WINDOW, _LAYERS_PER_WINDOW = 1 << 18, 512
_CPU_BATCH_STEPS, _MOST_BATCH_STEPS = 1 << 20, 1 << 22
# A step takes the device a sixth of the memory that a segment of a union does, and less of its time.
_STEPS_PER_BATCH_SEGMENT = 6
# numpy holds the GIL between its calls, so more threads only wait.
_CPU_THREADS = min(WORKERS, 4)
_TOO_LARGE = "Too large: this layer's mask needs more device memory than the budget or the adapter allows."
_FAILED_CHECK = "Failed self-check: the GPU's mask was not consistent, so it was thrown away."


class Masking:
    def __init__(
        self, grid: Grid, rings: Rings, layers: range, screen: Screen, code: Code, *, antialias: bool
    ) -> None:
        """Refuses layers that do not lie on the screen."""
        width, height = map(int, screen.pixels)
        if width * height >= code.most_pixels:
            raise InputError(f"The code {code.name} holds fewer than {code.most_pixels:,} pixels.")
        self._rings, self._layers, self._code = rings, layers, code
        self._point_offsets = rings.layer_point_offsets[layers.start : layers.stop + 1]
        turn, shift = screen.transform[:2, :2], screen.transform[:2, 2]
        self._scale, self._shift = turn * grid.resolution, turn @ grid.to_mm(np.zeros(2)) + shift
        sign, grey_bits = -int(np.linalg.det(np.sign(turn))), min(screen.grey_bits, code.grey_bits)
        self._raster = Raster(width, height, code.margin, antialias, sign, grey_bits)
        self._area_per_grey = screen.pitch[0] * screen.pitch[1] / 255
        self._require_fit(screen, grid)

    def windows(self) -> Iterator[PlacedLayers]:
        """The layers, so few at a time that memory does not grow with their number.

        Another thread places each window on the screen while the one before it is rasterised.
        """
        runs = split_by_weight(self._point_offsets, _POINTS_PER_WINDOW, _LAYERS_PER_WINDOW)
        # Not the shared pool: the allocator would keep a window's memory for each of its threads.
        helper = ThreadPoolExecutor(1, thread_name_prefix="layerscope")
        try:
            ahead = None
            for run, following in zip_longest(runs, runs[1:]):
                window = ahead.result() if ahead else self._placed(run)
                ahead = helper.submit(self._placed, following) if following else None
                yield window
        finally:
            helper.shutdown(wait=False)

    def first_masks(self, call: Call, window: PlacedLayers) -> list[Mask]:
        """The masks of as many of the window's layers as make a batch."""
        if call.engine == "cpu":
            return self._on_cpu(call, self._first_batch(window, _CPU_BATCH_STEPS), call.reason)
        steps = min(_STEPS_PER_BATCH_SEGMENT * call.gpu.sizer.segments, _MOST_BATCH_STEPS)
        return self._on_gpu(call, self._first_batch(window, steps))

    def _first_batch(self, window: PlacedLayers, most_steps: int) -> PlacedLayers:
        # Deflate's output grows with the screen too.
        weights = self._code.most_bits(window.steps, self._raster.size) // self._code.most_run_bits
        return window.part(0, split_by_weight(offsets_of(weights), most_steps, len(weights))[0].stop)

    def _on_gpu(self, call: Call, batch: PlacedLayers) -> list[Mask]:
        """The batch's masks, or only the first few if not all fit on the device."""
        try:
            made = masks_on_device(call, batch, self._raster, self._code)
        except CorruptError:
            return self._on_cpu(call, batch, _FAILED_CHECK)
        except TooLargeError:
            if half := len(batch.layers) // 2:
                return self._on_gpu(call, batch.part(0, half))
            return self._on_cpu(call, batch, _TOO_LARGE)
        return [
            self._mask(batch.layers[row], runs, "gpu", None)
            if runs
            else self._on_cpu(call, batch.part(row, row + 1), _FAILED_CHECK)[0]
            for row, runs in enumerate(made)
        ]

    def _on_cpu(self, call: Call, batch: PlacedLayers, reason: str | None) -> list[Mask]:
        def make(row: int) -> Mask:
            runs = coded(*runs_of(batch.rings.layer(row), self._raster, call.cancel), self._code)
            return self._mask(batch.layers[row], runs, "cpu", reason)

        return map_threads(make, range(len(batch.layers)), _CPU_THREADS)

    def _mask(self, index: int, runs: CodedRuns, source: str, reason: str | None) -> Mask:
        data = self._code.framed(runs, self._raster.size)
        return Mask(
            index, self._code.name, data, runs.lit * self._area_per_grey, source, reason, runs.lit_pixels
        )

    def _placed(self, run: range) -> PlacedLayers:
        layers = self._layers[run.start : run.stop]
        rings = self._rings.layers(layers.start, layers.stop)
        pixels = [
            rings.points[:, axis] * scale[axis] + shift
            for axis, scale, shift in zip(
                np.abs(self._scale).argmax(1), self._scale, self._shift, strict=True
            )
        ]
        return PlacedLayers.of(layers, rings, pixels, self._raster)

    def _require_fit(self, screen: Screen, grid: Grid) -> None:
        points = self._rings.points[self._point_offsets[0] : self._point_offsets[-1]]
        if not len(points):
            return
        corners = column_bounds(points) @ self._scale.T + self._shift
        past = (np.maximum(-corners, corners - screen.pixels) * screen.pitch).max()
        # A model of just the screen's size may have been rounded outward.
        if not past <= grid.resolution + 1e-6 * max(screen.pitch):
            width, depth = np.multiply(screen.pixels, screen.pitch)
            raise InputError(f"The layers reach {past:.4g} mm past the screen of {width:g} × {depth:g} mm.")
