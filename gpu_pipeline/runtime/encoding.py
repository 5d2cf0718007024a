"""Turns programs into commands, and times their passes."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import WORKERS
from gpu_pipeline.runtime.bindings import Bindings
from gpu_pipeline.runtime.commands import Groups, Queue, pass_descriptor
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.plan import EXTENT, TILE, WORKGROUP, Count, dispatch_size
from gpu_pipeline.runtime.program import DispatchSize, Pass, Program
from gpu_pipeline.runtime.recording import Recording

# wgpu checks each indirect dispatch with a dispatch of its own. Up to this many groups, it is quicker to
# launch enough for a count's capacity, and let those past its end return at once.
_IDLE_GROUPS = {"discrete": 65535, "integrated": 1024, "other": 1024, "software": 16}
_TILES_OFFSET = 12
# Bounds the loop of a workgroup that takes several tiles, however large their count turns out.
_MOST_TILES_PER_GROUP = 64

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
        self._descriptors: dict[int, tuple[int, object]] = {}

    def descriptor(self, number: int) -> int:
        """For the pass with this number."""
        if (number := min(number, _MOST_TIMED_PASSES)) not in self._descriptors:
            queries = self._queries if number < _MOST_TIMED_PASSES else None
            self._descriptors[number] = pass_descriptor(queries, 2 * number)
        return self._descriptors[number][0]

    def size_for(self, passes: int) -> int:
        """The bytes of `buffer` to read back."""
        return _PASS_BYTES * min(passes, _MOST_TIMED_PASSES) if self._queries else 0

    def resolve(self, queue: Queue, passes: int) -> None:
        if size := self.size_for(passes):
            queue.resolve(self._queries, 2 * size // _PASS_BYTES, self.buffer)

    def stage_times(self, passes: list[Pass], ticks: NDArray[np.uint8], most_ms: float) -> dict[str, float]:
        """Milliseconds by stage. One in which the clock did not move was not measured, and is left out."""
        times: dict[str, float] = {}
        for one, (begin, end) in zip(passes, ticks.view(np.uint64).reshape(-1, 2).tolist(), strict=False):
            elapsed = (end - begin) * self._milliseconds_per_tick
            # WebGPU allows the counter to be reset between two readings, and Metal may give only zeros.
            if 0 < elapsed <= most_ms:
                times[one.stage] = times.get(one.stage, 0.0) + elapsed
        return times


class Encoding:
    def __init__(self, device: Device, queue: Queue, bindings: Bindings, timestamps: Timestamps) -> None:
        self._queue, self._bindings, self._timestamps = queue, bindings, timestamps
        self._idle_groups = _IDLE_GROUPS[device.adapter.kind]
        # A software adapter runs one workgroup on each core, and more would only repeat their set-up.
        self._sharing_groups = WORKERS if device.adapter.kind == "software" else self._idle_groups

    def encode(self, program: Program, recording: Recording, capacities: Mapping[Count, int]) -> None:
        """Submits as it goes, but leaves the last submission open for more."""
        queue, bindings = self._queue, self._bindings
        groups = [self._groups(size, recording, capacities) for size in program.sizes]
        for passes in program.submissions:
            if passes[0].number:
                queue.submit()
            for one in passes:
                descriptor, sizes = self._timestamps.descriptor(one.number), [groups[at] for at in one.sizes]
                queue.compute(descriptor, bindings.of(one.kernels), sizes, bindings.extents)

    def _groups(self, size: DispatchSize, recording: Recording, capacities: Mapping[Count, int]) -> Groups:
        if size.over is None:
            return 1, 1, 1
        # The host knows what it set itself, and may have been able to foretell the first value found.
        items = (recording.known, recording.promised, {})[size.times_set].get(size.over)
        most = capacities.get(size.over, 0) if items is None else items
        groups = max(1, -(-most // (TILE if size.by_tile else WORKGROUP)))
        if size.most_groups:
            likely = groups if items is not None else -(-recording.room.get(size.over, 0) // TILE)
            wanted = max(min(likely, self._sharing_groups), -(-groups // _MOST_TILES_PER_GROUP))
            return min(wanted, groups, size.most_groups), 1, 1
        if items is None and groups > self._idle_groups:
            return size.over.slot * EXTENT.itemsize + size.by_tile * _TILES_OFFSET
        return dispatch_size(groups, 1)
