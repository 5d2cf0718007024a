"""A layer's rings, grouped."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Polygon:
    """One connected piece of material."""

    outer: NDArray[np.float64]
    holes: tuple[NDArray[np.float64], ...]
    area: float
    """mm², with the holes taken away."""

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON Polygon, as shapely and its kin read it."""
        # They allow no ring to touch itself, so a hole that touches its outer becomes a ring of its own.
        loops = _simple_loops(self.outer)
        loops.sort(key=_signed_area, reverse=True)
        loops += [loop for hole in self.holes for loop in _simple_loops(hole)]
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
