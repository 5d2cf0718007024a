"""What will go wrong in printing: each check gives the part of every layer that it flags."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.geometry.repeats import repeating
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.islands import unsupported, unsupported_polygons
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.noise import (
    SLACK_STEPS,
    is_coarse,
    without_false_faults,
    without_hairlines,
    without_slits,
    without_specks,
)
from gpu_pipeline.operations.printed_islands import core_inset, cores_of, islands_around
from gpu_pipeline.operations.region import Region, compared_with_below, low_confidence_from
from gpu_pipeline.operations.shaping import beyond, difference, offset
from gpu_pipeline.operations.thin_walls import narrower_than
from gpu_pipeline.operations.voids import Voids, voids_of

Heights = NDArray[np.float64]

# Arcs are true only to their tolerance, which leaves specks at corners.
_OVERHANG_SPECK_MM2 = (4 * ARC_TOLERANCE_MM) ** 2


def islands(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    """With a printer's pixel in the settings, islands are judged as its screen prints them."""
    inset, on_plate = core_inset(grid, call.settings.pixel), _layer_on_plate(call.settings, region)
    test = unsupported_polygons if inset else unsupported

    def find(upper: Region, lower: Region) -> Region:
        return test(call, grid, upper.rings, lower.rings)

    if not inset:
        return _against_layer_below(call, grid, region, find, on_plate)
    cores = cores_of(call, grid, region, inset)
    return islands_around(
        call, grid, region, z, cores, _against_layer_below(call, grid, cores, find, on_plate), inset
    )


def overhangs(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    def find(upper: Region, lower: Region) -> Region:
        reach = overhang_reach(z, call.settings) + SLACK_STEPS * grid.resolution
        if is_coarse(grid):
            # Hairlines are kept, so none may be made.
            call.expect_more_layers(len(z))
            found = difference(call, grid, upper, offset(call, grid, lower, reach))
        else:
            found = beyond(call, grid, upper, lower, reach)
        found = without_specks(call, grid, found, _OVERHANG_SPECK_MM2)
        return without_slits(call, grid, without_false_faults(call, grid, found))

    return _against_layer_below(call, grid, region, find, _layer_on_plate(call.settings, region))


def overhang_reach(z: Heights, settings: Settings) -> NDArray[np.float64]:
    """How far the layer above each may reach beyond it."""
    return np.diff(z) * math.tan(math.radians(settings.overhang_angle))


def added(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    return _against_layer_below(call, grid, region, lambda upper, lower: _change(call, grid, upper, lower))


def removed(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    return _against_layer_below(call, grid, region, lambda upper, lower: _change(call, grid, lower, upper))


def thin_walls(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    return without_slits(call, grid, narrower_than(call, grid, region, call.settings.min_wall))


def _change(call: Call, grid: Grid, region: Region, other: Region) -> Region:
    return without_hairlines(call, grid, difference(call, grid, region, other))


def _layer_on_plate(settings: Settings, region: Region) -> int:
    """A resin printer's file leaves out the blank layers below the first that has material."""
    for_resin = settings.resin or settings.pixel is not None
    return int(np.argmax(region.rings.is_filled)) if for_resin else 0


def _against_layer_below(
    call: Call, grid: Grid, region: Region, find: Callable[[Region, Region], Region], on_plate: int = 0
) -> Region:
    """`find` gets the layers from the second up, and those below them. Layer `on_plate` needs no support."""
    count = region.rings.layer_count
    if count == 1:
        return Region(RingSet.of(Rings.empty(1)), region.fallbacks)
    differs = np.ones(count - 1, bool)
    # The device compares two layers sooner than the host can tell that they need no comparing.
    if call.engine == "cpu" and not is_coarse(grid):
        hosted, shapes = on_host(call, region.rings), shapes_of(call, region.rings)
        differs = ~repeating(hosted, shapes, call.cancel.raise_if_cancelled)
    upper = region.rings.layers(1, count).in_layers(differs & (np.arange(1, count) > on_plate))
    found = find(Region(upper), Region(region.rings.layers(0, count - 1).in_layers(differs)))
    rings = found.rings.above_empty_layer()
    own = Region(rings, {index + 1: fallback for index, fallback in found.fallbacks.items()})
    return compared_with_below(own, region, on_plate)


def traps(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    voids = voids_of(call, grid, region.rings, call.settings.pixel)
    return _flagged_voids(call, grid, region, voids, voids.is_trap)


def cups(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    voids = voids_of(call, grid, region.rings, call.settings.pixel)
    return _flagged_voids(call, grid, region, voids, voids.is_cup)


def _flagged_voids(call: Call, grid: Grid, region: Region, voids: Voids, chosen: Flags) -> Region:
    rings = RingSet.of(voids.rings_of(chosen))
    rings.store.shapes = RingShapes(voids.shapes.boxes[chosen], -voids.shapes.doubled_areas[chosen])
    found = Region(rings, voids.fallbacks)
    if call.settings.pixel and rings.ring_count:
        call.expect_more_layers(rings.layer_count)
        found = offset(call, grid, found, voids.growth, mitred=True)
    # A flagged layer may be the floor or the roof of a void.
    has_void = rings.is_filled
    low_confidence: dict[int, Fallback] = {}
    for index, fallback in region.fallbacks.items():
        if index > 0 and has_void[index - 1]:
            low_confidence.setdefault(index - 1, _depends_on(fallback, "above"))
        if index + 1 < rings.layer_count:
            low_confidence[index + 1] = _depends_on(fallback, "below")
    low_confidence = {index: flag for index, flag in low_confidence.items() if index not in region.fallbacks}
    return found.flagged_as(region, Region(rings, low_confidence))


def _depends_on(neighbour: Fallback, side: str) -> Fallback:
    return low_confidence_from(
        neighbour, f"What is sealed here depends on the layer {side}, which is flagged."
    )
