"""Where the centre of a pin can be, and the points there that are worth trying."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from app.kit.blanks import TOLERANCE, Blank, Joint, Tick, areas_in, points_along, simplified
from app.kit.drilling import Clearance, Point, Points, distances
from app.kit.indexed import Box, IndexedArea

# An offset cuts corners off its arcs, and smooths its input by up to a hundredth of the distance.
OFFSET_SLACK = 1.015
DECIMALS = 3
_GRID_POINTS, _EDGE_POINTS, _HULL_POINTS, _PROBES = 80, 40, 48, 16
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(_HULL_POINTS) + 0.25) / _HULL_POINTS).view(float).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Room:
    area: Geometry

    @cached_property
    def extremes(self) -> Points:
        """The room's outermost points in many directions. The two that lie farthest apart are among them."""
        points = shapely.get_coordinates(self.area)
        return points[np.unique((points @ _DIRECTIONS.T).argmax(axis=0))] if len(points) else points

    @cached_property
    def reach(self) -> float:
        """How far apart two pins in it can be."""
        return float(distances(self.extremes, self.extremes).max(initial=0))

    def capacity(self, clearance: Clearance) -> int:
        """How many pins fit, up to the two that a joint needs."""
        return 0 if self.area.is_empty else 1 + (self.reach > clearance.from_hole)

    @cached_property
    def probes(self) -> Points:
        """A few points along its edge, for a quick guess at what room other holes would leave."""
        return np.concatenate(
            [points_along(self.area, _PROBES), self.extremes[:: 1 + len(self.extremes) // _PROBES]]
        )

    def holds(self, points: Points) -> NDArray[np.bool_]:
        """Which points are in the room, counting those that rounding has put just outside."""
        return np.asarray(shapely.contains_xy(self._with_edge, *points.T))

    @cached_property
    def _with_edge(self) -> Geometry:
        shapely.prepare(area := self.area.buffer(TOLERANCE / 3, quad_segs=2))
        return area

    def is_near(self, box: Box, distance: float) -> bool:
        """Compares boxes only, for speed. Of hundreds of pieces on a base, few matter to any one pin."""
        left, bottom, right, top = self.box
        return max(left - box[2], bottom - box[3], box[0] - right, box[1] - top) <= distance

    @cached_property
    def box(self) -> Box:
        return tuple(self.area.bounds)

    def without(self, holes: Sequence[Point], clearance: Clearance) -> Room:
        if not (holes := [hole for hole in holes if self.is_near((*hole, *hole), clearance.from_hole)]):
            return self
        discs = shapely.buffer(shapely.points(holes), clearance.from_hole * 1.002 + TOLERANCE, quad_segs=16)
        return Room(shapely.MultiPolygon(areas_in(self.area.difference(shapely.union_all(discs)))))

    def trial_points(self) -> Points:
        """Its extremes, points along its edge, and a grid over it."""
        if self.area.is_empty:
            return np.empty((0, 2))
        low, high = np.reshape(self.area.bounds, (2, 2))
        step = math.sqrt(max(self.area.area, np.prod(high - low) / 25) / _GRID_POINTS)
        counts = np.ceil((high - low) / step).clip(1, _GRID_POINTS)
        axes = [low[axis] + (np.arange(n) + 0.5) / n * (high - low)[axis] for axis, n in enumerate(counts)]
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        inside = grid[shapely.contains_xy(self.area, *grid.T)]
        return np.concatenate([inside, points_along(self.area, _EDGE_POINTS), self.extremes]).round(DECIMALS)


Rooms = tuple[dict[Blank, Geometry], dict[Joint, Room]]


def rooms_of(blanks: Sequence[Blank], joints: Sequence[Joint], clearance: Clearance, tick: Tick) -> Rooms:
    """Where a pin can be in each blank, and in each joint that has room for one.

    A joint's room is a little smaller than its blanks', so that points on its edge are safely inside theirs.
    """
    inset = clearance.from_outline * OFFSET_SLACK + 2 * TOLERANCE
    of_blanks, of_joints = {}, {}
    for blank in blanks:
        tick()
        of_blanks[blank] = simplified(blank.sketch.buffer(-inset, quad_segs=12), TOLERANCE / 2)
    indexed = {blank: IndexedArea(room) for blank, room in of_blanks.items()}
    for joint in joints:
        tick()
        shared = shapely.MultiPolygon(areas_in(indexed[joint.lower].overlap(indexed[joint.upper])))
        if not (shared := shared.buffer(-TOLERANCE / 4, join_style="mitre")).is_empty:
            of_joints[joint] = Room(shared)
    shapely.prepare(list(of_blanks.values()))
    return of_blanks, of_joints
