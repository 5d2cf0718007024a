"""Keeps each kernel's bind group, and the uniform buffers of parameters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.extents import TABLE_BYTES
from gpu_pipeline.runtime.plan import EXTENT, AllExtents, Array, Count, Kernel, Parameters, Resource
from gpu_pipeline.runtime.scratch import STORAGE_USAGE
from gpu_pipeline.runtime.transfers import write


class Bindings:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._uniforms: dict[Parameters, tuple[Any, Mapping[str, int] | None]] = {}
        self._groups: dict[Kernel, tuple[Any, Any]] = {}
        self.buffers: dict[Array, Any] = {}
        self.version = 0
        """Rises whenever a bind group is dropped."""
        self.extents = device.create_buffer("extents", TABLE_BYTES, f"{STORAGE_USAGE}|UNIFORM|INDIRECT")

    def use(self, buffers: Mapping[Array, Any]) -> None:
        """Names the buffer of every array of the next recording."""
        moved = {array for array, buffer in buffers.items() if self.buffers.get(array, buffer) is not buffer}
        if moved:
            self._groups = {one: group for one, group in self._groups.items() if moved.isdisjoint(one.arrays)}
            self.version += 1
        self.buffers.update(buffers)

    def clear(self) -> None:
        self._groups.clear()
        self.buffers.clear()

    def of(self, kernel: Kernel) -> tuple[Any, Any]:
        """The kernel's pipeline and bind group."""
        if (known := self._groups.get(kernel)) is None:
            compiled = self._device.compiled(kernel)
            entries = [
                {"binding": binding.number, "resource": self._view(kernel.resources[binding.name])}
                for binding in compiled.bindings
            ]
            group = self._device.native.create_bind_group(layout=compiled.layout, entries=entries)
            known = self._groups[kernel] = compiled.pipeline, group
        return known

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
            write(self._device, buffer, 0, record)
            self._uniforms[parameters] = buffer, dict(values)
        return buffer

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
