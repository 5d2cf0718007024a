"""Times passes by the device's clock."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.device import Device

_MOST_TIMED_PASSES = 512
TICKS_BYTES = _MOST_TIMED_PASSES * 16


class Timestamps:
    def __init__(self, device: Device) -> None:
        self._milliseconds_per_tick = (device.nanoseconds_per_tick or 0) / 1e6
        self._stages: list[str] = []
        self.buffer = device.create_buffer("timestamps", TICKS_BYTES, "QUERY_RESOLVE|COPY_SRC")
        self._queries = None
        if device.nanoseconds_per_tick:
            self._queries = device.native.create_query_set(type="timestamp", count=2 * _MOST_TIMED_PASSES)

    def restart(self) -> None:
        self._stages = []

    def for_pass(self, stage: str) -> dict[str, Any] | None:
        if self._queries is None or len(self._stages) == _MOST_TIMED_PASSES:
            return None
        self._stages.append(stage)
        return {
            "query_set": self._queries,
            "beginning_of_pass_write_index": 2 * len(self._stages) - 2,
            "end_of_pass_write_index": 2 * len(self._stages) - 1,
        }

    def resolve(self, encoder: Any) -> None:
        if self._stages:
            encoder.resolve_query_set(self._queries, 0, 2 * len(self._stages), self.buffer, 0)

    def stage_times(self, ticks: NDArray[np.uint8], most_ms: float) -> dict[str, float]:
        """Of the last recording, in milliseconds."""
        times: dict[str, float] = {}
        pairs = ticks.view(np.uint64).reshape(-1, 2)[: len(self._stages)].tolist()
        for stage, (begin, end) in zip(self._stages, pairs, strict=True):
            elapsed = (end - begin) * self._milliseconds_per_tick
            # WebGPU allows the counter to be reset between two readings, so the impossible ones are left out.
            times[stage] = times.get(stage, 0.0) + (elapsed if 0 <= elapsed <= most_ms else 0)
        return times
