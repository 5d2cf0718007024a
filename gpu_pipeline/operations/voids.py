"""The polygons of void in every layer, and which of them are traps and cups.

docs/design/methods.md has the method.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import bytes_held
from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import cached, handed_over
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings, RingTable
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.operations.measuring import ring_counts, shapes_of
from gpu_pipeline.operations.memo import Memo, fingerprints_of, key_of
from gpu_pipeline.operations.nesting import ring_tree
from gpu_pipeline.operations.noise import grown_across_slits, is_coarse, slit_reach
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import offset, spliced
from gpu_pipeline.operations.void_links import find_links
from gpu_pipeline.operations.void_sweeps import NEVER, OUTSIDE, venting_layers
from gpu_pipeline.surface.grouping import components

# A hole's box shrinks by less than this when the material grows by half a hairline, unless it is a sliver.
_BOX_SLACK_STEPS = 16 * HAIRLINE_STEPS
# A ring has an offset, a layer, its shape, a polygon, a void, two flags and about one link.
_RING_BYTES = 16 + 24 + 18 + 16


@dataclass(frozen=True, eq=False)
class Voids:
    """A polygon of void is a hole less the outers in it, and goes by the number of that hole in `outlines`.

    The arrays have a row for each ring, and an outer in a hole has the row of its polygon.
    """

    outlines: Rings
    """The layers, grown where that shuts an opening too narrow to vent."""
    growth: NDArray[np.float64]
    """The millimetres by which each layer was grown."""
    shapes: RingShapes
    polygon_of: Indices
    """`OUTSIDE` for an outer that lies in no hole."""
    links: Indices
    """(2, n): a polygon of a trap or cup, and one in the layer above that continues it."""
    void_of: Indices
    """The lowest polygon of its trap or cup."""
    is_trap: Flags
    is_cup: Flags
    printed: range
    """The layers from the one on the build plate to the last with material."""
    fallbacks: Mapping[int, Fallback]
    """The layers that needed the CPU during the search itself."""

    @property
    def is_sealed(self) -> Flags:
        return self.is_trap | self.is_cup

    @property
    def is_polygon(self) -> Flags:
        return self.shapes.doubled_areas < 0

    def moved(self, steps: NDArray[np.int32]) -> Self:
        if not steps.any():
            return self
        outlines = replace(self.outlines, points=self.outlines.points + steps)
        return replace(self, outlines=outlines, shapes=self.shapes._replace(boxes=self.shapes.boxes + steps))

    def rings_of(self, chosen: Flags) -> Rings:
        """The chosen polygons of void, with their rings reversed as if they were material."""
        numbers = np.flatnonzero(chosen)[::-1]
        # Reading the last ring first, and then all points backwards, turns each ring round in its place.
        backwards = self.outlines.picked(numbers, np.array([0, len(numbers)]))
        points = backwards.points.view(np.int64).ravel()[::-1].copy().view(np.int32).reshape(-1, 2)
        return Rings(
            points, offsets_of(backwards.ring_sizes[::-1]), offsets_of(chosen)[self.outlines.layer_offsets]
        )

    def volumes(self, grid: Grid, boundaries: NDArray[np.float64]) -> NDArray[np.float64]:
        """What each ring adds to the volume of its polygon."""
        return -grid.to_mm2(self.shapes.doubled_areas) * np.diff(boundaries)[self.outlines.ring_layers]


# Kept for as long as the rings live, since checks, their places and cures need the same search.
_FOUND: WeakKeyDictionary[Rings | RingSet, dict[tuple[str, float | None, int], Voids]] = WeakKeyDictionary()


def share_voids(of_stack: Rings, same: RingSet) -> None:
    """Lets a stack's rings and their `RingSet` share the voids that are found for either."""
    _FOUND[of_stack] = _FOUND[same] = _FOUND.get(of_stack) or _FOUND.get(same) or {}


def known_voids(rings: RingSet) -> list[Voids]:
    return list(_FOUND.get(rings, {}).values())


def voids_of(
    call: Call, grid: Grid, rings: RingSet, pixel: float | None = None, *, is_raised: bool = False
) -> Voids:
    """Finds the voids once. With a pixel, an opening or a void under two pixels wide does not count."""
    printed = printed_layers(rings, is_raised=is_raised)
    found, key = _FOUND.setdefault(rings, {}), (call.engine, pixel, printed.start)
    if key not in found:
        found[key] = _search(call, grid, rings, pixel, printed)
    return found[key]


def recalled_voids(
    call: Call, grid: Grid, rings: RingSet, pixel: float | None, memo: Memo, *, is_raised: bool = False
) -> Voids:
    """`voids_of`, which also outlasts these rings, for any that are equal to them but for a slide."""
    found, first = _FOUND.setdefault(rings, {}), printed_layers(rings, is_raised=is_raised).start
    if (call.engine, pixel, first) in found:
        return found[call.engine, pixel, first]
    shapes = shapes_of(call, cached(call, rings))
    corner = shapes.bounds[0].astype(np.int32)
    arrays = fingerprints_of(call, rings), shapes.boxes - corner, rings.layer_offsets
    if known := memo.get(key := key_of(call, ("voids", grid.resolution, pixel, first), *arrays)):
        found[call.engine, pixel, first] = known[0].moved(corner - known[1])
    voids = voids_of(call, grid, rings, pixel, is_raised=is_raised)
    # A fallback has places on the bed.
    if not voids.fallbacks:
        memo.put(
            key, (voids, corner), bytes_held(voids.outlines.points) + _RING_BYTES * voids.outlines.ring_count
        )
    return voids


def printed_layers(rings: RingTable, *, is_raised: bool = False) -> range:
    """From the first layer with material, which lies on the build plate, to the last.

    Below a part that `is_raised`, supports will fill the layers down to the plate.
    """
    filled = np.flatnonzero(rings.is_filled)
    return (
        range(0 if is_raised else int(filled[0]), filled[-1] + 1) if len(filled) else range(rings.layer_count)
    )


def _search(call: Call, grid: Grid, rings: RingSet, pixel: float | None, printed: range) -> Voids:
    call.expect_more_layers(rings.layer_count)
    closed, growth = with_openings_shut(call, grid, cached(call, rings), pixel)
    shapes, polygon_of = shapes_of(call, closed.rings), _polygons(call, closed.rings)
    links, fallbacks = find_links(
        call, grid, rings, closed.rings, polygon_of, max(pixel or 0, slit_reach(grid))
    )
    outlines = handed_over(call, closed.rings)
    layers, count = outlines.ring_layers, outlines.ring_count
    links = links[:, (links[1] == OUTSIDE) | (np.append(layers, 0)[links[1]] > printed.start)]

    is_polygon = shapes.doubled_areas < 0
    if not is_coarse(grid):
        is_polygon &= ~_is_noise(shapes, polygon_of, links)
    vented = venting_layers(layers, links, call.cancel)
    is_sealed = np.append(is_polygon & (vented > layers), False)
    links = links[:, is_sealed[links].all(axis=0)]
    void_of = components(count, links[0], links[1], call.cancel).astype(np.int64)
    # The finished part is off the plate, so what reaches its first or last layer is open there.
    reaches_an_end = is_polygon & ((layers == printed[0]) | (layers == printed[-1]))
    is_trap = is_sealed & np.append((vented == NEVER) & ~np.isin(void_of, void_of[reaches_an_end]), False)
    return Voids(
        outlines,
        growth,
        shapes,
        polygon_of,
        links,
        np.append(void_of, OUTSIDE)[polygon_of],
        is_trap[polygon_of],
        (is_sealed & ~is_trap)[polygon_of],
        printed,
        {**closed.fallbacks, **fallbacks},
    )


def with_openings_shut(call: Call, grid: Grid, rings: RingSet, pixel: float | None) -> tuple[Region, Floats]:
    """The layers grown by a pixel, or by half a hairline where that changes a hole, and each one's growth."""
    call.expect_more_layers(rings.layer_count)
    if (reach := max(pixel or 0, slit_reach(grid))) > slit_reach(grid):
        return offset(call, grid, Region(rings), reach, mitred=True, fetch=True), np.full(
            rings.layer_count, reach
        )
    grown, counts = grown_across_slits(call, grid, Region(rings)), ring_counts(call, rings)
    slit = (counts != ring_counts(call, grown.rings)).any(axis=0)
    # The counts alone miss a layer in which one hole closes while another appears.
    slit |= np.abs(_hole_sizes(call, rings) - _hole_sizes(call, grown.rings)) > _BOX_SLACK_STEPS * counts[1]
    slit &= (counts[1] > 0) | (ring_counts(call, grown.rings)[1] > 0)
    if not slit.any():
        return Region(rings, grown.fallbacks), slit * float(reach)
    return Region(cached(call, spliced(call, rings, grown.rings, slit)), grown.fallbacks), slit * float(reach)


def _hole_sizes(call: Call, rings: RingSet) -> Indices:
    shapes = shapes_of(call, rings)
    return rings.sum_by_layer(_half_perimeters(shapes) * (shapes.doubled_areas < 0))


def _half_perimeters(shapes: RingShapes) -> Indices:
    """Half the perimeter of each ring's box."""
    return (shapes.boxes[:, 1] - shapes.boxes[:, 0]).sum(axis=1, dtype=np.int64)


def _polygons(call: Call, rings: RingSet) -> Indices:
    is_hole = shapes_of(call, rings).doubled_areas < 0
    polygon_of = np.where(is_hole, np.arange(rings.ring_count), OUTSIDE)
    outers, holes = ring_counts(call, rings)
    if (in_question := ((outers > 1) & (holes > 0))[rings.ring_layers]).any():
        numbers = np.flatnonzero(in_question)
        parents = ring_tree(call, rings.selected(in_question)).parents
        is_inner = ~is_hole[numbers] & (parents >= 0)
        polygon_of[numbers[is_inner]] = numbers[parents[is_inner]]
    return polygon_of


def _is_noise(shapes: RingShapes, polygon_of: Indices, links: Indices) -> Flags:
    """A sliver a little wider than a hairline outlasts the closing of slits, but is too narrow for a link."""
    count = len(polygon_of)
    areas = -np.bincount(polygon_of % (count + 1), shapes.doubled_areas, count + 1)[:count]
    return (areas <= 2 * 3 * HAIRLINE_STEPS * _half_perimeters(shapes)) & ~np.isin(np.arange(count), links)
