"""Keeps each kernel's bind group, and the uniform buffers of parameters."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gpu_pipeline.runtime.commands import Bound, Queue, bound
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.extents import TABLE_BYTES
from gpu_pipeline.runtime.plan import EXTENT, AllExtents, Array, Count, Kernel, Parameters, Resource
from gpu_pipeline.runtime.scratch import STORAGE_USAGE
from gpu_pipeline.runtime.transfers import write


class Bindings:
    def __init__(self, device: Device, queue: Queue) -> None:
        self._device, self._queue = device, queue
        self._uniforms: dict[Parameters, tuple[Any, Mapping[str, int] | None]] = {}
        self._groups: dict[Kernel, Any] = {}
        self._addresses: dict[Kernel, Bound] = {}
        self.buffers: dict[Array, Any] = {}
        self.extents = device.create_buffer("extents", TABLE_BYTES, f"{STORAGE_USAGE}|UNIFORM|INDIRECT")

    def use(self, buffers: Mapping[Array, Any]) -> None:
        """Names the buffers of the next recording's arrays. Others keep theirs."""
        moved = {array for array, buffer in buffers.items() if self.buffers.get(array, buffer) is not buffer}
        for kernel in [one for one in self._groups if not moved.isdisjoint(one.arrays)] if moved else ():
            del self._addresses[kernel], self._groups[kernel]
        self.buffers.update(buffers)

    def clear(self) -> None:
        for table in (self._addresses, self._groups, self.buffers):
            table.clear()

    def of(self, kernels: Iterable[Kernel]) -> list[Bound]:
        """The addresses of each kernel's pipeline and bind group."""
        known = self._addresses.get
        return [known(kernel) or self._bind(kernel) for kernel in kernels]

    def send(self, parameters: Parameters, values: Mapping[str, int] | None) -> Any:
        """Returns the parameters' buffer. Values that it already holds are not sent again."""
        if parameters not in self._uniforms:
            size = parameters.dtype.itemsize
            self._uniforms[parameters] = (
                self._device.create_buffer(parameters.name, size, "UNIFORM|COPY_DST"),
                None,
            )
        buffer, sent = self._uniforms[parameters]
        if values is not None and values != sent:
            record = np.zeros(1, parameters.dtype)
            for name, value in values.items():
                record[name] = value
            write(self._queue, buffer, 0, record)
            self._uniforms[parameters] = buffer, dict(values)
        return buffer

    def _bind(self, kernel: Kernel) -> Bound:
        compiled = self._device.compiled(kernel)
        entries = [
            {"binding": binding.number, "resource": self._view(kernel.resources[binding.name])}
            for binding in compiled.bindings
        ]
        self._groups[kernel] = self._device.native.create_bind_group(layout=compiled.layout, entries=entries)
        self._addresses[kernel] = bound(compiled.pipeline, self._groups[kernel])
        return self._addresses[kernel]

    def _view(self, resource: Resource) -> dict[str, Any]:
        if isinstance(resource, Count):
            return {
                "buffer": self.extents,
                "offset": resource.slot * EXTENT.itemsize,
                "size": EXTENT.itemsize,
            }
        if isinstance(resource, Parameters):
            buffer = self.send(resource, resource.fixed)
        else:
            buffer = self.extents if isinstance(resource, AllExtents) else self.buffers[resource]
        return {"buffer": buffer, "offset": 0, "size": buffer.size}
