"""Takes batches of layers through the union: round after round until they settle, and then into rings.

One recording holds the first round, as many more as are expected, and the rings. The device skips the rounds
that it does not need, and the rings if it needs more rounds than there are. Only then is there a second trip.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty, rounded_up, snug
from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.arrays.threads import start_copying
from gpu_pipeline.batching.batch import Batch, run_batches
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.costs import NAMES, UNKNOWN, Costs, unknown_costs
from gpu_pipeline.batching.device_nesting import shapes_in
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.batching.ring_set import RingSet, RingStore
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.runtime.errors import CorruptError
from gpu_pipeline.runtime.recording import Copy, Downloads, Outcome, Recording
from gpu_pipeline.stages import bin, closure, events, pieces, rings, settle, shapes
from gpu_pipeline.stages.common import LAYERS, PIECE_COUNT, PIECES, ROUND, SEGMENT_COUNT
from gpu_pipeline.stages.rings import POINT_COUNT, POINTS

_FIRST_ROUND = {
    "closure": (closure.BEGIN, *closure.KERNELS),
    "bin": bin.KERNELS,
    "events": events.KERNELS,
    "pieces": (*pieces.KERNELS, settle.DECIDE),
}
_LATER_ROUND = (
    settle.FEED_BACK,
    *closure.KERNELS,
    *bin.KERNELS,
    *events.KERNELS,
    *pieces.KERNELS,
    settle.DECIDE,
)
KERNELS = (closure.BEGIN, *_LATER_ROUND, *rings.KERNELS)

# A round that is not needed costs about half as much as a trip, so few are recorded on a guess.
_MOST_EXPECTED_ROUNDS = 3
# Beyond this many segments the device is still busy while rounds are encoded, and a spare one costs little.
_LARGE_BATCH, _MOST_ROUNDS_WHEN_LARGE = 1 << 21, 6
_RING_COUNTS = (rings.RUN_COUNT, rings.POINT_COUNT)
_SPARE_POINTS = 1024
# Room for the shapes of rings, all of which is copied. If there are more, they are measured on demand.
_POINTS_PER_SHAPE, _MOST_RISE_OF_SHAPES, _SPARE_SHAPES = 12, 6, 1 << 14


def unite_on_device(
    call: Call, outlines: DeviceOutlines, rule: str, *, fetch: bool, costs: Costs | None = None
) -> tuple[RingSet, dict[int, Failure]]:
    """Layers that failed are the caller's to redo. Without `fetch`, points that fit stay on the device.

    `costs` is filled with what the device counted.
    """
    offsets = outlines.offsets
    collector = Collector(call, len(offsets) - 1, int(offsets[-1]) * 5 // 4 + 1024, fetch=fetch)
    try:
        given_up = run_batches(call, outlines, Union(rule, collector).unite)
    except CacheFullError:
        return unite_on_device(call, outlines, rule, fetch=True, costs=costs)
    if costs is not None:
        costs[:] = collector.costs
    call.counts.update(collector.counts)
    return collector.rings(), collector.failures | given_up


class CacheFullError(Exception):
    """Points that were to stay on the device have no room there."""


class Collector:
    """Gathers the rings of one batch after another: on the host, in the device cache, or both."""

    def __init__(self, call: Call, layer_count: int, expected_points: int, *, fetch: bool) -> None:
        """With `fetch`, points come to the host as they are made, and are cached only if they fit.

        Without it, more work on the rings follows, so they are measured as they are made.
        """
        self._call = call
        self.failures: dict[int, Failure] = {}
        self.counts: Counter[str] = Counter()
        self.costs = unknown_costs(layer_count)
        self._store, self._is_cached = RingStore(np.zeros(1, np.int64)), True
        # Pages that are never written cost nothing, so a generous guess is better than a second copy.
        self._points = pooled_empty((expected_points, 2), np.int32) if fetch else None
        self._shapes: list[RingShapes] = []
        self._points_per_shape: float = _POINTS_PER_SHAPE
        self._point_count = 0
        self._ring_starts: list[tuple[NDArray[np.uint32], int]] = []
        self._ring_counts = np.zeros(layer_count, np.int64)

    def receive(self, recording: Recording, most_points: int) -> None:
        """Has the recording put its points after those so far."""
        start, stop = self._point_count, self._point_count + most_points
        self._is_cached = self._is_cached and self._call.gpu.cache.resize(self._store, stop)
        if self._is_cached:
            for page, first, part in self._store.page_parts(start, stop):
                recording.copies_out.append(Copy(POINTS, page, part.stop - part.start, part.start, first))
        if self._points is not None:
            if stop > len(self._points):
                self._call.gpu.runner.finish_downloads()
                filled, self._points = self._points[:start], pooled_empty((start + stop, 2), np.int32)
                start_copying([(self._points[:start], filled)]).finish()
            recording.download(POINTS, most_points, trim=POINT_COUNT, into=self._points[start:])
        elif not self._is_cached:
            raise CacheFullError
        if self._points is None or self._call.expects_checks:
            likely = int(most_points / self._points_per_shape) + _SPARE_SHAPES
            most = min(most_points // rings.LEAST_RING_POINTS, likely)
            recording.make_room(shapes.RING_COUNT, most)
            recording.cap(shapes.RING_COUNT, most)
            recording.make_room(shapes.EDGE_COUNT, most_points)
            recording.run("measure", *shapes.KERNELS)
            recording.download(shapes.SHAPES, most, trim=shapes.RING_COUNT)

    def add(self, layers: range, downloads: Downloads, ring_starts: NDArray[np.uint32], points: int) -> None:
        self._ring_counts[layers.start : layers.stop] = downloads[LAYERS]["ring_count"]
        if len(downloads.get(shapes.SHAPES, ())) == len(ring_starts) > 0:
            self._shapes.append(shapes_in(downloads[shapes.SHAPES]))
        self._ring_starts.append((ring_starts, self._point_count))
        self._point_count += points
        self._points_per_shape = (points + 1) / (len(ring_starts) + 1) / _MOST_RISE_OF_SHAPES

    def rings(self) -> RingSet:
        """All the rings so far. Those of layers that failed are of no use."""
        if self._is_cached:
            self._call.gpu.cache.resize(self._store, self._point_count)
        if self._points is not None:
            with self._call.timed("read-back"):
                self._call.gpu.runner.finish_downloads()
                self._store.points = snug(self._points[: self._point_count])
        firsts = offsets_of([len(starts) for starts, _ in self._ring_starts]).tolist()
        offsets = self._store.ring_offsets = pooled_empty((firsts[-1] + 1,), np.int64)
        for (starts, before), first in zip(self._ring_starts, firsts, strict=False):
            np.add(starts, before, out=offsets[first : first + len(starts)], dtype=np.int64)
        offsets[-1] = self._point_count
        if self._shapes and sum(len(one.boxes) for one in self._shapes) == firsts[-1]:
            self._store.shapes = RingShapes(*map(np.concatenate, zip(*self._shapes, strict=True)))
        return RingSet.whole(self._store, offsets_of(self._ring_counts))


class Union:
    """Unites batch after batch. It guesses the rounds and the points of each from the last of its kind."""

    def __init__(self, rule: str, collector: Collector) -> None:
        self._rule, self._collector = rule, collector
        self._points_per_segment = 0.95
        self._rounds = 0

    def unite(self, batch: Batch) -> int:
        """Returns the number of layers finished."""
        most_rounds = batch.call.gpu.tuning.settling_rounds
        recording = batch.begin()
        for stage, kernels in _FIRST_ROUND.items():
            recording.run(stage, *kernels)
        # A drag makes the same few unions for every frame.
        expected, kind = batch.call.gpu.expected_rounds, (type(batch.outlines), self._rule)
        is_large = batch.segments > _LARGE_BATCH
        recorded = min(max(expected.get(kind, 1), self._rounds * is_large), most_rounds)
        first = last = self._settled(batch, recording, recorded)
        while segments := last.counts.last[SEGMENT_COUNT]:
            if not last.counts.last[ROUND] == recorded + 1 <= most_rounds:
                raise CorruptError
            recording = _continued(batch)
            recording.set_count(SEGMENT_COUNT, segments)
            recording.set_count(ROUND, recorded + 1)
            recording.run("settle", closure.BEGIN)
            more = min(recorded + 1 + 2 * is_large, most_rounds - recorded)
            last = self._settled(batch, recording, more)
            recorded += more
        expected[kind] = min(max(1, last.counts.last[ROUND]), _MOST_EXPECTED_ROUNDS)
        self._rounds = min(last.counts.last[ROUND], _MOST_ROUNDS_WHEN_LARGE)
        if last.counts.overflow:
            last = self._linked_again(batch, int(last.downloads[LAYERS]["piece_count"].sum(dtype=np.int64)))
        return self._collect(batch, first, last)

    def _settled(self, batch: Batch, recording: Recording, rounds: int) -> Outcome:
        batch.prepare_rounds(recording, self._rule)
        recording.run("settle", *_LATER_ROUND * rounds)
        # All of this room is copied, since a copy's size is fixed before the device knows the count.
        points = int((17 * self._points_per_segment + 1) * batch.segments / 16) + _SPARE_POINTS
        return self._linked(batch, recording, rounded_up(recording.room[PIECE_COUNT] * 5 // 4, 2), points)

    def _linked_again(self, batch: Batch, piece_count: int) -> Outcome:
        """Links the pieces, which are still on the device, again after the rings had too little room."""
        recording = _continued(batch)
        recording.set_count(PIECE_COUNT, piece_count)
        recording.set_count(rings.RUN_COUNT, rings.runs_of(piece_count))
        outcome = self._linked(batch, recording, piece_count, piece_count)
        if outcome.counts.overflow:
            raise CorruptError
        return outcome

    def _linked(self, batch: Batch, recording: Recording, most_pieces: int, most_points: int) -> Outcome:
        for count, most in zip(_RING_COUNTS, (rings.runs_of(most_pieces), most_points), strict=True):
            recording.make_room(count, most)
            recording.cap(count, most)
        recording.run("rings", *rings.kernels_for(rings.runs_of(most_pieces)))
        most_rings = most_points // rings.LEAST_RING_POINTS
        recording.download(rings.RING_STARTS, most_rings + 1, trim=lambda taken: _ring_count(taken) + 1)
        self._collector.receive(recording, most_points)
        return batch.submit(recording, may_overflow=_RING_COUNTS)

    def _collect(self, batch: Batch, first: Outcome, last: Outcome) -> int:
        states, piece_count = last.downloads[LAYERS], last.counts.last[PIECE_COUNT]
        points = last.counts.last[rings.POINT_COUNT]
        ring_offsets = last.downloads[rings.RING_STARTS] if piece_count else np.zeros(1, np.uint32)
        sizes = np.diff(ring_offsets.view(np.int32))
        if (
            not np.array_equal(
                offsets_of(states["piece_count"]), np.append(states["first_piece"], piece_count)
            )
            or (len(sizes), ring_offsets[0], ring_offsets[-1]) != (_ring_count(last.downloads), 0, points)
            or sizes.min(initial=rings.LEAST_RING_POINTS) < rings.LEAST_RING_POINTS
            or sizes.max(initial=0) > points
        ):
            raise CorruptError
        self._collector.add(batch.layers, last.downloads, ring_offsets[:-1], points)
        self._points_per_segment = points / max(1, batch.segments)

        failed = (states["status"] != 0) | (states["unsettled"] != 0)
        for number in np.flatnonzero(failed).tolist():
            self._collector.failures[batch.layers[number]] = Failure.of_layer(states[number])
        costs = self._collector.costs[:, batch.layers.start : batch.layers.stop]
        costs[:] = [states[name] for name in NAMES]
        # A layer that failed in its first round may not have had all its crossings counted.
        costs[NAMES.index("crossings"), failed & (states["rounds"] <= 1) & (states["piece_count"] == 0)] = (
            UNKNOWN
        )
        offsets = batch.outlines.offsets[batch.layers.start : batch.layers.stop + 1]
        self._collector.counts.update(
            segments=max(0, first.counts.first[SEGMENT_COUNT] - int(np.diff(offsets)[failed].sum())),
            crossings=first.counts.first[events.CROSSING_COUNT],
            pieces=piece_count,
            misdirected=int(np.count_nonzero(states["misdirected"] >= batch.call.speck_steps)),
        )
        return int(np.count_nonzero(~failed))


def _continued(batch: Batch) -> Recording:
    batch.call.cancel.raise_if_cancelled()
    recording = Recording()
    recording.carry(PIECES, LAYERS)
    return recording


def _ring_count(downloads: Downloads) -> int:
    return int(downloads[LAYERS]["ring_count"].sum(dtype=np.int64))
