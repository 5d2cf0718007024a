"""Lists of lists kept as one flat array and the offsets at which each list starts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.int64]

Flags = NDArray[np.bool_]

Floats = NDArray[np.float64]


def offsets_of(sizes: ArrayLike) -> Indices:
    sizes = np.asarray(sizes)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(dtype=np.int64, out=offsets[1:])
    return offsets


def owners_of(offsets: NDArray[Any]) -> Indices:
    """For each flat item, the number of its list."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: NDArray[Any], sizes: NDArray[Any]) -> Indices:
    """`arange(start, start + size)` for each pair, one after the other."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)


def cyclic_next(offsets: NDArray[Any]) -> Indices:
    """Each item's successor, where the last of a list is followed by its first. No list may be empty."""
    following = np.arange(1, offsets[-1] + 1)
    following[offsets[1:] - 1] = offsets[:-1]
    return following


def cyclic_next_values(values: NDArray[Any], offsets: NDArray[Any]) -> NDArray[Any]:
    """`values[cyclic_next(offsets)]`, without the indices."""
    following = np.roll(values, -1, axis=0)
    following[offsets[1:] - 1] = values[offsets[:-1]]
    return following


def run_offsets(values: NDArray[Any]) -> Indices:
    """The offsets of the runs of equal neighbours."""
    is_start = np.ones(len(values) + 1, bool)
    is_start[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_start)


def first_greatest(groups: NDArray[Any], values: NDArray[Any], tolerance: float = 0) -> Indices:
    """Where each of the rising groups first has its greatest value, or one within this share of it."""
    offsets = run_offsets(groups)
    most = np.repeat(np.maximum.reduceat(values, offsets[:-1]), np.diff(offsets))
    found = np.flatnonzero(values >= most - np.abs(most) * tolerance)
    return found[run_offsets(groups[found])[:-1]]


def rising_order(keys: NDArray[Any]) -> Indices:
    """A stable argsort. numpy sorts 16-bit keys in linear time, so keys that lie close are made so."""
    keys = keys - keys.min(initial=1 << 30)
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")


def cycles_of(successors: NDArray[Any]) -> tuple[Indices, Indices]:
    """The items of a permutation, one cycle after another, and the offsets of the cycles."""
    following = successors.tolist()
    order: list[int] = []
    starts = []
    for index, successor in enumerate(following):
        if successor >= 0:
            starts.append(len(order))
            while (successor := following[index]) >= 0:
                order.append(index)
                following[index] = -1
                index = successor
    return np.array(order, np.int64), np.array([*starts, len(order)])


def split_by_weight(offsets: NDArray[Any], most_weight: int, most_lists: int) -> list[range]:
    """Runs of lists within both limits. A list that is too heavy gets a run of its own."""
    runs, start = [], 0
    while start < len(offsets) - 1:
        fitting = int(np.searchsorted(offsets, offsets[start] + most_weight, "right")) - 1
        runs.append(range(start, max(start + 1, min(fitting, start + most_lists))))
        start = runs[-1].stop
    return runs
