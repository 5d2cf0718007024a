"""Tells the specks, hairlines and slits that rounding made from what the model has."""

import weakref
from dataclasses import replace

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import first_points
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import ring_areas, ring_counts, shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.searching import may_be_crowded, outers_around
from gpu_pipeline.operations.shaping import LONGEST_MITRE, offset, union

SLACK_STEPS = 3
"""A slope or a wall exactly at its limit must not be flagged for the rounding of its points."""

_WIDEST_NOISE_MM = 0.01
# Two mitres of half a hairline can meet across this, with the rounding of both.
_WIDEST_SLIT_STEPS = LONGEST_MITRE * HAIRLINE_STEPS + 2 * SLACK_STEPS


def without_specks(call: Call, grid: Grid, region: Region, least_area: float) -> Region:
    kept = np.abs(ring_areas(call, grid, region.rings)) >= least_area
    return replace(region, rings=region.rings.selected(kept))


def is_coarse(grid: Grid) -> bool:
    """Whether a hairline is so wide that it could be a real feature."""
    return HAIRLINE_STEPS * grid.resolution > _WIDEST_NOISE_MM


def without_false_faults(call: Call, grid: Grid, region: Region) -> Region:
    """Drops hairlines, except on a coarse grid, where one may be a real fault."""
    return region if is_coarse(grid) else without_hairlines(call, grid, region)


def without_hairlines(call: Call, grid: Grid, region: Region) -> Region:
    """Drops the polygons that are nowhere wider than a hairline. The others stay exactly as they are."""
    return without_polygons(call, *find_hairlines(call, grid, region))


def find_hairlines(call: Call, grid: Grid, region: Region) -> tuple[Region, Flags]:
    """The region, flagged where the search fell back, and its outers nowhere wider than a hairline."""
    rings = region.rings
    boxes, doubled_areas = shapes_of(call, rings)
    width, depth = (np.subtract(boxes[:, 1, axis], boxes[:, 0, axis], dtype=np.int64) for axis in (0, 1))
    # Only a ring with little area for its length can be a hairline.
    is_hairline = (doubled_areas > 0) & (doubled_areas <= 2 * HAIRLINE_STEPS * (width + depth))
    # A triangle's width is twice its area over its length, and that of a convex quadrilateral is no more.
    is_plain = (rings.ring_sizes <= 4) & (doubled_areas <= HAIRLINE_STEPS * np.maximum(width, depth))
    if (unclear := is_hairline & ~is_plain).any():
        suspects = rings.selected(unclear)
        seeds = seeds_of(call, grid, Region(suspects))
        is_hairline[np.flatnonzero(unclear)[holders_of(call, suspects, seeds.rings)]] = False
        region = region.flagged_as(seeds)
    return region, is_hairline


def without_polygons(call: Call, region: Region, outers: Flags) -> Region:
    """Drops these outers and their holes."""
    if not outers.any():
        return region
    rings, dropped = region.rings, outers.copy()
    areas = shapes_of(call, rings).doubled_areas
    # Nesting is needed only in layers that have a hole small enough to be in one of them.
    holes, largest = np.flatnonzero(areas < 0), np.zeros(rings.layer_count, np.int64)
    largest[rings.is_filled] = np.maximum.reduceat(areas * outers, rings.layer_offsets[:-1][rings.is_filled])
    layers = rings.layer_offsets.searchsorted(holes, "right") - 1
    if len(layers := layers[-areas[holes] < largest[layers]]):
        nested = (np.bincount(layers, minlength=rings.layer_count) > 0).repeat(np.diff(rings.layer_offsets))
        dropped[nested] = outers[nested][outers_of(call, rings.selected(nested))]
    return replace(region, rings=rings.selected(~dropped))


def seeds_of(call: Call, grid: Grid, region: Region) -> Region:
    """One outer or more in each polygon that is wider than a hairline, with every point safely inside it."""
    call.expect_more_layers(region.rings.layer_count)
    return without_holes(call, shrunk_by_half_a_hairline(call, grid, region))


def shrunk_by_half_a_hairline(call: Call, grid: Grid, region: Region) -> Region:
    return offset(call, grid, region, -HAIRLINE_STEPS / 2 * grid.resolution)


def without_holes(call: Call, region: Region) -> Region:
    return replace(region, rings=region.rings.selected(shapes_of(call, region.rings).doubled_areas > 0))


def holders_of(call: Call, rings: RingSet, seeds: RingSet, layers_up: tuple[int, ...] = (0,)) -> Indices:
    """For each seed, the outer of the polygon that it lies in. Each of `layers_up` gives such a list."""
    if seeds.ring_count == 0:
        return np.empty(0, np.int64)
    layers, points = np.add.outer(layers_up, seeds.ring_layers), first_points(call, seeds)
    found = outers_around(call, rings, layers.ravel(), np.tile(points, (len(layers_up), 1)))
    assert found.min() >= 0, "A seed lies in no polygon."
    return found


def slit_reach(grid: Grid) -> float:
    """Growing by this closes the slits that rounding leaves between bodies. A coarse grid's may be real."""
    return 0 if is_coarse(grid) else HAIRLINE_STEPS / 2 * grid.resolution


def grown_across_slits(call: Call, grid: Grid, region: Region) -> Region:
    """Grown by `slit_reach`. Several checks begin so, and the device keeps the result for the next."""
    rings, reach = region.rings, slit_reach(grid)
    if not (call.pipeline and rings.is_whole and reach):
        return offset(call, grid, region, reach, mitred=True)
    key = weakref.ref(rings.store), rings.layer_offsets.tobytes(), grid.resolution
    if known := call.pipeline.cache.spare(key):
        call.finish_layers(rings.layer_count)
        return Region(known, region.fallbacks)
    grown = offset(call, grid, Region(rings), reach, mitred=True)
    if grown.rings.store.points is None and not grown.fallbacks:
        call.pipeline.cache.keep_spare(key, grown.rings)
    return grown.flagged_as(region)


def joined_across_slits(call: Call, grid: Grid, rings: RingSet, inset: float = 0) -> tuple[Region, Flags]:
    """The layers in which a slit parts two polygons, with those joined, and which layers they are.

    They come back smaller by `inset` millimetres. The other layers are left empty.
    """
    reach, outers = slit_reach(grid), ring_counts(call, rings)[0]
    several = (outers > 1) & (reach > 0)
    several &= may_be_crowded(call, rings.in_layers(several), _WIDEST_SLIT_STEPS)
    if not several.any():
        return Region(rings.in_layers(several)), several
    call.expect_more_layers(rings.layer_count)
    grown = offset(call, grid, Region(rings.in_layers(several)), reach, mitred=True)
    parted = several & (ring_counts(call, grown.rings)[0] < outers)
    joined = Region(grown.rings.in_layers(parted), grown.fallbacks)
    if parted.any():
        call.expect_more_layers(rings.layer_count)
        joined = offset(call, grid, joined, -reach - inset, mitred=True)
    return joined, parted


def without_slits(call: Call, grid: Grid, region: Region) -> Region:
    joined, parted = joined_across_slits(call, grid, region.rings)
    return replaced(call, grid, region, parted, joined)


def closed_where_slit(call: Call, grid: Grid, rings: RingSet, grown: RingSet) -> Region:
    """`grown` is by `slit_reach`. Closing blunts sharp notches, so layers with no slit are left alone."""
    slit = (ring_counts(call, rings) != ring_counts(call, grown)).any(axis=0)
    if not slit.any():
        return Region(rings)
    call.expect_more_layers(len(slit))
    closed = offset(call, grid, Region(grown.in_layers(slit)), -slit_reach(grid), mitred=True)
    return replaced(call, grid, Region(rings), slit, closed)


def replaced(call: Call, grid: Grid, region: Region, layers: Flags, other: Region) -> Region:
    """The region with `layers` taken from `other`, which must be empty elsewhere."""
    if not layers.any():
        return region.flagged_as(other)
    call.expect_more_layers(len(layers))
    return union(call, grid, Region(region.rings.in_layers(~layers), region.fallbacks), other)
