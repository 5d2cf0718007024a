"""Times passes by the device's clock."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.program import Pass

_MOST_TIMED_PASSES = 512
_PASS_BYTES = 16


class Timestamps:
    def __init__(self, device: Device) -> None:
        self._milliseconds_per_tick = (device.nanoseconds_per_tick or 0) / 1e6
        self.buffer = device.create_buffer(
            "timestamps", _MOST_TIMED_PASSES * _PASS_BYTES, "QUERY_RESOLVE|COPY_SRC"
        )
        self._queries = None
        if device.nanoseconds_per_tick:
            self._queries = device.native.create_query_set(type="timestamp", count=2 * _MOST_TIMED_PASSES)

    def for_pass(self, number: int) -> dict[str, Any] | None:
        if self._queries is None or number >= _MOST_TIMED_PASSES:
            return None
        return {
            "query_set": self._queries,
            "beginning_of_pass_write_index": 2 * number,
            "end_of_pass_write_index": 2 * number + 1,
        }

    def size_for(self, passes: int) -> int:
        """The bytes of `buffer` to read back."""
        return _PASS_BYTES * min(passes, _MOST_TIMED_PASSES) if self._queries else 0

    def resolve(self, encoder: Any, passes: int) -> None:
        if size := self.size_for(passes):
            encoder.resolve_query_set(self._queries, 0, 2 * size // _PASS_BYTES, self.buffer, 0)

    def stage_times(self, passes: list[Pass], ticks: NDArray[np.uint8], most_ms: float) -> dict[str, float]:
        """In milliseconds. A stage in which the clock did not move was not measured, and is left out."""
        times: dict[str, float] = {}
        for one, (begin, end) in zip(passes, ticks.view(np.uint64).reshape(-1, 2).tolist(), strict=False):
            elapsed = (end - begin) * self._milliseconds_per_tick
            # WebGPU allows the counter to be reset between two readings, and Metal may give only zeros.
            if 0 < elapsed <= most_ms:
                times[one.stage] = times.get(one.stage, 0.0) + elapsed
        return times
