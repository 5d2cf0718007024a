"""An area with a spatial index, since a base may have thousands of holes and each query is local."""

from copy import copy
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import Geometry, Polygon

Box = tuple[float, ...]
"""Left, bottom, right and top."""

FEW = 16
"""Up to this many things are searched one by one. More are worth a spatial index."""

# In mm. A circle that just touches the edge is inside.
_ROUNDING = 1e-9


class IndexedArea:
    def __init__(self, area: Geometry) -> None:
        self.area = area

    def holds(self, points: ArrayLike, radius: float) -> NDArray[np.bool_]:
        """For each of (n, 2) points, whether the circle about it lies in the area."""
        points, (area, edge) = np.reshape(points, (-1, 2)), self._prepared
        inside = np.asarray(shapely.contains_xy(area, *points.T))
        inside[inside] = ~shapely.dwithin(edge, shapely.points(points[inside]), radius - _ROUNDING)
        return inside

    def around(self, box: Box) -> Geometry:
        """The area as it is within the box. Parts and holes outside the box may be missing."""
        if self._is_simple:
            return self.area
        parts, holes, owners = self._trees
        frame = shapely.box(*box)
        near = np.sort(holes.query(frame))
        return shapely.MultiPolygon(
            [
                Polygon(parts.geometries[part], list(holes.geometries[near[owners[near] == part]]))
                for part in np.sort(parts.query(frame))
            ]
        )

    def overlap(self, other: "IndexedArea") -> Geometry:
        if self._is_simple and other._is_simple:
            return self.area.intersection(other.area)
        box = (*np.maximum(self._box[:2], other._box[:2]), *np.minimum(self._box[2:], other._box[2:]))
        if self.area.is_empty or other.area.is_empty:
            return Polygon()
        return self.around(box).intersection(other.around(box))

    @cached_property
    def _box(self) -> Box:
        return tuple(self.area.bounds)

    @cached_property
    def _is_simple(self) -> bool:
        parts = shapely.get_parts(self.area)
        return bool(len(parts) + shapely.get_num_interior_rings(parts).sum() <= FEW)

    @cached_property
    def _prepared(self) -> tuple[Geometry, Geometry]:
        # A copy, since a prepared shape must not be shared between threads.
        shapely.prepare(both := [copy(self.area), self.area.boundary])
        return both[0], both[1]

    @cached_property
    def _trees(self) -> tuple[shapely.STRtree, shapely.STRtree, NDArray[np.int64]]:
        """An index of the outer rings, an index of the holes, and the part that each hole is in."""
        rings, owners = shapely.get_rings(shapely.get_parts(self.area), return_index=True)
        is_outer = np.diff(owners, prepend=-1) > 0
        return shapely.STRtree(rings[is_outer]), shapely.STRtree(rings[~is_outer]), owners[~is_outer]


def grown(box: Box, distance: float) -> Box:
    return box[0] - distance, box[1] - distance, box[2] + distance, box[3] + distance
