"""Groups equal keys and connected nodes.

np.unique sorts, which is several times slower, and scipy's components hold the GIL throughout.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import WORKERS, chunks, map_threads
from gpu_pipeline.model.control import CancelToken

Array = NDArray[Any]
ROWS_PER_CHUNK = 1 << 16
_THREADS_PER_CHUNK = 4
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def blocks(rows: int, weight: int = 1) -> list[slice]:
    """Rows for `map_threads`, in one block at least. `weight` is the size of a row, against that of a key.

    Threads queue for the GIL between numpy's calls, so the more of them there are, the longer calls must be.
    """
    least, most = ROWS_PER_CHUNK, ROWS_PER_CHUNK * max(1, WORKERS // _THREADS_PER_CHUNK)
    return chunks(rows, min(max(-(-rows * weight // WORKERS), least), most) // weight) or [slice(0, 0)]


def scrambled(keys: Array) -> Array:
    """A one-to-one mix of 64-bit keys, in place."""
    keys ^= keys >> np.uint64(32)
    keys *= _MULTIPLIER
    return keys


def point_keys(points: Array) -> Array:
    """A 64-bit hash of each row, the same for equal coordinates."""
    keys = pooled_empty((len(points),), np.uint64)

    @np.errstate(invalid="ignore")
    def hash_rows(rows: slice) -> None:
        # Adding zero turns -0.0 into 0.0.
        x, y, z = (points[rows] + 0).view(f"u{points.itemsize}").T
        mixed = scrambled(x.astype(np.uint64))
        mixed += y
        scrambled(mixed)
        mixed += z
        keys[rows] = scrambled(scrambled(mixed))

    map_threads(hash_rows, blocks(len(points)))
    return keys


def first_equal(keys: Array, cancel: CancelToken) -> Array:
    """For each well-mixed 64-bit key, the position of the first one equal to it."""
    if len(keys) == 0:
        return np.empty(0, np.int32)
    # A plain sort is much faster than argsort, so each key's low bits are replaced by its position.
    position_mask = np.uint64((1 << len(keys).bit_length()) - 1)
    packed, firsts = pooled_empty(keys.shape, np.uint64), pooled_empty(keys.shape, np.int32)

    def pack(rows: slice) -> None:
        np.bitwise_and(keys[rows], ~position_mask, out=packed[rows])
        packed[rows] |= np.arange(rows.start, rows.stop, dtype=np.uint64)

    def resolve(rows: slice) -> None:
        part = packed[rows]
        starts_run = np.append(True, (part[1:] ^ part[:-1]) > position_mask)
        positions = (part & position_mask).view(np.int64)
        run_firsts = positions[starts_run]
        run_firsts[0] = packed[np.searchsorted(packed, part[0] & ~position_mask)] & position_mask
        firsts[positions] = run_firsts[np.cumsum(starts_run) - 1]

    def mistaken(rows: slice) -> Array:
        return rows.start + np.flatnonzero(keys.take(firsts[rows]) != keys[rows])

    map_threads(pack, parts := blocks(len(keys)))
    _sort(packed)
    cancel.raise_if_cancelled()
    map_threads(resolve, parts)
    cancel.raise_if_cancelled()
    # Keys that differ only in the replaced bits were wrongly grouped. They are few, so np.unique will do.
    wrong = np.concatenate(map_threads(mistaken, parts))
    _, first, group = np.unique(keys[wrong], return_index=True, return_inverse=True)
    firsts[wrong] = wrong[first][group]
    return firsts


def _sort(keys: Array) -> None:
    """In place. It is split at medians, until each core has a part."""

    def halves(part: Array) -> list[Array]:
        part.partition(len(part) // 2)
        return np.split(part, [len(part) // 2])

    parts = [keys]
    while len(parts) < WORKERS and len(parts[0]) > 2 * ROWS_PER_CHUNK:
        parts = [half for both in map_threads(halves, parts) for half in both]
    map_threads(np.ndarray.sort, parts)


def components(count: int, ends: Array, other_ends: Array, cancel: CancelToken) -> Array:
    """For each of `count` nodes, the lowest node that links connect it to."""
    parents = np.arange(count, dtype=np.int32)
    while len(ends):
        cancel.raise_if_cancelled()
        low = np.minimum(ends, other_ends).astype(np.int32, copy=False)
        high = np.maximum(ends, other_ends)
        for rows in chunks(len(low), ROWS_PER_CHUNK):
            np.minimum.at(parents, high[rows], low[rows])
        # Point each node at its root. A parent has a lower index, so earlier chunks are already done.
        for rows in chunks(count, ROWS_PER_CHUNK):
            while not np.array_equal(grandparents := parents.take(parents[rows]), parents[rows]):
                parents[rows] = grandparents
        low, high = gathered(parents, low), gathered(parents, high)
        apart = np.flatnonzero(low != high)
        ends, other_ends = low.take(apart), high.take(apart)
    return parents


def renumbered(firsts: Array) -> tuple[Array, int]:
    """Turns the labels that `components` gives into numbers without gaps, and counts them."""

    def find_roots(rows: slice) -> Array:
        return rows.start + np.flatnonzero(firsts[rows] == np.arange(rows.start, rows.stop, dtype=np.int32))

    roots = np.concatenate(map_threads(find_roots, blocks(len(firsts))))
    numbers = pooled_empty(firsts.shape, np.int32)
    numbers[roots] = np.arange(len(roots))
    return gathered(numbers, firsts), len(roots)


def marked(is_marked: Array, indices: Array) -> Array:
    """`np.flatnonzero(is_marked[indices])`, on all cores."""

    def find(rows: slice) -> Array:
        return rows.start + np.flatnonzero(is_marked.take(indices[rows]))

    return np.concatenate(map_threads(find, blocks(len(indices))))


def gathered(values: Array, indices: Array) -> Array:
    """`values[indices]`, on all cores."""
    result = pooled_empty(indices.shape, values.dtype)
    flat, wanted = result.ravel(), indices.ravel()

    def gather(rows: slice) -> None:
        flat[rows] = values.take(wanted[rows])

    map_threads(gather, blocks(len(flat)))
    return result
