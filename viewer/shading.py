"""The pygfx material behind shading.wgsl: far cheaper than a mesh material, which matters in software."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar

import numpy as np
import pygfx as gfx
from pygfx.renderers.wgpu import BaseShader, Binding, GfxTextureView, register_wgpu_render_function

ROWS = ("row_x", "row_y", "row_z")
"""Of the matrix through which lit and ghost triangles are drawn."""


class Uniforms(gfx.Material):
    """A material with a style, whose uniforms are sent only when they change."""

    def __init__(self, style: str, **options: Any) -> None:
        super().__init__(**options)
        self.style = style
        self._uniforms: dict[str, Any] = {}

    def set(self, **uniforms: Any) -> None:
        if uniforms == self._uniforms:
            return
        self._uniforms = uniforms
        for name, value in uniforms.items():
            self.uniform_buffer.data[name] = linear(value) if isinstance(value, str) else value
        self.uniform_buffer.update_full()


class Shading(Uniforms):
    uniform_type: ClassVar = dict(
        gfx.Material.uniform_type,
        colour="4xf4",
        cpu_colour="4xf4",
        **dict.fromkeys(ROWS, "4xf4"),
        **dict.fromkeys(("low", "high", "bands_per_mm", "seams"), "f4"),
    )

    def __init__(self, style: str, cpu_bands: gfx.Texture | None = None, **options: Any) -> None:
        super().__init__(style, **options)
        self.cpu_bands = cpu_bands


class Shaded(gfx.WorldObject):
    """Draws a consecutive range of a buffer's corners."""

    def __init__(self, material: Uniforms) -> None:
        super().__init__(gfx.Geometry(positions=np.zeros((1, 3), np.float32)), material)
        self.draw_arguments = [0, 1, 0, 0]

    def show(self, first: int, count: int) -> None:
        """Objects share buffers, so a buffer's own draw range won't do."""
        # pygfx reads this list at each draw. Having it track the change would cost more than the draw.
        self.draw_arguments[:] = count, 1, first, 0


def lit_source(path: str) -> str:
    """A shader of this package, after the light that all of them share."""
    return "\n".join(
        files("viewer").joinpath(one).read_text(encoding="utf-8") for one in ("light.wgsl", path)
    )


@cache
def linear(colour: str) -> tuple[float, ...]:
    return (*gfx.Color(colour).to_physical(), 1.0)


class StyledShader(BaseShader):
    """What the viewer's shaders share: a style, pygfx's three uniforms, and no culling."""

    type = "render"

    def __init__(self, drawn: gfx.WorldObject) -> None:
        super().__init__(drawn)
        self["style"] = drawn.material.style

    def own_bindings(self, drawn: Any) -> list[Binding]:
        raise NotImplementedError

    def get_bindings(self, drawn: gfx.WorldObject, shared: Any, scene: Any) -> dict[int, dict[int, Binding]]:
        uniforms = [
            Binding("u_stdinfo", "buffer/uniform", shared.uniform_buffer),
            Binding("u_wobject", "buffer/uniform", drawn.uniform_buffer),
            Binding("u_material", "buffer/uniform", drawn.material.uniform_buffer),
        ]
        numbered = dict(enumerate(uniforms + self.own_bindings(drawn)))
        self.define_bindings(0, numbered)
        return {0: numbered}

    def get_pipeline_info(self, drawn: gfx.WorldObject, shared: Any) -> dict[str, str]:
        topology = "line-list" if drawn.material.style == "contours" else "triangle-list"
        return {"primitive_topology": topology, "cull_mode": "none"}

    def get_render_info(self, drawn: gfx.WorldObject, shared: Any) -> dict[str, Sequence[int]]:
        return {"indices": drawn.draw_arguments}


@register_wgpu_render_function(Shaded, Shading)
class _Shader(StyledShader):
    def own_bindings(self, shaded: Shaded) -> list[Binding]:
        bindings = [Binding("s_corners", "buffer/read_only_storage", shaded.geometry.positions, "VERTEX")]
        if (bands := shaded.material.cpu_bands) is not None:
            bindings.append(Binding("t_cpu_bands", "texture/auto", GfxTextureView(bands), "FRAGMENT"))
        return bindings

    def get_code(self) -> str:
        return lit_source("shading.wgsl")
