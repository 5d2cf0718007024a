"""Islands: the pieces that overlap nothing in the layer below."""

import numpy as np

from gpu_pipeline.batching.device_overlap import surely_overlapping
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import holders_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.touching import overlap_seeds


def unsupported(job: Job, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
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
