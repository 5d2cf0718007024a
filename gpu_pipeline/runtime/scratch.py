"""Keeps scratch buffers from one recording to the next, within a budget."""

from typing import Any

from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import TooLargeError
from gpu_pipeline.runtime.plan import Array

STORAGE_USAGE = "STORAGE|COPY_SRC|COPY_DST"
# Headroom, so that a slightly larger batch does not allocate again.
_GROWTH = 1.125


class Scratch:
    def __init__(self, device: Device, budget: int) -> None:
        self._device, self._budget = device, budget
        self.buffers: dict[Array, Any] = {}

    @property
    def bytes_used(self) -> int:
        return sum(buffer.size for buffer in list(self.buffers.values()))

    def provide(self, needs: dict[Array, int], carried: set[Array], other_bytes: int) -> bool:
        """Gives each array at least its bytes; carried ones stay as they are. True if any buffer changed."""
        held = {array: buffer.size for array, buffer in self.buffers.items()}
        needs = {array: size + -size % 16 for array, size in needs.items() if array not in carried}
        if max(needs.values(), default=0) > self._device.most_binding_bytes:
            raise TooLargeError
        grown = {
            array: min(int(size * _GROWTH) // 16 * 16, self._device.most_binding_bytes)
            for array, size in needs.items()
            if size > held.get(array, 0)
        }
        kept = {array: held[array] for array in carried}
        in_use = {array: held[array] for array in needs if array in held}
        for sizes in (held | grown, kept | in_use | grown, kept | needs):
            if sum(sizes.values()) + other_bytes <= self._budget:
                break
        else:
            raise TooLargeError
        for array, size in held.items():
            if sizes.get(array) != size:
                self.buffers.pop(array).destroy()
        for array in sizes.keys() - self.buffers.keys():
            self.buffers[array] = self._device.create_buffer(array.name, sizes[array], STORAGE_USAGE)
        return sizes != held
