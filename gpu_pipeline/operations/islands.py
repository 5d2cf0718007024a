"""Islands: the polygons that overlap nothing in the layer below."""

import numpy as np

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import shapes_of, unchanged_in
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import (
    find_hairlines,
    holders_of,
    is_coarse,
    joined_across_slits,
    replaced,
    without_polygons,
)
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.resting import in_doubt
from gpu_pipeline.operations.searching import surely_overlapping
from gpu_pipeline.operations.shaping import difference
from gpu_pipeline.operations.touching import overlap_seeds, separate_overlap_seeds

# Closing slits also joins polygons that meet only at a corner. Shrinking by this parts them again.
_INSET_STEPS = 2


def unsupported(call: Call, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
    found = unsupported_polygons(call, grid, upper, lower)
    with_islands = upper.in_layers(found.rings.is_filled)
    joined, parted = joined_across_slits(call, grid, with_islands, _INSET_STEPS * grid.resolution)
    if parted.any():
        call.expect_more_layers(2 * upper.layer_count)
        joined = unsupported_polygons(call, grid, joined.rings, lower).flagged_as(joined)
    return replaced(call, grid, found, parted, joined)


def unsupported_polygons(call: Call, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
    """A selection of the rings of `upper`. Unlike `unsupported`, it joins no polygons across slits."""
    found, dropped = find_hairlines(call, grid, _without_wide_overlap(call, grid, upper, lower))
    if is_coarse(grid) and dropped.any():
        # On a coarse grid a hairline may be real, and too narrow for a wide overlap. Any overlap holds it.
        narrow = found.rings.selected(dropped)
        left = difference(
            call, grid, Region(narrow), Region(lower.in_layers(found.rings.layers_with(dropped)))
        )
        dropped[dropped] = ~unchanged_in(call, narrow, left.rings)
        found = found.flagged_as(left)
    return without_polygons(call, found, dropped)


def _without_wide_overlap(call: Call, grid: Grid, upper: RingSet, lower: RingSet) -> Region:
    """An overlap no wider than a hairline may be rounding, and holds nothing up."""
    is_outer = shapes_of(call, upper).doubled_areas > 0
    if call.engine == "cpu":
        is_material = np.append(shapes_of(call, lower).doubled_areas > 0, False)
        supported = is_outer & ~in_doubt(call, upper, is_outer, is_material, lower)
    else:
        supported = surely_overlapping(call, upper, lower)
    unclear = upper.layers_with(is_outer & ~supported)[upper.ring_layers]
    upper, supported = upper.selected(unclear), supported[unclear]
    outers = outers_of(call, upper)
    unconfirmed = ~np.isin(outers, outers[supported])
    upper, numbers, outers = upper.selected(unconfirmed), np.flatnonzero(unconfirmed), outers[unconfirmed]
    seeds = overlap_seeds(call, grid, upper, lower)
    held = numbers[holders_of(call, upper, seeds.rings)]
    left = ~np.isin(outers, held)
    # The overlaps of two polygons that nearly touch can fuse, and then have one seed between them.
    unsure = left & upper.layers_with(~left)[upper.ring_layers]
    if unsure.any():
        suspects = upper.selected(unsure)
        more = separate_overlap_seeds(call, grid, suspects, lower)
        left &= ~np.isin(outers, numbers[unsure][holders_of(call, suspects, more.rings)])
        seeds = seeds.flagged_as(more)
    return Region(upper.selected(left), seeds.fallbacks)
