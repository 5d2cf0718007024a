"""Gathers the rings of one batch after another: on the host, on the shelf, or both."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty, snug
from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.arrays.threads import start_copying
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet, RingStore
from gpu_pipeline.runtime.recording import Copy, Recording
from gpu_pipeline.stages.rings import POINT_COUNT, POINTS


class ShelfFullError(Exception):
    """Points that were to stay on the device have no room there."""


class Collector:
    def __init__(self, job: Job, layer_count: int, expected_points: int, *, fetch: bool) -> None:
        """With `fetch`, points come to the host as they are made, and are shelved only if they fit."""
        self._job = job
        self.failures: dict[int, Failure] = {}
        self.counts: Counter[str] = Counter()
        self._store, self._is_shelved = RingStore(np.zeros(1, np.int64)), True
        # Pages that are never written cost nothing, so a generous guess is better than a second copy.
        self._points = pooled_empty((expected_points, 2), np.int32) if fetch else None
        self._point_count = 0
        self._ring_starts: list[NDArray[np.int64]] = []
        self._ring_counts = np.zeros(layer_count, np.int64)

    def receive(self, recording: Recording, most_points: int) -> None:
        """Has the recording put its points after those so far."""
        start, stop = self._point_count, self._point_count + most_points
        self._is_shelved = self._is_shelved and self._job.gpu.shelf.resize(self._store, stop)
        if self._is_shelved:
            for page, first, part in self._store.page_parts(start, stop):
                recording.copies_out.append(Copy(POINTS, page, part.stop - part.start, part.start, first))
        if self._points is not None:
            if stop > len(self._points):
                self._job.gpu.runner.finish_downloads()
                filled, self._points = self._points[:start], pooled_empty((start + stop, 2), np.int32)
                start_copying([(self._points[:start], filled)]).finish()
            recording.download(POINTS, most_points, trim=POINT_COUNT, into=self._points[start:])
        elif not self._is_shelved:
            raise ShelfFullError

    def add(
        self, layers: range, ring_counts: NDArray[np.uint32], ring_starts: NDArray[np.uint32], points: int
    ) -> None:
        self._ring_counts[layers.start : layers.stop] = ring_counts
        self._ring_starts.append(np.add(ring_starts, self._point_count, dtype=np.int64))
        self._point_count += points

    def rings(self) -> RingSet:
        """Layers that failed hold nothing of use."""
        if self._is_shelved:
            self._job.gpu.shelf.resize(self._store, self._point_count)
        if self._points is not None:
            with self._job.timed("read-back"):
                self._job.gpu.runner.finish_downloads()
                self._store.points = snug(self._points[: self._point_count])
        self._store.ring_offsets = np.concatenate([*self._ring_starts, [self._point_count]])
        return RingSet.whole(self._store, offsets_of(self._ring_counts))
