"""Islands as a screen prints them: an overlap or a neck under two pixels wide holds nothing.

A layer's *cores* are what is left when it shrinks by a pixel. That parts it at every neck under two pixels,
and leaves nothing of a polygon that narrow. Shrinking commutes with intersection, so two layers overlap by
two pixels just where their cores overlap. A core is *loose* if it overlaps no core below.

*Frail* material is what lies further than a pixel from every core that is held. An island is a frail polygon
with a loose core in it, so it has the outline of the layer, with its corners and any thin neck.
"""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, run_offsets
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.noise import (
    SLACK_STEPS,
    grown_across_slits,
    is_coarse,
    slit_reach,
    without_slits,
)
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import difference, offset
from gpu_pipeline.operations.touching import PolygonGraph, find_graph, outers_reaching

# Islands further apart than this in height are never taken for one fault.
_FURTHEST_REPEAT_MM = 1.0
# An island with more than this many times the area of the one that it touches is a fault of its own.
_MOST_GROWTH = 2
# Arcs fall short by a fortieth of their radius. Growing a little further leaves no frail rim on an outline.
_REGROWTH = 1.05


def core_inset(grid: Grid, pixel: float | None) -> float:
    """How far a layer shrinks to its cores. Zero without a pixel, or if the grid cannot resolve it."""
    # Cores must overlap by a hairline, and exactly two pixels must not fail for the rounding of points.
    steps = HAIRLINE_STEPS / 2 + (1 if is_coarse(grid) else SLACK_STEPS)
    return max(0.0, (pixel or 0.0) - steps * grid.resolution)


def cores_of(call: Call, grid: Grid, region: Region, inset: float) -> Region:
    reach = slit_reach(grid)
    call.expect_more_layers((2 if reach else 1) * region.rings.layer_count)
    return offset(call, grid, grown_across_slits(call, grid, region), -(inset + reach))


def islands_around(
    call: Call, grid: Grid, region: Region, z: NDArray[np.float64], cores: Region, loose: Region, inset: float
) -> Region:
    """`loose` is a selection of the rings of `cores`."""
    if loose.rings.ring_count == 0:
        return loose
    call.expect_more_layers(6 * len(z))
    layers = _with_short_gaps(loose.rings.is_filled, z)
    held = cores.rings.selected(~np.isin(cores.rings.numbers, loose.rings.numbers)).in_layers(layers)
    firm = offset(call, grid, Region(held), _REGROWTH * inset + slit_reach(grid))
    frail = difference(call, grid, Region(region.rings.in_layers(layers)), firm)
    frail = without_slits(call, grid, frail)

    # On a coarse grid a loose core can be too narrow for a seed.
    widened = offset(call, grid, loose, min(inset, HAIRLINE_STEPS * grid.resolution))
    is_island = outers_reaching(call, grid, frail.rings, widened.rings)
    is_wide = outers_reaching(call, grid, frail.rings, offset(call, grid, loose, -inset).rings)
    graph = find_graph(call, grid, frail.rings)
    is_island &= ~_repeats(call, frail.rings, graph, is_island, is_wide)
    return Region(frail.rings.selected(is_island[graph.outer_of]), frail.fallbacks).flagged_as(widened)


def _with_short_gaps(layers: Flags, z: NDArray[np.float64]) -> Flags:
    below = np.maximum.accumulate(np.where(layers, z, -np.inf))
    above = np.minimum.accumulate(np.where(layers, z, np.inf)[::-1])[::-1]
    return above - below <= _FURTHEST_REPEAT_MM


def _repeats(call: Call, frail: RingSet, graph: PolygonGraph, is_island: Flags, is_wide: Flags) -> Flags:
    """The outers that only continue an island below them. `is_wide` are those of four pixels or more.

    Each layer of a thin wall that leans barely overlaps the last, and a fin of about two pixels has a loose
    core at every bulge. Either is one fault, which is reported where it begins.
    """
    below, above = graph.links
    areas = np.bincount(graph.outer_of, shapes_of(call, frail).doubled_areas, frail.ring_count)
    continues, is_over_island = np.zeros((2, frail.ring_count), bool)
    continues[above[is_island[below] & (areas[above] <= _MOST_GROWTH * areas[below])]] = True
    for lower, upper in np.split(graph.links, run_offsets(frail.ring_layers[below])[1:-1], axis=1):
        is_over_island[upper[is_island[lower] | is_over_island[lower]]] = True
    return continues | (is_over_island & ~is_wide)
