"""All that goes beneath wgpu's public interface, and so a reason why its version is pinned."""

import copy
import ctypes
import re
from collections.abc import Callable
from functools import cache
from typing import Any

_KINDS_OF_TYPE = ("typedef", "struct", "union", "enum")


def timestamp_period(device: Any) -> float:
    """The nanoseconds in a tick of the device's clock. wgpu has no accessor, and GPUs differ."""
    return float(_library()[1].wgpuQueueGetTimestampPeriod(device.queue._internal))


def kernel_launcher(compute_pass: Any) -> Callable[[Any, Any, tuple[int, int, int] | None], None]:
    """Sets a pipeline and its bind group, and dispatches any groups, in a third of the time that wgpu takes.

    Its wrappers watch each call for errors, but a pass reports all its errors when the encoder is finished.
    """
    handle, (set_pipeline, set_group, dispatch) = _address(compute_pass._internal), _encoder_calls()

    def launch(pipeline: Any, group: Any, groups: tuple[int, int, int] | None) -> None:
        set_pipeline(handle, _address(pipeline._internal))
        set_group(handle, 0, _address(group._internal), 0, None)
        if groups:
            dispatch(handle, *groups)

    return launch


def writable_view(buffer: Any, size: int) -> memoryview:
    """The memory of a buffer that is mapped for writing. wgpu would only copy into it, holding the GIL."""
    ffi, lib = _library()
    if (address := lib.wgpuBufferGetMappedRange(buffer._internal, 0, size)) == ffi.NULL:
        raise RuntimeError("A mapped buffer has no memory.")
    return memoryview(ffi.buffer(address, size))


@cache
def parse_type_names_quickly() -> None:
    """Saves a second or two of every start, in which wgpu names up to eighty C types for the first time.

    For each name, cffi would parse all of wgpu's typedefs again. It needs only those that the name mentions.
    """
    parser = _library()[0]._parser

    def parse_type(name: str) -> Any:
        keys = {f"{kind} {word}" for word in re.findall(r"\w+", name) for kind in _KINDS_OF_TYPE}
        narrow = copy.copy(parser)
        narrow._declarations = {key: parser._declarations[key] for key in keys & parser._declarations.keys()}
        return type(parser).parse_type(narrow, name)

    parser.parse_type = parse_type


@cache
def _encoder_calls() -> tuple[Any, ...]:
    """wgpu's C functions, wrapped to keep the GIL: a call takes 1 µs, and winning the GIL back hundreds."""
    lib, handle, number = _library()[1], ctypes.c_void_p, ctypes.c_uint32
    return tuple(
        ctypes.PYFUNCTYPE(None, handle, *arguments)(_address(function))
        for function, arguments in (
            (lib.wgpuComputePassEncoderSetPipeline, [handle]),
            (lib.wgpuComputePassEncoderSetBindGroup, [number, handle, ctypes.c_size_t, handle]),
            (lib.wgpuComputePassEncoderDispatchWorkgroups, [number] * 3),
        )
    )


def _address(pointer: Any) -> int:
    return int(_library()[0].cast("uintptr_t", pointer))


@cache
def _library() -> tuple[Any, Any]:
    from wgpu.backends.wgpu_native._ffi import ffi, lib  # Slow to import, and the cpu engine does without it.

    return ffi, lib
