"""A layer's rings, grouped into outers with their holes, in a form that shapely accepts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, offsets_of, ranges, split_by_weight
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings

Point = tuple[float, ...]

_PAIRS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class LayerOutline:
    """A layer's rings as shapely wants them: where two parts of the outline touch, both have a point."""

    rings: Rings
    grid: Grid

    @cached_property
    def loops(self) -> list[NDArray[np.float64]]:
        return [self.grid.to_mm(loop) for loop in with_junctions(self.rings).loops()]


@dataclass(frozen=True, eq=False)
class Polygon:
    """An outer and its holes: material that hangs together within a layer."""

    outer: NDArray[np.float64]
    holes: tuple[NDArray[np.float64], ...]
    area: float
    """mm², with the holes taken away."""
    _outline: LayerOutline | None = field(default=None, repr=False)
    _numbers: Sequence[int] = field(default=(), repr=False)
    """The numbers of the outer and the holes in `_outline`."""

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON Polygon, as shapely and its kin read it."""
        outline = self._outline
        outer, *holes = (
            [outline.loops[one] for one in self._numbers] if outline else (self.outer, *self.holes)
        )
        # Shapely allows no ring to touch itself, so a hole that touches its outer gets a ring of its own.
        loops = sorted(_simple_loops(outer), key=_signed_area, reverse=True)
        loops += [loop for hole in holes for loop in _simple_loops(hole)]
        return {"type": "Polygon", "coordinates": [[*loop, loop[0]] for loop in loops]}


def _simple_loops(ring: NDArray[np.float64]) -> list[list[Point]]:
    """Takes a loop off the ring wherever it comes back to a point."""
    path: dict[Point, None] = {}
    loops = []
    for point in map(tuple, ring.tolist()):
        if point in path:
            loop = [path.popitem()[0]]
            while loop[-1] != point:
                loop.append(path.popitem()[0])
            loops.append(loop[::-1])
        path[point] = None
    return [list(path), *loops]


def _signed_area(loop: list[Point]) -> float:
    x, y = np.subtract(loop, loop[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


def with_junctions(layer: Rings) -> Rings:
    """The same rings, with a point added wherever a corner touches the middle of an edge."""
    points = layer.points.astype(np.int64)
    along = points[cyclic_next(layer.ring_offsets)] - points
    found = [(np.arange(len(points)), np.arange(len(points)))]
    # An edge is compared with the points beside it, along the axis in which it is shorter.
    is_steep = np.abs(along[:, 0]) < np.abs(along[:, 1])
    for axis, chosen in enumerate((is_steep, ~is_steep)):
        # No other edge has a grid point in its middle.
        found += _points_on(points, along, np.flatnonzero(chosen & (np.gcd(*along.T) > 1)), axis)
    edges, numbers = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((np.abs(points[numbers] - points[edges]).sum(axis=1), edges))
    return Rings(
        layer.points[numbers[order]], np.searchsorted(edges[order], layer.ring_offsets), layer.layer_offsets
    )


def _points_on(points: Indices, along: Indices, edges: Indices, axis: int) -> list[tuple[Indices, Indices]]:
    """Pairs of an edge and a point strictly within it, with one pair for each place."""
    unique, numbers = np.unique(points[:, [axis, 1 - axis]], axis=0, return_index=True)
    ends = np.sort([points[edges, axis], points[edges, axis] + along[edges, axis]], axis=0)
    firsts = np.searchsorted(unique[:, 0], ends[0])
    counts = np.searchsorted(unique[:, 0], ends[1], "right") - firsts
    found = []
    for run in split_by_weight(offsets_of(counts), _PAIRS_AT_ONCE, len(edges)):
        edge, number = np.repeat(edges[run], counts[run]), numbers[ranges(firsts[run], counts[run])]
        (x, y), (dx, dy) = (points[number] - points[edge]).T, along[edge].T
        progress = x * dx + y * dy
        within = (x * dy == y * dx) & (progress > 0) & (progress < dx * dx + dy * dy)
        found.append((edge[within], number[within]))
    return found
