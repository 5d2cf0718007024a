"""The upper envelope of many intervals: at each place, the greatest value of those that cover it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Floats, Indices

_BINS = 1 << 12


class Intervals(NamedTuple):
    """Intervals with a length and a positive value each. Those of an envelope rise, and do not overlap."""

    lows: Floats
    highs: Floats
    values: Floats

    @staticmethod
    def joined(parts: Sequence[Intervals]) -> Intervals:
        return Intervals(*map(np.concatenate, zip(*parts, strict=True)))

    def chosen(self, rows: Indices | slice) -> Intervals:
        return Intervals(self.lows[rows], self.highs[rows], self.values[rows])


def upper_envelope(intervals: Intervals) -> Intervals:
    if len(intervals.values) > _BINS:
        intervals = _without_hidden(intervals)
    if not len(intervals.values):
        return intervals
    edges, places = np.unique(np.concatenate([intervals.lows, intervals.highs]), return_inverse=True)
    starts, stops = places.reshape(2, -1)
    values = _greatest_over(starts, stops, intervals.values, len(edges) - 1)
    firsts = np.flatnonzero(np.diff(values, prepend=-1))
    runs = Intervals(edges[firsts], edges[np.append(firsts[1:], -1)], values[firsts])
    return runs.chosen(np.flatnonzero(runs.values))


def greatest_within(envelope: Intervals, lows: Floats, highs: Floats) -> Floats:
    """The envelope's greatest value between each low and its high, or 0. Touching does not count."""
    starts, stops = np.searchsorted(envelope.highs, lows, "right"), np.searchsorted(envelope.lows, highs)
    greatest = np.maximum.reduceat(np.append(envelope.values, 0), np.stack([starts, stops], axis=1).ravel())
    return np.where(starts < stops, greatest[::2], 0)


def _without_hidden(intervals: Intervals) -> Intervals:
    """Spares most intervals the sort. One is hidden if greater ones cover each bin that it meets."""
    lows, highs, values = intervals
    bottom = lows.min()
    per_bin = (highs.max() - bottom) / (_BINS - 1)
    firsts, lasts = (((ends - bottom) / per_bin).astype(np.intp) for ends in (lows, highs))
    long = np.flatnonzero(lasts - firsts > 1)
    floor = _greatest_over(firsts[long] + 1, lasts[long], values[long], _BINS)
    return intervals.chosen(np.flatnonzero(values >= _least_over(floor, firsts, lasts + 1)))


def _greatest_over(starts: Indices, stops: Indices, values: Floats, cells: int) -> Floats:
    """For each cell, the greatest value whose span holds it.

    A span is two blocks, perhaps overlapping, whose length is a power of two. Each block then hands its value
    down to its halves.
    """
    levels = _level_of(stops - starts)
    blocks = np.zeros((int(levels.max(initial=0)) + 1, cells))
    for first_cells in (starts, stops - (1 << levels)):
        np.maximum.at(blocks.ravel(), levels * cells + first_cells, values)
    for level in range(len(blocks) - 1, 0, -1):
        whole, halves, half = blocks[level], blocks[level - 1], 1 << level - 1
        np.maximum(halves, whole, out=halves)
        np.maximum(halves[half:], whole[:-half], out=halves[half:])
    return blocks[0]


def _least_over(cells: Floats, starts: Indices, stops: Indices) -> Floats:
    """For each span, its least cell. A span is two blocks, as in `_greatest_over`."""
    levels = _level_of(stops - starts)
    blocks = np.tile(cells, (int(levels.max()) + 1, 1))
    for level in range(1, len(blocks)):
        half = 1 << level - 1
        np.minimum(blocks[level - 1, :-half], blocks[level - 1, half:], out=blocks[level, :-half])
    rows = levels * len(cells)
    return np.minimum(blocks.take(rows + starts), blocks.take(rows + stops - (1 << levels)))


def _level_of(lengths: Indices) -> Indices:
    """The logarithm to base two, rounded down, which is the exponent of a float."""
    return (lengths.astype(np.float64).view(np.int64) >> 52) - 1023
