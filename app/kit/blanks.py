"""A stack's pieces as plain shapes, and the joints between them.

Joints are found with shapely, since pins and marks need each overlap's shape and the engine keeps only links.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry, Polygon

from app.kit.indexed import FEW, Box, IndexedArea
from app.mending.seams import closed_seams
from gpu_pipeline import CancelToken, Layer, LayerStack, toolkit

TOLERANCE = 0.01
"""In mm: how far a blank's sketch may stray from its shape."""

Tick = Callable[[], None]
"""Called between steps of work. It raises if the work is cancelled."""

_MANY_RINGS = 100


@dataclass(eq=False)
class Blank:
    """A piece before it has holes for pins and marks."""

    layer: int
    ring: int
    shape: Polygon
    sketch: Polygon
    """The shape with fewer points, which is quicker. Only the cut needs the true shape."""
    number: int = 0
    below: list[Joint] = field(default_factory=list)
    above: list[Joint] = field(default_factory=list)

    @cached_property
    def bounds(self) -> Box:
        return tuple(self.shape.bounds)

    @cached_property
    def outline_length(self) -> float:
        return float(self.shape.exterior.length)

    def joints_near(self, box: Box, upward: bool) -> list[Joint]:
        """Its joints above or below whose other piece reaches into the box, and perhaps some more."""
        joints = self.above if upward else self.below
        if len(joints) <= FEW:
            return joints
        return [joints[position] for position in np.sort(self._neighbours[upward].query(shapely.box(*box)))]

    def joints_around(self, box: Box) -> list[Joint]:
        return self.joints_near(box, upward=False) + self.joints_near(box, upward=True)

    @cached_property
    def _neighbours(self) -> tuple[shapely.STRtree, shapely.STRtree]:
        return (
            shapely.STRtree([joint.lower.shape for joint in self.below]),
            shapely.STRtree([joint.upper.shape for joint in self.above]),
        )

    @cached_property
    def indexed(self) -> IndexedArea:
        return IndexedArea(self.shape)


@dataclass(frozen=True, eq=False)
class Joint:
    """Two pieces that touch, one on the other."""

    lower: Blank
    upper: Blank


def blanks_of(stack: LayerStack, layers: Iterable[int], cancel: CancelToken) -> list[Blank]:
    """The pieces of these layers, from the bottom up, and in each layer from left to right."""
    if (stack.ring_areas < 0).any():
        stack.find_nesting(cancel)
    blanks = []
    for index in layers:
        found = list(_blanks_in(stack[index], cancel))
        blanks += sorted(found, key=lambda blank: np.round(blank.bounds, 2).tolist())
    return blanks


def join(blanks: list[Blank], resolution: float, tick: Tick) -> list[Joint]:
    """Numbers the blanks, and joins those that overlap by more than the hairline that rounding can make."""
    for number, blank in enumerate(blanks, 1):
        blank.number = number
    joints, hairline = [], toolkit.HAIRLINE_STEPS * resolution
    for lowers, uppers in pairwise(list(run) for _, run in groupby(blanks, lambda blank: blank.layer)):
        if uppers[0].layer != lowers[0].layer + 1:
            continue
        tree = shapely.STRtree([blank.shape for blank in uppers])
        for lower in lowers:
            for position in np.sort(tree.query(lower.shape, "intersects")):
                tick()
                overlap = lower.indexed.overlap(uppers[position].indexed)
                if any(2 * one.area > hairline * one.length for one in areas_in(overlap)):
                    joints.append(joint := Joint(lower, uppers[position]))
                    lower.above.append(joint)
                    joint.upper.below.append(joint)
    return joints


def groups_of(blanks: Sequence[Blank], joints: Sequence[Joint], cancel: CancelToken) -> NDArray[np.int64]:
    """A label for each blank, equal for those that these joints connect."""
    ends = np.array([(one.lower.number - 1, one.upper.number - 1) for one in joints], int).reshape(-1, 2)
    return toolkit.components(len(blanks), ends[:, 0], ends[:, 1], cancel)


def simplified(area: Geometry, tolerance: float) -> Geometry:
    """Simplifies without losing a ring. Shapely's own way to do so is quadratic in the number of rings."""
    if (count := _ring_count(area)) <= _MANY_RINGS:
        return area.simplify(tolerance)
    simple = area.simplify(tolerance, preserve_topology=False)
    is_alike = _ring_count(simple) == count and len(areas_in(simple)) == len(areas_in(area))
    return simple if is_alike else area


def _ring_count(area: Geometry) -> int:
    return int((1 + shapely.get_num_interior_rings(shapely.get_parts(area))).sum())


def areas_in(geometry: Geometry) -> list[Polygon]:
    if isinstance(geometry, Polygon):
        return [] if geometry.is_empty else [geometry]
    return [one for one in shapely.get_parts(geometry) if isinstance(one, Polygon) and not one.is_empty]


def points_along(area: Geometry, count: int) -> NDArray[np.float64]:
    """(count, 2): points at even steps along the area's edge."""
    points = shapely.line_interpolate_point(area.boundary, np.arange(count) / count, normalized=True)
    return np.asarray(shapely.get_coordinates(points))


def _blanks_in(layer: Layer, cancel: CancelToken) -> Iterator[Blank]:
    start, stop = layer.stack.layer_offsets[layer.index : layer.index + 2]
    outers = start + np.flatnonzero(layer.stack.ring_areas[start:stop] > 0)
    polygons = closed_seams(layer, cancel) or layer.polygons
    # Closing seams can change the number of pieces. That is harmless, as `ring` only helps to find one again.
    for ring, polygon in zip(np.resize(outers, len(polygons)).tolist(), polygons, strict=True):
        cancel.raise_if_cancelled()
        shape = Polygon(polygon.outer, polygon.holes)
        if not shape.is_valid:
            # A ring touches itself. The engine's slower geo interface splits it there.
            shape = shapely.geometry.shape(polygon)
        # Engines start their rings at different points, which must not change the kit.
        shape = shapely.orient_polygons(shape.normalize())
        yield Blank(layer.index, ring, shape, simplified(shape, TOLERANCE))
