"""Takes one batch of layers through the union: round after round until it settles, and then into rings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.job import Job
from gpu_pipeline.outlines import DeviceOutlines
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.runtime.recording import Copy, Outcome, Recording
from gpu_pipeline.stages import bins, closure, events, linking, pieces
from gpu_pipeline.stages.collector import Collector
from gpu_pipeline.stages.common import (
    BATCH,
    LAYER_COUNT,
    LAYERS,
    PIECE_COUNT,
    PIECES,
    RECORDS,
    SEGMENT_COUNT,
    SEGMENTS,
)
from gpu_pipeline.stages.failures import CORRUPT, Failure

UNION_STAGES = {
    "closure": closure.KERNELS,
    "bin": bins.KERNELS,
    "events": events.KERNELS,
    "pieces": pieces.KERNELS,
}
_WORK_COUNTS = (bins.PAIR_WORK, events.ORDER_WORK)
# First guesses, for each segment. Kept buffers are often larger, and one that is too small is grown.
_ROOM = {
    bins.ROW_COUNT: 0.25,
    bins.SPAN_COUNT: 1.6,
    bins.CELL_COUNT: 3.0,
    bins.ENTRY_COUNT: 2.0,
    events.EVENT_COUNT: 0.125,
    PIECE_COUNT: 1.0,
}
_SMALL_ROOM = 1024
_MOST_ATTEMPTS = 24


class _OverflowError(Exception):
    """A buffer was too small. Its count has been given more room."""


class BatchRun:
    def __init__(self, job: Job, outlines: DeviceOutlines, layers: range, rule: str) -> None:
        self._job, self._outlines, self._layers, self._rule = job, outlines, layers, rule
        self._room: dict[Count, int] = {}

    def into(self, collector: Collector) -> int:
        """Returns the number of layers finished. Raises TooLargeError if they cannot go together."""
        for _ in range(_MOST_ATTEMPTS):
            try:
                return self._attempt(collector)
            except _OverflowError:
                self._job.cancel.raise_if_cancelled()
        raise CorruptError

    def _attempt(self, collector: Collector) -> int:
        recording = Recording()
        recording.upload(LAYERS, np.zeros(len(self._layers), LAYERS.dtype))
        self._outlines.record(recording, self._layers)
        first = outcome = self._unite(recording, 0)
        for round_number in range(1, self._job.gpu.tuning.settling_rounds + 1):
            if not _unsettled(outcome.downloads[LAYERS]).any():
                break
            self._job.cancel.raise_if_cancelled()
            recording = Recording()
            recording.carry(PIECES, LAYERS)
            recording.set_count(SEGMENT_COUNT, outcome.counts[PIECE_COUNT])
            recording.run("settle", Copy(PIECES, SEGMENTS, outcome.counts[PIECE_COUNT]))
            outcome = self._unite(recording, round_number)

        unsettled = _unsettled(outcome.downloads[LAYERS])
        states = self._make_rings(collector, outcome)
        failed = (states["status"] != 0) | unsettled
        for number in np.flatnonzero(failed).tolist():
            status, place = int(states["status"][number]), tuple(states["place"][number].tolist())
            failure = Failure("unsettled", place) if unsettled[number] else Failure.of_status(status, place)
            collector.failures[self._layers[number]] = failure
        offsets = self._outlines.offsets[self._layers.start : self._layers.stop + 1]
        self._job.counts.update(
            segments=max(0, first.counts[SEGMENT_COUNT] - int(np.diff(offsets)[failed].sum())),
            crossings=first.counts[events.CROSSING_COUNT],
            pieces=outcome.counts[PIECE_COUNT],
        )
        return int(np.count_nonzero(~failed))

    def _unite(self, recording: Recording, round_number: int) -> Outcome:
        most_work = self._job.gpu.most_tests // RECORDS.constant("TESTS_PER_WORK")
        rule = RECORDS.constant("POSITIVE" if round_number else self._rule.upper())
        recording.set_parameters(BATCH, fill_rule=rule, round=round_number, most_work=most_work)
        segments = max(recording.room[SEGMENT_COUNT], 0 if round_number else self._room.get(SEGMENT_COUNT, 0))
        for count, share in _ROOM.items():
            recording.make_room(count, share * segments + _SMALL_ROOM)
        for count, room in self._room.items():
            recording.make_room(count, room)
        recording.make_room(bins.MEMBER_COUNT, recording.room[bins.ENTRY_COUNT])
        recording.make_room(pieces.STRETCH_COUNT, segments + recording.room[events.EVENT_COUNT])
        recording.make_room(events.CROSSING_COUNT, 1 << 31)
        for count in _WORK_COUNTS:
            recording.make_room(count, most_work)
        for stage, kernels in UNION_STAGES.items():
            recording.run("settle" if round_number else stage, *kernels)
        return self._submit(recording)

    def _make_rings(self, collector: Collector, settled: Outcome) -> NDArray[Any]:
        piece_count = settled.counts[PIECE_COUNT]
        layer_pieces = settled.downloads[LAYERS]["piece_count"]
        if layer_pieces.sum(dtype=np.int64) != piece_count:
            raise CorruptError
        recording = Recording()
        linking.record(recording, piece_count, int(layer_pieces.max()))
        recording.download(linking.RING_STARTS, piece_count // linking.LEAST_RING_POINTS)
        recording.download(
            linking.POINTS, piece_count, trim=linking.POINT_COUNT, into=collector.room_for(piece_count)
        )
        outcome = self._submit(recording)

        states, points = outcome.downloads[LAYERS], outcome.counts[linking.POINT_COUNT]
        ring_count = states["ring_count"].sum(dtype=np.int64)
        starts = outcome.downloads[linking.RING_STARTS][:ring_count]
        sizes = np.diff(starts.astype(np.int64), append=points)
        if len(starts) != ring_count or sizes.sum() != points or (sizes < linking.LEAST_RING_POINTS).any():
            raise CorruptError
        collector.add(self._layers, states["ring_count"], starts, points)
        return states

    def _submit(self, recording: Recording) -> Outcome:
        recording.set_count(LAYER_COUNT, len(self._layers))
        recording.download(LAYERS, len(self._layers))
        outcome = self._job.gpu.submit(self._job, recording)
        if not outcome.consistent or outcome.downloads[LAYERS]["status"][0] & CORRUPT:
            raise CorruptError
        for count, wanted in outcome.overflow.items():
            if count in _WORK_COUNTS:
                raise TooLargeError
            if count in recording.promised or count is linking.POINT_COUNT:
                raise CorruptError
            self._room[count] = wanted + wanted // 16
            raise _OverflowError
        return outcome


def _unsettled(states: NDArray[Any]) -> NDArray[np.bool_]:
    return (states["rounded"] != 0) & (states["status"] == 0)
