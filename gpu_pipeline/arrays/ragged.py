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


def distinct(keys: Indices) -> Indices:
    """Rising. `np.unique` hashes whole numbers, which takes many times as long as this sort."""
    keys = np.sort(keys)
    return keys[run_offsets(keys)[:-1]]


def is_among(keys: Indices, others: Indices) -> Flags:
    """Like `np.isin`, which hashes large whole numbers, and so takes several times as long."""
    if len(others) == 0:
        return np.zeros(len(keys), bool)
    others = np.sort(others)
    return others.take(others.searchsorted(keys), mode="clip") == keys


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
    """The items of a permutation, one cycle after another, and the offsets of the cycles.

    Each cycle begins with its least item, and those rise.
    """
    # Items that follow each other in order, as a ring's points do, are taken as one.
    lasts = np.flatnonzero(successors != np.arange(1, len(successors) + 1))
    if 2 * len(lasts) >= len(successors):
        return _cycles_by_jumping(successors)
    bounds = np.append(0, lasts + 1)
    order, offsets = _cycles_by_jumping(np.searchsorted(bounds, successors[lasts]))
    sizes = np.diff(bounds)[order]
    return ranges(bounds[order], sizes), offsets_of(sizes)[offsets]


def _cycles_by_jumping(successors: NDArray[Any]) -> tuple[Indices, Indices]:
    """Each item looks twice as far ahead in every round, for the least item and the steps to it."""
    items = np.arange(len(successors))
    best, ahead, reach = items << 32, successors, 1
    while ((further := best.take(ahead) + reach) < best).any():
        best, ahead, reach = np.minimum(best, further, out=further), ahead.take(ahead), 2 * reach
    least, steps = best >> 32, best & 0xFFFFFFFF
    firsts = np.flatnonzero(steps == 0)
    offsets = offsets_of(steps[successors[firsts]] + 1)
    stops, order = np.empty_like(items), np.empty_like(items)
    stops[firsts] = offsets[1:]
    places = stops.take(least) - steps
    places[firsts] = offsets[:-1]
    order[places] = items
    return order, offsets


def split_by_weight(offsets: NDArray[Any], most_weight: int, most_lists: int) -> list[range]:
    """Runs of lists within both limits. A list that is too heavy gets a run of its own."""
    runs, start = [], 0
    while start < len(offsets) - 1:
        fitting = int(np.searchsorted(offsets, offsets[start] + most_weight, "right")) - 1
        runs.append(range(start, max(start + 1, min(fitting, start + most_lists))))
        start = runs[-1].stop
    return runs
