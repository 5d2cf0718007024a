"""What a site's supports must keep away from: parts, drain holes, marked faces and the screen's edge."""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, offsets_of, ranges
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.geometry.cylinders import Vectors, distances_to_axes
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.operations.supporting.site import PITCH, Site, tree_of

if TYPE_CHECKING:
    from scipy.spatial import KDTree

CLEARANCE = 0.5
GAP = CLEARANCE + 0.07
"""What is asked of the points of a surface, for the surface between them to have the clearance."""
FURTHEST = 16.0
"""No support reaches further than this beyond its site's box."""

# Resin needs room to flow in front of a drain hole and behind it.
_BEFORE_HOLE, _BEHIND_HOLE, _INTO_HOLE = 2.0, 1.0, 0.45
_STRIDE = 0.4
_TOOL_RADIUS, _TOOL_TAPER, _DEPTHS_AT_ONCE = 1.5, 0.12, 3


def _spread_directions(count: int) -> Vectors:
    """Unit vectors on a Fibonacci spiral."""
    heights, angles = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * math.pi * (3 - math.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    return np.c_[radii * np.cos(angles), radii * np.sin(angles), heights]


_AXES, _SPREAD = np.r_[np.eye(3), -np.eye(3)], _spread_directions(160)


class Surroundings:
    def __init__(self, site: Site, sites: Sequence[Site], free: KDTree | None) -> None:
        """`free` has points of the faces that must stay free."""
        self._site, self._free, self._area = site, free, site.call.settings.support_area
        low, high = site.bounds + np.array([[-FURTHEST], [FURTHEST]])
        self._others = [
            one
            for one in sites
            if one is not site and (one.bounds[0] < high).all() and (one.bounds[1] > low).all()
        ]
        holes = site.parts.drilled
        ends = np.reshape([(hole.outer_end, hole.inner_end) for hole in holes], (-1, 2, 3))
        inward = (ends[:, 1] - ends[:, 0]) / np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1, keepdims=True)
        is_near = ((ends[:, 0] > low) & (ends[:, 0] < high)).all(axis=1)
        self._holes = (ends + inward[:, None] * np.array([[-_BEFORE_HOLE], [_BEHIND_HOLE]]))[is_near]
        self._hole_radii = np.array([hole.diameter / 2 for hole in holes])[is_near]
        self._reachable: dict[tuple[int, ...], bool] = {}
        self._tool = _tool(float(np.linalg.norm(np.ptp(site.bounds, axis=0))))
        self._last_way = _AXES[:0]

    def distances(self, points: Vectors, limit: float) -> Floats:
        """To the nearest obstacle, up to the limit. A hole's way and the screen's edge need no clearance."""
        flat = points.reshape(-1, 3)
        found = np.minimum(
            self._site.surface.query(flat, distance_upper_bound=limit)[0], self.to_others(flat, limit)
        )
        # Rounding keeps the noise of floats from deciding between equal choices.
        return np.asarray(found.round(5).reshape(points.shape[:-1]))

    def to_others(self, points: Vectors, limit: float) -> Floats:
        """`distances` without the site's own material."""
        found = np.full(len(points), limit)
        if self._others and len(points):
            low, high = points.min(axis=0) - limit, points.max(axis=0) + limit
            for other in self._others:
                if (other.bounds[0] < high).all() and (other.bounds[1] > low).all():
                    found = np.minimum(found, other.surface.query(points, distance_upper_bound=limit)[0])
        if len(self._holes):
            found = np.minimum(found, self.to_holes(points) + GAP)
        if self._area:
            margins = np.minimum(points[:, :2] - self._area[0], self._area[1] - points[:, :2])
            found = np.minimum(found, np.minimum(*margins.T) + CLEARANCE)
        return found

    def to_holes(self, points: Vectors) -> Floats:
        return np.asarray(
            (distances_to_axes(points, self._holes) - self._hole_radii).min(axis=1, initial=np.inf)
        )

    def are_clear(self, starts: Vectors, ends: Vectors, radius: float | Floats) -> Flags:
        """Whether each straight strut keeps the clearance."""
        along = ends - starts
        counts = (np.sqrt((along * along).sum(axis=1)).round(6) / _STRIDE).astype(np.int64) + 2
        needed = np.hypot(radius + GAP, _STRIDE / 2)
        distances = self.distances(_evenly_between(starts, ends, counts), float(needed.max()) + 0.01)
        return np.asarray(np.minimum.reduceat(distances, offsets_of(counts)[:-1]) >= needed)

    def at_rims(self) -> Surroundings:
        """The same, but that a tip may stand on a drain hole's very rim, and so a little way into it."""
        narrower = copy(self)
        narrower._hole_radii = np.maximum(self._hole_radii - _INTO_HOLE, 0.6 * self._hole_radii)
        return narrower

    def is_on_screen(self, point: Vectors) -> bool:
        return not self._area or bool(((point[:2] >= self._area[0]) & (point[:2] <= self._area[1])).all())

    def is_marked(self, point: Vectors, radius: float) -> bool:
        """Whether a contact of this radius would touch a face that must stay free."""
        return self._free is not None and math.isfinite(
            self._free.query(point, distance_upper_bound=radius + PITCH)[0]
        )

    def can_be_reached(self, point: Vectors) -> bool:
        """Whether a tool can get at the point in a straight line: a cone that widens, as pliers do."""
        low, high = self._site.bounds
        if ((point < low) | (point > high)).any():
            return True
        key = tuple(((point - self._site.corner).round(6) // 1.5).astype(int).tolist())
        if key not in self._reachable:
            self._reachable[key] = self._has_way_out(point)
        return self._reachable[key]

    def _has_way_out(self, point: Vectors) -> bool:
        # Most places are open where a neighbour was, or along one of the axes.
        for ways, at_once in (
            (self._last_way, len(self._tool[0])),
            (_AXES, _DEPTHS_AT_ONCE),
            (_SPREAD, _DEPTHS_AT_ONCE),
        ):
            if len(found := self._ways_out(point, ways, at_once)):
                self._last_way = found[:1]
                return True
        return False

    def _ways_out(self, point: Vectors, ways: Vectors, at_once: int) -> Vectors:
        """Some of these directions, if the tool gets out in any. It is tried so many depths at a time."""
        (low, high), tree, (depths, radii) = self._site.bounds, self._site.coarse_surface, self._tool
        for some in chunks(len(depths), at_once):
            points = point + depths[some, None, None] * ways
            is_out = ((points < low) | (points > high)).any(axis=2)
            is_asked, found = np.ones_like(is_out), np.full(is_out.shape, np.inf)
            is_asked[1:] = ~is_out[:-1]
            found[is_asked] = tree.query(points[is_asked], distance_upper_bound=radii[some][-1])[0]
            is_free = (found.round(5) >= radii[some, None]).all(axis=0)
            if (is_through := is_free & is_out[-1]).any():
                return np.asarray(ways[is_through])
            if not len(ways := ways[is_free]):
                break
        return ways[:0]


def _tool(length: float) -> tuple[Floats, Floats]:
    """The distances and radii of balls that fill the tool's cone."""
    depths, radii = [1.0], [0.7]
    while depths[-1] < length:
        depths.append(depths[-1] + radii[-1])
        radii.append(min(0.2 + depths[-1] / 2, _TOOL_RADIUS + _TOOL_TAPER * depths[-1]))
    return np.array(depths), np.array(radii)


def points_of_faces(meshes: Sequence[Mesh], grid: Grid) -> KDTree | None:
    """Points that cover the faces, about a cell apart, in the coordinates of the layers."""
    if not meshes:
        return None
    corners = grid.from_mesh(np.concatenate([mesh.vertices[mesh.faces] for mesh in meshes]))
    # Lines run beside each face's longest edge, from there to its third corner.
    lengths = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
    order = (lengths.argmax(axis=1)[:, None] + np.arange(3)) % 3
    first, second, third = np.take_along_axis(corners, order[..., None], axis=1).transpose(1, 0, 2)
    heights = np.linalg.norm(np.cross(second - first, third - first), axis=1) / lengths.max(axis=1).clip(1e-9)
    starts, ends = _along(first, third, heights), _along(second, third, heights)
    return tree_of(_along(starts, ends, np.linalg.norm(ends - starts, axis=1)))


def _along(starts: Vectors, ends: Vectors, lengths: Floats) -> Vectors:
    return _evenly_between(starts, ends, (lengths / PITCH).astype(np.int64) + 2)


def _evenly_between(starts: Vectors, ends: Vectors, counts: Indices) -> Vectors:
    """So many points on each line, with both its ends among them."""
    shares = ranges(0 * counts, counts) / np.repeat(counts - 1, counts)
    return np.asarray(
        np.repeat(starts, counts, axis=0) + np.repeat(ends - starts, counts, axis=0) * shares[:, None]
    )
