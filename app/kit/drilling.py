"""Which pieces have holes where, and how far a dowel can run."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray
from shapely import Polygon

from app.kit.blanks import Blank, Joint
from app.kit.indexed import FEW, Box, IndexedArea, grown
from app.plate.kit_options import KitOptions

Point = tuple[float, float]
Points = NDArray[np.float64]
"""(n, 2)."""


@dataclass(frozen=True)
class Clearance:
    """How far the centre of a hole stays from other things."""

    from_outline: float
    from_hole: float
    """Measured to the other hole's centre."""

    @staticmethod
    def of(options: KitOptions) -> Clearance:
        assert options.pins is not None
        return Clearance(options.pins / 2 + options.pin_wall, options.pins + options.pin_wall)

    def fits_in(self, shape: Polygon | IndexedArea, point: Point) -> bool:
        area = shape if isinstance(shape, IndexedArea) else IndexedArea(shape)
        return bool(area.holds(point, self.from_outline)[0])

    def clashes(self, one: Point, other: Point) -> bool:
        return math.dist(one, other) < self.from_hole


@dataclass(frozen=True, eq=False)
class Rod:
    """A dowel while it is being placed."""

    point: Point
    blanks: tuple[Blank, ...]
    """From the bottom up."""
    added: int | None = None

    def without(self, joint: Joint) -> list[Rod]:
        """What is left of the dowel when the pin of one of its joints is taken out."""
        position = joint.upper.layer - self.blanks[0].layer
        return [
            Rod(self.point, run) for run in (self.blanks[:position], self.blanks[position:]) if len(run) > 1
        ]

    @cached_property
    def joints(self) -> list[Joint]:
        return [
            joint
            for lower, upper in pairwise(self.blanks)
            for joint in lower.joints_near(self.point * 2, upward=True)
            if joint.upper is upper
        ]


_Rods = dict[Rod, None]
"""A set that keeps its order."""


class Drilling:
    """The dowels so far, indexed by piece, joint and place, since a base may have thousands of holes."""

    def __init__(self, clearance: Clearance) -> None:
        self.clearance = clearance
        self._rods: _Rods = {}
        self._in_blank: defaultdict[Blank, _Rods] = defaultdict(dict)
        self._in_joint: defaultdict[Joint, _Rods] = defaultdict(dict)
        self._in_cell: defaultdict[tuple[int, ...], _Rods] = defaultdict(dict)

    @property
    def rods(self) -> list[Rod]:
        return list(self._rods)

    def in_blank(self, blank: Blank) -> Collection[Rod]:
        return self._in_blank[blank].keys()

    def in_joint(self, joint: Joint) -> Collection[Rod]:
        return self._in_joint[joint].keys()

    def put(self, rod: Rod) -> None:
        for rods in self._sets_for(rod):
            rods[rod] = None

    def take(self, rod: Rod) -> None:
        for rods in self._sets_for(rod):
            del rods[rod]

    def near(self, blank: Blank, box: Box) -> Collection[Rod]:
        """The blank's dowels that could clash with a hole in the box, and perhaps some more."""
        if len(rods := self.in_blank(blank)) <= FEW:
            return rods
        left, bottom, right, top = self._cell_of(grown(box, self.clearance.from_hole))
        columns, rows = range(left, right + 1), range(bottom, top + 1)
        if len(columns) * len(rows) >= len(rods):
            return rods
        return [rod for cell in product(columns, rows) for rod in self._in_cell.get(cell, ()) if rod in rods]

    def beside(self, joint: Joint, box: Box) -> list[Rod]:
        """The dowels in the joint's two pieces that could clash with a hole in the box, and perhaps more."""
        return list(dict.fromkeys([*self.near(joint.lower, box), *self.near(joint.upper, box)]))

    def clashing(self, blank: Blank, point: Point) -> list[Rod]:
        return [rod for rod in self.near(blank, point * 2) if self.clearance.clashes(rod.point, point)]

    def are_clear(self, blank: Blank, points: Points) -> NDArray[np.bool_]:
        """Which points are far enough from the blank's holes."""
        rods = self.in_blank(blank)
        holes = points_of(self.near(blank, box_of(points)) if len(rods) > FEW and len(points) else rods)
        return np.asarray((distances(points, holes) >= self.clearance.from_hole).all(axis=1))

    def longest_run(self, blank: Blank, point: Point) -> tuple[Blank, ...]:
        """The blanks of a dowel through this one, measured on their true shapes. Empty if it has no room."""
        if not self._takes(blank, point):
            return ()
        run = [blank]
        for upward in False, True:
            run.reverse()
            while found := [one for one in _next_to(run[-1], point, upward) if self._takes(one, point)]:
                run += found
        return tuple(run)

    def _takes(self, blank: Blank, point: Point) -> bool:
        left, bottom, right, top = blank.bounds
        if not (left < point[0] < right and bottom < point[1] < top):
            return False
        return self.clearance.fits_in(blank.indexed, point) and not self.clashing(blank, point)

    def _cell_of(self, coordinates: tuple[float, ...]) -> tuple[int, ...]:
        return tuple(math.floor(one / (2 * self.clearance.from_hole)) for one in coordinates)

    def _sets_for(self, rod: Rod) -> list[_Rods]:
        return [
            self._rods,
            self._in_cell[self._cell_of(rod.point)],
            *(self._in_blank[blank] for blank in rod.blanks),
            *(self._in_joint[joint] for joint in rod.joints),
        ]


def _next_to(blank: Blank, point: Point, upward: bool) -> list[Blank]:
    return [joint.upper if upward else joint.lower for joint in blank.joints_near(point * 2, upward)]


def points_of(rods: Collection[Rod]) -> Points:
    return np.array([rod.point for rod in rods]).reshape(-1, 2)


def box_of(points: Points) -> Box:
    return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def distances(points: Points, others: Points) -> NDArray[np.float64]:
    """(n, m): from each point to each of the others."""
    return np.hypot(points[:, :1] - others[:, 0], points[:, 1:] - others[:, 1])
