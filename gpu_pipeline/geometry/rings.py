"""The rings of many layers on the integer grid, as three flat arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.ragged import (
    Indices,
    cyclic_next,
    cyclic_next_values,
    offsets_of,
    owners_of,
    ranges,
    split_by_weight,
)
from gpu_pipeline.arrays.threads import map_threads, threads_for

_POINTS_PER_CHUNK, _FEW_LAYER_POINTS = 1 << 17, 1 << 13

Segments = NDArray[np.int32]
"""(n, 2, 2): the start and the end of each, on the grid."""

# The fill rule of an intersection, beside those that users choose from.
ABOVE_ONE = "above_one"


def ring_boxes(points: NDArray[np.int32], offsets: Indices) -> NDArray[np.int32]:
    """(n, 2, 2): each ring's lowest and highest corner."""
    own = points[: offsets[-1]]
    return np.stack([extreme.reduceat(own, offsets[:-1]) for extreme in (np.minimum, np.maximum)], axis=1)


class RingTable:
    """Which points belong to each ring, and which rings to each layer."""

    ring_offsets: Indices
    layer_offsets: Indices

    @property
    def ring_count(self) -> int:
        return len(self.ring_offsets) - 1

    @property
    def layer_count(self) -> int:
        return len(self.layer_offsets) - 1

    @property
    def ring_sizes(self) -> Indices:
        return self.ring_offsets[1:] - self.ring_offsets[:-1]

    @cached_property
    def layer_point_offsets(self) -> Indices:
        return self.ring_offsets[self.layer_offsets]

    @cached_property
    def ring_layers(self) -> Indices:
        return owners_of(self.layer_offsets)

    @property
    def is_filled(self) -> NDArray[np.bool_]:
        """For each layer, whether it has any ring."""
        return np.diff(self.layer_offsets) > 0

    def layers_with(self, ring_flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return self.count_by_layer(ring_flags) > 0

    def count_by_layer(self, ring_flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.diff(np.flatnonzero(ring_flags).searchsorted(self.layer_offsets))

    def sum_by_layer(self, ring_values: NDArray[Any]) -> NDArray[np.int64]:
        return np.diff(offsets_of(ring_values)[self.layer_offsets])


@dataclass(frozen=True, eq=False)
class Rings(RingTable):
    points: NDArray[np.int32]
    ring_offsets: Indices
    layer_offsets: Indices

    @staticmethod
    def empty(layer_count: int) -> Rings:
        return Rings(np.empty((0, 2), np.int32), np.zeros(1, np.int64), np.zeros(layer_count + 1, np.int64))

    @staticmethod
    def of_loops(loops: Sequence[NDArray[Any]]) -> Rings:
        """A single layer of these loops."""
        points = np.concatenate([np.empty((0, 2), np.int32), *loops], dtype=np.int32, casting="unsafe")
        return Rings(points, offsets_of([len(loop) for loop in loops]), np.array([0, len(loops)]))

    @staticmethod
    def stacked(parts: Sequence[Rings]) -> Rings:
        """The layers of all parts, one part after the other."""
        if len(parts) == 1:
            return parts[0]
        points = pooled_empty((sum(len(part.points) for part in parts), 2), np.int32)
        np.concatenate([part.points for part in parts], out=points)
        return Rings(
            points,
            offsets_of(np.concatenate([part.ring_sizes for part in parts])),
            offsets_of(np.concatenate([np.diff(part.layer_offsets) for part in parts])),
        )

    @property
    def boxes(self) -> NDArray[np.int32]:
        return ring_boxes(self.points, self.ring_offsets)

    @staticmethod
    def gathered(
        source: NDArray[np.int32], starts: Indices, ring_offsets: Indices, layer_offsets: Indices
    ) -> Rings:
        """Copies the rings that begin at `starts` out of the source's points."""
        points, sizes = pooled_empty((int(ring_offsets[-1]), 2), np.int32), np.diff(ring_offsets)

        def gather(run: range) -> None:
            wanted = ranges(starts[run.start : run.stop], sizes[run.start : run.stop])
            source.take(
                wanted, axis=0, out=points[ring_offsets[run.start] : ring_offsets[run.stop]], mode="clip"
            )

        map_threads(gather, split_by_weight(ring_offsets, _POINTS_PER_CHUNK, _POINTS_PER_CHUNK))
        return Rings(points, ring_offsets, layer_offsets)

    def picked(self, numbers: Indices, layer_offsets: Indices) -> Rings:
        """A copy of some rings, divided into layers anew."""
        sizes = self.ring_sizes[numbers]
        return Rings.gathered(self.points, self.ring_offsets[numbers], offsets_of(sizes), layer_offsets)

    def layers(self, start: int, stop: int) -> Rings:
        """A run of layers that shares its points with these."""
        layer_offsets = self.layer_offsets[start : stop + 1]
        ring_offsets = self.ring_offsets[layer_offsets[0] : layer_offsets[-1] + 1]
        points = self.points[ring_offsets[0] : ring_offsets[-1]]
        return Rings(points, ring_offsets - ring_offsets[0], layer_offsets - layer_offsets[0])

    def layer(self, index: int) -> Rings:
        return self.layers(index, index + 1)

    def loops(self) -> list[NDArray[np.int32]]:
        return [self.points[start:stop] for start, stop in pairwise(self.ring_offsets.tolist())]

    def segments(self) -> Segments:
        """The edge that leaves each point."""
        return np.stack([self.points, self.points.take(cyclic_next(self.ring_offsets), axis=0)], axis=1)

    def with_layers(self, replacements: Mapping[int, Rings]) -> Rings:
        parts, start = [], 0
        for index in sorted(replacements):
            parts += [self.layers(start, index), replacements[index]]
            start = index + 1
        return Rings.stacked([*parts, self.layers(start, self.layer_count)])

    def with_holes(self, cavity: Rings) -> Rings:
        """These rings less a region that lies clear within them. That needs no union, so no point moves."""
        own, other = (one.points.view(np.int64).ravel() for one in (self, cavity))
        starts, other_starts = self.layer_point_offsets.tolist(), cavity.layer_point_offsets.tolist()
        offsets = self.layer_point_offsets + cavity.layer_point_offsets
        points = pooled_empty((int(offsets[-1]), 2), np.int32)

        # Threads that copy small layers only queue for the GIL.
        threads = threads_for(points.nbytes) if len(points) > _FEW_LAYER_POINTS * self.layer_count else 1

        def join(run: range) -> None:
            # Read backwards, the outers of a layer of the cavity are holes.
            parts = [
                part
                for at in run
                for part in (
                    own[starts[at] : starts[at + 1]],
                    other[other_starts[at] : other_starts[at + 1]][::-1],
                )
            ]
            np.concatenate(parts, out=points.view(np.int64)[offsets[run.start] : offsets[run.stop], 0])

        map_threads(join, split_by_weight(offsets, 4 * _POINTS_PER_CHUNK, len(offsets)), threads)
        order = np.argsort(np.concatenate([self.ring_layers, cavity.ring_layers[::-1]]), kind="stable")
        sizes = np.concatenate([self.ring_sizes, cavity.ring_sizes[::-1]])[order]
        return Rings(points, offsets_of(sizes), self.layer_offsets + cavity.layer_offsets)

    @cached_property
    def doubled_areas(self) -> NDArray[np.int64]:
        """Twice each ring's signed area, exactly. Partial sums may wrap around; the totals cannot."""

        def of_run(run: range) -> NDArray[np.int64]:
            offsets = self.ring_offsets[run.start : run.stop + 1]
            points = self.points[offsets[0] : offsets[-1]]
            offsets = offsets - offsets[0]
            following = cyclic_next_values(points, offsets)
            crosses = np.multiply(points[:, 0], following[:, 1], dtype=np.int64)
            crosses -= np.multiply(points[:, 1], following[:, 0], dtype=np.int64)
            return np.add.reduceat(crosses, offsets[:-1])

        runs = split_by_weight(self.ring_offsets, _POINTS_PER_CHUNK, _POINTS_PER_CHUNK)
        return np.concatenate([np.empty(0, np.int64), *map_threads(of_run, runs)])

    def doubled_layer_areas(self) -> NDArray[np.int64]:
        """Twice each layer's area, found in runs, since a number for each ring could take gigabytes."""
        if "doubled_areas" in vars(self):
            return self.sum_by_layer(self.doubled_areas)

        def of_run(run: range) -> NDArray[np.int64]:
            some = self.layers(run.start, run.stop)
            return some.sum_by_layer(some.doubled_areas)

        runs = split_by_weight(self.layer_point_offsets, _POINTS_PER_CHUNK, _POINTS_PER_CHUNK)
        return np.concatenate([np.empty(0, np.int64), *map_threads(of_run, runs)])
