"""A mesh's surface as a few thousand weighted triangles, and its convex hull.

Triangles are chosen by their order and area, never by their place, so a turned part gives the same ones.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from app.orienting.turns import Array
from gpu_pipeline import CancelToken, Mesh, toolkit

_MOST_FACETS = 12_000
_ROWS_AT_ONCE = 1 << 15
_MOST_HULL_POINTS = 150_000
_FIRST_HULL_FACETS = 1500
_MOST_HULL_ROUNDS = 8
_FACETS_CONFIRMED = 48
_SEEDS = 384
# Normals this close belong to one flat face.
_COPLANAR = np.cos(np.radians(0.02))
# Of faces within so many degrees, the largest stands for all.
_NEARLY_PARALLEL = 3.0


class Facets(NamedTuple):
    corners: Array
    """(n, 3, 3)"""
    normals: Array
    areas: Array
    """The area of surface that each facet stands for, which may be more than its own."""

    @staticmethod
    def of(meshes: Sequence[Mesh], cancel: CancelToken) -> Facets:
        """The facets face outward, even for a mesh that is inside out."""
        measured = [_areas_and_sense(mesh, cancel) for mesh in meshes]
        chosen, weights = _by_area(np.concatenate([areas for areas, _ in measured]), _MOST_FACETS)
        firsts = np.cumsum([0, *(len(mesh.faces) for mesh in meshes)])
        each = np.split(chosen, np.searchsorted(chosen, firsts[1:-1]))
        corners = np.concatenate(
            [
                mesh.vertices[mesh.faces[numbers - first, ::sense]].astype(float)
                for mesh, (_, sense), numbers, first in zip(meshes, measured, each, firsts, strict=False)
            ]
        )
        doubled = _doubled_areas(corners)
        return Facets(corners, doubled / np.linalg.norm(doubled, axis=1, keepdims=True), weights)

    @staticmethod
    def of_patches(meshes: Sequence[Mesh]) -> Facets:
        """Patches enclose nothing, so their facets face as they are given."""
        corners = np.concatenate(
            [np.empty((0, 3, 3)), *(mesh.vertices[mesh.faces] for mesh in meshes)], dtype=float
        )
        doubled = _doubled_areas(corners)
        chosen, weights = _by_area(np.linalg.norm(doubled, axis=1) / 2, _MOST_FACETS)
        return Facets(
            corners[chosen], doubled[chosen] / np.linalg.norm(doubled[chosen], axis=1, keepdims=True), weights
        )

    @staticmethod
    def of_hull(hull: ConvexHull) -> Facets:
        corners = hull.points[hull.simplices]
        return Facets(corners, hull.equations[:, :3], np.linalg.norm(_doubled_areas(corners), axis=1) / 2)

    def flattest(self, count: int) -> Array:
        """The directions in which most area faces, the most first."""
        # Sorted, since the order of a hull's faces depends on how the part is turned.
        order = np.argsort(self.areas, kind="stable")
        seeds = self.normals[order[_by_area(self.areas[order], _SEEDS)[0]]]
        sums = (seeds @ self.normals.T > _COPLANAR) @ (self.normals * self.areas[:, None])
        areas = np.linalg.norm(sums, axis=1)
        return first_apart(
            (sums / areas[:, None])[np.argsort(-areas, kind="stable")], count, _NEARLY_PARALLEL
        )


def first_apart(directions: Array, count: int, degrees: float) -> Array:
    """The first `count` directions, skipping any within `degrees` of an earlier one."""
    found: list[Array] = []
    while len(directions) and len(found) < count:
        found.append(directions[0])
        directions = directions[directions @ directions[0] < np.cos(np.radians(degrees))]
    return np.reshape(found, (-1, 3))


def hull_of(meshes: Sequence[Mesh], facets: Facets, cancel: CancelToken) -> ConvexHull:
    """Raises QhullError if the meshes are flat.

    The hull of millions of points would take a minute that cannot be cancelled. So it is that of some facets,
    grown by the vertices that lie furthest beyond its large faces, on which the part can lie.
    """
    points = np.concatenate([_used_vertices(mesh) for mesh in meshes])
    if len(points) <= _MOST_HULL_POINTS:
        return ConvexHull(points)
    hull = ConvexHull(facets.corners[_by_area(facets.areas, _FIRST_HULL_FACETS)[0]].reshape(-1, 3))
    for _ in range(_MOST_HULL_ROUNDS):
        directions, known = Facets.of_hull(hull).flattest(_FACETS_CONFIRMED), hull.points[hull.vertices]
        blocks = np.concatenate([_furthest(block, directions) for block in _blocks(points, cancel)])
        furthest = _furthest(blocks, directions)
        beyond = (furthest * directions).sum(axis=1) - (directions @ known.T).max(axis=1)
        if beyond.max() < 1e-4 * np.sqrt(hull.area):
            break
        hull = ConvexHull(np.concatenate([known, furthest]))
    return hull


def _furthest(points: Array, directions: Array) -> Array:
    return np.asarray(points[(directions @ points.T).argmax(axis=1)])


def _used_vertices(mesh: Mesh) -> Array:
    return mesh.vertices[toolkit.used_vertices(len(mesh.vertices), mesh.faces)].astype(float)


def _areas_and_sense(mesh: Mesh, cancel: CancelToken) -> tuple[Array, int]:
    """The sense is -1 if the faces point inward."""
    areas, volume, inside = [], 0.0, mesh.bounds.mean(axis=0)
    for faces in _blocks(mesh.faces, cancel):
        corners = mesh.vertices.take(faces, axis=0).astype(float, copy=False)
        doubled = _doubled_areas(corners)
        areas.append(np.linalg.norm(doubled, axis=1) / 2)
        volume += np.einsum("ij,ij", doubled, corners[:, 0] - inside)
    return np.concatenate(areas), -1 if volume < 0 else 1


def _doubled_areas(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _by_area(areas: Array, most: int) -> tuple[NDArray[np.intp], Array]:
    """Samples at most so many faces evenly by area. Returns their indices, and the area each stands for."""
    if len(areas) <= most or not areas.any():
        return np.flatnonzero(areas), areas[areas > 0]
    totals = np.cumsum(areas)
    step = totals[-1] / most
    chosen, steps = np.unique(np.searchsorted(totals, (np.arange(most) + 0.5) * step), return_counts=True)
    return chosen, steps * step


def _blocks(rows: NDArray[Any], cancel: CancelToken) -> Iterator[NDArray[Any]]:
    for chunk in toolkit.chunks(len(rows), _ROWS_AT_ONCE):
        cancel.raise_if_cancelled()
        yield rows[chunk]
