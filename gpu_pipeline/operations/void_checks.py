"""Traps and cups as checks, and as places."""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.operations.checks import Heights
from gpu_pipeline.operations.joining import JoinedPolygons, by_overlap
from gpu_pipeline.operations.region import Region, low_confidence_from
from gpu_pipeline.operations.shaping import offset
from gpu_pipeline.operations.touching import PolygonGraph
from gpu_pipeline.operations.voids import Voids, known_voids, voids_of


def traps(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    voids = voids_of(call, grid, region.rings, call.settings.pixel)
    return _flagged(call, grid, region, voids, voids.is_trap)


def cups(call: Call, grid: Grid, region: Region, z: Heights) -> Region:
    voids = voids_of(call, grid, region.rings, call.settings.pixel)
    return _flagged(call, grid, region, voids, voids.is_cup)


def by_void(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    """Joins traps or cups by the links of the search that found them, or by overlap if that is gone."""
    given = on_host(call, flagged)
    for voids in known_voids(layers):
        for chosen in (voids.is_trap, voids.is_cup):
            numbers = offsets_of(chosen)
            is_same = np.array_equal(numbers[voids.outlines.layer_offsets], given.layer_offsets)
            if is_same and np.array_equal(voids.rings_of(chosen).points, given.points):
                links = voids.links[:, chosen[voids.links[0]]]
                return JoinedPolygons.plain(PolygonGraph(numbers[voids.polygon_of[chosen]], numbers[links]))
    return by_overlap(call, grid, flagged, layers, z)


def _flagged(call: Call, grid: Grid, region: Region, voids: Voids, chosen: Flags) -> Region:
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
            low_confidence.setdefault(index - 1, _low_confidence(fallback, "above"))
        if index + 1 < rings.layer_count:
            low_confidence[index + 1] = _low_confidence(fallback, "below")
    low_confidence = {index: flag for index, flag in low_confidence.items() if index not in region.fallbacks}
    return found.flagged_as(region, Region(rings, low_confidence))


def _low_confidence(neighbour: Fallback, side: str) -> Fallback:
    return low_confidence_from(
        neighbour, f"What is sealed here depends on the layer {side}, which is flagged."
    )
