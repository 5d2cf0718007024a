"""A layer's rings, grouped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.junctions import with_junctions
from gpu_pipeline.geometry.rings import Rings

Point = tuple[float, ...]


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
    """One connected piece of material."""

    outer: NDArray[np.float64]
    holes: tuple[NDArray[np.float64], ...]
    area: float
    """mm², with the holes taken away."""
    _outline: LayerOutline | None = field(default=None, repr=False)
    _numbers: Sequence[int] = field(default=(), repr=False)
    """Of the outer and the holes, in the outline."""

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON Polygon, as shapely and its kin read it."""
        outline = self._outline
        outer, *holes = (
            [outline.loops[one] for one in self._numbers] if outline else (self.outer, *self.holes)
        )
        # They allow no ring to touch itself, so a hole that touches its outer becomes a ring of its own.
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
