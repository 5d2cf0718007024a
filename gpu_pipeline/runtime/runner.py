"""Runs recordings, with one round trip each."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.device import Device, device_errors
from gpu_pipeline.runtime.encoding import TICKS_BYTES, Encoding
from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.runtime.extents import TABLE_BYTES, Extents
from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.recording import Download, Outcome, Recording, Resident
from gpu_pipeline.runtime.scratch import STORAGE_USAGE, Scratch
from gpu_pipeline.runtime.transfers import Staging, write

_SMALL_BYTES = 1 << 20


class Runner:
    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self._scratch = Scratch(device, budget)
        self._usable = True
        with device_errors():
            self._encoding = Encoding(device)
            self._prompt_reads, self._late_reads = Staging(device), Staging(device)

    @property
    def bytes_used(self) -> int:
        return self._scratch.bytes_used + self._prompt_reads.bytes_used + self._late_reads.bytes_used

    def reserve(self, resident: Resident, array: Array, size: int) -> None:
        """Gives a resident array its bytes. Its buffer is kept if the size suits."""
        if size > self.device.most_binding_bytes:
            raise DeviceError(
                f"The mesh's {array.name} take {size >> 20} MiB, "
                f"and the adapter binds at most {self.device.most_binding_bytes >> 20} MiB."
            )
        buffer = resident.buffers.get(array)
        if buffer is None or not size <= buffer.size <= max(2 * size, _SMALL_BYTES):
            self._encoding.forget_buffers()
            with self._guarded():
                resident.buffers[array] = self.device.create_buffer(array.name, size, STORAGE_USAGE)

    def store(self, resident: Resident, array: Array, data: NDArray[Any]) -> None:
        self.reserve(resident, array, data.nbytes)
        with self._guarded():
            write(self.device, resident.buffers[array], 0, data)

    def run(self, recording: Recording) -> Outcome:
        with self._guarded():
            self.device.prepare(command for _, command in recording.commands if isinstance(command, Kernel))
            return self._run(recording)

    def finish_downloads(self) -> None:
        """Completes those `into` an array, which are otherwise copied while the next recording runs."""
        with self._guarded():
            self._late_reads.release()

    def close(self) -> None:
        self._usable = False
        self._encoding.forget_buffers()
        self._scratch.buffers.clear()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        if not self._usable:
            raise DeviceError("The GPU device was lost.")
        try:
            with device_errors():
                yield
        except DeviceError:
            # Submitting on a lost device, or with a buffer left mapped, aborts the process.
            self._usable = False
            raise

    def _run(self, recording: Recording) -> Outcome:
        clock = _Laps()
        is_late = any(one.into is not None for one in recording.downloads)
        staging, other = (self._prompt_reads, self._late_reads)[:: -1 if is_late else 1]
        sizes = [
            TABLE_BYTES,
            TICKS_BYTES,
            *(one.most * one.array.dtype.itemsize for one in recording.downloads),
        ]
        extents = self._provide(recording, staging.bytes_after(sizes) + other.bytes_used)
        buffers = self._scratch.buffers | recording.resident.buffers
        clock.lap("gpu")
        for array, first, data in recording.uploads:
            write(self.device, buffers[array], first * array.dtype.itemsize, data)
            clock.lap("upload")

        encoder = self._encoding.encode(recording, buffers)
        sources = [buffers[one.array] for one in recording.downloads]
        staging.record(encoder, [self._encoding.extents, self._encoding.ticks, *sources], sizes)
        self.device.native.queue.submit([encoder.finish()])
        clock.lap("gpu")
        other.release()
        clock.lap("read-back")
        table, ticks, *parts = staging.wait(sizes)
        counts, overflow, consistent = extents.audit(table)
        clock.lap("gpu")
        device_ms = self._encoding.stage_times(ticks, most_ms=sum(clock.ms.values()))

        downloads = _take_downloads(staging, dict(zip(recording.downloads, parts, strict=True)), counts)
        if not is_late:
            staging.release()
        clock.lap("read-back")
        return Outcome(counts, overflow, consistent, downloads, device_ms, clock.ms)

    def _provide(self, recording: Recording, staging_bytes: int) -> Extents:
        """Finds every array a buffer, and tells the device the counts and what room there is for them."""
        arrays = recording.arrays()
        needs = {array: array.bytes_for(recording.room.get(array.count, 0)) for array in arrays}
        if self._scratch.provide(needs, recording.carried, staging_bytes):
            self._encoding.forget_buffers()
        capacities: dict[Count, int] = {}
        for array in arrays:
            items = array.items_in(self._scratch.buffers[array].size)
            capacities[array.count] = min(items, capacities.get(array.count, items))
        extents = Extents(recording, capacities)
        write(self.device, self._encoding.extents, 0, extents.table())
        return extents


def _take_downloads(
    staging: Staging, parts: dict[Download, NDArray[np.uint8]], counts: dict[Count, int]
) -> dict[Array, NDArray[Any]]:
    taken: dict[Array, NDArray[Any]] = {}
    for one in sorted(parts, key=lambda one: one.trim is not None):
        length = one.most
        if one.trim is not None:
            length = min(length, one.trim(taken) if callable(one.trim) else counts[one.trim])
        if one.into is None:
            taken[one.array] = np.frombuffer(
                parts[one][: length * one.array.dtype.itemsize].copy(), one.array.dtype
            )
        else:
            staging.deliver(parts[one], one.into[:length])
    return taken


class _Laps:
    def __init__(self) -> None:
        self.ms: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        started, self._last = self._last, time.perf_counter()
        self.ms[stage] = self.ms.get(stage, 0.0) + 1000 * (self._last - started)
