"""Runs layers on the device in batches, and grows a batch's buffers."""

from __future__ import annotations

from collections.abc import Callable, Collection

import numpy as np

from gpu_pipeline.arrays.host_memory import rounded_up
from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import bin, events, pieces
from gpu_pipeline.stages.common import BATCH, LAYER_COUNT, LAYERS, PIECE_COUNT, RECORDS, ROUND, SEGMENT_COUNT

_TESTS_PER_WORK = RECORDS.constant("TESTS_PER_WORK")
_WORK_COUNTS = (bin.PAIR_WORK, events.ORDER_WORK)
# For each segment: a first guess, and the most that a kept buffer is used for, since kernels may be launched
# for all of that. A count that passes what it has is given more, and its batch is run again.
_ROOM = {
    bin.ROW_COUNT: (0.25, 2),
    bin.SPAN_COUNT: (1.6, 2.5),
    bin.CELL_COUNT: (3.5, 8),
    bin.ENTRY_COUNT: (2, 3),
    events.EVENT_COUNT: (0.125, 1.5),
    PIECE_COUNT: (1, 1.5),
}
# Counts that follow from others. The pieces of one round are the segments of the next.
_SUMS = {
    SEGMENT_COUNT: (PIECE_COUNT,),
    bin.MEMBER_COUNT: (bin.ENTRY_COUNT,),
    pieces.STRETCH_COUNT: (SEGMENT_COUNT, events.EVENT_COUNT),
}
_LEAST_CAP = 1 << 14
_SMALL_ROOM = 1024
# A second trip would double the time of a small batch. So its counts may take this share of a large one.
_AMPLE_SHARE = 1 / 16
_MOST_ATTEMPTS = 24
# A batch is divided if it turns out this many times as large as it was meant to be.
_MOST_OVERSHOOT = 3

CORRUPT = RECORDS.constant("CORRUPT")
_MOST_BATCH_LAYERS = RECORDS.constant("MOST_TURNS")


class _OverflowError(Exception):
    """A buffer was too small. Its count has been given more room."""


class Batch:
    def __init__(self, call: Call, outlines: DeviceOutlines, layers: range, room: dict[Count, int]) -> None:
        """`room` has the counts that have needed more than the first guess, and gains any that do here."""
        self.call, self.outlines, self.layers = call, outlines, layers
        self.longest_ms = 0.0
        """The longest time that any one recording kept the device."""
        self._room = room

    @property
    def segments(self) -> int:
        """The batch's number of segments, which may be an estimate."""
        return int(self.outlines.offsets[self.layers.stop] - self.outlines.offsets[self.layers.start])

    def run(self, attempt: Callable[[Batch], int]) -> int:
        """Returns the number of layers finished. Raises TooLargeError if they cannot go together."""
        for _ in range(_MOST_ATTEMPTS):
            try:
                return attempt(self)
            except _OverflowError:
                self.call.cancel.raise_if_cancelled()
        raise CorruptError

    def begin(self) -> Recording:
        """A recording that makes the segments."""
        recording = Recording()
        recording.upload(LAYERS, np.zeros(len(self.layers), LAYERS.dtype))
        self.outlines.record(recording, self.layers)
        return recording

    def prepare_rounds(self, recording: Recording, rule: str) -> None:
        """Gives the union's rounds their parameters, and room for what they will find."""
        sizer = self.call.gpu.sizer
        recording.set_parameters(
            BATCH,
            fill_rule=RECORDS.constant(rule.upper()),
            most_rounds=self.call.gpu.tuning.settling_rounds,
            most_work=sizer.layer_tests // _TESTS_PER_WORK,
        )
        segments = max(recording.room[SEGMENT_COUNT], self._room.get(SEGMENT_COUNT, 0))
        if segments > _MOST_OVERSHOOT * sizer.segments and len(self.layers) > 1:
            raise TooLargeError
        room, caps = recording.room, recording.caps
        for count, (guess, most) in _ROOM.items():
            wanted = (
                max(guess * segments, min(most * segments, _AMPLE_SHARE * sizer.most_segments)) + _SMALL_ROOM
            )
            recording.make_room(count, max(wanted, self._room.get(count, 0)))
            recording.cap(count, max(most * rounded_up(segments, 2), room[count], _LEAST_CAP))
        for count, parts in _SUMS.items():
            recording.make_room(count, max(sum(room[part] for part in parts), self._room.get(count, 0)))
            recording.cap(count, max(sum(caps[part] for part in parts), room[count]))
        for count in (events.CROSSING_COUNT, ROUND):
            recording.make_room(count, 1 << 31)
        most_tests = sizer.batch_tests if len(self.layers) > 1 else sizer.layer_tests
        for count in _WORK_COUNTS:
            recording.make_room(count, most_tests // _TESTS_PER_WORK)

    def submit(self, recording: Recording, may_overflow: Collection[Count] = ()) -> Outcome:
        recording.set_count(LAYER_COUNT, len(self.layers))
        recording.download(LAYERS, len(self.layers))
        outcome = self.call.gpu.submit(self.call, recording)
        self.longest_ms = max(self.longest_ms, outcome.wall_ms["gpu"] + outcome.wall_ms["read-back"])
        if not outcome.counts.consistent or outcome.downloads[LAYERS]["status"][0] & CORRUPT:
            raise CorruptError
        for count, wanted in outcome.counts.overflow.items():
            if count in _WORK_COUNTS:
                raise TooLargeError
            if count not in may_overflow:
                self._room[count] = wanted + wanted // 16
                raise _OverflowError
        return outcome


def run_batches(call: Call, outlines: DeviceOutlines, attempt: Callable[[Batch], int]) -> dict[int, Failure]:
    """Returns the layers of the batches that had to be given up whole."""
    sizer, given_up = call.gpu.sizer, {}
    room: dict[Count, int] = {}
    start, most_layers = 0, _MOST_BATCH_LAYERS
    while start < len(offsets := outlines.offsets) - 1:
        count = min(
            _layers_within(offsets[start:], sizer.segments), outlines.most_layers(sizer.segments), most_layers
        )
        batch = Batch(call, outlines, range(start, start + count), room)
        call.cancel.raise_if_cancelled()
        try:
            finished = batch.run(attempt)
        except CorruptError:
            given_up.update(dict.fromkeys(batch.layers, Failure("self-check")))
            room.clear()
        except TooLargeError as error:
            room.clear()
            if count > 1:
                most_layers = count // 2
                continue
            given_up[start] = Failure.of_memory(error)
        else:
            sizer.observe(batch.segments, batch.longest_ms)
            call.finish_layers(finished)
        start += count
        # Growing slowly keeps a run of heavy layers from failing at every other try.
        most_layers = min(most_layers + most_layers // 8 + 1, _MOST_BATCH_LAYERS)
    return given_up


def _layers_within(offsets: Indices, most_segments: int) -> int:
    """The next batch's number of layers. Batches are made equal, since those reuse the buffers best."""
    left = int(offsets[-1] - offsets[0])
    batches = max(1, -(-left // most_segments))
    share = min(most_segments, left * 17 // (16 * batches) + 1)
    return max(1, int(np.searchsorted(offsets, offsets[0] + share, "right")) - 1)
