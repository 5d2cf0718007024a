"""Runs recordings, with one round trip each."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.ragged import offsets_of, split_by_weight
from gpu_pipeline.runtime.bindings import Bindings
from gpu_pipeline.runtime.commands import Queue
from gpu_pipeline.runtime.device import Device, device_errors, is_alive
from gpu_pipeline.runtime.encoding import Encoding, Timestamps
from gpu_pipeline.runtime.errors import DeviceError, NoMemoryError, PlanError, UnfitError
from gpu_pipeline.runtime.extents import Extents
from gpu_pipeline.runtime.loading import Load, Loader
from gpu_pipeline.runtime.plan import COUNTS, EXTENT, Array, Count
from gpu_pipeline.runtime.program import Program, program_of
from gpu_pipeline.runtime.recording import Copy, Download, Downloads, Outcome, Recording, Resident
from gpu_pipeline.runtime.scratch import STORAGE_USAGE, Scratch
from gpu_pipeline.runtime.transfers import Staging, write

_Provided = tuple[dict[Array, Any], dict[Count, int]]
"""The buffer of each array, and the items that those of each count can hold."""
_MOST_KINDS = 64
# Loads that do not fit the staging buffer together cost a trip.
_LOADS_IN_A_BUDGET, _LEAST_LOAD_BYTES = 24, 1 << 20


class Runner:
    def __init__(self, device: Device, budget: int) -> None:
        self.device = device
        self._scratch = Scratch(device, budget)
        self._most_load_bytes = max(budget // _LOADS_IN_A_BUDGET, _LEAST_LOAD_BYTES)
        self._usable = True
        self._ticket = 0
        self._loader, self._queue = Loader(device), Queue(device.native)
        self._provided: dict[tuple[Program, frozenset[Array], frozenset[Array]], _Provided] = {}
        """For each kind of recording since the scratch buffers last changed."""
        with self._guarded():
            self._bindings = Bindings(device, self._queue)
            self._timestamps = Timestamps(device)
            self._staging = Staging(device)
        self._encoding = Encoding(device, self._queue, self._bindings, self._timestamps)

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
            write(self._queue, resident.buffer, 0, data)

    def load(self, loads: Sequence[Load]) -> None:
        """Like `store`, for data that is large or has yet to be made."""
        for run in split_by_weight(
            offsets_of([load.size for load in loads]), self._most_load_bytes, len(loads)
        ):
            if self._loader.is_busy:
                self.run(Recording())
            with self._guarded():
                self._loader.fill(loads[run.start : run.stop])

    def run(self, recording: Recording) -> Outcome:
        with self._guarded():
            return self._run(recording)

    def finish_downloads(self) -> None:
        """Completes the downloads `into` an array, which are otherwise made during the next recording."""
        with self._guarded():
            self._staging.release()

    def close(self) -> None:
        self._usable = False
        self._queue.discard()
        self._bindings.clear()
        self._provided.clear()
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
        clock, staging, queue = _Laps(), self._staging, self._queue
        sizes = [one.most * one.source.dtype.itemsize for one in recording.downloads]
        sizes += [self._timestamps.size_for(len(program.passes)), len(COUNTS) * EXTENT.itemsize]
        extents = self._provide(recording, program, staging.bytes_after(sizes))
        clock.lap("gpu")
        for array, first, data in recording.uploads:
            write(self._queue, self._bindings.buffers[array], first * array.dtype.itemsize, data)
            clock.lap("upload")
        for parameters, values in recording.parameters.items():
            self._bindings.send(parameters, values)
        write(self._queue, self._bindings.extents, 0, extents.table())

        self._copy(self._loader.take() + recording.copies_in)
        self._encoding.encode(program, recording, extents.capacities)
        if staging.has_deliveries:
            # The device has work to do while the last recording's downloads are copied out.
            if program.passes:
                queue.submit()
            clock.lap("gpu")
            staging.release()
            clock.lap("read-back")
        self._copy(recording.copies_out)
        self._timestamps.resolve(queue, len(program.passes))
        sources = [self._buffer_of(one.source) for one in recording.downloads]
        staging.record(queue, [*sources, self._timestamps.buffer, self._bindings.extents], sizes)
        queue.submit()
        self._loader.rearm()

        *parts, ticks, table = staging.wait(sizes)
        counts = extents.audit(table, stamps=len(program.passes))
        clock.lap("gpu")
        device_ms = self._timestamps.stage_times(program.passes, ticks, most_ms=sum(clock.ms.values()))
        downloads = _take_downloads(staging, dict(zip(recording.downloads, parts, strict=True)), counts.last)
        clock.lap("read-back")
        return Outcome(counts, downloads, device_ms, clock.ms)

    def _provide(self, recording: Recording, program: Program, staging_bytes: int) -> Extents:
        """Finds every array a buffer, and so the room that there is for each count."""
        kind, room = (program, recording.transferred(), frozenset(recording.resident)), recording.room
        buffers, held = self._provided.get(kind, ({}, {}))
        if (
            not buffers
            or not self._scratch.leaves(staging_bytes)
            or any(items < room.get(count, 0) for count, items in held.items())
        ):
            arrays = (program.arrays | kind[1]) - kind[2]
            buffers, held = self._provided[kind] = self._rearranged(arrays, recording, staging_bytes)
        self._bindings.use(buffers | {array: one.buffer for array, one in recording.resident.items()})
        self._ticket = self._ticket % 0xFFFFFFFF + 1
        return Extents(recording, held, self._ticket)

    def _rearranged(self, arrays: set[Array], recording: Recording, staging_bytes: int) -> _Provided:
        needs: dict[Array, int] = {}
        for array in arrays:
            size = array.bytes_for(recording.room.get(array.count, 0))
            needs[array.owner] = max(size, needs.get(array.owner, 0))
        before = self._scratch.buffers
        self._scratch.provide(needs, {array.owner for array in recording.carried}, staging_bytes)
        if self._scratch.buffers != before or len(self._provided) > _MOST_KINDS:
            self._provided.clear()
        buffers = {array: self._scratch.buffers[array.owner] for array in arrays}
        held: dict[Count, int] = {}
        for array, buffer in buffers.items():
            items = array.items_in(buffer.size)
            held[array.count] = min(items, held.get(array.count, items))
        return buffers, held

    def _copy(self, copies: list[Copy]) -> None:
        for copy in (copy for copy in copies if copy.items):
            size = copy.source.dtype.itemsize
            source, target = self._buffer_of(copy.source), self._buffer_of(copy.target)
            self._queue.copy(
                source, copy.first_read * size, target, copy.first_written * size, copy.items * size
            )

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
            size = length * one.source.dtype.itemsize
            own = pooled_empty((size,), np.uint8)
            own[:] = parts[one][:size]
            taken[one.source] = np.frombuffer(own, one.source.dtype)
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
