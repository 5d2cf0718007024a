"""Runs recordings, with one round trip each."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.bindings import Bindings
from gpu_pipeline.runtime.device import Device, device_errors, is_alive
from gpu_pipeline.runtime.encoding import STAMP, Encoding
from gpu_pipeline.runtime.errors import DeviceError, NoMemoryError, PlanError, UnfitError
from gpu_pipeline.runtime.extents import TABLE_BYTES, Extents
from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.recording import Download, Downloads, Outcome, Recording, Resident
from gpu_pipeline.runtime.scratch import STORAGE_USAGE, Scratch
from gpu_pipeline.runtime.timestamps import TICKS_BYTES, Timestamps
from gpu_pipeline.runtime.transfers import Staging, write


class Runner:
    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self._scratch = Scratch(device, budget)
        self._usable = True
        self._ticket = 0
        with self._guarded():
            self._bindings, self._timestamps, self._staging = (
                Bindings(device),
                Timestamps(device),
                Staging(device),
            )

    @property
    def bytes_used(self) -> int:
        return self._scratch.bytes_used + self._staging.bytes_used

    def require_bindable(self, array: Array, items: int) -> None:
        if (size := items * array.dtype.itemsize) > self.device.most_binding_bytes:
            raise UnfitError(
                f"The mesh's {array.name} take {size >> 20} MiB, "
                f"and the adapter binds at most {self.device.most_binding_bytes >> 20} MiB."
            )

    def allocate(self, array: Array, items: int) -> Resident:
        """Raises UnfitError if there is no room for it."""
        self.require_bindable(array, items)
        with self._guarded():
            try:
                with device_errors(self.device.native):
                    buffer = self.device.create_buffer(
                        array.name, items * array.dtype.itemsize, STORAGE_USAGE
                    )
            except NoMemoryError as error:
                if is_alive(self.device.native):
                    raise UnfitError(str(error)) from error
                raise
        return Resident(buffer, array.dtype)

    def store(self, resident: Resident, data: NDArray[Any], first: int = 0) -> None:
        """Any thread may. The next recording's receipt vouches for it."""
        with self._guarded():
            write(self.device, resident.buffer, first * resident.dtype.itemsize, data)

    def run(self, recording: Recording) -> Outcome:
        with self._guarded():
            kernels = [command for _, command in recording.commands if isinstance(command, Kernel)]
            self.device.prepare([STAMP, *kernels])
            return self._run(recording)

    def finish_downloads(self) -> None:
        """Completes those `into` an array, which are otherwise copied while the next recording runs."""
        with self._guarded():
            self._staging.release()

    def close(self) -> None:
        self._usable = False
        self._bindings.clear()
        self._scratch.buffers.clear()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        if not self._usable:
            raise DeviceError("The GPU device was lost.")
        try:
            with device_errors(self.device.native):
                yield
        except (DeviceError, PlanError):
            # Submitting on a lost device, or with a buffer left mapped, aborts the process.
            self._usable = False
            raise

    def _run(self, recording: Recording) -> Outcome:
        clock, staging = _Laps(), self._staging
        sizes = [one.most * one.source.dtype.itemsize for one in recording.downloads]
        sizes += [TICKS_BYTES, TABLE_BYTES]
        extents = self._provide(recording, staging.bytes_after(sizes))
        clock.lap("gpu")
        for array, first, data in recording.uploads:
            write(self.device, self._bindings.buffers[array], first * array.dtype.itemsize, data)
            clock.lap("upload")
        for parameters, values in recording.parameters.items():
            self._bindings.send(parameters, values)
        write(self.device, self._bindings.extents, 0, extents.table())

        encoding = Encoding(self.device, self._bindings, self._timestamps, recording, extents.capacities)
        encoding.encode()
        if staging.has_deliveries:
            # The device has work to do while the last recording's downloads are copied out.
            if encoding.stamps:
                encoding.submit_part()
            clock.lap("gpu")
            staging.release()
            clock.lap("read-back")
        self._timestamps.resolve(encoding.encoder)
        sources = [encoding.buffer_of(one.source) for one in recording.downloads]
        staging.record(encoding.encoder, [*sources, self._timestamps.buffer, self._bindings.extents], sizes)
        self.device.native.queue.submit([encoding.encoder.finish()])
        *parts, ticks, table = staging.wait(sizes)
        counts = extents.audit(table, encoding.stamps)
        clock.lap("gpu")
        device_ms = self._timestamps.stage_times(ticks, most_ms=sum(clock.ms.values()))

        downloads = _take_downloads(staging, dict(zip(recording.downloads, parts, strict=True)), counts.last)
        if not staging.has_deliveries:
            staging.release()
        clock.lap("read-back")
        return Outcome(counts, downloads, device_ms, clock.ms)

    def _provide(self, recording: Recording, staging_bytes: int) -> Extents:
        """Finds every array a buffer, and so the room that there is for each count."""
        needs = {array: array.bytes_for(recording.room.get(array.count, 0)) for array in recording.arrays()}
        self._scratch.provide(needs, recording.carried, staging_bytes)
        buffers = {array: self._scratch.buffers[array] for array in needs}
        held: dict[Count, int] = {}
        for array, buffer in buffers.items():
            items = array.items_in(buffer.size)
            held[array.count] = min(items, held.get(array.count, items))
        self._bindings.use(buffers | {array: one.buffer for array, one in recording.resident.items()})
        self._ticket = self._ticket % 0xFFFFFFFF + 1
        return Extents(recording, held, self._ticket)


def _take_downloads(
    staging: Staging, parts: dict[Download, NDArray[np.uint8]], counts: dict[Count, int]
) -> Downloads:
    taken: Downloads = {}
    for one in sorted(parts, key=lambda one: one.trim is not None):
        length = one.most
        if one.trim is not None:
            length = min(length, one.trim(taken) if callable(one.trim) else counts[one.trim])
        if one.into is None:
            taken[one.source] = np.frombuffer(
                parts[one][: length * one.source.dtype.itemsize].copy(), one.source.dtype
            )
        elif length:
            staging.deliver(parts[one], one.into[:length])
    return taken


class _Laps:
    def __init__(self) -> None:
        self.ms: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        started, self._last = self._last, time.perf_counter()
        self.ms[stage] = self.ms.get(stage, 0.0) + 1000 * (self._last - started)
