"""Booleans and offsets."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.arrays.ragged import run_offsets
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import ABOVE_ONE, Rings
from gpu_pipeline.operations.measuring import doubled_layer_areas, shapes_of
from gpu_pipeline.operations.placing import require_on_grid
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.ring_outlines import OffsetOutlines, RingOutlines

LONGEST_MITRE = 3
"""How far a mitred corner can reach, in radii."""

_MOST_POINTS_LEFT_ALONE = 64


def filled(call: Call, grid: Grid, loops: Rings, rule: str, *, fetch: bool = False) -> Region:
    """`fetch` is that of `unite`, here and below."""
    return unite(call, grid, RingOutlines([RingSet.of(loops)]), rule, fetch=fetch)


def union(call: Call, grid: Grid, *regions: Region, fetch: bool = False) -> Region:
    outlines = RingOutlines([region.rings for region in regions])
    return unite(call, grid, outlines, "positive", fetch=fetch).flagged_as(*regions)


def difference(call: Call, grid: Grid, a: Region, b: Region, *, fetch: bool = False) -> Region:
    return unite(call, grid, RingOutlines([a.rings], [b.rings]), "positive", fetch=fetch).flagged_as(a, b)


def intersection(call: Call, grid: Grid, a: Region, b: Region, *, fetch: bool = False) -> Region:
    return unite(call, grid, RingOutlines([a.rings, b.rings]), ABOVE_ONE, fetch=fetch).flagged_as(a, b)


def offset(
    call: Call, grid: Grid, region: Region, distance: ArrayLike, *, mitred: bool = False, fetch: bool = False
) -> Region:
    """`distance` is in millimetres, for all layers or for each."""
    if not np.any(grid.steps(np.abs(distance))):
        return region
    outlines = OffsetOutlines(*_moving(call, grid, region.rings, distance, mitred))
    return unite(call, grid, outlines, "positive", fetch=fetch).flagged_as(region)


def beyond(call: Call, grid: Grid, region: Region, other: Region, distance: ArrayLike) -> Region:
    """What lies further than the distance from `other`, in one union. Rounding may add hairlines outside.

    Edges that move outward make no negative winding number. So with the region's edges reversed among them,
    the number is negative just where the region is and the grown `other` is not.
    """
    outlines = OffsetOutlines(*_moving(call, grid, other.rings, distance, False), [region.rings])
    return unite(call, grid, outlines, "negative").flagged_as(region, other)


def _moving(
    call: Call, grid: Grid, rings: RingSet, distance: ArrayLike, mitred: bool
) -> tuple[RingSet, Offsetting]:
    radii = np.broadcast_to(grid.steps(np.abs(distance)) * np.sign(distance), rings.layer_count)
    shapes = shapes_of(call, rings)
    width = int(np.diff(shapes.bounds, axis=0).max())
    radii = np.maximum(radii, least_radius(width))
    require_on_grid(grid, width + 2 * np.abs(radii).max() * (LONGEST_MITRE if mitred else 1), "offset layers")
    offsetting = Offsetting.of(radii.astype(np.int32), grid.resolution, mitred=mitred)
    return without_vanishing(rings, shapes, radii), offsetting


def least_radius(width: float) -> float:
    """Shrinking by half the width leaves nothing, so a little more stands for any larger shrinking."""
    return -(width * 9 // 16 + 2)


def closing(call: Call, grid: Grid, region: Region, radius: float, *, fetch: bool = False) -> Region:
    return offset(call, grid, offset(call, grid, region, radius), -radius, fetch=fetch)


def without_holes(
    call: Call, grid: Grid, region: Region, *, fetch: bool = False
) -> tuple[Region, NDArray[np.float64]]:
    """What the outermost rings surround, and the mm² that this adds to each layer."""
    rings = region.rings
    areas = shapes_of(call, rings).doubled_areas
    if not (areas < 0).any():
        return region, np.zeros(rings.layer_count)
    call.expect_more_layers(rings.layer_count)
    # The union swallows the outers that stood in holes.
    closed = union(call, grid, Region(rings.selected(areas > 0), region.fallbacks), fetch=fetch)
    added = doubled_layer_areas(call, closed.rings) - rings.sum_by_layer(areas)
    return closed, grid.to_mm2(added)


def only_where_present(
    call: Call, grid: Grid, operation: Callable[..., Region], region: Region, other: Region
) -> Region:
    """A union or a difference. The layers in which `other` is empty keep their very rings."""
    is_met = other.rings.is_filled
    call.expect_more_layers(len(is_met))
    changed = operation(call, grid, Region(region.rings.in_layers(is_met)), other, fetch=True)
    return Region(spliced(call, region.rings, changed.rings, is_met), changed.fallbacks).flagged_as(region)


def spliced(call: Call, rings: RingSet, others: RingSet, layers: NDArray[np.bool_]) -> RingSet:
    """The rings with these layers taken from the others. Shapes that are known stay so."""
    runs = [(int(layers[start]), start, stop) for start, stop in pairwise(run_offsets(layers).tolist())]
    hosted = on_host(call, rings), on_host(call, others.in_layers(layers))
    result = RingSet.of(Rings.stacked([hosted[which].layers(start, stop) for which, start, stop in runs]))
    if rings.store.shapes is not None:
        parts = rings.in_layers(~layers), others.in_layers(layers)
        order = np.argsort(np.concatenate([one.ring_layers for one in parts]), kind="stable")
        boxes, areas = zip(*(shapes_of(call, one) for one in parts), strict=True)
        result.store.shapes = RingShapes(np.concatenate(boxes), np.concatenate(areas)).picked(order)
    return result


def without_vanishing(rings: RingSet, shapes: RingShapes, radii: NDArray[np.float64]) -> RingSet:
    """Drops fine rings too narrow to survive, whose moved edges would all cross each other.

    Whatever lies in such an outer vanishes too, and whatever lies in such a hole is covered.
    """
    fine = np.flatnonzero(rings.ring_sizes > _MOST_POINTS_LEFT_ALONE)
    left, bottom, right, top = shapes.boxes.take(fine, axis=0).reshape(-1, 4).T
    loss = -2 * np.sign(shapes.doubled_areas[fine]) * radii[rings.ring_layers[fine]]
    kept = np.ones(rings.ring_count, bool)
    kept[fine] = np.minimum(right - left, top - bottom) > loss
    return rings.selected(kept)
