"""Runs recordings, with one round trip each."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import offsets_of, split_by_weight
from gpu_pipeline.runtime.bindings import Bindings
from gpu_pipeline.runtime.device import Device, device_errors, is_alive
from gpu_pipeline.runtime.encoding import Encoding, Timestamps
from gpu_pipeline.runtime.errors import DeviceError, NoMemoryError, PlanError, UnfitError
from gpu_pipeline.runtime.extents import TABLE_BYTES, Extents
from gpu_pipeline.runtime.loading import MOST_LOAD_BYTES, Load, Loader
from gpu_pipeline.runtime.plan import Array, Count
from gpu_pipeline.runtime.program import Program, program_of
from gpu_pipeline.runtime.recording import Copy, Download, Downloads, Outcome, Recording, Resident
from gpu_pipeline.runtime.scratch import STORAGE_USAGE, Scratch
from gpu_pipeline.runtime.transfers import Staging, write


class Runner:
    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self._scratch = Scratch(device, budget)
        self._usable = True
        self._ticket = 0
        self._loader = Loader(device)
        with self._guarded():
            self._bindings = Bindings(device)
            self._timestamps = Timestamps(device)
            self._staging = Staging(device)
        self._encoding = Encoding(device, self._bindings, self._timestamps)

    @property
    def bytes_used(self) -> int:
        return self._scratch.bytes_used + self._staging.bytes_used + self._loader.bytes_used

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

    def store(self, resident: Resident, data: NDArray[Any]) -> None:
        """Writes to a resident buffer. The next recording's receipt proves that the write arrived."""
        with self._guarded():
            write(self.device, resident.buffer, 0, data)

    def load(self, loads: Sequence[Load]) -> None:
        """Like `store`, for data that is large or has yet to be made."""
        for run in split_by_weight(offsets_of([load.size for load in loads]), MOST_LOAD_BYTES, len(loads)):
            if self._loader.is_busy:
                self.run(Recording())
            with self._guarded():
                self._loader.start(loads[run.start : run.stop])

    def run(self, recording: Recording) -> Outcome:
        with self._guarded():
            return self._run(recording)

    def finish_downloads(self) -> None:
        """Completes the downloads `into` an array, which otherwise go on during the next recording."""
        with self._guarded():
            self._staging.release()

    def close(self) -> None:
        self._usable = False
        self._loader.close()
        self._staging.close()
        self._encoding.close()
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
        program = program_of(tuple(recording.commands))
        self.device.prepare(program.kernels)
        clock, staging = _Laps(), self._staging
        sizes = [one.most * one.source.dtype.itemsize for one in recording.downloads]
        sizes += [self._timestamps.size_for(len(program.passes)), TABLE_BYTES]
        extents = self._provide(recording, program, staging.bytes_after(sizes))
        clock.lap("gpu")
        for array, first, data in recording.uploads:
            write(self.device, self._bindings.buffers[array], first * array.dtype.itemsize, data)
            clock.lap("upload")
        for parameters, values in recording.parameters.items():
            self._bindings.send(parameters, values)
        write(self.device, self._bindings.extents, 0, extents.table())

        launch = self._encoding.launch_of(program, recording, extents.capacities)
        clock.lap("gpu")
        copies_in = self._loader.finish() + recording.copies_in
        clock.lap("upload")
        waiting = [self._encoder_with(copies_in).finish()] if copies_in else []
        for commands in self._encoding.command_buffers(launch):
            self.device.native.queue.submit([*waiting, commands])
            waiting = []
        clock.lap("gpu")
        # The device has work to do while the last recording's downloads are copied out.
        staging.release()
        clock.lap("read-back")
        encoder = self._encoder_with(recording.copies_out)
        self._timestamps.resolve(encoder, len(program.passes))
        sources = [self._buffer_of(one.source) for one in recording.downloads]
        staging.record(encoder, [*sources, self._timestamps.buffer, self._bindings.extents], sizes)
        self.device.native.queue.submit([*waiting, encoder.finish()])
        self._loader.rearm()

        *parts, ticks, table = staging.wait(sizes, meanwhile=partial(self._encoding.encode_ahead, launch))
        counts = extents.audit(table, stamps=len(program.passes))
        clock.lap("gpu")
        device_ms = self._timestamps.stage_times(program.passes, ticks, most_ms=sum(clock.ms.values()))
        downloads = _take_downloads(staging, dict(zip(recording.downloads, parts, strict=True)), counts.last)
        clock.lap("read-back")
        return Outcome(counts, downloads, device_ms, clock.ms)

    def _provide(self, recording: Recording, program: Program, staging_bytes: int) -> Extents:
        """Finds every array a buffer, and so the room that there is for each count."""
        arrays = recording.arrays(program.arrays)
        needs: dict[Array, int] = {}
        for array in arrays:
            size = array.bytes_for(recording.room.get(array.count, 0))
            needs[array.owner] = max(size, needs.get(array.owner, 0))
        self._scratch.provide(needs, {array.owner for array in recording.carried}, staging_bytes)
        buffers = {array: self._scratch.buffers[array.owner] for array in arrays}
        held: dict[Count, int] = {}
        for array, buffer in buffers.items():
            items = array.items_in(buffer.size)
            held[array.count] = min(items, held.get(array.count, items))
        self._bindings.use(buffers | {array: one.buffer for array, one in recording.resident.items()})
        self._ticket = self._ticket % 0xFFFFFFFF + 1
        return Extents(recording, held, self._ticket)

    def _encoder_with(self, copies: list[Copy]) -> Any:
        encoder = self.device.native.create_command_encoder()
        for copy in (copy for copy in copies if copy.items):
            size = copy.source.dtype.itemsize
            source = self._buffer_of(copy.source)
            target = self._buffer_of(copy.target)
            encoder.copy_buffer_to_buffer(
                source, copy.first_read * size, target, copy.first_written * size, copy.items * size
            )
        return encoder

    def _buffer_of(self, end: Array | Resident) -> Any:
        return end.buffer if isinstance(end, Resident) else self._bindings.buffers[end]


def _take_downloads(
    staging: Staging, parts: dict[Download, NDArray[np.uint8]], counts: dict[Count, int]
) -> Downloads:
    taken: Downloads = {}
    deliveries = []
    for one in sorted(parts, key=lambda one: one.trim is not None):
        length = one.most
        if one.trim is not None:
            length = min(length, one.trim(taken) if callable(one.trim) else counts[one.trim])
        if one.into is None:
            taken[one.source] = np.frombuffer(
                parts[one][: length * one.source.dtype.itemsize].copy(), one.source.dtype
            )
        elif length:
            deliveries.append((one.into[:length], parts[one]))
    if deliveries:
        staging.deliver(deliveries)
    else:
        staging.release()
    return taken


class _Laps:
    def __init__(self) -> None:
        self.ms: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        started, self._last = self._last, time.perf_counter()
        self.ms[stage] = self.ms.get(stage, 0.0) + 1000 * (self._last - started)
