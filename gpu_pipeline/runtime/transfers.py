"""Moves bytes to and from the device. Reads go through a kept staging buffer: a new one can take 50 ms."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import TooLargeError

_ALIGNMENT = 16


class Transfers:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._reading = device.create_buffer("read staging", 1 << 16, "MAP_READ|COPY_DST")

    @property
    def bytes_used(self) -> int:
        return self._reading.size

    def bytes_after(self, read_sizes: list[int]) -> int:
        """What will be held once reads of these sizes have been made."""
        need = _offsets(read_sizes)[-1]
        if need > self._device.most_binding_bytes:
            raise TooLargeError
        if need <= self._reading.size:
            return self._reading.size
        return min(need + need // 8 // _ALIGNMENT * _ALIGNMENT, self._device.most_binding_bytes)

    def write(self, buffer: Any, offset: int, data: NDArray[Any]) -> None:
        if data.size:
            self._device.native.queue.write_buffer(buffer, offset, data.reshape(-1).view(np.uint8))

    @contextmanager
    def submit_and_read(
        self, encoder: Any, sources: list[Any], sizes: list[int]
    ) -> Iterator[list[NDArray[np.uint8]]]:
        """Yields the start of each source as the encoder leaves it. The views die with the block."""
        if (size := self.bytes_after(sizes)) != self._reading.size:
            self._reading.destroy()
            self._reading = self._device.create_buffer("read staging", size, "MAP_READ|COPY_DST")
        *offsets, total = _offsets(sizes)
        for source, offset, size in zip(sources, offsets, sizes, strict=True):
            if size:
                encoder.copy_buffer_to_buffer(source, 0, self._reading, offset, size)
        self._device.native.queue.submit([encoder.finish()])
        self._reading.map_sync("READ", 0, total)
        try:
            mapped = np.frombuffer(self._reading.read_mapped(0, total, copy=False), np.uint8)
            yield [mapped[offset : offset + size] for offset, size in zip(offsets, sizes, strict=True)]
        finally:
            self._reading.unmap()


def _offsets(sizes: list[int]) -> list[int]:
    return list(accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0))
