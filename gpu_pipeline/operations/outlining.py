"""Turns stored masks into loops on a grid, a few layers at a time in each worker process.

The work is hundreds of short numpy calls a batch, so threads would spend more time passing the GIL.
"""

from functools import partial

import numpy as np

from gpu_pipeline.arrays.processes import Pool, Tasks, Weights
from gpu_pipeline.arrays.ragged import offsets_of, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.cpu.masks.outlining import Batch, outlined, outlined_if_sound, warm_up
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.masks import Screen
from gpu_pipeline.model.requirements import MAX_SEGMENTS, require_within
from gpu_pipeline.model.stored_masks import MAX_RUNS, StoredMasks

OUTLINING_UNIONS = 4
"""In the progress, outlining a layer counts for this many unions."""

_BATCH_BYTES, _BATCH_LAYERS = 1 << 18, 64
# A run takes some 300 bytes while it is outlined, so the caller does larger layers itself, one at a time.
_MOST_RUNS_SHARED = 1 << 20

# A task's weight is its bytes of runs. A megabyte takes about 60 ms.
OUTLINERS = Pool(
    outlined_if_sound,
    warm_up,
    ["numpy", "shapely", "zlib_ng", "PIL"],
    Weights(worth_sending=1 << 19, worth_starting=1 << 22, at_once=1 << 23),
)


def screen_grid(screen: Screen, resolution: float) -> Grid:
    corners = np.array([(0, 0, 1), (*screen.pixels, 1)]) @ np.linalg.inv(screen.transform).T
    return Grid.covering(np.sort(corners * [1, 1, 0], axis=0), 0.0, np.eye(3), resolution, 0.0)


def mask_loops(call: Call, grid: Grid, masks: StoredMasks) -> Rings:
    """Rounding and the dropping of points may make them touch or cross, so they still need a union."""
    weights, parts, points = offsets_of(masks.weights), dict[int, Rings](), 0
    # A lit run is split at the end of each row, so a layer of a few bytes may have a run for every row.
    most_layers = min(_BATCH_LAYERS, max(_MOST_RUNS_SHARED // masks.screen.pixels[1], 1))
    batches, declined = split_by_weight(weights, _BATCH_BYTES, most_layers), list[range]()

    def batch_of(layers: range) -> Batch:
        call.cancel.raise_if_cancelled()
        return Batch(masks.code, [masks.layer(index) for index in layers], layers.start, masks.screen, grid)

    def keep(layers: range, rings: Rings | None) -> None:
        nonlocal points
        if rings is None:
            declined.append(layers)
            return
        parts[layers.start], points = rings, points + len(rings.points)
        require_within(points, MAX_SEGMENTS, "points of outlines")
        call.finish_layers(OUTLINING_UNIONS * len(layers))

    with Tasks(OUTLINERS, len(batches), int(weights[-1]), call.cancel.raise_if_cancelled) as tasks:
        for layers in batches:
            try:
                batch = batch_of(layers)
            except InputError:
                declined.append(layers)
            else:
                most_runs = _MOST_RUNS_SHARED if tasks.has_workers else MAX_RUNS
                weight = int(weights[layers.stop] - weights[layers.start])
                tasks.add((batch, most_runs), weight, partial(keep, layers))
            if declined or layers is batches[-1]:
                # In order, so that an error names the same layer however the workers were timed.
                tasks.finish()
                for again in sorted(declined, key=min):
                    keep(again, outlined(batch_of(again), MAX_RUNS))
                declined.clear()
    return Rings.stacked([parts[layers.start] for layers in batches])
