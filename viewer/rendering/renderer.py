"""pygfx's renderer on an offscreen canvas, with a short cut for drafts."""

import threading
from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray
from pygfx.renderers.wgpu.engine.renderer import FlatScene
from pygfx.renderers.wgpu.engine.renderstate import get_renderstate
from pygfx.renderers.wgpu.engine.update import update_resource
from pygfx.resources._base import resource_update_registry
from rendercanvas.offscreen import RenderCanvas

from gpu_pipeline import toolkit
from viewer.geometry.cameras import Size
from viewer.rendering import device

# Held for every call of pygfx, since all its renderers share their state and their device.
PYGFX = threading.Lock()

_PIXELS_PER_ALIGNED_ROW = 64
# A depth map of this many samples fits a 128 MiB binding.
_MOST_SAMPLES = 30_000_000


class Renderer(gfx.WgpuRenderer):
    def __init__(self) -> None:
        try:
            # If pygfx were the one to fail here, it would stay half made, and fail obscurely the next time.
            device.start()
        except RuntimeError as error:
            raise device.NoAdapterError(str(error)) from error
        super().__init__(
            RenderCanvas(), pixel_filter="linear", ppaa="none", sort_objects=False, enable_events=False
        )
        self._queue = toolkit.DrawingQueue(self.device)
        self._target_views: toolkit.RenderTarget | None = None
        self._staging: Any = None
        self._picture_size = (0, 0)

    def resize(self, size: Size, pixel_ratio: float, draft: bool) -> None:
        """A final picture is drawn at twice the size, unless the screen is that dense already, or huge."""
        canvas = self.target
        if (canvas.get_logical_size(), canvas.get_pixel_ratio()) != (size, pixel_ratio):
            canvas.set_pixel_ratio(pixel_ratio)
            canvas.set_logical_size(*size)
        is_huge = 4 * size[0] * size[1] * pixel_ratio**2 > _MOST_SAMPLES
        self.pixel_scale = 1 if draft or pixel_ratio >= 2 or is_huge else 2

    def start(self, scene: gfx.Scene, lens: gfx.Camera) -> None:
        """In place of `render`, which lets go of the GIL five times for each object, and submits twice."""
        flat, size, logical_size = FlatScene(scene), self.physical_size, self.logical_size
        flat.sort()
        self._update_stdinfo_buffer(lens, size, logical_size, (1, 1, 0, 0))
        # pygfx keeps its pipelines only while this lives.
        self._state = get_renderstate(flat.lights, self._blender)
        flat.collect_pipelines_container_groups(self._state)
        flat.call_bake_functions(lens, logical_size)
        for resource in resource_update_registry.get_syncable_resources(flush=True):
            update_resource(resource)
        try:
            with self._queue.rendering(self._target_of(size)) as drawing:
                for _, containers in flat.iter_render_pipelines_per_pass_type():
                    for container in containers:
                        container.draw(drawing, self._state)
            if self.pixel_scale == 1:
                # With nothing to filter, reading pygfx's own target saves a pass over every pixel.
                self._copy_out(self._blender.get_texture("color"))
            else:
                self._queue.submit()
                self.flush()
                self._copy_out(self.target.get_context("wgpu").get_current_texture())
        finally:
            self._queue.discard()

    def wait_for_pixels(self) -> NDArray[np.uint8]:
        """The picture that `start` began. It uses no state of pygfx, so another view may draw meanwhile."""
        width, height = self._picture_size
        mapping = toolkit.Mapping(self.device, self._staging, self._staging.size, to_write=False)
        rows = mapping.wait().reshape(height, -1, 4)
        try:
            pixels = toolkit.pooled_empty((height, width, 4), np.uint8)
            pixels[:] = rows[:, :width]
            return pixels
        finally:
            mapping.unmap()

    def picks_within(self, low: Size, high: Size) -> NDArray[np.uint64]:
        """(rows, columns): what shaders wrote to the pick target, in the box from `low` to `high`."""
        width, height = high[0] - low[0], high[1] - low[1]
        data = self.device.queue.read_texture(
            {"texture": self._blender.get_texture("pick"), "origin": (*low, 0)},
            {"bytes_per_row": 8 * width},
            (width, height, 1),
        )
        return np.frombuffer(data, np.uint64).reshape(height, width)

    def _target_of(self, size: Size) -> toolkit.RenderTarget:
        if self._target_views is None or self._target_views.size != size:
            self._target_views = None
            self._blender.ensure_target_size(size)
            *colours, depth = map(self._blender._get_texture_view_for_rendering, ("color", "pick", "depth"))
            self._target_views = toolkit.RenderTarget(colours, depth, clears=True)
        return self._target_views

    def _copy_out(self, texture: Any) -> None:
        """Reuses one staging buffer: on some GPUs a fresh one costs tens of milliseconds."""
        width, height = self._picture_size = texture.size[:2]
        row = 4 * _PIXELS_PER_ALIGNED_ROW * -(-width // _PIXELS_PER_ALIGNED_ROW)
        if self._staging is None or self._staging.size != row * height:
            usage = wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ
            self._staging = self.device.create_buffer(size=row * height, usage=usage)
        self._queue.copy_texture(texture, self._staging, row)
        self._queue.submit()
