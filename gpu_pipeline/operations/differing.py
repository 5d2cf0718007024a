"""What only one of two regions has, less what is within a tolerance, and the places that it makes."""

from dataclasses import replace

import numpy as np

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.locating import NO_RING, holders
from gpu_pipeline.geometry.loose_ends import link_loose_ends
from gpu_pipeline.geometry.slabs import Slabs
from gpu_pipeline.operations.joining import JoinedPolygons
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import without_holes, without_polygons
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import difference, offset
from gpu_pipeline.operations.touching import PolygonGraph, find_graph

UNIONS = 3
"""Of each slab, for one side: the difference, its shrinking, and its overlap with the next."""

# The cells by which loose ends are joined are this many layers wide. That joins the steps of a 15° slope.
_CELL_LAYERS = 4
# They grow if long outlines in very thin layers would pass through this many more than they have points.
_SPARE_CELLS = 1 << 22


def only_in(call: Call, grid: Grid, rings: RingSet, other: RingSet, tolerance: float) -> Region:
    """Polygons that are nowhere wider than the tolerance are dropped. The others are whole."""
    if rings.ring_count == other.ring_count == 0:
        return Region(rings)
    region, width = difference(call, grid, Region(rings), Region(other)), float(grid.steps(tolerance))
    # A strip exactly as wide as the tolerance must not be kept for the rounding of its points.
    radius = min(width // 2 + (width > HAIRLINE_STEPS), np.iinfo(np.int32).max)
    return _holding_a_disc(call, grid, region, radius) if radius else region


def _holding_a_disc(call: Call, grid: Grid, region: Region, radius: float) -> Region:
    boxes, doubled_areas = shapes_of(call, region.rings)
    is_small = ((boxes[:, 1] - boxes[:, 0]).min(axis=1) <= 2 * radius) | (doubled_areas < 6 * radius**2)
    region = without_polygons(call, region, is_small & (doubled_areas > 0))
    if (rings := region.rings).ring_count == 0:
        return region
    cores = without_holes(call, offset(call, grid, region, -radius * grid.resolution))
    is_wide = np.zeros(rings.ring_count, bool)
    if cores.rings.ring_count:
        shapes, hosted = shapes_of(call, rings), (on_host(call, rings), on_host(call, cores.rings))
        with call.timed("locate"):
            found = holders(hosted[0], shapes, hosted[1], call.cancel.raise_if_cancelled)
        is_wide[found[found != NO_RING]] = True
        is_wide = is_wide[outers_of(call, rings)]
    return replace(cores, rings=rings.selected(is_wide))


def joined_differences(call: Call, grid: Grid, rings: RingSet, slabs: Slabs) -> JoinedPolygons:
    """Joins polygons that overlap, and then loose ends by nearness.

    On a slope, the strips of a small move do not overlap. Nor do stair steps, which skip slabs besides.
    """
    graph, count = find_graph(call, grid, rings), rings.ring_count
    ends, begins = (np.bincount(linked, minlength=count)[graph.outer_of] == 0 for linked in graph.links)
    boxes, hosted = shapes_of(call, rings).boxes[ends | begins], on_host(call, rings)
    length = 2 * np.diff(boxes, axis=1).sum(dtype=float)
    cell = max(
        _CELL_LAYERS * float(np.median(slabs.coarser)) / grid.resolution,
        length / (len(hosted.points) + _SPARE_CELLS),
    )
    with call.timed("loose ends"):
        near = link_loose_ends(
            hosted, ends, begins, slabs.last_neighbours, cell, call.cancel.raise_if_cancelled
        )
    return JoinedPolygons.plain(PolygonGraph(graph.outer_of, np.hstack([graph.links, graph.outer_of[near]])))
