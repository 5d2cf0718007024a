"""The line of sight through a pixel, and where it meets a mesh."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import null_space

from gpu_pipeline import Mesh, toolkit
from viewer.geometry.cameras import OrbitCamera, Size

Array = NDArray[np.float64]

_FACES_AT_ONCE = 1 << 16
# A face's corners may stray from its plane by this share of the mesh's farthest coordinate, as in float32.
_FLATNESS = 1e-6
# The cosine of 0.25 degrees.
_SAME_DIRECTION = 0.99999


@dataclass(frozen=True, eq=False)
class Ray:
    origin: Array
    direction: Array
    """Distances along the ray are multiples of this vector, so a transform does not change them."""

    @staticmethod
    def through(pixel: ArrayLike, camera: OrbitCamera, size: Size) -> Ray:
        right, down = (np.asarray(pixel) - np.divide(size, 2)) * camera.mm_per_pixel(size)
        direction = np.array([right, -down, -camera.distance]) @ camera.axes
        return Ray(camera.eye, direction / np.linalg.norm(direction))

    def at(self, distances: ArrayLike) -> Array:
        return self.origin + np.multiply.outer(np.asarray(distances, float), self.direction)

    def before(self, matrix: Array) -> Ray:
        """The ray that the matrix turns into this one."""
        origin, direction = np.linalg.solve(
            matrix[:3, :3], np.c_[self.origin - matrix[:3, 3], self.direction]
        ).T
        return Ray(origin, direction)

    def to_plane(self, point: Array, normal: Array) -> float:
        return float((point - self.origin) @ normal / (self.direction @ normal))

    def to_box(self, box: Array) -> float | None:
        with np.errstate(divide="ignore", invalid="ignore"):
            entries, exits = np.sort((box - self.origin) / self.direction, axis=0)
        entry = max(float(np.nanmax(entries)), 0.0)
        return entry if entry <= np.fmin.reduce(exits) else None

    def crossings(self, mesh: Mesh) -> tuple[Array, NDArray[np.intp]]:
        """The distances and numbers of the faces that the ray goes through, from either side."""
        # Seen end on, the ray is the origin. A face that lies wholly to one side of it cannot be hit.
        sideways = null_space(self.direction[None])
        seen = mesh.vertices @ sideways - self.origin @ sideways
        sides = np.packbits(np.hstack([seen > 0, seen < 0]), axis=1)[:, 0]

        def around(rows: slice) -> NDArray[np.intp]:
            a, b, c = sides.take(mesh.faces[rows]).T
            return np.flatnonzero((a & b & c) == 0) + rows.start

        near = np.concatenate(toolkit.map_threads(around, toolkit.chunks(len(mesh.faces), _FACES_AT_ONCE)))
        x, y = seen[mesh.faces[near]].T
        # Twice the area that the origin makes with the side opposite each corner.
        weights = (x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]).T
        holds = (weights >= 0).all(axis=1) != (weights <= 0).all(axis=1)
        near, weights = near[holds], weights[holds]
        points = np.einsum(
            "fc,fcd->fd", weights / weights.sum(axis=1)[:, None], mesh.vertices[mesh.faces[near]]
        )
        distances = (points - self.origin) @ self.direction / (self.direction @ self.direction)
        return distances[distances > 0], near[distances > 0]


def flat_normal(mesh: Mesh, face: int) -> Array:
    """The mean normal of all faces in this face's plane, since rounding tilts a small face alone."""
    corners = mesh.vertices[mesh.faces[face]].astype(float)
    normal = _unit(np.cross(corners[1] - corners[0], corners[2] - corners[0]))
    slack = _FLATNESS * np.abs(mesh.bounds).max()
    # The face may be tilted by this angle, so the slack grows with the distance from it.
    tilt = min(slack / np.ptp(corners, axis=0).max(), np.arccos(_SAME_DIRECTION))
    away = mesh.vertices - corners[0]
    in_plane = np.abs(away @ normal) <= slack + tilt * np.linalg.norm(away, axis=1)
    a, b, c = mesh.vertices[mesh.faces[in_plane[mesh.faces].all(axis=1)]].astype(float).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    alike = normals @ normal >= _SAME_DIRECTION * np.linalg.norm(normals, axis=1)
    return _unit(normals[alike].sum(axis=0))


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
