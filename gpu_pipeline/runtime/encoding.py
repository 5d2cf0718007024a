"""Turns a recording's commands into submissions, with a timestamp at both ends of every pass."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.extents import TABLE_BYTES
from gpu_pipeline.runtime.plan import (
    EXTENT,
    TILE,
    WORKGROUP,
    AllExtents,
    Array,
    Count,
    Kernel,
    Parameters,
    Resource,
    dispatch_size,
)
from gpu_pipeline.runtime.recording import Copy, Recording
from gpu_pipeline.runtime.scratch import STORAGE_USAGE
from gpu_pipeline.runtime.transfers import write

_MOST_TIMED_PASSES = 32
TICKS_BYTES = _MOST_TIMED_PASSES * 16
# Encoding takes the host about as long as the device needs for the work, so the device starts on a part.
_COMMANDS_PER_SUBMISSION = 18
_TILES_OFFSET = 12


class Encoding:
    """Owns what kernels bind beside arrays."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._uniforms: dict[Parameters, tuple[Any, Mapping[str, int] | None]] = {}
        self._bind_groups: dict[Kernel, tuple[list[Any], Any]] = {}
        self._timed_stages: list[str] = []
        self.extents = device.create_buffer("extents", TABLE_BYTES, f"{STORAGE_USAGE}|UNIFORM|INDIRECT")
        self.ticks = device.create_buffer("timestamps", TICKS_BYTES, "QUERY_RESOLVE|COPY_SRC")
        self._queries = None
        if device.nanoseconds_per_tick:
            self._queries = device.native.create_query_set(type="timestamp", count=2 * _MOST_TIMED_PASSES)

    def forget_buffers(self) -> None:
        self._bind_groups.clear()

    def encode(self, recording: Recording, buffers: dict[Array, Any]) -> Any:
        """Submits all but the last part, and returns the open encoder of that."""
        for parameters, values in recording.parameters.items():
            self._uniform(parameters, values)
        self._timed_stages = []
        encoder = self._device.native.create_command_encoder()
        for number, part in enumerate(_parts(recording.commands)):
            if number:
                self._device.native.queue.submit([encoder.finish()])
                encoder = self._device.native.create_command_encoder()
            for (stage, _), run in groupby(part, key=lambda command: (command[0], type(command[1]))):
                self._encode_pass(encoder, stage, [command for _, command in run], recording, buffers)
        if self._timed_stages:
            encoder.resolve_query_set(self._queries, 0, 2 * len(self._timed_stages), self.ticks, 0)
        return encoder

    def stage_times(self, ticks: NDArray[np.uint8], most_ms: float) -> dict[str, float]:
        """Of the last recording, in milliseconds."""
        times: dict[str, float] = {}
        pairs = ticks.view(np.uint64).reshape(-1, 2).tolist()
        for stage, (begin, end) in zip(self._timed_stages, pairs, strict=False):
            elapsed = (end - begin) * (self._device.nanoseconds_per_tick or 0) / 1e6
            # WebGPU allows the counter to be reset between two readings, so the impossible ones are left out.
            times[stage] = times.get(stage, 0.0) + (elapsed if 0 <= elapsed <= most_ms else 0)
        return times

    def _encode_pass(
        self, encoder: Any, stage: str, commands: list[Any], recording: Recording, buffers: dict[Array, Any]
    ) -> None:
        if isinstance(commands[0], Copy):
            for copy in commands:
                if size := copy.items * copy.source.dtype.itemsize:
                    encoder.copy_buffer_to_buffer(buffers[copy.source], 0, buffers[copy.target], 0, size)
            return
        compute = encoder.begin_compute_pass(timestamp_writes=self._timestamps(stage))
        for kernel in commands:
            compute.set_pipeline(self._device.compiled(kernel).pipeline)
            compute.set_bind_group(0, self._bind_group(kernel, buffers))
            self._dispatch(compute, kernel, recording)
        compute.end()

    def _timestamps(self, stage: str) -> dict[str, Any] | None:
        if self._queries is None or len(self._timed_stages) == _MOST_TIMED_PASSES:
            return None
        self._timed_stages.append(stage)
        return {
            "query_set": self._queries,
            "beginning_of_pass_write_index": 2 * len(self._timed_stages) - 2,
            "end_of_pass_write_index": 2 * len(self._timed_stages) - 1,
        }

    def _dispatch(self, compute: Any, kernel: Kernel, recording: Recording) -> None:
        if kernel.over is None:
            compute.dispatch_workgroups(1)
        elif (items := recording.known.get(kernel.over)) is None:
            offset = kernel.over.slot * EXTENT.itemsize + kernel.by_tile * _TILES_OFFSET
            compute.dispatch_workgroups_indirect(self.extents, offset)
        elif kernel.by_tile:
            compute.dispatch_workgroups(*dispatch_size(max(1, items), TILE))
        else:
            compute.dispatch_workgroups(*dispatch_size(items, WORKGROUP))

    def _bind_group(self, kernel: Kernel, buffers: dict[Array, Any]) -> Any:
        bound = [buffers[array] for array in kernel.arrays]
        if (known := self._bind_groups.get(kernel)) is None or known[0] != bound:
            compiled = self._device.compiled(kernel)
            entries = [
                {"binding": binding.number, "resource": self._view(kernel.resources[binding.name], buffers)}
                for binding in compiled.bindings
            ]
            known = bound, self._device.native.create_bind_group(layout=compiled.layout, entries=entries)
            self._bind_groups[kernel] = known
        return known[1]

    def _view(self, resource: Resource, buffers: dict[Array, Any]) -> dict[str, Any]:
        if isinstance(resource, Count):
            return {
                "buffer": self.extents,
                "offset": resource.slot * EXTENT.itemsize,
                "size": EXTENT.itemsize,
            }
        if isinstance(resource, Parameters):
            buffer = self._uniform(resource, resource.fixed)
        else:
            buffer = self.extents if isinstance(resource, AllExtents) else buffers[resource]
        return {"buffer": buffer, "offset": 0, "size": buffer.size}

    def _uniform(self, parameters: Parameters, values: Mapping[str, int] | None) -> Any:
        """Its buffer, after sending the values if they are new."""
        if parameters not in self._uniforms:
            size = parameters.dtype.itemsize
            self._uniforms[parameters] = (
                self._device.create_buffer(parameters.name, size, "UNIFORM|COPY_DST"),
                None,
            )
        buffer, sent = self._uniforms[parameters]
        if values is not None and values != sent:
            record = np.zeros(1, parameters.dtype)
            for name, value in values.items():
                record[name] = value
            write(self._device, buffer, 0, record)
            self._uniforms[parameters] = buffer, dict(values)
        return buffer


def _parts(commands: list[tuple[str, Kernel | Copy]]) -> Iterator[list[tuple[str, Kernel | Copy]]]:
    count = -(-len(commands) // _COMMANDS_PER_SUBMISSION)
    for part in range(count):
        yield commands[len(commands) * part // count : len(commands) * (part + 1) // count]
