"""Where the centre of a pin can be, and the points there that are worth trying."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely import Geometry

from app.kit.blanks import TOLERANCE, Blank, Joint, Tick, areas_in, points_along
from app.kit.drilling import Clearance, Point, Points, distances

# An offset cuts corners off its arcs, and smooths its input by up to a hundredth of the distance.
_OFFSET_SLACK = 1.015
_DECIMALS = 3
_GRID_POINTS, _EDGE_POINTS, _HULL_POINTS, _PROBES = 80, 40, 48, 16
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(_HULL_POINTS) + 0.25) / _HULL_POINTS).view(float).reshape(-1, 2)

Box = tuple[float, ...]
"""Left, bottom, right and top."""


@dataclass(frozen=True, eq=False)
class Room:
    area: Geometry

    @cached_property
    def extremes(self) -> Points:
        """Its farthest points in many directions. The two that lie farthest apart are among them."""
        points = shapely.get_coordinates(self.area)
        return points[np.unique((points @ _DIRECTIONS.T).argmax(axis=0))] if len(points) else points

    @cached_property
    def reach(self) -> float:
        """How far apart two pins in it can be."""
        return float(distances(self.extremes, self.extremes).max(initial=0))

    @cached_property
    def probes(self) -> Points:
        """A few points along its edge, for a quick guess at what room other holes would leave."""
        return np.concatenate(
            [points_along(self.area, _PROBES), self.extremes[:: 1 + len(self.extremes) // _PROBES]]
        )

    def is_near(self, box: Box, distance: float) -> bool:
        """A quick test of boxes. A plate may carry hundreds of pieces, and few matter to any one pin."""
        left, bottom, right, top = self._box
        return max(left - box[2], bottom - box[3], box[0] - right, box[1] - top) <= distance

    @cached_property
    def _box(self) -> Box:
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
        return np.concatenate([inside, points_along(self.area, _EDGE_POINTS), self.extremes]).round(_DECIMALS)


def rooms_of(
    blanks: Sequence[Blank], joints: Sequence[Joint], clearance: Clearance, tick: Tick
) -> tuple[dict[Blank, Geometry], dict[Joint, Room]]:
    """Those of the blanks, and of the joints that have any.

    A joint's is a little smaller than its blanks', so that points on its edge are safely inside theirs.
    """
    inset = clearance.from_outline * _OFFSET_SLACK + 2 * TOLERANCE
    of_blanks, of_joints = {}, {}
    for blank in blanks:
        tick()
        of_blanks[blank] = blank.sketch.buffer(-inset, quad_segs=12).simplify(TOLERANCE / 2)
    for joint in joints:
        tick()
        shared = shapely.MultiPolygon(areas_in(of_blanks[joint.lower].intersection(of_blanks[joint.upper])))
        if not (shared := shared.buffer(-TOLERANCE / 4, join_style="mitre")).is_empty:
            of_joints[joint] = Room(shared)
    shapely.prepare(list(of_blanks.values()))
    return of_blanks, of_joints
