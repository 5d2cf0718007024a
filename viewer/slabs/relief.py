"""The pygfx object behind relief.wgsl, which puts a depth map into a picture."""

from collections.abc import Sequence
from itertools import product
from typing import ClassVar

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray
from pygfx.renderers.wgpu import Binding
from pygfx.utils import unpack_bitfield

from viewer.rendering.shading import QUEUE, Shaded, Uniforms, linear
from viewer.rendering.sketch import Pick, Sketch
from viewer.slabs.raster import DepthMap
from viewer.slabs.viewpoint import Viewpoint

TAGS = 32
# Logical pixels added around the bounds, since paint spreads beyond what it is on.
_BOX_MARGIN = 6


class _ReliefShading(Uniforms):
    sources = ("rendering/light.wgsl", "slabs/relief.wgsl")
    uniform_type: ClassVar = dict(
        gfx.Material.uniform_type,
        colours=f"{TAGS}*4xf4",
        box="4xf4",
        **dict.fromkeys(("focal", "thickness", "true_steps", "low", "high", "on_ghost"), "f4"),
    )

    def __init__(self, style: str) -> None:
        tests = {
            "depth_test": style != "selected",
            "depth_write": style == "lit",
            "pick_write": style != "lit",
        }
        super().__init__(style, alpha_mode="blend", render_queue=QUEUE, **tests)

    def bindings(self, geometry: gfx.Geometry) -> list[Binding]:
        return [Binding("s_depth_map", "buffer/read_only_storage", geometry.depth_map, "FRAGMENT")]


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

    Returns the id of the pygfx object, which picks carry.
    """
    # The slab shaders have applied the section already.
    relief = sketch.take(f"relief {style}", lambda: Shaded(_ReliefShading(style)), clipped=False)
    if getattr(relief.geometry, "depth_map", None) is not depth_map.buffer:
        relief.geometry.depth_map = depth_map.buffer
    by_tag = [linear(sketch.palette[colour]) for colour in colours] + [(0, 0, 0, 0)] * (TAGS - len(colours))
    relief.material.set(
        colours=by_tag, box=_box(viewpoint, bounds).tolist(), focal=viewpoint.focal[1], **uniforms
    )
    relief.show(0, 6)
    return int(relief.id)


def picked_paint(pick: Pick, viewpoint: Viewpoint) -> tuple[NDArray[np.float64], int]:
    """The point and the tag of the paint that was picked."""
    fields = unpack_bitfield(pick.value, id=20, tag=5, nearness=26, right=6, down=6)
    nearness = float(np.array(fields["nearness"] * TAGS, np.uint32).view(np.float32))
    column, row = pick.column + fields["right"] - 32, pick.row + fields["down"] - 32
    return viewpoint.point_at(column, row, 1 / nearness), fields["tag"]


def _box(viewpoint: Viewpoint, bounds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Two opposite corners of what the bounds cover in the picture, from −1 to 1."""
    pixels = viewpoint.camera.to_pixels(list(product(*bounds.T)), viewpoint.size)
    if np.isnan(pixels).any():
        return np.array([-1.0, -1, 1, 1])
    box = np.array([pixels.min(axis=0) - _BOX_MARGIN, pixels.max(axis=0) + _BOX_MARGIN])
    return np.clip((2 * box / viewpoint.size - 1) * [1, -1], -1, 1).ravel()
