"""Turns programs into command buffers, and times their passes.

Encoding takes the host about as long as the work takes the device, and a command buffer serves only once.
But counts reach the kernels through buffers, so one batch's commands are nearly always the next one's too.
Those are encoded ahead, while the host would otherwise only wait. Another thread would be slower at it,
since each of these small calls passes the GIL on.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import rounded_up
from gpu_pipeline.runtime.bindings import Bindings
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.native import kernel_launcher
from gpu_pipeline.runtime.plan import EXTENT, TILE, WORKGROUP, Count, dispatch_size
from gpu_pipeline.runtime.program import STAMP, DispatchSize, Pass, Program
from gpu_pipeline.runtime.recording import Recording

# wgpu checks each indirect dispatch with a dispatch of its own. Up to this many groups, it is quicker to
# launch enough for a count's capacity, and let those past its end return at once.
_IDLE_GROUPS = {"discrete": 65535, "integrated": 1024, "other": 1024, "software": 16}
# Numbers of groups are rounded up to this many leading bits, so that similar batches get the same.
_GROUP_BITS = 2
_TILES_OFFSET = 12
_MOST_REMEMBERED = 24

_MOST_TIMED_PASSES = 512
_PASS_BYTES = 16


class Launch(NamedTuple):
    """All that command buffers depend on."""

    program: Program
    groups: tuple[int | None, ...]
    """The workgroups for each of the program's sizes. None leaves the number to the device."""
    bindings_version: int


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
        """Milliseconds by stage. One in which the clock did not move was not measured, and is left out."""
        times: dict[str, float] = {}
        for one, (begin, end) in zip(passes, ticks.view(np.uint64).reshape(-1, 2).tolist(), strict=False):
            elapsed = (end - begin) * self._milliseconds_per_tick
            # WebGPU allows the counter to be reset between two readings, and Metal may give only zeros.
            if 0 < elapsed <= most_ms:
                times[one.stage] = times.get(one.stage, 0.0) + elapsed
        return times


class Encoding:
    def __init__(self, device: Device, bindings: Bindings, timestamps: Timestamps) -> None:
        self._device, self._bindings, self._timestamps = device, bindings, timestamps
        self._idle_groups = _IDLE_GROUPS[device.adapter.kind]
        self._ahead: dict[Launch, list[Any]] = {}
        """Recent launches, the oldest first, with encoders for those that have come more than once.

        They stay unfinished, since wgpu frees a command buffer and what it binds only if it is submitted.
        """

    def launch_of(self, program: Program, recording: Recording, capacities: Mapping[Count, int]) -> Launch:
        groups = tuple(self._groups(size, recording, capacities) for size in program.sizes)
        return Launch(program, groups, self._bindings.version)

    def command_buffers(self, launch: Launch) -> Iterator[Any]:
        """A command buffer for each submission, encoded only when it is asked for."""
        if ready := self._ahead.get(launch):
            self._ahead[launch] = []
        return (encoder.finish() for encoder in ready or self._encoded(launch))

    def encode_ahead(self, launch: Launch) -> None:
        """Encodes a launch just submitted again, if this was its second time: a third is then likely."""
        is_known = self._ahead.pop(launch, None) is not None
        recent = [one for one in self._ahead if one.bindings_version == launch.bindings_version]
        self._ahead = {one: self._ahead[one] for one in recent[-_MOST_REMEMBERED:]}
        self._ahead[launch] = list(self._encoded(launch)) if is_known else []

    def close(self) -> None:
        self._ahead.clear()

    def _groups(
        self, size: DispatchSize, recording: Recording, capacities: Mapping[Count, int]
    ) -> int | None:
        if size.over is None:
            return 1
        # The host knows what it set itself, and may have been able to foretell the first value found.
        items = (recording.known, recording.promised, {})[size.times_set].get(size.over)
        most = capacities.get(size.over, 0) if items is None else items
        groups = max(1, -(-most // (TILE if size.by_tile else WORKGROUP)))
        if items is None and groups > self._idle_groups:
            return None
        return rounded_up(groups, _GROUP_BITS)

    def _encoded(self, launch: Launch) -> Iterator[Any]:
        groups = dict(zip(launch.program.sizes, launch.groups, strict=True))
        shapes = {size: None if count is None else dispatch_size(count, 1) for size, count in groups.items()}
        for passes in launch.program.submissions:
            encoder = self._device.native.create_command_encoder()
            for one in passes:
                self._encode_pass(encoder, one, shapes)
            yield encoder

    def _encode_pass(
        self, encoder: Any, one: Pass, shapes: Mapping[DispatchSize, tuple[int, int, int] | None]
    ) -> None:
        compute = encoder.begin_compute_pass(timestamp_writes=self._timestamps.for_pass(one.number))
        launch, bound = kernel_launcher(compute), self._bindings.of
        for kernel, size in one.dispatches:
            launch(*bound(kernel), shape := shapes[size])
            if shape is None:
                assert size.over is not None
                offset = size.over.slot * EXTENT.itemsize + size.by_tile * _TILES_OFFSET
                compute.dispatch_workgroups_indirect(self._bindings.extents, offset)
        launch(*bound(STAMP), None)
        compute.dispatch_workgroups(1)
        compute.end()
