"""Islands: the pieces that overlap nothing in the layer below."""

import numpy as np

from gpu_pipeline.batching.device_overlap import surely_overlapping
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import shapes_of, unchanged_in
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import find_hairlines, holders_of, is_coarse, without_pieces
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import difference
from gpu_pipeline.operations.touching import overlap_seeds


def unsupported(job: Job, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
    found, dropped = find_hairlines(job, grid, _without_wide_overlap(job, grid, upper, lower))
    if is_coarse(grid) and dropped.any():
        # These may be real, and are too narrow for a wide overlap. So any overlap will do for them.
        narrow = found.rings.selected(dropped)
        left = difference(
            job, grid, Region(narrow), Region(lower.in_layers(found.rings.layers_with(dropped)))
        )
        dropped[dropped] = ~unchanged_in(job, narrow, left.rings)
        found = found.flagged_as(left)
    return without_pieces(job, found, dropped)


def _without_wide_overlap(job: Job, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
    """An overlap no wider than a hairline may be rounding, and holds nothing up."""
    supported = np.zeros(upper.ring_count, bool)
    if job.engine != "cpu":
        supported = surely_overlapping(job, upper, lower)
        is_outer = shapes_of(job, upper).doubled_areas > 0
        unclear = upper.layers_with(is_outer & ~supported)[upper.ring_layers]
        upper, supported = upper.selected(unclear), supported[unclear]
    outers = outers_of(job, upper)
    doubtful = ~np.isin(outers, outers[supported])
    upper, numbers, outers = upper.selected(doubtful), np.flatnonzero(doubtful), outers[doubtful]
    seeds = overlap_seeds(job, grid, upper, lower)
    held = numbers[holders_of(job, upper, seeds.rings)]
    return Region(upper.selected(~np.isin(outers, held)), seeds.fallbacks)
