"""The viewer's own pygfx materials: far cheaper than a mesh material, which matters in software."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray
from pygfx.renderers.wgpu import BaseShader, Binding, GfxTextureView, register_wgpu_render_function

# One queue for everything, so that only the order of the calls counts.
QUEUE = 3000
# A height beyond any part.
FAR = 1e30
# With the room to grow that `upload` leaves, this many fill most of a 128 MiB binding.
CORNERS_AT_ONCE = 6 * 800_000
_ROWS = ("row_x", "row_y", "row_z")


class Uniforms(gfx.Material):
    """A material with a WGSL template and a style in it. Its uniforms are sent only when they change."""

    sources: ClassVar[tuple[str, ...]]
    """The template's files, as paths in the package."""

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

    def bindings(self, geometry: gfx.Geometry) -> list[Binding]:
        raise NotImplementedError


class Shading(Uniforms):
    sources = ("rendering/light.wgsl", "rendering/shading.wgsl")
    uniform_type: ClassVar = dict(
        gfx.Material.uniform_type,
        colour="4xf4",
        bridged_colour="4xf4",
        cpu_colour="4xf4",
        **dict.fromkeys(_ROWS, "4xf4"),
        **dict.fromkeys(("low", "high", "bands_per_mm", "seams"), "f4"),
    )

    def __init__(self, style: str, state_bands: gfx.Texture | None = None, **options: Any) -> None:
        super().__init__(style, **options)
        self.state_bands = state_bands

    def bindings(self, geometry: gfx.Geometry) -> list[Binding]:
        bindings = [Binding("s_corners", "buffer/read_only_storage", geometry.positions, "VERTEX")]
        if self.state_bands is not None:
            bindings.append(
                Binding("t_state_bands", "texture/auto", GfxTextureView(self.state_bands), "FRAGMENT")
            )
        return bindings


class Shaded(gfx.WorldObject):
    """Draws a consecutive range of a buffer's corners."""

    def __init__(self, material: Uniforms) -> None:
        super().__init__(gfx.Geometry(positions=np.zeros((1, 3), np.float32)), material)
        self.draw_arguments = [0, 1, 0, 0]

    def show(self, first: int, count: int) -> None:
        """Sets the range here and not on the buffer, since objects share buffers."""
        # pygfx reads this list at each draw. Having it track the change would cost more than the draw.
        self.draw_arguments[:] = count, 1, first, 0


def new_solid(style: str, state_bands: gfx.Texture | None = None, **options: str) -> Shaded:
    """Without `state_bands` it has one colour at all heights."""
    bands = state_bands or gfx.Texture(np.zeros((1, 1), np.uint8), dim=2)
    # Opaque, but declared as blended like all else, so that pygfx needs only one render pass.
    return Shaded(Shading(style, bands, alpha_mode="blend", depth_write=True, render_queue=QUEUE, **options))


def matrix_uniforms(rows: NDArray[np.float64] | None) -> dict[str, list[float]]:
    """The (3, 4) matrix through which lit and ghost triangles are drawn. None leaves them in place."""
    return dict(zip(_ROWS, (np.eye(3, 4) if rows is None else rows).tolist(), strict=True))


# The uniforms that draw triangles where they are, and at every height.
UNPOSED = {"low": -FAR, "high": FAR, **matrix_uniforms(None)}


@cache
def linear(colour: str) -> tuple[float, ...]:
    return (*gfx.Color(colour).to_physical(), 1.0)


@register_wgpu_render_function(Shaded, Uniforms)
class _StyledShader(BaseShader):
    type = "render"

    def __init__(self, drawn: gfx.WorldObject) -> None:
        super().__init__(drawn)
        self["style"], self["sources"] = drawn.material.style, drawn.material.sources

    def get_code(self) -> str:
        return "\n".join(
            files("viewer").joinpath(path).read_text(encoding="utf-8") for path in self["sources"]
        )

    def get_bindings(self, drawn: gfx.WorldObject, shared: Any, scene: Any) -> dict[int, dict[int, Binding]]:
        uniforms = [
            Binding("u_stdinfo", "buffer/uniform", shared.uniform_buffer),
            Binding("u_wobject", "buffer/uniform", drawn.uniform_buffer),
            Binding("u_material", "buffer/uniform", drawn.material.uniform_buffer),
        ]
        numbered = dict(enumerate(uniforms + drawn.material.bindings(drawn.geometry)))
        self.define_bindings(0, numbered)
        return {0: numbered}

    def get_pipeline_info(self, drawn: gfx.WorldObject, shared: Any) -> dict[str, str]:
        topology = "line-list" if drawn.material.style == "contours" else "triangle-list"
        return {"primitive_topology": topology, "cull_mode": "none"}

    def get_render_info(self, drawn: gfx.WorldObject, shared: Any) -> dict[str, Sequence[int]]:
        return {"indices": drawn.draw_arguments}
