"""Tells what rounding made from what the model has."""

from dataclasses import replace

import numpy as np

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.locating import holders
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import offset

SLACK_STEPS = 3
"""A slope or a wall exactly at its limit must not be flagged for the rounding of its points."""

_WIDEST_NOISE_MM = 0.01


def without_specks(job: Job, grid: Grid, region: Region, least_area: float) -> Region:
    kept = np.abs(grid.to_mm2(shapes_of(job, region.rings).doubled_areas)) >= least_area
    return replace(region, rings=region.rings.selected(kept))


def is_coarse(grid: Grid) -> bool:
    """Whether a hairline is so wide that it could be a real feature."""
    return HAIRLINE_STEPS * grid.resolution > _WIDEST_NOISE_MM


def without_false_faults(job: Job, grid: Grid, region: Region) -> Region:
    """On a coarse grid nothing is dropped, since a fault in doubt is better shown."""
    return region if is_coarse(grid) else without_hairlines(job, grid, region)


def without_hairlines(job: Job, grid: Grid, region: Region) -> Region:
    """The other pieces stay exactly as they are."""
    return without_pieces(job, *find_hairlines(job, grid, region))


def find_hairlines(job: Job, grid: Grid, region: Region) -> tuple[Region, Flags]:
    """The region with any flags that this earns it, and the outers that are nowhere wider than a hairline."""
    rings = region.rings
    boxes, doubled_areas = shapes_of(job, rings)
    width, depth = (boxes[:, 1] - boxes[:, 0]).T.astype(np.int64)
    # Only a ring with little area for its length can be one.
    is_hairline = (doubled_areas > 0) & (doubled_areas <= 2 * HAIRLINE_STEPS * (width + depth))
    # A triangle's width is twice its area over its length, and that of a convex quadrilateral is no more.
    is_plain = (rings.ring_sizes <= 4) & (doubled_areas <= HAIRLINE_STEPS * np.maximum(width, depth))
    if (unclear := is_hairline & ~is_plain).any():
        suspects = rings.selected(unclear)
        seeds = seeds_of(job, grid, Region(suspects))
        is_hairline[np.flatnonzero(unclear)[holders_of(job, suspects, seeds.rings)]] = False
        region = region.flagged_as(seeds)
    return region, is_hairline


def without_pieces(job: Job, region: Region, outers: Flags) -> Region:
    """Drops these outers and their holes."""
    if not outers.any():
        return region
    rings, dropped = region.rings, outers.copy()
    areas = shapes_of(job, rings).doubled_areas
    # Nesting is needed only in layers that have a hole small enough to be in one of them.
    largest = np.zeros(rings.layer_count, np.int64)
    np.maximum.at(largest, rings.ring_layers[outers], areas[outers])
    nested = rings.layers_with((areas < 0) & (-areas < largest[rings.ring_layers]))[rings.ring_layers]
    if nested.any():
        dropped[nested] = outers[nested][outers_of(job, rings.selected(nested))]
    return replace(region, rings=rings.selected(~dropped))


def seeds_of(job: Job, grid: Grid, region: Region) -> Region:
    """One outer or more in each piece that is wider than a hairline, with every point safely inside it."""
    job.expect_more_layers(region.rings.layer_count)
    return without_holes(job, shrunk_by_half_a_hairline(job, grid, region))


def shrunk_by_half_a_hairline(job: Job, grid: Grid, region: Region) -> Region:
    return offset(job, grid, region, -HAIRLINE_STEPS / 2 * grid.resolution)


def without_holes(job: Job, region: Region) -> Region:
    return replace(region, rings=region.rings.selected(shapes_of(job, region.rings).doubled_areas > 0))


def holders_of(job: Job, rings: RingSet, seeds: RingSet) -> Indices:
    """For each seed, the outer of the piece that it lies in."""
    if seeds.ring_count == 0:
        return np.empty(0, np.int64)
    shapes, hosted = shapes_of(job, rings), (on_host(job, rings), on_host(job, seeds))
    with job.timed("locate"):
        found = holders(hosted[0], shapes, hosted[1], job.cancel.raise_if_cancelled)
    assert found.min() >= 0, "A seed lies in no piece."
    return found
