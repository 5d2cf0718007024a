"""What only one of two regions has, less what is within a tolerance, and the places that it makes."""

from dataclasses import replace

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next_values, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import first_points, on_host, taken_up
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, map_layers
from gpu_pipeline.geometry.grid import MAX_GRID_STEPS, Grid
from gpu_pipeline.geometry.locating import NO_RING
from gpu_pipeline.geometry.loose_ends import link_loose_ends
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.slabs import Slabs
from gpu_pipeline.operations.joining import JoinedPolygons
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import SLACK_STEPS
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.searching import outers_around
from gpu_pipeline.operations.shaping import difference, offset
from gpu_pipeline.operations.touching import PolygonGraph, overlap_links

UNIONS = 3
"""The unions of a slab for one side: the difference, its overlap with the next, and the shrinking of that."""

# The cells by which loose ends are joined are this many layers wide, which joins the strips of a 15° slope.
# Stair steps lie on every slope, so where the layers differ, cells are wide enough for 6°.
_CELL_LAYERS, _STAIR_CELL_LAYERS = 4, 10
# Cells grow if long outlines in thin layers would pass through this many more cells than they have points.
_SPARE_CELLS = 1 << 22


def only_in(
    call: Call, grid: Grid, rings: RingSet, other: RingSet, tolerance: float
) -> tuple[Region, Indices]:
    """The difference, and each ring's outer. Polygons nowhere wider than the tolerance are dropped."""
    if rings.ring_count == other.ring_count == 0:
        return Region(rings), np.empty(0, np.int64)
    region = difference(call, grid, Region(rings), Region(other), fetch=True)
    outer_of, width = outers_of(call, region.rings), float(min(grid.steps(tolerance), MAX_GRID_STEPS))
    # A strip exactly as wide as the tolerance must not be kept for the rounding of its points.
    radius = width // 2 + (width > HAIRLINE_STEPS)
    if radius == 0 or (kept := _holds_a_disc(call, grid, region.rings, outer_of, radius)[outer_of]).all():
        return region, outer_of
    # All that follows reads the points, so they are gathered once.
    wide = region.rings.selected(kept)
    gathered = taken_up(call, on_host(call, wide))
    gathered.store.shapes = shapes_of(call, wide)
    return replace(region, rings=gathered), offsets_of(kept)[outer_of[kept]]


def _holds_a_disc(call: Call, grid: Grid, rings: RingSet, outer_of: Indices, radius: float) -> Flags:
    """For each outer. Only the polygons that their size does not decide are shrunk, to see what is left."""
    (boxes, doubled_areas), count = shapes_of(call, rings), rings.ring_count
    areas = np.bincount(outer_of, doubled_areas / 2, count)
    is_narrow = ((boxes[:, 1] - boxes[:, 0]).min(axis=1) <= 2 * radius) | (areas < 3 * radius**2)
    # Within r of an outline lies at most r times its length, and πr² for each hole, which has three corners.
    reach = radius + SLACK_STEPS
    bands = reach * _block_lengths(on_host(call, rings)) + 2 * reach**2 * rings.ring_sizes
    is_wide = areas > np.bincount(outer_of, bands, count)
    if (is_unclear := ~(is_narrow | is_wide)[outer_of]).any():
        call.expect_more_layers(rings.layer_count)
        shrunk = offset(call, grid, Region(rings.selected(is_unclear)), -radius * grid.resolution)
        found = outers_around(call, rings, shrunk.rings.ring_layers, first_points(call, shrunk.rings))
        is_wide[found[found != NO_RING]] = True
    return is_wide


def _block_lengths(rings: Rings) -> Indices:
    """Each ring's length by steps along X and Y, which is no less than its own."""

    def measure(layers: range) -> Indices:
        some = rings.layers(layers.start, layers.stop)
        steps = np.abs(cyclic_next_values(some.points, some.ring_offsets) - some.points)
        return np.add.reduceat(steps.ravel(), 2 * some.ring_offsets[:-1], dtype=np.int64)

    return np.concatenate(map_layers(measure, rings))


def joined_differences(
    call: Call, grid: Grid, rings: RingSet, outer_of: Indices, slabs: Slabs
) -> JoinedPolygons:
    """Joins polygons that overlap, and then loose ends by nearness.

    On a slope, the strips of a small move do not overlap. Nor do stair steps, which skip slabs besides.
    """
    links = overlap_links(call, grid, rings)
    ends, begins = (np.bincount(linked, minlength=rings.ring_count)[outer_of] == 0 for linked in links)
    boxes, hosted = shapes_of(call, rings).boxes[ends | begins], on_host(call, rings)
    length = 2 * np.diff(boxes, axis=1).sum(dtype=float)
    cell_layers = _STAIR_CELL_LAYERS if slabs.is_partial.any() else _CELL_LAYERS
    cell = max(
        cell_layers * float(np.median(slabs.coarser)) / grid.resolution,
        length / (len(hosted.points) + _SPARE_CELLS),
    )
    with call.timed("loose ends"):
        near = link_loose_ends(
            hosted, ends, begins, slabs.last_neighbours, cell, call.cancel.raise_if_cancelled
        )
    return JoinedPolygons.plain(PolygonGraph(outer_of, np.hstack([links, outer_of[near]])))
