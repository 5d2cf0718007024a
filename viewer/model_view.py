"""The part in space, cut open at the current layer."""

import math

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.bands import Bands
from viewer.brackets import corner_brackets
from viewer.budget import drawing_budget
from viewer.build_volume import PlacedVolume
from viewer.cameras import OrbitCamera, Size
from viewer.contours import stacked_contours
from viewer.grid_lines import decade_above, draw_grid
from viewer.marks import LayerMarks, Note
from viewer.painted_problems import PaintedProblems
from viewer.palette import is_light
from viewer.paths import Paths
from viewer.pulled_apart import PulledApart, draw_bare_ends
from viewer.scene import Scene
from viewer.slabs.raster import DepthMap, SlabRaster
from viewer.slabs.viewpoint import Viewpoint
from viewer.solid_layers import SolidLayers
from viewer.surface import HeightSorted, Posed
from viewer.view import View

_FAR = 1e30
# Colours blend in linear light, so at equal opacity the ghost would be far stronger on the dark theme.
_GHOST_OPACITY_ON_DARK, _GHOST_OPACITY_ON_LIGHT = 0.06, 0.2
_NEGATIVE_OPACITY = 0.3
_FEWEST_PLATE_CELLS = 30
_OUTLINE_WIDTH = 0.8
# How far a simplified outline may stray, in samples.
_TOLERANCE_IN_A_DRAFT, _TOLERANCE_AT_REST = 0.25, 0.1


class ModelView(View[OrbitCamera]):
    def _set_up(self) -> gfx.Camera:
        self._budget = drawing_budget()
        self._bands, self._raster = Bands(self._sketch), SlabRaster(self._renderer.device)
        self._depth_map, self._problems = DepthMap(), PaintedProblems(self._raster)
        self._layers: SolidLayers | None = None
        self._contours: dict[int, HeightSorted] = {}
        self._pickable = False
        self._volume = PlacedVolume()
        self._pulled: PulledApart | None = None
        return gfx.PerspectiveCamera(maintain_aspect=False)

    def problem_at(self, pixel: tuple[float, float]) -> int:
        """The row of the problem that the last picture shows at or near a logical pixel, or -1."""
        return self._problems.row_at(pixel, self._viewpoint, self._renderer) if self._pickable else -1

    def _prepare(
        self, scene: Scene, camera: OrbitCamera, size: Size, draft: bool, cancel: CancelToken | None
    ) -> None:
        self._pickable = False
        if scene.kit and scene.kit.spread:
            if self._pulled is None or self._pulled.drawing is not scene.kit.drawing:
                self._pulled = PulledApart(scene.kit.drawing, cancel)
            self._pulled.place(scene, scene.kit.spread)
            self._aimed_for = None
            return
        self._pulled = None
        if self._layers is None or self._layers.stack is not scene.stack:
            self._layers, self._contours = SolidLayers(scene, self._budget.draft_points), {}
        kept = scene.section_plane.kept_half(scene.surface.bounds, camera) if scene.display.section else None
        tolerance = _TOLERANCE_IN_A_DRAFT if draft else _TOLERANCE_AT_REST
        self._viewpoint = Viewpoint(camera, size, self._renderer.physical_size, tolerance, kept)
        self._stand_in: tuple[str, list[Posed]] | None = None
        if scene.display.contours:
            limit = self._budget.draft * 2 if draft else self._budget.full
            if limit not in self._contours:
                self._contours[limit] = stacked_contours(scene.stack, scene.surface.origin, limit)
            self._stand_in = "contours", [Posed(self._contours[limit])]
        elif scene.display.mesh:
            self._stand_in = "lit", scene.surface.material(draft)
        self._layers.choose(scene, draft, only_ends=self._stand_in is not None)
        self._layers.rasterise(self._raster, self._depth_map, self._viewpoint, cancel)
        self._caps = None if kept is None else self._layers.caps(kept, scene.surface.origin)
        self._problems.prepare(scene, self._viewpoint, cancel)
        if self._volume.prepare(scene.build_volume, scene.stack):
            self._aimed_for = None

    def _compose(self, scene: Scene, camera: OrbitCamera, size: Size, draft: bool) -> list[Note]:
        sketch = self._sketch
        sketch.begin(scene.palette, scene.surface.origin)
        self._draw_plate(scene)
        if self._pulled and scene.kit:
            self._pulled.draw(sketch, scene.kit, scene.index)
            return []
        viewpoint, marks = self._viewpoint, LayerMarks(scene)
        self._volume.draw_frame(sketch)
        sketch.kept = viewpoint.kept
        self._draw_part(scene, marks, scene.surface.material(draft), camera.eye[2])
        self._draw_problems(scene, draft)
        if scene.display.mesh_faults:
            self._draw_mesh_faults(scene)
        notes = marks.draw_places(sketch, camera.mm_per_pixel(size))
        sketch.kept = None
        self._volume.draw_excess(sketch)
        if scene.selected_box is not None:
            sketch.lines(corner_brackets(scene.selected_box), "ink", 1)
        if viewpoint.kept is not None:
            frame = scene.section_plane.frame(scene.surface.bounds)
            sketch.lines(Paths.of_rows([frame]).closed(), "ghost", 1.25)
            sketch.dots((frame + np.roll(frame, 1, axis=0)) / 2, "ink", 11)
        self._problems.draw_selected(sketch, scene, viewpoint)
        self._pickable = True
        return [note for note in notes if viewpoint.kept is None or viewpoint.kept.holds(note[0])]

    def _draw_part(self, scene: Scene, marks: LayerMarks, triangles: list[Posed], eye_height: float) -> None:
        """Leaves the sketch at the height of the cut."""
        sketch, negatives = self._sketch, scene.surface.taken_away()
        low, top = _solid_heights(scene)
        veil = _GHOST_OPACITY_ON_LIGHT if is_light(scene.palette) else _GHOST_OPACITY_ON_DARK

        # What is drawn on the cut has no depth test. The solid lies wholly below it, so it is enough to
        # draw from far to near.
        sketch.z = top
        if eye_height <= top:
            marks.draw_outlines(sketch, _OUTLINE_WIDTH)
        self._draw_body(scene, low)
        if scene.display.ghost and scene.bottom:
            self._bands.ghost(triangles, -_FAR, low, "ghost", veil)
        self._bands.ghost(negatives, -_FAR, top, "negative", _NEGATIVE_OPACITY)
        if eye_height > top:
            marks.draw_outlines(sketch, _OUTLINE_WIDTH)
        if scene.display.ghost:
            self._bands.ghost(triangles, top, _FAR, "ghost", veil)
        self._bands.ghost(negatives, top, _FAR, "negative", _NEGATIVE_OPACITY)

    def _draw_body(self, scene: Scene, low: float) -> None:
        sketch, heights = self._sketch, scene.stack.boundaries
        assert self._layers is not None
        if self._stand_in:
            above_lowest = float(heights[scene.bottom + 1]) if scene.bottom else low
            self._bands.solid(*self._stand_in, scene.stack, above_lowest, float(heights[scene.index]))
        # Depth maps and caps are cut already.
        sketch.kept = None
        self._layers.draw(sketch, self._depth_map, self._viewpoint)
        if self._caps is not None:
            self._bands.caps(self._caps, scene.stack, seams=self._layers.level.stride == 1)
        sketch.kept = self._viewpoint.kept
        pixel = self._viewpoint.camera.mm_per_pixel(self._viewpoint.size)
        draw_bare_ends(sketch, scene, min(pixel, scene.layer.thickness / 2))
        sketch.colours_used |= {"gpu", "cpu"}

    def _draw_problems(self, scene: Scene, draft: bool) -> None:
        sketch, viewpoint, problems = self._sketch, self._viewpoint, self._problems
        assert self._layers is not None
        level, (low, top), margin = self._layers.level, _solid_heights(scene), scene.layer.thickness / 4
        solid = low - margin, top + margin
        # A draft's slabs, and the mesh, do not lie quite where the problems do.
        slack = level.thickness if self._stand_in or level.stride > 1 else 0.0
        sketch.kept = None
        problems.draw_regions(sketch, viewpoint, solid, slack)
        if problems.lines is not None:
            heights = (-_FAR, _FAR) if scene.display.ghost else solid
            most = self._budget.draft if draft else self._budget.full
            problems.lines.draw(sketch, viewpoint, heights, level.thickness, most)
        sketch.kept = viewpoint.kept

    def _draw_plate(self, scene: Scene) -> None:
        low, high = scene.surface.bounds[:, :2]
        widest = max(float((high - low).max()), scene.stack.resolution)
        step = decade_above(widest / _FEWEST_PLATE_CELLS) / 2
        block = 2 * step
        low = np.floor((low - widest / 12) / block) * block
        high = np.ceil((high + widest / 12) / block) * block
        draw_grid(self._sketch, low, high, step, major=2)

    def _draw_mesh_faults(self, scene: Scene) -> None:
        for kind, shapes in scene.mesh_faults.items():
            if kind == "degenerate_faces":
                self._sketch.dots(shapes.mean(axis=1), kind, 8)
            elif kind == "flipped_faces":
                self._sketch.faces(shapes, kind)
            else:
                self._sketch.lines(Paths.of_rows(shapes), kind, 2.5)

    def _aim(self, bounds: NDArray[np.float64], camera: OrbitCamera, size: Size) -> None:
        if self._pulled:
            bounds = self._pulled.drawing.bounds(spread=1)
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
        farthest += self._volume.reach
        self._lens.depth_range = (camera.nearest_depth, max(float(farthest), camera.distance * 2))


def _solid_heights(scene: Scene) -> tuple[float, float]:
    return float(scene.stack.boundaries[scene.bottom]) if scene.bottom else -_FAR, scene.layer.top
