"""Encodes and submits commands, and maps buffers, through wgpu's C interface.

Its Python wrappers let go of the GIL for every call. Most calls take a microsecond, and winning the GIL back
from a busy window takes hundreds. So here only the slow ones let go: finishing, submitting and waiting.
"""

from collections.abc import Iterable, Sequence
from ctypes import c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.native import address_of, library, pointer_value, quick_calls, watched_calls

Groups = tuple[int, int, int] | int
"""Numbers of workgroups, or the offset in a buffer at which the device finds them."""
Bound = tuple[c_void_p, c_void_p]
"""A pipeline and its bind group."""

_NO_OFFSETS = c_size_t(0)
_MOST_QUICK_BYTES = 1 << 18
# wgpu calls back even when a buffer is dropped, so each callback is kept here, with the list that it fills.
_callbacks: dict[Any, list[int]] = {}


def bound(pipeline: Any, group: Any) -> Bound:
    return c_void_p(address_of(pipeline)), c_void_p(address_of(group))


def pass_descriptor(queries: Any = None, first_query: int = 0) -> tuple[int, object]:
    """The address of a descriptor that times a pass with two of any queries, and what keeps it valid."""
    ffi = library()[0]
    descriptor, writes = ffi.new("WGPUComputePassDescriptor *"), ffi.new("WGPUPassTimestampWrites *")
    if queries is not None:
        writes.querySet = queries._internal
        writes.beginningOfPassWriteIndex, writes.endOfPassWriteIndex = first_query, first_query + 1
        descriptor.timestampWrites = writes
    return pointer_value(descriptor), (descriptor, writes)


class Queue:
    """Commands gather in an encoder until `submit`, which reports the errors of them all."""

    def __init__(self, device: Any) -> None:
        self._device, self._calls = device, quick_calls()
        self._device_address, self._address = address_of(device), address_of(device.queue)
        self._open: int | None = None

    def write(self, buffer: Any, offset: int, data: NDArray[np.uint8]) -> None:
        """Takes effect before the next submission. Any thread may call it."""
        if len(data) > _MOST_QUICK_BYTES:
            self._device.queue.write_buffer(buffer, offset, data)
        else:
            self._calls.write(self._address, address_of(buffer), offset, data.tobytes(), len(data))

    def copy(self, source: Any, read_at: int, target: Any, written_at: int, size: int) -> None:
        self._calls.copy(self._encoder(), address_of(source), read_at, address_of(target), written_at, size)

    def resolve(self, queries: Any, count: int, target: Any) -> None:
        self._calls.resolve(self._encoder(), address_of(queries), 0, count, address_of(target), 0)

    def compute(
        self, descriptor: int, steps: Iterable[Bound], groups: Iterable[Groups], indirect: Any
    ) -> None:
        """Encodes one compute pass."""
        calls = self._calls
        set_pipeline, set_group, dispatch = calls.set_pipeline, calls.set_group, calls.dispatch
        handle = c_void_p(calls.begin_pass(self._encoder(), descriptor))
        try:
            for (pipeline, group), size in zip(steps, groups, strict=True):
                set_pipeline(handle, pipeline)
                set_group(handle, 0, group, _NO_OFFSETS, None)
                if isinstance(size, int):
                    calls.dispatch_indirect(handle, address_of(indirect), size)
                else:
                    dispatch(handle, *size)
            calls.end_pass(handle)
        finally:
            calls.release_pass(handle)

    def submit(self) -> None:
        ffi = library()[0]
        try:
            encoder = ffi.cast("WGPUCommandEncoder", self._encoder())
            commands = watched_calls().wgpuCommandEncoderFinish(encoder, ffi.NULL)
        finally:
            self.discard()
        try:
            self.send([commands])
        finally:
            self._calls.release_commands(pointer_value(commands))

    def send(self, command_buffers: Sequence[Any]) -> None:
        watched_calls().wgpuQueueSubmit(self._device.queue._internal, len(command_buffers), command_buffers)

    def discard(self) -> None:
        """Drops the commands that have not been submitted."""
        encoder, self._open = self._open, None
        if encoder is not None:
            self._calls.release_encoder(encoder)

    def _encoder(self) -> int:
        if self._open is None:
            self._open = self._calls.create_encoder(self._device_address, None)
        assert self._open is not None
        return self._open


class Mapping:
    """The start of a buffer, on its way into the host's memory. No submission may use it until `unmap`."""

    def __init__(self, device: Any, buffer: Any, size: int, *, to_write: bool) -> None:
        ffi, lib = library()
        self._device, self._buffer, self._size = device, buffer, size
        self._statuses: list[int] = []
        # No Python code may run in the callback: Ctrl+C during the wait would strike there, and be lost.
        # So it is a built-in method, which takes the first argument and leaves the others.
        callback = ffi.callback("void(uint32_t)", self._statuses.append)
        for other, statuses in _callbacks.copy().items():
            if statuses:
                _callbacks.pop(other, None)
        _callbacks[callback] = self._statuses
        request = ffi.new("WGPUBufferMapCallbackInfo *")
        request.mode = lib.WGPUCallbackMode_AllowProcessEvents
        request.callback = ffi.cast("WGPUBufferMapCallback", callback)
        mode = lib.WGPUMapMode_Write if to_write else lib.WGPUMapMode_Read
        watched_calls().wgpuBufferMapAsync(buffer._internal, mode, 0, size, request[0])

    def wait(self) -> NDArray[np.uint8]:
        """Polls on this thread. wgpu would wake one of its own to do so, which would then wake this one."""
        ffi, lib = library()
        while not self._statuses:
            watched_calls().wgpuDevicePoll(self._device._internal, True, ffi.NULL)
        if self._statuses != [lib.WGPUMapAsyncStatus_Success]:
            raise RuntimeError("Could not map a buffer.")
        if not (address := quick_calls().mapped_range(address_of(self._buffer), 0, self._size)):
            raise RuntimeError("A mapped buffer has no memory.")
        return np.frombuffer(ffi.buffer(ffi.cast("void *", address), self._size), np.uint8)

    def unmap(self) -> None:
        quick_calls().unmap(address_of(self._buffer))
