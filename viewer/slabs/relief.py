"""The pygfx object behind relief.wgsl, which puts a depth map into a picture."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray
from pygfx.renderers.wgpu import Binding, register_wgpu_render_function
from pygfx.utils import unpack_bitfield

from viewer.shading import StyledShader, linear, lit_source
from viewer.sketch import QUEUE, Sketch
from viewer.slabs.raster import DepthMap
from viewer.slabs.viewpoint import Viewpoint

TAGS = 32
# In logical pixels: paint spreads beyond what it is on.
_BOX_MARGIN = 6


class _Material(gfx.Material):
    uniform_type: ClassVar = dict(
        gfx.Material.uniform_type,
        colours=f"{TAGS}*4xf4",
        box="4xf4",
        **dict.fromkeys(("focal", "thickness", "true_steps", "low", "high", "on_ghost"), "f4"),
    )

    def __init__(self, style: str) -> None:
        super().__init__(
            alpha_mode="blend",
            render_queue=QUEUE,
            depth_test=style != "selected",
            depth_write=style == "lit",
            pick_write=style != "lit",
        )
        self.style = style


class _Relief(gfx.WorldObject):
    draw_arguments = (6, 1, 0, 0)


def draw_relief(
    sketch: Sketch,
    style: str,
    depth_map: DepthMap,
    viewpoint: Viewpoint,
    bounds: NDArray[np.float64],
    colours: Sequence[str],
    **uniforms: float,
) -> int:
    """`colours` are palette names, by tag. Only the part of the picture that `bounds` cover is visited.

    Returns the pygfx id by which picks know it.
    """
    relief = sketch.take(f"relief {style}", lambda: _Relief(gfx.Geometry(), _Material(style)))
    if getattr(relief.geometry, "depth_map", None) is not depth_map.buffer:
        relief.geometry.depth_map = depth_map.buffer
    data = relief.material.uniform_buffer.data
    data["colours"][: len(colours)] = [linear(sketch.palette[colour]) for colour in colours]
    data["box"], data["focal"] = _box(viewpoint, bounds), viewpoint.focal[1]
    for name, value in uniforms.items():
        data[name] = value
    relief.material.uniform_buffer.update_full()
    return int(relief.id)


def picked_paint(pick: int, column: int, row: int, viewpoint: Viewpoint) -> tuple[NDArray[np.float64], int]:
    """The point and the tag of the paint that wrote `pick` to a sample."""
    fields = unpack_bitfield(pick, id=20, tag=5, nearness=26, right=6, down=6)
    nearness = float(np.array(fields["nearness"] * TAGS, np.uint32).view(np.float32))
    point = viewpoint.point_at(column + fields["right"] - 32, row + fields["down"] - 32, 1 / nearness)
    return point, fields["tag"]


def _box(viewpoint: Viewpoint, bounds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Two opposite corners, from −1 to 1."""
    corners = bounds[np.indices((2, 2, 2)).reshape(3, -1).T, [0, 1, 2]]
    pixels = viewpoint.camera.to_pixels(corners, viewpoint.size)
    if np.isnan(pixels).any():
        return np.array([-1.0, -1, 1, 1])
    box = np.array([pixels.min(axis=0) - _BOX_MARGIN, pixels.max(axis=0) + _BOX_MARGIN])
    return np.clip((2 * box / viewpoint.size - 1) * [1, -1], -1, 1).ravel()


@register_wgpu_render_function(_Relief, _Material)
class _Shader(StyledShader):
    def __init__(self, relief: _Relief) -> None:
        super().__init__(relief)
        self["taps"] = (-3, -2, -1, 1, 2, 3)

    def own_bindings(self, relief: _Relief) -> list[Binding]:
        return [Binding("s_depth_map", "buffer/read_only_storage", relief.geometry.depth_map, "FRAGMENT")]

    def get_code(self) -> str:
        return lit_source("slabs/relief.wgsl")
