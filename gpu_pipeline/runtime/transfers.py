"""Moves bytes to and from the device. Reads go through kept staging buffers: a new one can take 50 ms."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import chunks, map_threads, start_copying
from gpu_pipeline.runtime.commands import Mapping, Queue
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import TooLargeError

_ALIGNMENT = 16
_WRITE_CHUNK_BYTES = 4 << 20

Bytes = NDArray[np.uint8]


def write(queue: Queue, buffer: Any, offset: int, data: NDArray[Any]) -> None:
    flat = data.reshape(-1).view(np.uint8)
    if 0 < len(flat) <= _WRITE_CHUNK_BYTES:
        queue.write(buffer, offset, flat)
        return
    map_threads(
        lambda part: queue.write(buffer, offset + part.start, flat[part]),
        chunks(len(flat), _WRITE_CHUNK_BYTES),
    )


class Staging:
    """One buffer, used in a cycle: `record`, a submission, `wait`, any `deliver`, and `release`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._deliveries: list[tuple[Bytes, Bytes]] = []
        self._buffer = self._new_buffer(1 << 16)
        self._mapping: Mapping | None = None

    @property
    def has_deliveries(self) -> bool:
        return bool(self._deliveries)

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

    def record(self, queue: Queue, sources: Sequence[Any], sizes: Sequence[int]) -> None:
        self.release()
        if (size := self.bytes_after(sizes)) != self._buffer.size:
            self._buffer.destroy()
            self._buffer = self._new_buffer(size)
        for source, offset, size in zip(sources, _offsets(sizes), sizes, strict=False):
            if size:
                queue.copy(source, 0, self._buffer, offset, size)

    def wait(self, sizes: Sequence[int]) -> list[Bytes]:
        """The start of each source, as views that die at `release`."""
        *offsets, total = _offsets(sizes)
        self._mapping = Mapping(self._device.native, self._buffer, total, to_write=False)
        mapped = self._mapping.wait()
        return [mapped[offset : offset + size] for offset, size in zip(offsets, sizes, strict=True)]

    def deliver(self, parts: Sequence[tuple[NDArray[Any], Bytes]]) -> None:
        """Each target is filled from its part at `release`, when the device may have other work to do.

        Threads that began at once would take the GIL from the one that prepares that work.
        """
        self._deliveries = [(one.reshape(-1).view(np.uint8), part[: one.nbytes]) for one, part in parts]

    def release(self) -> None:
        deliveries, self._deliveries = self._deliveries, []
        if deliveries:
            start_copying(deliveries).finish()
        mapping, self._mapping = self._mapping, None
        if mapping:
            mapping.unmap()

    def _new_buffer(self, size: int) -> Any:
        return self._device.create_buffer("read staging", size, "MAP_READ|COPY_DST")


def _offsets(sizes: Sequence[int]) -> list[int]:
    return list(accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0))
