"""A device of the slicer's own, with its compiled kernels."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.runtime.adapters import Adapter, native_adapters
from gpu_pipeline.runtime.errors import DeviceError, NoMemoryError, PlanError
from gpu_pipeline.runtime.native import timestamp_period
from gpu_pipeline.runtime.plan import PORTABLE_LIMITS, Kernel, check_plan
from gpu_pipeline.runtime.wgsl import Binding, WgslSource

_BUFFER_TYPES = {"uniform": "uniform", "read": "read-only-storage", "read_write": "storage"}
# Kernels index with 32 bits, and some drivers compute byte offsets in signed ones.
_MOST_BINDING_BYTES = (1 << 31) - 256
_NO_MEMORY = re.compile(r"not enough memory|out ?of ?memory|^MemoryError", re.IGNORECASE)
_LOST = re.compile(r"device (is |was )?lost", re.IGNORECASE)


@dataclass(frozen=True)
class Compiled:
    pipeline: Any
    layout: Any
    bindings: list[Binding]


@contextmanager
def device_errors(native: Any = None, subject: str = "The GPU refused a command") -> Iterator[None]:
    """Tells the device's trouble from our own bugs, though wgpu reports both as validation errors."""
    import wgpu

    try:
        yield
    except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError, MemoryError) as error:
        detail = str(error).strip().splitlines()[-1].strip() if str(error).strip() else type(error).__name__
        if _NO_MEMORY.search(f"{type(error).__name__} {error}"):
            raise NoMemoryError(f"The GPU ran out of memory ({detail}).") from error
        is_refusal = isinstance(error, wgpu.GPUError | wgpu.GPUPipelineError) and not _LOST.search(str(error))
        if is_refusal and is_alive(native):
            raise PlanError(f"{subject}: {error}") from error
        raise DeviceError(f"The GPU device was lost or refused the work ({detail}).") from error


def is_alive(native: Any) -> bool:
    """Whether a device still works. A lost one can make nothing, however small."""
    import wgpu

    try:
        return native is not None and native.create_bind_group_layout(entries=[]) is not None
    except (wgpu.GPUError, RuntimeError):
        return False


class Device:
    def __init__(self, adapter: Adapter, *, portable: bool = False) -> None:
        """`portable` asks for WebGPU's default limits, and does without native 64-bit integers."""
        self.adapter = adapter
        native = native_adapters()[adapter.number]
        features = {"timestamp-query", *(() if portable else ["shader-int64"])} & native.features
        with device_errors():
            self.native = native.request_device_sync(
                label="Layerscope slicer",
                required_features=sorted(features),
                required_limits=PORTABLE_LIMITS if portable else {},
            )
        self.limits: dict[str, int] = self.native.limits
        sizes = self.limits["max-storage-buffer-binding-size"], self.limits["max-buffer-size"]
        self.most_binding_bytes = min(*sizes, _MOST_BINDING_BYTES) // 256 * 256
        self.nanoseconds_per_tick = timestamp_period(self.native) if "timestamp-query" in features else None
        self._native_int64 = "shader-int64" in features
        self._shaders: dict[tuple[str, ...], WgslSource] = {}
        self._compiled: dict[tuple[str, ...], Compiled] = {}
        self._checked: set[Kernel] = set()

    def prepare(self, kernels: Iterable[Kernel]) -> None:
        """Checks and compiles the kernels that are new."""
        new = [kernel for kernel in dict.fromkeys(kernels) if kernel not in self._checked]
        if not new:
            return
        for kernel in new:
            if kernel.sources not in self._shaders:
                self._shaders[kernel.sources] = WgslSource(kernel.sources, native_int64=self._native_int64)
            check_plan(kernel, self._shaders[kernel.sources], self.limits)
        missing = list({kernel.sources for kernel in new} - self._compiled.keys())
        self._compiled.update(zip(missing, map_threads(self._compile, missing), strict=True))
        self._checked.update(new)

    def compiled(self, kernel: Kernel) -> Compiled:
        return self._compiled[kernel.sources]

    def create_buffer(self, label: str, size: int, usage: str) -> Any:
        # A binding of no bytes aborts the process.
        return self.native.create_buffer(label=label, size=max(16, size + -size % 16), usage=usage)

    def _compile(self, sources: tuple[str, ...]) -> Compiled:
        with device_errors(self.native, f"Kernel {sources[-1]} does not compile"):
            return self._create_pipeline(sources[-1], self._shaders[sources])

    def _create_pipeline(self, label: str, shader: WgslSource) -> Compiled:
        bindings = shader.bindings
        layout = self.native.create_bind_group_layout(
            entries=[
                {
                    "binding": one.number,
                    "visibility": "COMPUTE",
                    "buffer": {"type": _BUFFER_TYPES[one.access]},
                }
                for one in bindings
            ]
        )
        pipeline = self.native.create_compute_pipeline(
            label=label,
            layout=self.native.create_pipeline_layout(bind_group_layouts=[layout]),
            compute={
                "module": self.native.create_shader_module(label=label, code=shader.code),
                "entry_point": "main",
            },
        )
        return Compiled(pipeline, layout, bindings)
