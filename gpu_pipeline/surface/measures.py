"""Areas and volumes of faces, in blocks small enough for the cache."""

from collections.abc import Callable

import numpy as np

from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.surface.grouping import ROWS_PER_CHUNK, Array

Measure = Callable[[slice, Array, Array, Array], Array]
"""Gets rows of the faces, their first corners, and the two sides that leave those. Vectors are (3, n)."""


def by_face(vertices: Array, faces: Array, measure: Measure) -> Array:
    @np.errstate(over="ignore", invalid="ignore")
    def measured(rows: slice) -> Array:
        a, b, c = np.ascontiguousarray(vertices.take(faces[rows].T, axis=0).transpose(0, 2, 1), float)
        return measure(rows, a, b - a, c - a)

    return np.concatenate(map_threads(measured, chunks(len(faces), ROWS_PER_CHUNK // 8) or [slice(0, 0)]))


def crossed(u: Array, v: Array) -> Array:
    """The cross product of (3, n) vectors, which is several times quicker than np.cross."""
    return np.array([u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)])


def dotted(u: Array, v: Array) -> Array:
    return (u * v).sum(axis=0)


def face_areas(vertices: Array, faces: Array) -> Array:
    return by_face(vertices, faces, lambda _, a, u, v: np.linalg.norm(crossed(u, v), axis=0) / 2)


def cone_volumes(vertices: Array, faces: Array, tips: Array, tip_of_face: Array) -> Array:
    """The volume of the cone from each face to its tip. Those of a closed shell add up to its volume."""
    return by_face(
        vertices, faces, lambda rows, a, u, v: dotted(a - tips[tip_of_face[rows]].T, crossed(u, v)) / 6
    )


def sums_by(labels: Array, values: Array, count: int) -> Array:
    """Sums rows or numbers by label. It works in blocks, so that the GIL is never held for long."""
    sums = np.zeros((count, *values.shape[1:]))
    for rows in chunks(len(labels), ROWS_PER_CHUNK):
        np.add.at(sums, labels[rows], values[rows])
    return sums


def renumbered(firsts: Array) -> tuple[Array, int]:
    """Turns the labels that `components` gives into numbers without gaps, and counts them."""
    numbers = np.cumsum(firsts == np.arange(len(firsts), dtype=np.int32), dtype=np.int32) - 1
    return numbers.take(firsts), int(numbers[-1]) + 1 if len(numbers) else 0
