"""One batch of layers on the device: room for what its kernels find, and more when that is too little."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gpu_pipeline.batching.failures import CORRUPT
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import bin, events, pieces, rings
from gpu_pipeline.stages.common import BATCH, LAYER_COUNT, LAYERS, PIECE_COUNT, RECORDS, SEGMENT_COUNT

_TESTS_PER_WORK = RECORDS.constant("TESTS_PER_WORK")
_WORK_COUNTS = (bin.PAIR_WORK, events.ORDER_WORK)
# First guesses, for each segment. Kept buffers are often larger, and one that is too small is grown.
_ROOM = {
    bin.ROW_COUNT: 0.25,
    bin.SPAN_COUNT: 1.6,
    bin.CELL_COUNT: 3.5,
    bin.ENTRY_COUNT: 2.0,
    events.EVENT_COUNT: 0.125,
    PIECE_COUNT: 1.0,
}
_SMALL_ROOM = 1024
_MOST_ATTEMPTS = 24


class _OverflowError(Exception):
    """A buffer was too small. Its count has been given more room."""


class Batch:
    def __init__(self, job: Job, outlines: DeviceOutlines, layers: range) -> None:
        self.job, self.outlines, self.layers = job, outlines, layers
        self._room: dict[Count, int] = {}

    def run(self, attempt: Callable[[Batch], int]) -> int:
        """Returns the number of layers finished. Raises TooLargeError if they cannot go together."""
        for _ in range(_MOST_ATTEMPTS):
            try:
                return attempt(self)
            except _OverflowError:
                self.job.cancel.raise_if_cancelled()
        raise CorruptError

    def begin(self) -> Recording:
        """A recording that makes the segments."""
        recording = Recording()
        recording.upload(LAYERS, np.zeros(len(self.layers), LAYERS.dtype))
        self.outlines.record(recording, self.layers)
        return recording

    def prepare_round(self, recording: Recording, round_number: int, rule: str) -> None:
        most_work = self.job.gpu.most_tests // _TESTS_PER_WORK
        fill_rule = RECORDS.constant(rule.upper())
        recording.set_parameters(BATCH, fill_rule=fill_rule, round=round_number, most_work=most_work)
        segments = max(recording.room[SEGMENT_COUNT], 0 if round_number else self._room.get(SEGMENT_COUNT, 0))
        for count, share in _ROOM.items():
            recording.make_room(count, share * segments + _SMALL_ROOM)
        for count, room in self._room.items():
            recording.make_room(count, room)
        recording.make_room(bin.MEMBER_COUNT, recording.room[bin.ENTRY_COUNT])
        recording.make_room(pieces.STRETCH_COUNT, segments + recording.room[events.EVENT_COUNT])
        recording.make_room(events.CROSSING_COUNT, 1 << 31)
        for count in _WORK_COUNTS:
            recording.make_room(count, most_work)

    def submit(self, recording: Recording) -> Outcome:
        recording.set_count(LAYER_COUNT, len(self.layers))
        recording.download(LAYERS, len(self.layers))
        outcome = self.job.gpu.submit(self.job, recording)
        if not outcome.consistent or outcome.downloads[LAYERS]["status"][0] & CORRUPT:
            raise CorruptError
        for count, wanted in outcome.overflow.items():
            if count in _WORK_COUNTS:
                raise TooLargeError
            if count in recording.promised or count is rings.POINT_COUNT:
                raise CorruptError
            self._room[count] = wanted + wanted // 16
            raise _OverflowError
        return outcome
