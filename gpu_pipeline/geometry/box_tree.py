"""Which boxes of one long list meet which of another, found by walking two trees a level at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices

Extents = Sequence[tuple[NDArray[Any], NDArray[Any]]]
"""For each dimension, the lowest and the highest value of every box. They are whole numbers."""

Checkpoint = Callable[[], None]
"""Called between short steps of work. It raises to stop them."""

_FAN = 4
_PAIRS_AT_ONCE = 1 << 14
_FAR = np.iinfo(np.int32).max
_CURVE_BITS = 13
# Each number with a zero before every bit.
_SPREAD = np.sum([(np.arange(1 << _CURVE_BITS) & 1 << bit) << bit for bit in range(_CURVE_BITS)], axis=0)


def meeting(boxes: Extents, others: Extents, checkpoint: Checkpoint) -> Iterator[tuple[Indices, Indices]]:
    """Every pair that overlaps or touches, once, some at a time.

    A node of a tree is a run of its list. So this is quick only if neighbours in a list lie close together.
    """
    sizes = len(boxes[0][0]), len(others[0][0])
    if min(sizes) == 0:
        return
    depth = max(1, -(-(max(sizes) - 1).bit_length() // (_FAN.bit_length() - 1)))
    # Two boxes meet when each one's lows are at most the other's highs. With these signs that is a ≤ b.
    ours = _levels([(low, -high) for low, high in boxes], depth, np.minimum, _FAR)
    theirs = _levels([(high, -low) for low, high in others], depth, np.maximum, -_FAR)
    root = np.zeros(1, np.int64)
    waiting = [(depth - 1, root, root)]
    while waiting:
        checkpoint()
        level, one, other = waiting.pop()
        meets = np.ones((_FAN, _FAN, len(one)), bool)
        for a, b in zip(ours[level], theirs[level], strict=True):
            meets &= a.take(one, axis=1)[:, None] <= b.take(other, axis=1)
        pair, children = np.divmod(np.flatnonzero(meets.reshape(_FAN**2, -1).T), _FAN**2)
        one, other = one[pair] * _FAN + children // _FAN, other[pair] * _FAN + children % _FAN
        for start in range(0, len(one), _PAIRS_AT_ONCE):
            part = one[start : start + _PAIRS_AT_ONCE], other[start : start + _PAIRS_AT_ONCE]
            if level:
                waiting.append((level - 1, *part))
            else:
                yield part


def nearby_order(layers: Indices, points: NDArray[Any]) -> Indices:
    """An order by layer, and within a layer along a Z curve, which keeps most neighbours together."""
    if len(points) == 0:
        return np.empty(0, np.int64)
    # With each point's number in its key, a plain sort gives the order, several times sooner than argsort.
    number_bits = len(points).bit_length()
    bits = min((63 - number_bits - int(layers.max()).bit_length()) // 2, _CURVE_BITS)
    keys = layers.astype(np.int64) << 2 * bits
    for axis, values in enumerate(points.T.astype(np.int64, order="C")):
        values -= values.min()
        keys |= _SPREAD[values >> max(0, int(values.max()).bit_length() - bits)] << axis
    keys <<= number_bits
    keys |= np.arange(len(points))
    keys.sort()
    return keys & (1 << number_bits) - 1


def _levels(bounds: Extents, depth: int, merge: np.ufunc, nothing: int) -> list[NDArray[np.int32]]:
    """The tree's levels, from the leaves up. Each is indexed by bound, by child and by parent."""
    nodes: Any = [bound for pair in bounds for bound in pair]
    levels = []
    for _ in range(depth):
        count = len(nodes[0])
        padded = np.empty((len(nodes), count + -count % _FAN), np.int32)
        padded[:, :count], padded[:, count:] = nodes, nothing
        levels.append(padded.reshape(len(nodes), -1, _FAN).transpose(0, 2, 1).copy())
        nodes = merge.reduce(levels[-1], axis=1)
    return levels
