"""Gathers the rings of one batch after another into one set of flat arrays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.arrays.threads import copy_into
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.geometry.rings import Rings


class Collector:
    def __init__(self, layer_count: int, expected_points: int, finish_downloads: Callable[[], None]) -> None:
        self._finish_downloads = finish_downloads
        self.failures: dict[int, Failure] = {}
        # Pages that are never written cost nothing, so a generous guess is better than a second copy.
        self._points = pooled_empty((expected_points, 2), np.int32)
        self._point_count = 0
        self._ring_starts: list[NDArray[np.int64]] = []
        self._ring_counts = np.zeros(layer_count, np.int64)

    def room_for(self, points: int) -> NDArray[np.int32]:
        """Where the next batch's points go."""
        if self._point_count + points > len(self._points):
            self._finish_downloads()
            filled = self._points[: self._point_count]
            self._points = pooled_empty((2 * self._point_count + points, 2), np.int32)
            copy_into(self._points[: self._point_count], filled)
        return self._points[self._point_count :]

    def add(
        self, layers: range, ring_counts: NDArray[np.uint32], ring_starts: NDArray[np.uint32], points: int
    ) -> None:
        self._ring_counts[layers.start : layers.stop] = ring_counts
        self._ring_starts.append(ring_starts.astype(np.int64) + self._point_count)
        self._point_count += points

    def rings(self) -> Rings:
        """Layers that failed hold nothing of use."""
        self._finish_downloads()
        points = self._points[: self._point_count]
        if 4 * len(points) < len(self._points):
            # A small result should not keep a large block from the pool.
            points = points.copy()
        ring_offsets = np.concatenate([*self._ring_starts, [self._point_count]])
        return Rings(points, ring_offsets, offsets_of(self._ring_counts))
