"""Runs recordings: one submission and one round trip each."""

import time
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.device import Device, device_errors
from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.runtime.plan import (
    COUNTS,
    EXTENT,
    AllExtents,
    Array,
    Count,
    Kernel,
    Parameters,
    Resource,
    extent_of,
)
from gpu_pipeline.runtime.recording import Copy, Outcome, Recording, Resident
from gpu_pipeline.runtime.scratch import STORAGE_USAGE, Scratch
from gpu_pipeline.runtime.transfers import Transfers
from gpu_pipeline.threads import copy_into

_MOST_COUNTS = 64
_MOST_TIMED_PASSES = 32
_SMALL_BYTES = 1 << 20
_EXTENTS_BYTES = _MOST_COUNTS * EXTENT.itemsize
_TICKS_BYTES = _MOST_TIMED_PASSES * 16


class Runner:
    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self._scratch = Scratch(device, budget)
        self._uniforms: dict[Parameters, Any] = {}
        self._bind_groups: dict[Kernel, tuple[tuple[Any, ...], Any]] = {}
        self._usable = True
        with device_errors():
            self._transfers = Transfers(device)
            self._extents = device.create_buffer(
                "extents", _EXTENTS_BYTES, f"{STORAGE_USAGE}|UNIFORM|INDIRECT"
            )
            self._ticks = device.create_buffer("timestamps", _TICKS_BYTES, "QUERY_RESOLVE|COPY_SRC")
            self._queries = None
            if device.nanoseconds_per_tick:
                self._queries = device.native.create_query_set(type="timestamp", count=2 * _MOST_TIMED_PASSES)

    @property
    def bytes_used(self) -> int:
        return self._scratch.bytes_used + self._transfers.bytes_used

    def reserve(self, resident: Resident, array: Array, size: int) -> None:
        """Gives a resident array its bytes. Its buffer is kept if the size suits."""
        if size > self.device.most_binding_bytes:
            raise DeviceError(
                f"The mesh's {array.name} take {size >> 20} MiB, "
                f"and the adapter binds at most {self.device.most_binding_bytes >> 20} MiB."
            )
        buffer = resident.buffers.get(array)
        if buffer is None or not size <= buffer.size <= max(2 * size, _SMALL_BYTES):
            self._bind_groups.clear()
            with device_errors():
                resident.buffers[array] = self.device.create_buffer(array.name, size, STORAGE_USAGE)

    def store(self, resident: Resident, array: Array, data: NDArray[Any]) -> None:
        self.reserve(resident, array, data.nbytes)
        with device_errors():
            self._transfers.write(resident.buffers[array], 0, data)

    def run(self, recording: Recording) -> Outcome:
        if not self._usable:
            raise DeviceError("The GPU device was lost.")
        self.device.prepare(command for _, command in recording.commands if isinstance(command, Kernel))
        try:
            with device_errors():
                return self._run(recording)
        except DeviceError:
            # Submitting on a lost device, or with a buffer left mapped, aborts the process.
            self._usable = False
            raise

    def close(self) -> None:
        self._usable = False
        self._bind_groups.clear()
        self._scratch.buffers.clear()

    def _run(self, recording: Recording) -> Outcome:
        clock = [time.perf_counter()]
        sizes = [
            _EXTENTS_BYTES,
            _TICKS_BYTES,
            *(one.most * one.array.dtype.itemsize for one in recording.downloads),
        ]
        arrays = recording.arrays()
        needs = {array: array.bytes_for(recording.room.get(array.count, 0)) for array in arrays}
        if self._scratch.provide(needs, recording.carried, self._transfers.bytes_after(sizes)):
            self._bind_groups.clear()
        buffers = self._scratch.buffers | recording.resident.buffers
        sent = self._send_extents(recording, arrays)
        for parameters, values in recording.parameters.items():
            self._send_parameters(parameters, values)
        clock.append(time.perf_counter())
        for array, first, data in recording.uploads:
            self._transfers.write(buffers[array], first * array.dtype.itemsize, data)
        clock.append(time.perf_counter())

        encoder = self.device.native.create_command_encoder()
        stages = self._encode(encoder, recording, buffers, sent)
        sources = [self._extents, self._ticks, *(buffers[one.array] for one in recording.downloads)]
        with self._transfers.submit_and_read(encoder, sources, sizes) as (extent_bytes, tick_bytes, *parts):
            clock.append(time.perf_counter())
            extents, ticks = extent_bytes.copy().view(EXTENT), tick_bytes.copy().view(np.uint64)
            counts = dict(zip(COUNTS, extents["count"].tolist(), strict=False))
            downloads = {}
            for one, part in zip(recording.downloads, parts, strict=True):
                length = min(one.most, counts[one.trim]) if one.trim else one.most
                target = np.empty(length, one.array.dtype) if one.into is None else one.into[:length]
                copy_into(target.reshape(-1).view(np.uint8), part[: target.nbytes])
                downloads[one.array] = target
        clock.append(time.perf_counter())

        setting_up, uploading, working, reading = (np.diff(clock) * 1000).tolist()
        wall_ms = {"gpu": setting_up + working, "read-back": reading}
        overflow, consistent = _audit(recording, sent, extents)
        if recording.uploads:
            wall_ms["upload"] = uploading
        return Outcome(counts, overflow, consistent, downloads, self._stage_times(stages, ticks), wall_ms)

    def _send_extents(self, recording: Recording, arrays: set[Array]) -> NDArray[Any]:
        capacities: dict[Count, int] = {}
        for array in arrays:
            items = array.items_in(self._scratch.buffers[array].size)
            capacities[array.count] = min(items, capacities.get(array.count, items))
        extents = np.zeros(_MOST_COUNTS, EXTENT)
        extents[:] = extent_of(0, 0)
        for count, capacity in (recording.room | capacities).items():
            extents[count.slot] = extent_of(recording.known.get(count, 0), min(capacity, 0xFFFFFFFE))
        self.device.native.queue.write_buffer(self._extents, 0, extents.view(np.uint8))
        return extents

    def _send_parameters(self, parameters: Parameters, values: Any) -> None:
        if parameters not in self._uniforms:
            size = parameters.dtype.itemsize
            self._uniforms[parameters] = self.device.create_buffer(parameters.name, size, "UNIFORM|COPY_DST")
        record = np.zeros(1, parameters.dtype)
        for name, value in values.items():
            record[name] = value
        self.device.native.queue.write_buffer(self._uniforms[parameters], 0, record.view(np.uint8))

    def _encode(
        self, encoder: Any, recording: Recording, buffers: dict[Array, Any], sent: NDArray[Any]
    ) -> list[str]:
        """Returns the stage of each timed pass."""
        stages: list[str] = []
        for (stage, _), run in groupby(
            recording.commands, key=lambda command: (command[0], type(command[1]))
        ):
            commands = [command for _, command in run]
            for copy in (command for command in commands if isinstance(command, Copy)):
                if size := copy.items * copy.source.dtype.itemsize:
                    encoder.copy_buffer_to_buffer(buffers[copy.source], 0, buffers[copy.target], 0, size)
            if kernels := [command for command in commands if isinstance(command, Kernel)]:
                compute = encoder.begin_compute_pass(timestamp_writes=self._timestamps(stages, stage))
                for kernel in kernels:
                    compute.set_pipeline(self.device.compiled(kernel).pipeline)
                    compute.set_bind_group(0, self._bind_group(kernel, buffers))
                    self._dispatch(compute, kernel, recording, sent)
                compute.end()
        if stages:
            encoder.resolve_query_set(self._queries, 0, 2 * len(stages), self._ticks, 0)
        return stages

    def _timestamps(self, stages: list[str], stage: str) -> dict[str, Any] | None:
        if self._queries is None or len(stages) == _MOST_TIMED_PASSES:
            return None
        stages.append(stage)
        return {
            "query_set": self._queries,
            "beginning_of_pass_write_index": 2 * len(stages) - 2,
            "end_of_pass_write_index": 2 * len(stages) - 1,
        }

    def _dispatch(self, compute: Any, kernel: Kernel, recording: Recording, sent: NDArray[Any]) -> None:
        first_field = 3 if kernel.by_tile else 0
        if kernel.over is None:
            compute.dispatch_workgroups(1)
        elif kernel.over in recording.known:
            compute.dispatch_workgroups(*sent[kernel.over.slot].item()[first_field : first_field + 3])
        else:
            compute.dispatch_workgroups_indirect(
                self._extents, kernel.over.slot * EXTENT.itemsize + 4 * first_field
            )

    def _bind_group(self, kernel: Kernel, buffers: dict[Array, Any]) -> Any:
        resources = kernel.resources
        bound = tuple(buffers[one] for one in resources.values() if isinstance(one, Array))
        if kernel not in self._bind_groups or self._bind_groups[kernel][0] != bound:
            compiled = self.device.compiled(kernel)
            entries = [
                {"binding": binding.number, "resource": self._view(resources[binding.name], buffers)}
                for binding in compiled.bindings
            ]
            self._bind_groups[kernel] = (
                bound,
                self.device.native.create_bind_group(layout=compiled.layout, entries=entries),
            )
        return self._bind_groups[kernel][1]

    def _view(self, resource: Resource, buffers: dict[Array, Any]) -> dict[str, Any]:
        if isinstance(resource, Count):
            return {
                "buffer": self._extents,
                "offset": resource.slot * EXTENT.itemsize,
                "size": EXTENT.itemsize,
            }
        if isinstance(resource, Parameters):
            if resource.fixed is not None and resource not in self._uniforms:
                self._send_parameters(resource, resource.fixed)
            buffer = self._uniforms[resource]
        else:
            buffer = self._extents if isinstance(resource, AllExtents) else buffers[resource]
        return {"buffer": buffer, "offset": 0, "size": buffer.size}

    def _stage_times(self, stages: list[str], ticks: NDArray[np.uint64]) -> dict[str, float]:
        times: dict[str, float] = {}
        for stage, (begin, end) in zip(stages, ticks.reshape(-1, 2).tolist(), strict=False):
            # Timestamps may be reset between two readings.
            elapsed = max(0, end - begin) * (self.device.nanoseconds_per_tick or 0) / 1e6
            times[stage] = times.get(stage, 0.0) + elapsed
        return times


def _audit(recording: Recording, sent: NDArray[Any], extents: NDArray[Any]) -> tuple[dict[Count, int], bool]:
    """Which count overflowed, and whether all are what they should be."""
    wanted, capacities = extents["wanted"].tolist(), sent["capacity"].tolist()
    if overflow := {
        count: wanted[count.slot] for count in COUNTS if wanted[count.slot] > capacities[count.slot]
    }:
        return overflow, True
    agreed = recording.known | recording.promised
    return {}, all(
        extents[count.slot].item() == extent_of(agreed.get(count, wanted[count.slot]), capacities[count.slot])
        for count in recording.room
    )
