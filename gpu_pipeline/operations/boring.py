"""Takes holes out of the layers."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.bores import Bore, sections
from gpu_pipeline.geometry.edges import Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.checks import Heights, islands
from gpu_pipeline.operations.measuring import shapes_of, unchanged_in
from gpu_pipeline.operations.placing import require_on_grid
from gpu_pipeline.operations.region import Region


def bored(job: Job, grid: Grid, region: Region, z: Heights, bores: Sequence[Bore]) -> Region:
    if not bores:
        return region
    bounds = grid.to_mm(shapes_of(job, region.rings).bounds)
    corners = np.concatenate([bounds, *(bore.box[:, :2] for bore in bores)])
    require_on_grid(grid, np.ptp(corners, axis=0).max() / grid.resolution, "part with its drain holes")
    job.expect_more_layers(2 * len(z))
    loops = sections(bores, z, grid, job.cancel.raise_if_cancelled)
    return shaping.difference(job, grid, region, shaping.filled(job, grid, loops, "positive"))


def bored_without_islands(
    job: Job, grid: Grid, region: Region, z: Heights, bores: Sequence[Bore]
) -> tuple[Region, Flags]:
    """Leaves out those that make or change an island, and says which are kept."""
    is_kept, boxes = np.ones(len(bores), bool), np.array([bore.box for bore in bores])
    firsts, stops = np.searchsorted(z, boxes[:, :, 2].T)
    near = np.zeros(len(z), bool)
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        near[max(first - 1, 0) : stop + 1] = True
    while is_kept.any():
        result = bored(job, grid, region, z, list(compress(bores, is_kept)))
        new = _islands_in(job, grid, result, z, near)
        if new.ring_count:
            new = new.selected(~unchanged_in(job, new, _islands_in(job, grid, region, z, near)))
        is_guilty = np.zeros(len(bores), bool)
        for layer, (low, high) in zip(new.ring_layers, grid.to_mm(shapes_of(job, new).boxes), strict=True):
            meets = ((boxes[:, 0, :2] <= high) & (boxes[:, 1, :2] >= low)).all(axis=1)
            is_guilty |= is_kept & meets & (firsts <= layer) & (layer <= stops)
        if not is_guilty.any():
            return result, is_kept
        is_kept &= ~is_guilty
    return region, is_kept


def _islands_in(job: Job, grid: Grid, region: Region, z: Heights, layers: Flags) -> RingSet:
    """The lowest of a run of these layers seems to rest on nothing, so it is not judged."""
    job.expect_more_layers(2 * len(z))
    found = islands(job, grid, Region(region.rings.in_layers(layers)), z)
    return found.rings.in_layers(layers & np.append(False, layers[:-1]))
