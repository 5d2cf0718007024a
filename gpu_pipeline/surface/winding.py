"""Winding numbers in space, for many points at once."""

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of, owners_of, ranges, split_by_weight
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import ROWS_PER_CHUNK, Array
from gpu_pipeline.surface.measures import crossed, dotted

# Weights for a point in a face. They are uneven, so that its ray misses the edges of a symmetric model.
CORNER_WEIGHTS = np.sqrt([2, 3, 5]) / np.sqrt([2, 3, 5]).sum()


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

    for rows in chunks(len(faces), ROWS_PER_CHUNK // 4):
        corners = vertices[faces[rows].T].astype(float)
        low, high = corners.min(axis=0), corners.max(axis=0)
        near = np.flatnonzero((high >= least).all(axis=1) & (low[:, :2] <= greatest[:2]).all(axis=1))
        (left, right), (bottom, top) = (
            np.searchsorted(lines[axis], [low[near, axis], high[near, axis]], "right") for axis in range(2)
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
            a, b, c = (corners[:, near[np.repeat(owners[part], sizes[part])]] - points[tested]).swapaxes(1, 2)
            normals = crossed(b - a, c - a)
            facing = np.sign(normals[2])
            is_hit = dotted(a, normals) * facing > 0
            for one, other in ((a, b), (b, c), (c, a)):
                is_hit &= (one[0] * other[1] - one[1] * other[0]) * facing > 0
            np.add.at(totals, tested[is_hit], facing[is_hit].astype(np.int64))
    return totals
