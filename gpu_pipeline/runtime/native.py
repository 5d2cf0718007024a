"""The ways beneath wgpu's public interface, and so a reason why its version is pinned."""

import copy
import ctypes
import re
from functools import cache
from types import SimpleNamespace
from typing import Any

_KINDS_OF_TYPE = ("typedef", "struct", "union", "enum")


def timestamp_period(device: Any) -> float:
    """The nanoseconds in a tick of the device's clock. wgpu has no accessor, and GPUs differ."""
    return float(library()[1].wgpuQueueGetTimestampPeriod(device.queue._internal))


def pointer_value(pointer: Any) -> int:
    return int(library()[0].cast("uintptr_t", pointer))


def address_of(native: Any) -> int:
    """The address of one of wgpu's objects, which must be kept alive while that is in use."""
    try:
        address: int = native._address
    except AttributeError:
        address = native._address = pointer_value(native._internal)
    return address


@cache
def parse_type_names_quickly() -> None:
    """Saves a second or two of every start, in which wgpu names up to eighty C types for the first time.

    For each name, cffi would parse all of wgpu's typedefs again. It needs only those that the name mentions.
    """
    parser = library()[0]._parser

    def parse_type(name: str) -> Any:
        keys = {f"{kind} {word}" for word in re.findall(r"\w+", name) for kind in _KINDS_OF_TYPE}
        narrow = copy.copy(parser)
        narrow._declarations = {key: parser._declarations[key] for key in keys & parser._declarations.keys()}
        return type(parser).parse_type(narrow, name)

    parser.parse_type = parse_type


@cache
def watched_calls() -> Any:
    """wgpu's C functions, wrapped to raise the errors that they report. They let go of the GIL."""
    from wgpu.backends.wgpu_native._api import libf

    return libf


@cache
def quick_calls() -> SimpleNamespace:
    """C functions that keep the GIL. A pass reports its errors when the encoder is finished."""
    lib, handle, word, size = library()[1], ctypes.c_void_p, ctypes.c_uint32, ctypes.c_uint64

    def quick(name: str, *arguments: Any, result: Any = None) -> Any:
        address = pointer_value(getattr(lib, f"wgpu{name}"))
        return ctypes.PYFUNCTYPE(result, handle, *arguments)(address)

    def watched(name: str, *arguments: Any, result: Any = None) -> Any:
        return watched_calls()._make_proxy_func(name, quick(name, *arguments, result=result))

    def unconverted(name: str) -> Any:
        """Twice as quick. Its arguments are ctypes' own objects, or whole numbers of 32 bits."""
        function = quick(name)
        function.argtypes = None
        return function

    length = ctypes.c_size_t
    return SimpleNamespace(
        write=watched("QueueWriteBuffer", handle, size, ctypes.c_char_p, length),
        mapped_range=watched("BufferGetMappedRange", length, length, result=handle),
        unmap=watched("BufferUnmap"),
        create_encoder=watched("DeviceCreateCommandEncoder", handle, result=handle),
        copy=watched("CommandEncoderCopyBufferToBuffer", handle, size, handle, size, size),
        resolve=watched("CommandEncoderResolveQuerySet", handle, word, word, handle, size),
        begin_pass=watched("CommandEncoderBeginComputePass", handle, result=handle),
        set_pipeline=unconverted("ComputePassEncoderSetPipeline"),
        set_group=unconverted("ComputePassEncoderSetBindGroup"),
        dispatch=unconverted("ComputePassEncoderDispatchWorkgroups"),
        dispatch_indirect=quick("ComputePassEncoderDispatchWorkgroupsIndirect", handle, size),
        end_pass=watched("ComputePassEncoderEnd"),
        release_pass=quick("ComputePassEncoderRelease"),
        clear=watched("CommandEncoderClearBuffer", handle, size, size),
        copy_texture=watched("CommandEncoderCopyTextureToBuffer", handle, handle, handle),
        begin_render=watched("CommandEncoderBeginRenderPass", handle, result=handle),
        set_render_pipeline=quick("RenderPassEncoderSetPipeline", handle),
        set_render_group=quick("RenderPassEncoderSetBindGroup", word, handle, length, handle),
        draw=quick("RenderPassEncoderDraw", word, word, word, word),
        draw_indirect=quick("RenderPassEncoderDrawIndirect", handle, size),
        end_render=watched("RenderPassEncoderEnd"),
        release_render=quick("RenderPassEncoderRelease"),
        release_encoder=quick("CommandEncoderRelease"),
        release_commands=quick("CommandBufferRelease"),
    )


@cache
def library() -> tuple[Any, Any]:
    from wgpu.backends.wgpu_native._ffi import ffi, lib  # Slow to import, and the cpu engine does without it.

    return ffi, lib
