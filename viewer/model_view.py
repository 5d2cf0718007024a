"""The part in space, cut open at the current layer."""

import math
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import LayerStack
from viewer.budget import drawing_budget
from viewer.cameras import OrbitCamera, Size
from viewer.contours import stacked_contours
from viewer.grid_lines import decade_above, draw_grid
from viewer.marks import Note, draw_findings, draw_section, section
from viewer.paths import Paths
from viewer.scene import Scene
from viewer.shading import BANDS, Shaded, Shading, cpu_bands
from viewer.sketch import QUEUE, update
from viewer.surface import HeightSorted
from viewer.view import View

_FAR = 1e30
# Colours blend in linear light, so at equal opacity the ghost would be far stronger on the dark theme.
_GHOST_OPACITY_ON_DARK, _GHOST_OPACITY_ON_LIGHT = 0.06, 0.2
_NEGATIVE_OPACITY = 0.3
_FEWEST_PLATE_CELLS = 30
_BRACKET_PART_OF_EDGE = 0.15


class ModelView(View[OrbitCamera]):
    def _set_up(self) -> gfx.Camera:
        self._budget = drawing_budget()
        self._bands = gfx.Texture(np.zeros((1, BANDS), np.uint8), dim=2)
        self._buffers: WeakKeyDictionary[HeightSorted, gfx.Buffer] = WeakKeyDictionary()
        self._stack: LayerStack | None = None
        self._contours: dict[int, HeightSorted] = {}
        return gfx.PerspectiveCamera(maintain_aspect=False)

    def _compose(self, scene: Scene, camera: OrbitCamera, size: Size, draft: bool) -> list[Note]:
        self._adopt(scene.stack)
        sketch, surface = self._sketch, scene.surface
        sketch.begin(scene.palette, surface.origin)
        self._draw_plate(scene)
        triangles = surface.draft if draft else surface.full
        low = float(scene.stack.boundaries[scene.bottom]) if scene.bottom else -_FAR
        on_light = gfx.Color(scene.palette["background"]).g > 0.5
        veil = _GHOST_OPACITY_ON_LIGHT if on_light else _GHOST_OPACITY_ON_DARK
        top, eye_height = scene.layer.z, camera.eye[2]

        # The cut faces have no depth test. The solid lies wholly between them, so it is enough to draw
        # from far to near.
        sketch.z = top
        if eye_height <= top:
            draw_section(sketch, scene, outline_width=0.8)
        self._draw_body(scene, triangles, low, top, draft)
        if scene.display.ghost and scene.bottom:
            self._draw_ghost(triangles, -_FAR, low, "ghost", veil)
        if surface.negatives is not None:
            self._draw_ghost(surface.negatives, -_FAR, top, "negative", _NEGATIVE_OPACITY)
        if eye_height > top:
            draw_section(sketch, scene, outline_width=0.8)
        elif eye_height < low:
            sketch.z = low
            sketch.fill(section(scene.stack[scene.bottom]), scene.stack[scene.bottom].source)
            sketch.z = top
        if scene.display.ghost:
            self._draw_ghost(triangles, top, _FAR, "ghost", veil)
        if surface.negatives is not None:
            self._draw_ghost(surface.negatives, top, _FAR, "negative", _NEGATIVE_OPACITY)
        if scene.display.mesh_faults:
            self._draw_mesh_faults(scene)
        if scene.selected_box is not None:
            sketch.lines(_corner_brackets(scene.selected_box), "ink", 1)
        return draw_findings(sketch, scene, camera.mm_per_pixel(size))

    def _adopt(self, stack: LayerStack) -> None:
        if stack is not self._stack:
            self._stack, self._contours = stack, {}
            self._bands.set_data(cpu_bands(stack)[None])

    def _draw_plate(self, scene: Scene) -> None:
        low, high = scene.surface.bounds[:, :2]
        widest = max(float((high - low).max()), scene.stack.resolution)
        step = decade_above(widest / _FEWEST_PLATE_CELLS) / 2
        block = 2 * step
        low, high = (
            np.floor((low - widest / 12) / block) * block,
            np.ceil((high + widest / 12) / block) * block,
        )
        draw_grid(self._sketch, low, high, step, major=2)

    def _draw_body(self, scene: Scene, triangles: HeightSorted, low: float, high: float, draft: bool) -> None:
        style, body = "lit", triangles
        if scene.display.contours:
            limit = self._budget.draft * 2 if draft else self._budget.full
            if limit not in self._contours:
                self._contours[limit] = stacked_contours(scene.stack, scene.surface.origin, limit)
            style, body = "contours", self._contours[limit]
        self._draw_band(
            style,
            body,
            low,
            high,
            colour=scene.palette["gpu"],
            cpu_colour=scene.palette["cpu"],
            bands_per_mm=BANDS / max(scene.stack.boundaries[-1], 1e-9),
        )
        self._sketch.colours_used |= {"gpu", "cpu"}

    def _draw_ghost(
        self, triangles: HeightSorted, low: float, high: float, colour: str, opacity: float
    ) -> None:
        self._draw_band("ghost", triangles, low, high, colour=self._sketch.palette[colour], opacity=opacity)
        self._sketch.colours_used.add(colour)

    def _draw_band(
        self, style: str, shapes: HeightSorted, low: float, high: float, **look: str | float
    ) -> None:
        def make() -> Shaded:
            if style == "ghost":
                return Shaded(Shading(style, alpha_mode="blend", render_queue=QUEUE))
            # Opaque, but declared as blended like all else, so that pygfx needs only one render pass.
            return Shaded(
                Shading(style, self._bands, alpha_mode="blend", depth_write=True, render_queue=QUEUE)
            )

        shaded = self._sketch.take(style, make)
        if len(shapes):
            if shapes not in self._buffers:
                self._buffers[shapes] = gfx.Buffer(shapes.corners)
            if shaded.geometry.positions is not self._buffers[shapes]:
                shaded.geometry.positions = self._buffers[shapes]
        update(shaded, run=shapes.between(low, high))
        shaded.material.set(low=low, high=high, **look)

    def _draw_mesh_faults(self, scene: Scene) -> None:
        for kind, shapes in scene.mesh_faults.items():
            if kind == "degenerate_faces":
                self._sketch.dots(shapes.mean(axis=1), kind, 8)
            elif kind == "flipped_faces":
                self._sketch.faces(shapes, kind)
            else:
                self._sketch.lines(Paths.of_rows(shapes), kind, 2.5)

    def _aim(self, bounds: NDArray[np.float64], camera: OrbitCamera, size: Size) -> None:
        matrix = np.eye(4)
        matrix[:3, :3] = camera.axes.T
        matrix[:3, 3] = camera.eye - self._sketch.origin
        self._lens.local.matrix = matrix
        width, height = np.multiply(size, camera.mm_per_pixel(size))
        # pygfx measures its field of view across the mean of the two sides.
        self._lens.fov = math.degrees(2 * math.atan((width + height) / 4 / camera.distance))
        self._lens.width, self._lens.height = width, height
        farthest = np.linalg.norm(camera.eye - bounds.mean(axis=0)) + 3 * np.linalg.norm(
            bounds[1] - bounds[0]
        )
        self._lens.depth_range = (camera.distance / 20, max(float(farthest), camera.distance * 2))


def _corner_brackets(box: NDArray[np.float64]) -> Paths:
    corners = np.array(list(product(*box.T)))[:, None]
    ends = corners + np.eye(3) * 2 * _BRACKET_PART_OF_EDGE * (box.mean(axis=0) - corners)
    return Paths.of_rows(np.stack(np.broadcast_arrays(corners, ends), axis=2).reshape(-1, 2, 3))
