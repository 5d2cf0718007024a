"""What touches what: the polygons of each layer, and their overlaps with those of the next."""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, distinct
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import holders_of, seeds_of, shrunk_by_half_a_hairline, without_holes
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import intersection


@dataclass(frozen=True, eq=False)
class PolygonGraph:
    """A polygon is an outer with its holes, and goes by the number of that ring."""

    outer_of: Indices
    """For each ring, the number of its polygon's outer."""
    links: Indices
    """(2, n), rising: each pair of polygons, one above the other, that overlap by more than a hairline."""


def find_graph(call: Call, grid: Grid, rings: RingSet) -> PolygonGraph:
    links = overlap_links(call, grid, rings)
    return PolygonGraph(outers_of(call, rings), links)


def overlap_links(call: Call, grid: Grid, rings: RingSet) -> Indices:
    """The links of the `PolygonGraph`."""
    count = rings.layer_count
    seeds = overlap_seeds(call, grid, rings.layers(1, count), rings.layers(0, count - 1)).rings
    if seeds.ring_count == 0:
        return np.empty((2, 0), np.int64)
    below, above = holders_of(call, rings, seeds, layers_up=(0, 1)).reshape(2, -1)
    return np.stack(np.divmod(distinct(below << 32 | above), 1 << 32))


def overlap_seeds(call: Call, grid: Grid, one: RingSet, other: RingSet) -> Region:
    """The seeds of what both sets cover, so that each lies inside a polygon of both."""
    shared = one.is_filled & other.is_filled
    one, other = one.in_layers(shared), other.in_layers(shared)
    if not shared.any():
        return Region(one)
    return seeds_of(call, grid, intersection(call, grid, Region(one), Region(other)))


def outers_reaching(call: Call, grid: Grid, rings: RingSet, other: RingSet) -> Flags:
    """The outers of the polygons that reach into `other`."""
    found = np.zeros(rings.ring_count, bool)
    found[holders_of(call, rings, overlap_seeds(call, grid, rings, other).rings)] = True
    return found


def separate_overlap_seeds(call: Call, grid: Grid, one: RingSet, other: RingSet) -> Region:
    """Like `overlap_seeds`, but slower. Shrinking first keeps apart the polygons that nearly touch."""
    call.expect_more_layers(3 * one.layer_count)
    cores = (
        shrunk_by_half_a_hairline(call, grid, Region(rings))
        for rings in (one, other.in_layers(one.is_filled))
    )
    return without_holes(call, intersection(call, grid, *cores))
