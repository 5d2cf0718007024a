"""What touches what: the pieces of each layer, and their overlaps with those of the next."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import holders_of, seeds_of, shrunk_by_half_a_hairline, without_holes
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import intersection


@dataclass(frozen=True, eq=False)
class PieceGraph:
    """A piece is an outer with its holes, and goes by the number of that ring."""

    outer_of: Indices
    """For each ring, its piece."""
    links: Indices
    """(2, n): a piece, and one in the layer above that overlaps it by more than a hairline. Each pair is here
    once, and they rise with the layers."""


def find_graph(job: Job, grid: Grid, rings: RingSet) -> PieceGraph:
    count, links = rings.layer_count, np.empty((2, 0), np.int64)
    if count > 1:
        lower, upper = rings.layers(0, count - 1), rings.layers(1, count)
        seeds = overlap_seeds(job, grid, upper, lower).rings
        below, above = holders_of(job, lower, seeds), holders_of(job, upper, seeds) + rings.layer_offsets[1]
        keys = np.sort(below * rings.ring_count + above)
        links = np.stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(1, rings.ring_count)))
    return PieceGraph(outers_of(job, rings), links)


def overlap_seeds(job: Job, grid: Grid, one: RingSet, other: RingSet) -> Region:
    """The seeds of what both cover. Each so lies inside a piece of either."""
    shared = one.is_filled & other.is_filled
    one, other = one.in_layers(shared), other.in_layers(shared)
    if not shared.any():
        return Region(one)
    return seeds_of(job, grid, intersection(job, grid, Region(one), Region(other)))


def separate_overlap_seeds(job: Job, grid: Grid, one: RingSet, other: RingSet) -> Region:
    """Like `overlap_seeds`, but slower. Shrinking first keeps apart the pieces that nearly touch."""
    job.expect_more_layers(3 * one.layer_count)
    cores = (
        shrunk_by_half_a_hairline(job, grid, Region(rings)) for rings in (one, other.in_layers(one.is_filled))
    )
    return without_holes(job, intersection(job, grid, *cores))
