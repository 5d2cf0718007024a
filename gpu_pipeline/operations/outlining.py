"""Turns stored masks into loops on a grid, a few layers at a time on every core."""

from contextlib import nullcontext
from dataclasses import replace
from threading import Lock

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of, ranges, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.cpu.masks.outlines import Loops, half_grey_loops
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.masks import Screen
from gpu_pipeline.model.requirements import MAX_SEGMENTS, require_within
from gpu_pipeline.model.stored_masks import StoredMasks

OUTLINING_UNIONS = 4
"""In the progress, outlining a layer counts for this many unions."""

_BATCH_BYTES, _BATCH_LAYERS = 1 << 18, 64
# A run takes some 300 bytes while it is outlined, so larger batches take turns.
_MOST_RUNS_SHARED = 1 << 20


def screen_grid(screen: Screen, resolution: float) -> Grid:
    corners = np.array([(0, 0, 1), (*screen.pixels, 1)]) @ np.linalg.inv(screen.transform).T
    return Grid.covering(np.sort(corners * [1, 1, 0], axis=0), 0.0, np.eye(3), resolution, 0.0)


def mask_loops(call: Call, grid: Grid, masks: StoredMasks) -> Rings:
    """Rounding and the dropping of points may make them touch or cross, so they still need a union."""
    one_at_a_time = Lock()

    def outlined(layers: range) -> Rings:
        call.cancel.raise_if_cancelled()
        runs = masks.read(layers)
        with one_at_a_time if len(runs.lengths) > _MOST_RUNS_SHARED else nullcontext():
            call.cancel.raise_if_cancelled()
            return _on_grid(half_grey_loops(runs, *masks.screen.pixels), len(layers), masks.screen, grid)

    weights, parts = offsets_of(masks.weights), list[Rings]()
    # A lit run is split at the end of each row, so a layer of a few bytes may have a run for every row.
    most_layers = min(_BATCH_LAYERS, max(_MOST_RUNS_SHARED // masks.screen.pixels[1], 1))
    batches = split_by_weight(weights, _BATCH_BYTES, most_layers)
    before = weights[[0, *(batch.stop for batch in batches)]]
    # Progress is told between rounds, on the caller's thread.
    for some in split_by_weight(
        before, max(4 * WORKERS * _BATCH_BYTES, 2 * int(masks.weights.max())), 4 * WORKERS
    ):
        parts += map_threads(outlined, batches[some.start : some.stop])
        require_within(sum(len(part.points) for part in parts), MAX_SEGMENTS, "points of outlines")
        call.finish_layers(OUTLINING_UNIONS * (batches[some[-1]].stop - batches[some[0]].start))
    return Rings.stacked(parts)


def _on_grid(loops: Loops, count: int, screen: Screen, grid: Grid) -> Rings:
    to_mm = np.linalg.inv(screen.transform)
    # Each column has one entry that is not zero. A product of matrices would start threads of its own.
    axes = np.abs(to_mm[:2, :2]).argmax(axis=1)
    in_mm = loops.points[:, axes] * to_mm[[0, 1], axes] + to_mm[:2, 2]
    points = np.ascontiguousarray(grid.from_mm(in_mm), np.int32)
    rings = Rings(points, loops.offsets, loops.layers.searchsorted(np.arange(count + 1)))
    # The picture's rows run downward, so it has the model's hand if the matrix mirrors.
    if np.linalg.det(to_mm) < 0:
        return rings
    sizes = rings.ring_sizes
    return replace(rings, points=points.take(-ranges(1 - loops.offsets[1:], sizes), axis=0))
