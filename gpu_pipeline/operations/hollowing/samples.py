"""Points on the surface of a stack of layers, and the nodes that lie inside it.

The points come from the rings themselves, so a bore or a slit that passes between the nodes has its share.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, ranges, split_by_weight
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.operations.hollowing.lattice import Lattice

MOST_SAMPLES = 40_000_000
_CHUNK_POINTS, _CHUNK_LAYERS = 1 << 17, 128
# A ring is sampled every so many pitches, and whenever it has turned into the material by so many radians.
_SPACING, _TURN = 1.5, 0.2

Points = NDArray[np.float32]
"""(n, 3): level, row and column, with their fractions."""


@dataclass(frozen=True, eq=False)
class Samples:
    chunks: list[Points]
    """The points of each chunk are sorted by level."""
    inside: NDArray[np.bool_]
    nearest: NDArray[np.bool_]
    """The nodes that are some point's nearest."""

    def between(self, low: float, high: float) -> NDArray[np.float64]:
        """The points between two levels."""
        near = (one for one in self.chunks if len(one) and one[0, 0] <= high and one[-1, 0] >= low)
        parts = [one[slice(*np.searchsorted(one[:, 0], np.array([low, high], np.float32)))] for one in near]
        return np.concatenate([np.empty((0, 3)), *parts])


def sample_surface(
    rings: Rings,
    z: NDArray[np.float64],
    boundaries: NDArray[np.float64],
    lattice: Lattice,
    cancel: CancelToken,
) -> Samples:
    nearest, counts = np.zeros(lattice.shape, bool), []
    cuts, faces = lattice.levels_at(z), lattice.levels_at(boundaries)

    def sample(run: range) -> tuple[Points, Points]:
        """The run's rings, the faces below them, and the face above if it is the last."""
        cancel.raise_if_cancelled()
        first = max(run.start - 1, 0)
        edges = _LatticeEdges(rings.layers(first, run.stop), first, lattice)
        sides = edges.along(run.start, cuts)
        flats = edges.between_layers(run.start, run.stop + (run.stop == len(z)), faces)
        counts.append(len(sides) + len(flats))
        if sum(counts) > MOST_SAMPLES:
            raise InputError(
                f"The model has too much surface to hollow: it takes more than {MOST_SAMPLES:,} samples. "
                "Hollow fewer parts at once, or before supports are added."
            )
        for points in (sides, flats):
            nodes = np.ravel_multi_index(tuple((points + 0.5).astype(np.intp).T), lattice.shape)
            nearest.ravel()[nodes] = True
        return sides, flats

    found = map_threads(sample, split_by_weight(rings.layer_point_offsets, _CHUNK_POINTS, _CHUNK_LAYERS))
    inside = _inside(np.concatenate([flats for _, flats in found]), lattice)
    return Samples([points for pair in found for points in pair], inside, nearest)


def _inside(flats: Points, lattice: Lattice) -> NDArray[np.bool_]:
    """A node is inside if an odd number of faces lie straight below it."""
    passed = np.zeros(lattice.shape, np.uint8)
    nodes = np.ravel_multi_index(tuple(np.ceil(flats).astype(np.intp).T), lattice.shape)
    nodes, counts = np.unique(nodes, return_counts=True)
    passed.ravel()[nodes] = counts & 1
    for below, level in pairwise(passed):
        level ^= below
    return passed.view(bool)


class _LatticeEdges:
    """The edges of a run of layers, measured in pitches from the lattice's corner."""

    def __init__(self, rings: Rings, first_layer: int, lattice: Lattice) -> None:
        self._rings, self._first, self._shape = rings, first_layer, lattice.shape
        self._next = cyclic_next(rings.ring_offsets)
        self._x, self._y = (
            (rings.points[:, axis] - float(lattice.corner[axis])) / lattice.step for axis in (0, 1)
        )
        self._dx, self._dy = self._x[self._next] - self._x, self._y[self._next] - self._y
        self._layers = np.repeat(
            np.arange(rings.layer_count) + first_layer, np.diff(rings.layer_point_offsets)
        )

    def along(self, first_layer: int, levels: NDArray[np.float64]) -> Points:
        """Points evenly along the rings, each ring's first, and the corners that jut into the material.

        Between two of them a ring turns right by less than `_TURN`, so it stands at most
        `_SPACING * _TURN / 4` further into the material than their chord does.
        """
        dx, dy, following = self._dx.astype(np.float32), self._dy.astype(np.float32), self._next
        next_dx, next_dy = dx[following], dy[following]
        right_turns = np.arctan2(dy * next_dx - dx * next_dy, dx * next_dx + dy * next_dy).clip(0)
        is_kept = np.empty(len(dx), bool)
        is_kept[following] = (
            np.diff((right_turns.cumsum(dtype=float) / _TURN).astype(np.int64), prepend=0) > 0
        )
        is_kept[self._rings.ring_offsets[:-1]] = True
        lengths = np.sqrt(dx * dx + dy * dy) / _SPACING
        ends = lengths.cumsum(dtype=float)
        stops = ends.astype(np.int64) + 1
        sizes = np.diff(stops, prepend=1) + is_kept
        sizes[: self._rings.layer_point_offsets[first_layer - self._first]] = 0
        edges = np.repeat(np.arange(len(dx)), sizes)
        # A kept corner takes the mark before its edge, which the clip moves to the edge's start.
        shares = (1 - (ends[edges] - ranges(stops - sizes, sizes)) / lengths[edges]).clip(0, 1)
        y, x = self._y[edges] + shares * dy[edges], self._x[edges] + shares * dx[edges]
        return np.stack([levels[self._layers[edges]], y, x], axis=1, dtype=np.float32)

    def between_layers(self, start: int, stop: int, levels: NDArray[np.float64]) -> Points:
        """Where upright lines through the nodes pass a floor or a roof, on these boundaries.

        Along a row, two layers differ from each odd crossing of either's rings up to the next.
        """
        _, row_count, column_count = self._shape
        keys, per_layer = self._row_crossings(), row_count * column_count
        keys = np.concatenate([keys, keys + per_layer])
        keys.sort()
        keys = keys[slice(*np.searchsorted(keys, [start * per_layer, stop * per_layer]))]
        boundaries, nodes = np.divmod(ranges(keys[::2], keys[1::2] - keys[::2]), per_layer)
        return np.stack([levels[boundaries], *np.divmod(nodes, column_count)], axis=1, dtype=np.float32)

    def _row_crossings(self) -> Indices:
        """The node after each place where a ring crosses a row, counted through all layers."""
        _, row_count, column_count = self._shape
        above = np.ceil(self._y).astype(np.int64)
        next_above = above[self._next]
        sizes = np.abs(next_above - above)
        edges, rows = np.repeat(np.arange(len(sizes)), sizes), ranges(np.minimum(above, next_above), sizes)
        x = self._x[edges] + (rows - self._y[edges]) / self._dy[edges] * self._dx[edges]
        return (self._layers[edges] * row_count + rows) * column_count + np.ceil(x).astype(np.int64)
