"""The commands that the views need beyond the engine's. Like those, they keep the GIL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gpu_pipeline.runtime.commands import Groups, Queue, bound, pass_descriptor
from gpu_pipeline.runtime.native import address_of, library, pointer_value, quick_calls


class RenderTarget:
    """The textures that a pass draws into. With `clears` it starts from zeros, and the farthest depth."""

    def __init__(self, colours: Sequence[Any], depth: Any = None, *, clears: bool) -> None:
        """`colours` and `depth` are views of textures."""
        ffi, lib = library()
        load, store = lib.WGPULoadOp_Clear if clears else lib.WGPULoadOp_Load, lib.WGPUStoreOp_Store
        each = {"loadOp": load, "storeOp": store, "depthSlice": lib.WGPU_DEPTH_SLICE_UNDEFINED}
        rows = ffi.new("WGPURenderPassColorAttachment[]", [each | {"view": one._internal} for one in colours])
        depths = ffi.NULL
        if depth is not None:
            fields = {"view": depth._internal, "depthLoadOp": load, "depthStoreOp": store}
            depths = ffi.new("WGPURenderPassDepthStencilAttachment *", fields | {"depthClearValue": 1})
        descriptor = ffi.new("WGPURenderPassDescriptor *")
        descriptor.colorAttachments, descriptor.colorAttachmentCount = rows, len(colours)
        descriptor.depthStencilAttachment = depths
        self.size: tuple[int, int] = colours[0].texture.size[:2]
        self.address, self._kept_alive = pointer_value(descriptor), (descriptor, rows, depths, colours, depth)


class RenderPass:
    """As much of wgpu's encoder of a render pass as pygfx calls, without dynamic offsets."""

    def __init__(self, handle: int) -> None:
        self._handle, self._calls = handle, quick_calls()

    def set_pipeline(self, pipeline: Any) -> None:
        self._calls.set_render_pipeline(self._handle, address_of(pipeline))

    def set_bind_group(self, number: int, group: Any, offsets: Sequence[int] = (), *_: int) -> None:
        assert not offsets
        self._calls.set_render_group(self._handle, number, address_of(group), 0, None)

    def draw(self, vertices: int, instances: int = 1, first_vertex: int = 0, first_instance: int = 0) -> None:
        self._calls.draw(self._handle, vertices, instances, first_vertex, first_instance)

    def draw_indirect(self, buffer: Any, offset: int) -> None:
        self._calls.draw_indirect(self._handle, address_of(buffer), offset)


class DrawingQueue(Queue):
    def __init__(self, device: Any) -> None:
        super().__init__(device)
        self._untimed = pass_descriptor()

    @property
    def is_empty(self) -> bool:
        """Whether no command waits to be submitted."""
        return self._open is None

    def clear(self, buffer: Any) -> None:
        self._calls.clear(self._encoder(), address_of(buffer), 0, buffer.size)

    def dispatch(self, steps: Sequence[tuple[Any, Any, Groups]], indirect: Any) -> None:
        """One pass of pipelines, each with its bind group and its size."""
        pairs = [bound(pipeline, group) for pipeline, group, _ in steps]
        self.compute(self._untimed[0], pairs, [size for *_, size in steps], indirect)

    @contextmanager
    def rendering(self, target: RenderTarget) -> Iterator[RenderPass]:
        handle = self._calls.begin_render(self._encoder(), target.address)
        try:
            yield RenderPass(handle)
            self._calls.end_render(handle)
        finally:
            self._calls.release_render(handle)

    def copy_texture(self, texture: Any, buffer: Any, row_bytes: int) -> None:
        ffi = library()[0]
        layout = {"bytesPerRow": row_bytes, "rowsPerImage": texture.size[1]}
        arguments = (
            ffi.new("WGPUTexelCopyTextureInfo *", {"texture": texture._internal}),
            ffi.new("WGPUTexelCopyBufferInfo *", {"layout": layout, "buffer": buffer._internal}),
            ffi.new("WGPUExtent3D *", texture.size),
        )
        self._calls.copy_texture(self._encoder(), *map(pointer_value, arguments))
