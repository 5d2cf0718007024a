"""A stack's layers as masks: their place on the screen, their batches, and which engine does each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, column_bounds, map_threads, row_chunks
from gpu_pipeline.batching.job import Job
from gpu_pipeline.cpu.masks.coverage import runs_of
from gpu_pipeline.cpu.masks.run_code import coded
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.pixels import Raster
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mask_codes import Code, CodedRuns
from gpu_pipeline.model.masks import Mask, Screen

_POINTS_PER_WINDOW, _LAYERS_PER_WINDOW = 1 << 19, 512
_CPU_BATCH_STEPS = 1 << 20
# numpy holds the GIL between its calls, so more threads only wait.
_CPU_THREADS = min(WORKERS, 4)


@dataclass(frozen=True)
class Window:
    """Layers that are placed on the screen together, in fine steps, with bounds on the work of each."""

    layers: range
    rings: Rings
    spans: Indices
    steps: Indices

    def part(self, start: int, stop: int) -> "Window":
        rows = slice(start, stop)
        return Window(self.layers[rows], self.rings.layers(start, stop), self.spans[rows], self.steps[rows])


class Masking:
    def __init__(
        self, grid: Grid, rings: Rings, layers: range, screen: Screen, code: Code, *, antialias: bool
    ) -> None:
        """Refuses layers that do not lie on the screen."""
        width, height = map(int, screen.pixels)
        if width * height >= code.most_pixels:
            raise InputError(f"The code {code.name} holds fewer than {code.most_pixels:,} pixels.")
        self._rings, self._layers, self._code = rings.layers(layers.start, layers.stop), layers, code
        turn, shift = screen.transform[:2, :2], screen.transform[:2, 2]
        self._scale, self._shift = turn * grid.resolution, turn @ grid.to_mm(np.zeros(2)) + shift
        self._raster = Raster(width, height, code.margin, antialias, -int(np.linalg.det(np.sign(turn))))
        self._area_per_grey = screen.pitch[0] * screen.pitch[1] / 255
        self._require_fit(screen, grid)

    def windows(self) -> Iterator[Window]:
        for run in split_by_weight(self._rings.layer_point_offsets, _POINTS_PER_WINDOW, _LAYERS_PER_WINDOW):
            rings = self._placed(self._rings.layers(run.start, run.stop))
            yield Window(self._layers[run.start : run.stop], rings, *self._raster.most_work(rings))

    def first_masks(self, job: Job, window: Window) -> list[Mask]:
        """Of as many of the window's layers as make a batch."""
        batch = window.part(0, split_by_weight(offsets_of(window.steps), _CPU_BATCH_STEPS, 512)[0].stop)
        return self._on_cpu(job, batch, job.reason)

    def _on_cpu(self, job: Job, batch: Window, reason: str | None) -> list[Mask]:
        def make(row: int) -> Mask:
            runs = coded(*runs_of(batch.rings.layer(row), self._raster, job.cancel), self._code)
            return self._mask(batch.layers[row], runs, "cpu", reason)

        return map_threads(make, range(len(batch.layers)), _CPU_THREADS)

    def _mask(self, index: int, runs: CodedRuns, source: str, reason: str | None) -> Mask:
        data = self._code.framed(runs, self._raster.size)
        return Mask(index, self._code.name, data, runs.lit * self._area_per_grey, source, reason)

    def _placed(self, rings: Rings) -> Rings:
        points = self._raster.fine_points(self._scale @ rings.points.T + self._shift[:, None])
        return Rings(points, rings.ring_offsets, rings.layer_offsets)

    def _require_fit(self, screen: Screen, grid: Grid) -> None:
        if self._rings.ring_count == 0:
            return
        corners = column_bounds(self._rings.points) @ self._scale.T + self._shift
        past = (np.maximum(-corners, corners - screen.pixels) * screen.pitch).max()
        # A model of just the screen's size may have been rounded outward.
        if not past <= grid.resolution + 1e-6 * max(screen.pitch):
            width, depth = np.multiply(screen.pixels, screen.pitch)
            raise InputError(f"The layers reach {past:.4g} mm past the screen of {width:g} × {depth:g} mm.")
