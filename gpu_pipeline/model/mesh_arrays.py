"""Checks, copies, measures and transforms the arrays of a new mesh, reading each of them once."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import (
    ROWS_AS_ONE,
    chunks,
    column_bounds,
    map_threads,
    row_chunks,
    threads_for,
)
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.requirements import MAX_TRIANGLES, require_within

Table = NDArray[Any]
_FEW_VERTICES = 1 << 13
_SAMPLED_FACES, _LIKELY_PLACES = 1 << 10, 4
_MOST_SHARED_ROWS = 1 << 19

_ROWS_PER_CHUNK = 1 << 15


def own_arrays(
    vertices: ArrayLike, faces: ArrayLike
) -> tuple[Table, NDArray[np.uint32], NDArray[np.float64]]:
    """Copies of both, and the bounds of the vertices that faces use."""
    given_faces = _table(faces, "faces", "iu")
    if len(given_faces) == 0:
        raise InputError("The mesh is empty: it has no triangles.")
    require_within(len(given_faces), MAX_TRIANGLES, "triangles")
    given = _table(vertices, "vertices", "iuf")
    dtype = np.float32 if given.dtype == np.float32 else np.float64
    own_faces = pooled_empty(given_faces.shape, np.uint32)
    threads = threads_for(given.nbytes + given_faces.nbytes)
    tasks: list[Callable[[], Any]] = [
        partial(_copy_faces, own_faces[rows], given_faces[rows], len(given))
        for rows in _shares(len(own_faces), threads - threads // 2)
    ]

    if len(given) < _FEW_VERTICES:
        map_threads(lambda task: task(), tasks, threads)
        own = np.array(given, dtype, order="C")
    else:
        copy = _VertexCopy(given, dtype, max(1, threads // 2))
        map_threads(lambda task: task(), [*copy.tasks(), *tasks], threads)
        own, outermost = copy.vertices, copy.outermost()
        bounds = own[outermost, range(3)].astype(float)
        # Marking every vertex that is used would take longer than all the rest. These six nearly always are.
        if np.isfinite(bounds).all() and _are_used(outermost.ravel(), own_faces):
            return own, own_faces, bounds
    return own, own_faces, finite_bounds(own[used_vertices(len(own), own_faces)])


def _shares(length: int, threads: int) -> list[slice]:
    """Equally many chunks for each thread, and few, since every numpy call queues for the GIL."""
    count = threads * -(-length // (threads * _MOST_SHARED_ROWS))
    return chunks(length, -(-length // (count * ROWS_AS_ONE)) * ROWS_AS_ONE)


def finite_bounds(points: Table) -> NDArray[np.float64]:
    if not np.isfinite(bounds := column_bounds(points)).all():
        raise InputError("The mesh has a vertex whose coordinates are not finite numbers.")
    return bounds.astype(float)


def used_vertices(count: int, faces: Table) -> NDArray[np.bool_]:
    used = np.zeros(count, bool)
    map_threads(lambda rows: used.put(faces[rows], True), row_chunks(len(faces)))
    return used


class _VertexCopy:
    """Rows are taken `ROWS_AS_ONE` at a time, so the copy is padded with repeats of the last vertex."""

    def __init__(self, given: Table, dtype: type, threads: int) -> None:
        self._given = given
        self._padded = pooled_empty((len(given) + -len(given) % ROWS_AS_ONE, 3), dtype)
        self._padded[len(given) :] = given[-1]
        self._chunks = _shares(len(self._padded), threads)
        self._lows: Table = np.empty((len(self._chunks), 3 * ROWS_AS_ONE), dtype)
        self._highs = np.empty_like(self._lows)
        self.vertices = self._padded[: len(given)]

    def tasks(self) -> list[Callable[[], Any]]:
        return [partial(self._copy, number) for number in range(len(self._chunks))]

    def outermost(self) -> NDArray[np.intp]:
        """(2, 3): the numbers of a lowest and a highest vertex along each axis. NaN counts as both."""
        numbers = np.empty((2, 3), np.intp)
        for side, (ends, pick) in enumerate(((self._lows, np.argmin), (self._highs, np.argmax))):
            for axis, place in enumerate(pick(ends.reshape(-1, 3), axis=0).tolist()):
                rows = self._chunks[place // ROWS_AS_ONE]
                first = rows.start + place % ROWS_AS_ONE
                numbers[side, axis] = first + ROWS_AS_ONE * pick(
                    self._padded[first : rows.stop : ROWS_AS_ONE, axis]
                )
        return np.minimum(numbers, len(self.vertices) - 1)

    def _copy(self, number: int) -> None:
        rows = self._chunks[number]
        self.vertices[rows] = self._given[rows]
        wide = self._padded[rows].reshape(-1, 3 * ROWS_AS_ONE)
        wide.min(axis=0, out=self._lows[number])
        wide.max(axis=0, out=self._highs[number])


def _copy_faces(target: Table, faces: Table, vertex_count: int) -> None:
    # Read as unsigned, a negative index is larger than any other, so one pass finds both faults.
    greatest = int(faces.view(faces.dtype.str.replace("i", "u")).max())
    if greatest >= min(vertex_count, np.iinfo(faces.dtype).max + 1):
        index = least if (least := int(faces.min())) < 0 else greatest
        raise InputError(f"A face has vertex index {index}, but there are {vertex_count} vertices.")
    target[:] = faces


def _are_used(numbers: Table, faces: Table) -> bool:
    """Neighbouring faces tend to have similar indices, so each is first sought near the closest samples."""
    stride = len(faces) // _SAMPLED_FACES + 1
    samples = faces[::stride, 0].astype(np.int64)

    def is_used(number: int) -> bool:
        gaps = np.abs(samples - number)
        closest = np.argpartition(gaps, range(min(_LIKELY_PLACES, len(gaps))))[:_LIKELY_PLACES].tolist()
        likely = (slice(max(at - 1, 0) * stride, (at + 1) * stride) for at in closest)
        return any(number in faces[rows] for rows in chain(likely, chunks(len(faces), _ROWS_PER_CHUNK)))

    return all(map(is_used, set(numbers.tolist())))


def _table(values: ArrayLike, name: str, kinds: str) -> NDArray[Any]:
    try:
        table = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The {name} must be an array with three columns.") from error
    if table.size == 0:
        return np.empty((0, 3), np.int64)
    if table.ndim != 2 or table.shape[1] != 3:
        raise InputError(f"The {name} must be an array with three columns, not of shape {table.shape}.")
    if table.dtype.kind not in kinds:
        wanted = "real numbers" if "f" in kinds else "integers"
        raise InputError(f"The {name} must be {wanted}, not {table.dtype}.")
    return table


def transform_points(
    points: NDArray[Any], matrices: NDArray[Any], out: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """(n, 3) points under one 4×4 matrix give (n, 3); under (m, 4, 4) matrices they give (m, n, 3).

    Equal points stay equal. With matmul they might not, since its rounding can depend on a row's position,
    and that would open cracks in a mesh that is not welded. Overflow is left for the caller to find.
    """
    moved = pooled_empty((*matrices.shape[:-2], len(points), 3), np.float64) if out is None else out

    @np.errstate(all="ignore")
    def transform_rows(rows: slice) -> None:
        target = moved[..., rows, :].swapaxes(-1, -2)
        given = pooled_empty(target.shape[-2:], np.float64)
        given[:] = points[rows].T
        along_x, along_y, along_z, shift = (matrices[..., :3, column, None] for column in range(4))
        sums, term = pooled_empty((2, *target.shape), np.float64)
        np.multiply(along_x, given[0], out=sums)
        sums += np.multiply(along_y, given[1], out=term)
        sums += np.multiply(along_z, given[2], out=term)
        np.add(sums, shift, out=target)

    # Few numpy calls are made, on few threads, since each one queues for the GIL.
    threads = threads_for(moved.nbytes // 4)
    map_threads(transform_rows, row_chunks(len(points), threads), threads)
    return moved
