"""Layers as bitmaps on a coarse lattice, 64 cells to a word, for sweeps in which a layer needs the last."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next_values, ranges, split_by_weight
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.rings import Rings

Bits = NDArray[np.uint64]
"""(..., rows, words). Column c is bit c % 64 of word c // 64."""

_POINTS_PER_CHUNK, _WORDS_PER_CHUNK = 1 << 17, 1 << 20
_ONE, _LAST = np.uint64(1), np.uint64(63)


@dataclass(frozen=True)
class Raster:
    """Square cells. Those on its border are empty, so that a shift never carries material round an edge."""

    corner: tuple[int, int]
    """The middle of the first cell, on the grid."""
    step: int
    """A cell's side, in grid steps."""
    rows: int
    words: int

    @staticmethod
    def around(box: NDArray[np.integer], step: int) -> Raster:
        """It moves with the box, so a part that slides keeps its cells."""
        x, y = (box[0] - step - step // 2).tolist()
        columns, rows = ((box[1] - (x, y)) // step + 3).tolist()
        return Raster((x, y), step, rows, -(-columns // 64))

    def bitmaps(self, rings: Rings, checkpoint: Checkpoint) -> Bits:
        """For each layer, the cells whose middles lie in its material."""
        bits = np.zeros((rings.layer_count, self.rows, self.words), np.uint64)

        def draw(layers: range) -> None:
            checkpoint()
            self._draw(rings.layers(layers.start, layers.stop), bits[layers.start : layers.stop])

        most_layers = max(1, _WORDS_PER_CHUNK // (self.rows * self.words))
        map_threads(draw, split_by_weight(rings.layer_point_offsets, _POINTS_PER_CHUNK, most_layers))
        return bits

    def _draw(self, rings: Rings, bits: Bits) -> None:
        """An edge flips the cells above it in each column that it crosses."""
        if not rings.ring_count:
            return
        x, y = (rings.points[:, axis] - np.int64(self.corner[axis]) for axis in range(2))
        edges, columns, heights = crossings(x, y, rings.ring_offsets, self.step)
        layers = rings.layer_point_offsets.searchsorted(edges, "right") - 1
        words = (layers * self.rows - (-heights // self.step)) * self.words + (columns >> 6)
        np.bitwise_xor.at(bits.reshape(-1), words, _ONE << (columns & 63).astype(np.uint64))
        np.bitwise_xor.accumulate(bits, axis=1, out=bits)


def crossings(x: Indices, y: Indices, ring_offsets: Indices, step: int) -> tuple[Indices, Indices, Indices]:
    """Where rings cross the lines at whole steps of x: the edge, the line's number, and y."""
    firsts = -(-x // step)
    others = cyclic_next_values(firsts, ring_offsets)
    edges = np.flatnonzero(firsts != others)
    ends = cyclic_next_values(np.arange(len(x)), ring_offsets)[edges]
    sizes = np.abs(others[edges] - firsts[edges])
    lines = ranges(np.minimum(firsts[edges], others[edges]), sizes)
    edges, ends = np.repeat(edges, sizes), np.repeat(ends, sizes)
    return edges, lines, y[edges] + (y[ends] - y[edges]) * (lines * step - x[edges]) // (x[ends] - x[edges])


def lattice_crossings(rings: Rings, corner: ArrayLike, step: int) -> tuple[Indices, Indices]:
    """Where rings cross a square lattice's lines: the edge, and (n, 2) steps from its corner."""
    x, y = (rings.points - np.asarray(corner, np.int64)).T
    by_column, columns, ys = crossings(x, y, rings.ring_offsets, step)
    by_row, rows, xs = crossings(y, x, rings.ring_offsets, step)
    return np.append(by_column, by_row), np.r_[np.c_[columns * step, ys], np.c_[xs, rows * step]]


def grown(bits: Bits, *, corners: bool) -> Bits:
    """By one cell. With `corners` in every √2 - 1 of many such steps, a point grows to a regular octagon."""
    flat, words = bits.reshape(-1), bits.shape[-1]
    wide = flat | (flat << _ONE) | (flat >> _ONE)
    wide[1:] |= flat[:-1] >> _LAST
    wide[:-1] |= flat[1:] << _LAST
    spreading = wide.copy() if corners else flat
    wide[words:] |= spreading[:-words]
    wide[:-words] |= spreading[words:]
    return wide.reshape(bits.shape)


def takes_corners(turn: int) -> bool:
    """Whether this one of a run of steps has `corners`."""
    share = 2**0.5 - 1
    return int((turn + 1) * share + 0.5) > int(turn * share + 0.5)


def cells_in(bits: Bits) -> tuple[Indices, ...]:
    """The indices of the cells that are set, like `np.nonzero`, with the column last."""
    flat = bits.reshape(-1)
    used = np.flatnonzero(flat)
    found = np.flatnonzero(np.unpackbits(flat[used].view(np.uint8), bitorder="little").view(bool))
    *others, words = np.unravel_index(used[found >> 6], bits.shape)
    return *others, words << 6 | found & 63


def are_set(bits: Bits, *indices: Indices) -> Flags:
    """Takes indices as `cells_in` gives them."""
    *others, columns = indices
    return np.asarray(bits[(*others, columns >> 6)] >> (columns & 63).astype(np.uint64) & _ONE, bool)
