"""Which pieces have holes where, and how far a dowel can run."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Polygon

from app.kit.blanks import Blank, Joint
from app.kit.options import KitOptions

Point = tuple[float, float]
Points = NDArray[np.float64]
"""(n, 2)."""


@dataclass(frozen=True)
class Clearance:
    """How far the centre of a hole stays from other things."""

    from_outline: float
    from_hole: float
    """From its centre."""

    @staticmethod
    def of(options: KitOptions) -> Clearance:
        assert options.pins is not None
        return Clearance(options.pins / 2 + options.pin_wall, options.pins + options.pin_wall)

    def fits_in(self, shape: Polygon, point: Point) -> bool:
        return bool(shapely.contains_xy(shape, *point)) and (
            shape.boundary.distance(shapely.Point(point)) >= self.from_outline
        )

    def clashes(self, one: Point, other: Point) -> bool:
        return math.dist(one, other) < self.from_hole


@dataclass(frozen=True, eq=False)
class Rod:
    """A dowel while it is being placed."""

    point: Point
    blanks: tuple[Blank, ...]
    """Rising."""
    added: int | None = None

    @cached_property
    def joints(self) -> list[Joint]:
        pairs = pairwise(self.blanks)
        return [joint for lower, upper in pairs for joint in lower.above if joint.upper is upper]


class Drilling:
    def __init__(self, clearance: Clearance) -> None:
        self.clearance = clearance
        self._rods: dict[Rod, None] = {}
        self._in_blank: defaultdict[Blank, list[Rod]] = defaultdict(list)
        self._in_joint: defaultdict[Joint, list[Rod]] = defaultdict(list)

    @property
    def rods(self) -> list[Rod]:
        return list(self._rods)

    def in_blank(self, blank: Blank) -> list[Rod]:
        return self._in_blank[blank]

    def in_joint(self, joint: Joint) -> list[Rod]:
        return self._in_joint[joint]

    def put(self, rod: Rod) -> None:
        self._rods[rod] = None
        for rods in self._lists_for(rod):
            rods.append(rod)

    def take(self, rod: Rod) -> None:
        del self._rods[rod]
        for rods in self._lists_for(rod):
            rods.remove(rod)

    def clashing(self, blank: Blank, point: Point) -> list[Rod]:
        return [rod for rod in self.in_blank(blank) if self.clearance.clashes(rod.point, point)]

    def are_clear(self, blank: Blank, points: Points) -> NDArray[np.bool_]:
        """Which points are far enough from the blank's holes."""
        holes = np.array([rod.point for rod in self.in_blank(blank)]).reshape(-1, 2)
        return np.asarray((distances(points, holes) >= self.clearance.from_hole).all(axis=1))

    def longest_run(self, blank: Blank, point: Point) -> tuple[Blank, ...]:
        """The blanks of a dowel through this one, measured on their true shapes. Empty if it has no room."""
        if not self._takes(blank, point):
            return ()
        run = [blank]
        while found := [one.lower for one in run[-1].below if self._takes(one.lower, point)]:
            run += found
        run.reverse()
        while found := [one.upper for one in run[-1].above if self._takes(one.upper, point)]:
            run += found
        return tuple(run)

    def _takes(self, blank: Blank, point: Point) -> bool:
        left, bottom, right, top = blank.bounds
        if not (left < point[0] < right and bottom < point[1] < top):
            return False
        return self.clearance.fits_in(blank.shape, point) and not self.clashing(blank, point)

    def _lists_for(self, rod: Rod) -> list[list[Rod]]:
        return [*map(self.in_blank, rod.blanks), *map(self.in_joint, rod.joints)]


def distances(points: Points, others: Points) -> NDArray[np.float64]:
    """(n, m): from each point to each of the others."""
    return np.hypot(points[:, :1] - others[:, 0], points[:, 1:] - others[:, 1])
