"""Moves bytes to and from the device. Reads go through kept staging buffers: a new one can take 50 ms."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import Spread, chunks, map_threads, start_copying
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import TooLargeError

_ALIGNMENT = 16
_WRITE_CHUNK_BYTES = 4 << 20

Bytes = NDArray[np.uint8]


def write(device: Device, buffer: Any, offset: int, data: NDArray[Any]) -> None:
    flat = data.reshape(-1).view(np.uint8)
    if 0 < len(flat) <= _WRITE_CHUNK_BYTES:
        device.native.queue.write_buffer(buffer, offset, flat)
        return
    map_threads(
        lambda part: device.native.queue.write_buffer(buffer, offset + part.start, flat[part]),
        chunks(len(flat), _WRITE_CHUNK_BYTES),
    )


class Staging:
    """One buffer, used in a cycle: `record`, a submission, `wait`, any `deliver`, and `release`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._delivery: Spread[Any, None] | None = None
        self._buffer = self._new_buffer(1 << 16)
        self._mapped = False

    @property
    def bytes_used(self) -> int:
        return self._buffer.size

    def bytes_after(self, sizes: Sequence[int]) -> int:
        """What will be held once reads of these sizes have been made."""
        need = _offsets(sizes)[-1]
        if need > self._device.most_binding_bytes:
            raise TooLargeError(need, self._device.most_binding_bytes)
        if need <= self._buffer.size:
            return self._buffer.size
        return min(need + need // 8 // _ALIGNMENT * _ALIGNMENT, self._device.most_binding_bytes)

    def record(self, encoder: Any, sources: Sequence[Any], sizes: Sequence[int]) -> None:
        self.release()
        if (size := self.bytes_after(sizes)) != self._buffer.size:
            self._buffer.destroy()
            self._buffer = self._new_buffer(size)
        for source, offset, size in zip(sources, _offsets(sizes), sizes, strict=False):
            if size:
                encoder.copy_buffer_to_buffer(source, 0, self._buffer, offset, size)

    def wait(self, sizes: Sequence[int], meanwhile: Callable[[], None]) -> list[Bytes]:
        """The start of each source, as views that die at `release`."""
        *offsets, total = _offsets(sizes)
        # Plain READ would make a submission of its own first.
        mapping = self._buffer.map_async("READ_NOSYNC", 0, total)
        meanwhile()
        mapping.sync_wait()
        self._mapped = True
        mapped = np.frombuffer(self._buffer.read_mapped(0, total, copy=False), np.uint8)
        return [mapped[offset : offset + size] for offset, size in zip(offsets, sizes, strict=True)]

    def deliver(self, parts: Sequence[tuple[NDArray[Any], Bytes]]) -> None:
        """Other threads begin to fill each target from its part. They are done by the end of `release`."""
        targets = [(target.reshape(-1).view(np.uint8), part[: target.nbytes]) for target, part in parts]
        self._delivery = start_copying(targets)

    def release(self) -> None:
        if delivery := self._delivery:
            self._delivery = None
            delivery.finish()
        if self._mapped:
            self._mapped = False
            self._buffer.unmap()

    def close(self) -> None:
        if self._delivery:
            self._delivery.stop()

    # Threads must not go on reading a buffer that is freed.
    __del__ = close

    def _new_buffer(self, size: int) -> Any:
        return self._device.create_buffer("read staging", size, "MAP_READ|COPY_DST")


def _offsets(sizes: Sequence[int]) -> list[int]:
    return list(accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0))
