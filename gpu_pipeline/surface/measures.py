"""Areas and volumes of faces, and winding numbers in space, a block of faces at a time."""

from collections.abc import Callable

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of, owners_of, ranges, split_by_weight
from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import ROWS_PER_CHUNK, Array, blocks, marked

Measure = Callable[[slice, Array, Array, Array], Array]
"""Gets rows of the faces, their first corners, and the two sides that leave those. Vectors are (3, n)."""

# Weights for a point in a face. They are uneven, so that its ray misses the edges of a symmetric model.
CORNER_WEIGHTS = np.sqrt([2, 3, 5]) / np.sqrt([2, 3, 5]).sum()
# Samples take every so many faces, but no fewer than this of the mesh.
_STRIDES, _FEWEST_SAMPLED = (128, 32, 16, 8, 4), 1 << 10
# A face with its corners takes about as much memory as this many keys.
_FACE_WEIGHT = 4


def by_face(vertices: Array, faces: Array, measure: Measure) -> Array:
    @np.errstate(over="ignore", invalid="ignore")
    def measured(rows: slice) -> Array:
        a, b, c = np.ascontiguousarray(vertices.take(faces[rows].T, axis=0).transpose(0, 2, 1), float)
        return measure(rows, a, b - a, c - a)

    return np.concatenate(map_threads(measured, blocks(len(faces), _FACE_WEIGHT)))


def crossed(u: Array, v: Array) -> Array:
    """The cross product of (3, n) vectors, which is several times quicker than np.cross."""
    return np.array([u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)])


def dotted(u: Array, v: Array) -> Array:
    return (u * v).sum(axis=0)


def face_areas(vertices: Array, faces: Array) -> Array:
    return by_face(vertices, faces, lambda _, a, u, v: np.linalg.norm(crossed(u, v), axis=0) / 2)


class Areas:
    """The areas of numbered sets of faces. Mostly a sample shows that one is large enough."""

    def __init__(self, vertices: Array, faces: Array, set_of_face: Array, count: int) -> None:
        self._vertices, self._faces, self._set_of_face = vertices, faces, set_of_face
        self._areas, self._strides = np.zeros(count), np.full(count, 2 * _STRIDES[0])

    def up_to(self, enough: Array) -> Array:
        """Each set's area, or else a lower bound that is clearly enough."""
        strides = [*(one for one in _STRIDES if len(self._faces) >= one * _FEWEST_SAMPLED), 1]
        for stride in strides:
            is_short = ~(self._areas >= enough * (1 + 1e-9)) & (self._strides > stride)
            if stride > 1:
                # A set waits for the first sample that its last one gives hope for.
                is_short &= (self._areas == 0) | (self._areas * self._strides >= enough * stride)
            if is_short.any():
                rows = stride * marked(is_short, self._set_of_face[::stride])
                areas = face_areas(self._vertices, self._faces.take(rows, axis=0))
                self._areas[is_short] = sums_by(self._set_of_face[rows], areas, len(enough))[is_short]
                self._strides[is_short] = stride
        return self._areas.copy()


def tips_of(vertices: Array, faces: Array, set_of_face: Array, count: int) -> Array:
    """For each numbered set of faces, a corner of its last. Cones to so near a tip are precise."""
    ends = np.append(np.flatnonzero(set_of_face[1:] != set_of_face[:-1]), len(faces) - 1)
    tips = np.zeros((count, 3))
    tips[set_of_face[ends]] = vertices[faces[ends, 0]]
    return tips


def cone_volumes(vertices: Array, faces: Array, tips: Array, tip_of_face: Array) -> Array:
    """The volume of the cone from each face to its tip. Those of a closed shell add up to its volume."""
    return by_face(
        vertices,
        faces,
        lambda rows, a, u, v: dotted(a - tips.take(tip_of_face[rows], axis=0).T, crossed(u, v)) / 6,
    )


def sums_by(labels: Array, values: Array, count: int) -> Array:
    """Sums rows or numbers by label. It works in blocks, so that the GIL is never held for long."""
    sums = np.zeros((count, *values.shape[1:]))
    for rows in chunks(len(labels), ROWS_PER_CHUNK):
        np.add.at(sums, labels[rows], values[rows])
    return sums


def windings(vertices: Array, faces: Array, points: Array, cancel: CancelToken) -> Array:
    """Winding numbers by a ray straight up: the faces by which it leaves, less those by which it enters.

    The points must be in general position. Seen from above they are sorted into a grid, so that a face
    meets only those under its box.
    """
    totals = np.zeros(len(points), np.int64)
    if len(points) == 0:
        return totals
    side = int(np.sqrt(len(points)))
    lines = [np.sort(points[:, axis])[np.arange(side) * len(points) // side] for axis in range(2)]
    column, row = (np.searchsorted(lines[axis], points[:, axis], "right") - 1 for axis in range(2))
    order = np.argsort(row * side + column)
    cell_offsets = offsets_of(np.bincount(row * side + column, minlength=side * side))
    least, greatest = points.min(axis=0), points.max(axis=0)

    def find_near(rows: slice) -> Array:
        a, b, c = np.ascontiguousarray(vertices.take(faces[rows].T, axis=0).transpose(0, 2, 1), float)
        reaches = np.maximum(np.maximum(a, b), c) >= least[:, None]
        reaches[:2] &= np.minimum(np.minimum(a[:2], b[:2]), c[:2]) <= greatest[:2, None]
        return rows.start + np.flatnonzero(reaches.all(axis=0))

    near = np.concatenate(map_threads(find_near, blocks(len(faces), _FACE_WEIGHT)))
    for rows in chunks(len(near), ROWS_PER_CHUNK // 4):
        corners = vertices.take(faces.take(near[rows], axis=0).T, axis=0).astype(float)
        low, high = corners.min(axis=0), corners.max(axis=0)
        (left, right), (bottom, top) = (
            np.searchsorted(lines[axis], [low[:, axis], high[:, axis]], "right") for axis in range(2)
        )
        left, bottom = np.maximum(left - 1, 0), np.maximum(bottom - 1, 0)
        # One strip of cells for each face and row of the grid.
        owners, strips = owners_of(offsets_of(top - bottom)), ranges(bottom, top - bottom) * side
        firsts = cell_offsets[strips + left[owners]]
        sizes = cell_offsets[strips + right[owners]] - firsts
        for task in split_by_weight(offsets_of(sizes), ROWS_PER_CHUNK, len(sizes)):
            cancel.raise_if_cancelled()
            part = slice(task.start, task.stop)
            tested = order[ranges(firsts[part], sizes[part])]
            a, b, c = (corners[:, np.repeat(owners[part], sizes[part])] - points[tested]).swapaxes(1, 2)
            normals = crossed(b - a, c - a)
            facing = np.sign(normals[2])
            is_hit = dotted(a, normals) * facing > 0
            for one, other in ((a, b), (b, c), (c, a)):
                is_hit &= (one[0] * other[1] - one[1] * other[0]) * facing > 0
            np.add.at(totals, tested[is_hit], facing[is_hit].astype(np.int64))
    return totals
