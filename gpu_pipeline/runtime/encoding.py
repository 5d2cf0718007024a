"""Turns one recording's commands into passes and submissions."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from gpu_pipeline.runtime.bindings import Bindings
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.plan import EXTENT, TILE, WORKGROUP, AllExtents, Array, Count, Kernel, dispatch_size
from gpu_pipeline.runtime.recording import Copy, Recording, Resident
from gpu_pipeline.runtime.timestamps import Timestamps

STAMP = Kernel("runtime/stamp.wgsl", None, writes=[AllExtents()])

# Encoding takes the host about as long as the work takes the device, so the device starts on a small part.
_FIRST_SUBMISSION, _LATER_SUBMISSIONS = 6, 20
# About one round. Drivers time each submission, and rounds can be slow.
_LONGEST_PASS = 48
# wgpu checks each indirect dispatch with a dispatch of its own, which costs as much as this many idle groups.
_IDLE_GROUPS = {"discrete": 8192, "integrated": 1024, "other": 1024, "software": 16}
_TILES_OFFSET = 12


class Encoding:
    def __init__(
        self,
        device: Device,
        bindings: Bindings,
        timestamps: Timestamps,
        recording: Recording,
        capacities: Mapping[Count, int],
    ) -> None:
        self._device, self._bindings, self._timestamps = device, bindings, timestamps
        self._recording, self._capacities = recording, capacities
        self._known, self._promised = dict(recording.known), dict(recording.promised)
        self._idle_groups = _IDLE_GROUPS[device.adapter.kind]
        self.stamps, self._ends_in_stamp = 0, False
        self.encoder = device.native.create_command_encoder()

    def encode(self) -> None:
        """Submits all but the last part, which stays open in `encoder`."""
        self._timestamps.restart()
        waiting, enough = 0, _FIRST_SUBMISSION
        for stage, commands in _passes(self._recording.commands):
            if isinstance(commands[0], Copy):
                for copy in commands:
                    self._copy(copy)
                continue
            if waiting >= enough:
                self.submit_part()
                waiting, enough = 0, _LATER_SUBMISSIONS
            self._pass(commands, self._timestamps.for_pass(stage))
            waiting += len(commands)

    def submit_part(self) -> None:
        if not self._ends_in_stamp:
            self._pass([], None)
        self._ends_in_stamp = False
        self._device.native.queue.submit([self.encoder.finish()])
        self.encoder = self._device.native.create_command_encoder()

    def buffer_of(self, end: Array | Resident) -> Any:
        return end.buffer if isinstance(end, Resident) else self._bindings.buffers[end]

    def _copy(self, copy: Copy) -> None:
        self._ends_in_stamp = False
        if size := copy.items and copy.source.dtype.itemsize:
            source, target = self.buffer_of(copy.source), self.buffer_of(copy.target)
            self.encoder.copy_buffer_to_buffer(
                source, copy.first_read * size, target, copy.first_written * size, copy.items * size
            )

    def _pass(self, kernels: list[Kernel], timestamps: dict[str, Any] | None) -> None:
        compute = self.encoder.begin_compute_pass(timestamp_writes=timestamps)
        for kernel in (*kernels, STAMP):
            pipeline, group = self._bindings.of(kernel)
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, group)
            self._dispatch(compute, kernel)
            for count in kernel.publishes:
                self._known.pop(count, None)
                if count in self._promised:
                    self._known[count] = self._promised.pop(count)
        compute.end()
        self.stamps, self._ends_in_stamp = self.stamps + 1, True

    def _dispatch(self, compute: Any, kernel: Kernel) -> None:
        if (count := kernel.over) is None:
            compute.dispatch_workgroups(1)
            return
        per_group = TILE if kernel.by_tile else WORKGROUP
        items = self._known.get(count)
        if items is None and self._capacities.get(count, 0) <= self._idle_groups * per_group:
            items = self._capacities.get(count, 0)
        if items is None:
            offset = count.slot * EXTENT.itemsize + kernel.by_tile * _TILES_OFFSET
            compute.dispatch_workgroups_indirect(self._bindings.extents, offset)
        else:
            compute.dispatch_workgroups(*dispatch_size(max(1, items), per_group))


def _passes(commands: list[tuple[str, Kernel | Copy]]) -> Iterator[tuple[str, list[Any]]]:
    """Runs of kernels of one stage, and runs of copies."""
    for (stage, _), run in groupby(commands, key=lambda command: (command[0], type(command[1]))):
        whole = [command for _, command in run]
        for start in range(0, len(whole), _LONGEST_PASS):
            yield stage, whole[start : start + _LONGEST_PASS]
