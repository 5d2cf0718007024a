"""Takes batches of layers through the union: round after round until they settle, and then into rings.

One recording holds the first round, as many more as are expected, and the rings. The device skips the rounds
that it does not need, and the rings if it needs more rounds than there are. Only then is there a second trip.
"""

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.arrays.sizes import rounded_up
from gpu_pipeline.batching.batch import Batch
from gpu_pipeline.batching.collector import Collector
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.runtime.errors import CorruptError
from gpu_pipeline.runtime.recording import Downloads, Outcome, Recording
from gpu_pipeline.stages import bin, closure, events, pieces, rings, settle
from gpu_pipeline.stages.common import LAYERS, PIECE_COUNT, PIECES, ROUND, SEGMENT_COUNT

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

# A round that is not needed costs about as much as a trip, so few are recorded on a guess.
_MOST_EXPECTED_ROUNDS = 2
_RING_COUNTS = (rings.RUN_COUNT, rings.POINT_COUNT)
_SPARE_POINTS = 1024


class Union:
    """Expects each batch to be like the one before."""

    def __init__(self, rule: str, collector: Collector) -> None:
        self._rule, self._collector = rule, collector
        self._expected_rounds = 1
        self._points_per_segment = 0.95

    def unite(self, batch: Batch) -> int:
        """Returns the number of layers finished."""
        most_rounds = batch.job.gpu.tuning.settling_rounds
        recording = batch.begin()
        for stage, kernels in _FIRST_ROUND.items():
            recording.run(stage, *kernels)
        recorded = min(self._expected_rounds, most_rounds)
        first = last = self._settled(batch, recording, recorded)
        while segments := last.counts.last[SEGMENT_COUNT]:
            if not last.counts.last[ROUND] == recorded + 1 <= most_rounds:
                raise CorruptError
            recording = _continued(batch)
            recording.set_count(SEGMENT_COUNT, segments)
            recording.set_count(ROUND, recorded + 1)
            recording.run("settle", closure.BEGIN)
            more = min(recorded + 1, most_rounds - recorded)
            last = self._settled(batch, recording, more)
            recorded += more
        self._expected_rounds = min(max(1, last.counts.last[ROUND]), _MOST_EXPECTED_ROUNDS)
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
        """For when the rings had too little room. The pieces are still there, and their number is known."""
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
        self._collector.add(batch.layers, states["ring_count"], ring_offsets[:-1], points)
        self._points_per_segment = points / max(1, batch.segments)

        failed = (states["status"] != 0) | (states["unsettled"] != 0)
        for number in np.flatnonzero(failed).tolist():
            self._collector.failures[batch.layers[number]] = Failure.of_layer(states[number])
        offsets = batch.outlines.offsets[batch.layers.start : batch.layers.stop + 1]
        self._collector.counts.update(
            segments=max(0, first.counts.first[SEGMENT_COUNT] - int(np.diff(offsets)[failed].sum())),
            crossings=first.counts.first[events.CROSSING_COUNT],
            pieces=piece_count,
            misdirected=int(np.count_nonzero(states["misdirected"] >= batch.job.speck_steps)),
        )
        return int(np.count_nonzero(~failed))


def _continued(batch: Batch) -> Recording:
    batch.job.cancel.raise_if_cancelled()
    recording = Recording()
    recording.carry(PIECES, LAYERS)
    return recording


def _ring_count(downloads: Downloads) -> int:
    return int(downloads[LAYERS]["ring_count"].sum(dtype=np.int64))
