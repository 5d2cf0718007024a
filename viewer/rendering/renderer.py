"""pygfx's renderer on an offscreen canvas, with a short cut for drafts."""

import threading
from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import NDArray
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
        # Called directly: the canvas's draw function would swallow an error and show the old picture.
        self.render(scene, lens, clear=True, flush=self.pixel_scale != 1)
        if self.pixel_scale != 1:
            self._copy_out(self.target.get_context("wgpu").get_current_texture())
        else:
            # With nothing to filter, reading pygfx's own target saves a pass over every pixel.
            self._renders_since_last_flush = 0
            self._copy_out(self._blender.get_texture("color"))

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

    def _copy_out(self, texture: Any) -> None:
        """Reuses one staging buffer: on some GPUs a fresh one costs tens of milliseconds."""
        width, height = self._picture_size = texture.size[:2]
        row = 4 * _PIXELS_PER_ALIGNED_ROW * -(-width // _PIXELS_PER_ALIGNED_ROW)
        if self._staging is None or self._staging.size != row * height:
            usage = wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ
            self._staging = self.device.create_buffer(size=row * height, usage=usage)
        encoder = self.device.create_command_encoder()
        encoder.copy_texture_to_buffer(
            {"texture": texture}, {"buffer": self._staging, "bytes_per_row": row}, texture.size
        )
        self.device.queue.submit([encoder.finish()])
