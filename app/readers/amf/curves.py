"""Curved triangles: normals and tangents bend an AMF's edges into cubic curves."""

from dataclasses import dataclass, field

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.markup import numbers
from app.readers.triangles import require_indices_within, stacked
from gpu_pipeline import CancelToken, InputError, toolkit

_TOLERANCE_MM = 0.01
_MOST_STEPS = 32
_POINTS_PER_CHUNK = 1 << 18


@dataclass
class Curving:
    """The normals and edge tangents of one mesh, as they are spelt in the file."""

    normals: list[tuple[str, ...]] = field(default_factory=list)
    """A vertex's number, and its normal."""
    tangents: list[tuple[str, ...]] = field(default_factory=list)
    """The numbers of two vertices, and the direction of their edge at the first."""


class CurvedMesh:
    """Makes a cubic Bézier patch of each face."""

    def __init__(self, vertices: Array, curving: Curving) -> None:
        self._vertices, self._normals = vertices, np.zeros_like(vertices)
        owners, normals = _table(curving.normals, 1, len(vertices))
        self._normals[owners[:, 0]] = normals
        ends, tangents = _table(curving.tangents, 2, len(vertices))
        edges = ends[:, 0] * len(vertices) + ends[:, 1]
        order = np.argsort(edges)
        self._edges, self._tangents = edges[order], tangents[order]

    def steps_for(self, faces: Array) -> int:
        """How many steps to divide each edge into. Faces that are to meet must get the same number."""
        corners, near, far = self._controls(faces)
        bends = np.linalg.norm([corners - 2 * near + far, near - 2 * far + np.roll(corners, -1, 1)], axis=-1)
        # The second derivative is at most 6 bends, and a curve strays from n chords by that over 8 n².
        bend = bends.max(initial=0, where=np.isfinite(bends))
        return int(np.clip(np.ceil(np.sqrt(0.75 * bend / _TOLERANCE_MM)), 1, _MOST_STEPS))

    def divided(self, faces: Array, steps: int, cancel: CancelToken) -> RawMesh:
        """Divides each face into steps² flat triangles."""
        places, pattern = _lattice(steps)
        here = places[:, :, None]
        there = np.roll(here, -1, 1)
        points = []
        for rows in toolkit.chunks(len(faces), _POINTS_PER_CHUNK // len(places)):
            cancel.raise_if_cancelled()
            corners, near, far = (one[:, None] for one in self._controls(faces[rows]))
            middle = (near + far).sum(axis=2) / 4 - corners.sum(axis=2) / 6
            # On an edge each sum has just two terms, so both its faces get the very same points.
            at_corners = (corners * (here**3 / steps**3)).sum(axis=2)
            at_edges = near * (3 * here**2 * there / steps**3) + far * (3 * here * there**2 / steps**3)
            inside = middle * (6 * here.prod(axis=1) / steps**3)
            points.append((at_corners + at_edges.sum(axis=2) + inside).reshape(-1, 3))
        firsts = len(places) * np.arange(len(faces))
        return RawMesh(stacked(points, 3), (firsts[:, None, None] + pattern).reshape(-1, 3))

    def _controls(self, faces: Array) -> tuple[Array, Array, Array]:
        """(n, 3, 3) each: the corners, and the two control points on the way from each to the next."""
        following = np.roll(faces, -1, 1)
        return self._vertices[faces], self._control(faces, following), self._control(following, faces)

    def _control(self, starts: Array, ends: Array) -> Array:
        """An edge leaves along its own tangent, or else square to the normal, at the speed of its chord."""
        chords, normals = self._vertices[ends] - self._vertices[starts], self._normals[starts]
        tangents = chords - normals * _dot(normals, chords)
        if len(self._edges):
            edges = starts * len(self._vertices) + ends
            found = np.searchsorted(self._edges, edges).clip(max=len(self._edges) - 1)
            tangents = np.where((self._edges[found] == edges)[..., None], self._tangents[found], tangents)
        forward = np.sign(_dot(tangents, chords)) * _unit(tangents) * np.sqrt(_dot(chords, chords))
        return self._vertices[starts] + np.where(forward.any(axis=-1, keepdims=True), forward, chords) / 3


def _table(rows: list[tuple[str, ...]], index_columns: int, vertex_count: int) -> tuple[Array, Array]:
    """The vertices' numbers, and the directions."""
    indices = numbers([one for row in rows for one in row[:index_columns]], int).reshape(-1, index_columns)
    require_indices_within(indices, vertex_count)
    directions = numbers([one for row in rows for one in row[index_columns:]], float).reshape(-1, 3)
    if not np.isfinite(directions).all():
        raise InputError("A normal or an edge holds a number that is not finite.")
    return indices, _unit(directions)


def _lattice(steps: int) -> tuple[Array, Array]:
    """Each point's steps towards the three corners, and the triangles between the points."""
    places = [(steps - j - k, j, k) for j in range(steps + 1) for k in range(steps + 1 - j)]
    at = {(j, k): number for number, (_, j, k) in enumerate(places)}
    upright = [(at[j, k], at[j + 1, k], at[j, k + 1]) for i, j, k in places if i > 0]
    between = [(at[j + 1, k], at[j + 1, k + 1], at[j, k + 1]) for i, j, k in places if i > 1]
    return np.array(places), np.array(upright + between)


def _dot(a: Array, b: Array) -> Array:
    return np.asarray((a * b).sum(axis=-1, keepdims=True))


def _unit(vectors: Array) -> Array:
    """Zero stays zero."""
    lengths = np.sqrt(_dot(vectors, vectors))
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
