"""Groups equal keys and connected nodes.

np.unique sorts, which is several times slower, and scipy's components hold the GIL throughout.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.model.control import CancelToken

Array = NDArray[Any]
ROWS_PER_CHUNK = 1 << 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def scrambled(keys: Array) -> Array:
    """A one-to-one mix of 64-bit keys, in place."""
    keys ^= keys >> np.uint64(32)
    keys *= _MULTIPLIER
    return keys


def point_keys(points: Array) -> Array:
    """A 64-bit hash of each row, the same for equal coordinates."""
    keys = np.empty(len(points), np.uint64)

    @np.errstate(invalid="ignore")
    def hash_rows(rows: slice) -> None:
        # Adding zero turns -0.0 into 0.0.
        x, y, z = (points[rows] + 0).view(f"u{points.itemsize}").T
        mixed = scrambled(x.astype(np.uint64))
        mixed += y
        scrambled(mixed)
        mixed += z
        keys[rows] = scrambled(scrambled(mixed))

    map_threads(hash_rows, chunks(len(points), ROWS_PER_CHUNK))
    return keys


def first_equal(keys: Array, cancel: CancelToken) -> Array:
    """For each well-mixed 64-bit key, the position of the first one equal to it."""
    # A plain sort is much faster than argsort, so each key's low bits are replaced by its position.
    position_mask = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = keys & ~position_mask
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    cancel.raise_if_cancelled()
    firsts = np.empty(len(keys), np.int32)

    def resolve(rows: slice) -> None:
        part = packed[rows]
        starts_run = np.append(True, (part[1:] ^ part[:-1]) > position_mask)
        positions = (part & position_mask).view(np.int64)
        run_firsts = positions[starts_run]
        run_firsts[0] = packed[np.searchsorted(packed, part[0] & ~position_mask)] & position_mask
        firsts[positions] = run_firsts[np.cumsum(starts_run) - 1]

    def mistaken(rows: slice) -> Array:
        return rows.start + np.flatnonzero(keys.take(firsts[rows]) != keys[rows])

    blocks = chunks(len(keys), ROWS_PER_CHUNK)
    map_threads(resolve, blocks)
    cancel.raise_if_cancelled()
    # Keys that differ only in the replaced bits were wrongly grouped. They are few, so np.unique will do.
    wrong = np.concatenate([np.empty(0, np.intp), *map_threads(mistaken, blocks)])
    _, first, group = np.unique(keys[wrong], return_index=True, return_inverse=True)
    firsts[wrong] = wrong[first][group]
    return firsts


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


def gathered(values: Array, indices: Array) -> Array:
    """`values[indices]`, on all cores."""
    result = np.empty(indices.shape, values.dtype)

    def gather(rows: slice) -> None:
        result[rows] = values.take(indices[rows])

    map_threads(gather, chunks(len(indices), ROWS_PER_CHUNK))
    return result
