"""Takes out the rings that two stacks share. They cancel in a difference, however they are nested."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import (
    Flags,
    Indices,
    offsets_of,
    owners_of,
    ranges,
    run_offsets,
    split_by_weight,
)
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.rings import Rings

_POINTS_PER_RUN, _THREADS = 1 << 17, 8
_LONG_RUN = 256
_MIXER = 0x2545F4914F6CDD1D


@dataclass(frozen=True, eq=False)
class SlabRings:
    """A stack's rings, slab by slab. A ring is listed for each slab that its layer holds."""

    rings: Rings
    shift: NDArray[np.int32]
    """What takes its points to the common grid."""
    numbers: Indices
    slab_offsets: Indices

    @staticmethod
    def of(rings: Rings, shift: NDArray[np.int32], layers: Indices) -> SlabRings:
        """`layers` has each slab's layer, or -1."""
        counts = np.append(np.diff(rings.layer_offsets), 0)[layers]
        return SlabRings(rings, shift, ranges(rings.layer_offsets[layers], counts), offsets_of(counts))

    @property
    def slabs(self) -> Indices:
        return owners_of(self.slab_offsets)

    @property
    def sizes(self) -> Indices:
        return self.rings.ring_sizes[self.numbers]

    def keys(self) -> Indices:
        """A hash of each ring's slab and first edge, which no other ring of the slab has."""
        keys, starts = self.slabs, self.rings.ring_offsets[self.numbers]
        for corner in (starts, starts + 1):
            keys = keys * _MIXER + _packed(self.rings.points.take(corner, axis=0) + self.shift)
        return keys

    def points_of(self, rows: Indices) -> NDArray[np.int32]:
        """Those of the listed rings, unshifted. Long runs of rings are copied whole, which is quicker."""
        numbers, offsets, points = self.numbers[rows], self.rings.ring_offsets, self.rings.points
        runs = run_offsets(numbers - np.arange(len(numbers)))
        starts, stops = offsets[numbers[runs[:-1]]], offsets[numbers[runs[1:] - 1] + 1]
        if (stops - starts).mean() < _LONG_RUN:
            return points.take(ranges(starts, stops - starts), axis=0)
        parts = [points[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
        return np.concatenate(parts) if parts[1:] else parts[0]

    def without(self, rows: Indices) -> Rings:
        """The others, on the common grid, with a layer for each slab."""
        kept = np.ones(len(self.numbers), bool)
        kept[rows] = False
        rings = self.rings.picked(self.numbers[kept], offsets_of(kept)[self.slab_offsets])
        for axis, steps in enumerate(self.shift):
            rings.points[:, axis] += steps
        return rings


def without_shared(first: SlabRings, second: SlabRings, checkpoint: Checkpoint) -> tuple[Rings, Rings]:
    """Each one's rings but those that the other has in the same slab, point for point."""
    _, ours, theirs = np.intersect1d(first.keys(), second.keys(), return_indices=True)
    order = np.argsort(ours)
    ours, theirs = ours[order], theirs[order]
    is_alike = (first.slabs[ours] == second.slabs[theirs]) & (first.sizes[ours] == second.sizes[theirs])
    ours, theirs = ours[is_alike], theirs[is_alike]
    offsets, shift = offsets_of(first.sizes[ours]), _packed((second.shift - first.shift)[None])

    def are_same(run: range) -> Flags:
        checkpoint()
        pairs = slice(run.start, run.stop)
        is_same = _packed(first.points_of(ours[pairs]) - second.points_of(theirs[pairs])) == shift
        return np.logical_and.reduceat(is_same, offsets[pairs] - offsets[run.start])

    runs = split_by_weight(offsets, _POINTS_PER_RUN, _POINTS_PER_RUN)
    is_shared = np.concatenate([np.empty(0, bool), *map_threads(are_same, runs, _THREADS)])
    return first.without(ours[is_shared]), second.without(theirs[is_shared])


def _packed(points: NDArray[np.int32]) -> Indices:
    return np.ascontiguousarray(points).view(np.int64)[:, 0]
