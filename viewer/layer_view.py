"""The current layer from above, at true scale."""

import math
from collections.abc import Callable

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.cameras import PlanCamera, Size
from viewer.grid_lines import decade_above, draw_grid
from viewer.marks import LayerMarks, Note, draw_selected_lines, length_text
from viewer.paths import Paths
from viewer.scene import Scene
from viewer.screen_pixels import ScreenPixels
from viewer.view import View

_LEAST_PIXELS_BETWEEN_LINES = 12
# Further out than this, float32 would misplace an edge that crosses the view.
_FARTHEST_PIXEL = 50_000
_PIXELS_PER_STEP_TO_SHOW_POINTS = 0.5
_CAPTION_AT = (2, 36)


class LayerView(View[PlanCamera]):
    def __init__(self, when_outdated: Callable[[], object] = lambda: None) -> None:
        """`when_outdated` is called, on any thread, if the last picture could now be drawn better."""
        super().__init__()
        self._pixels = ScreenPixels(when_outdated)

    def close(self) -> None:
        self._pixels.close()
        super().close()

    def _set_up(self) -> gfx.Camera:
        return gfx.OrthographicCamera(maintain_aspect=False)

    def _prepare(
        self, scene: Scene, camera: PlanCamera, size: Size, draft: bool, cancel: CancelToken | None
    ) -> None:
        scale = camera.mm_per_pixel(size)
        self._pixels.prepare(
            scene, np.outer([-scale / 2, scale / 2], size) + np.array([camera.x, camera.y]), scale
        )

    def _compose(self, scene: Scene, camera: PlanCamera, size: Size, draft: bool) -> list[Note]:
        scale = camera.mm_per_pixel(size)
        centre, extent = np.array([camera.x, camera.y]), np.multiply(size, scale)
        too_far = np.abs(scene.surface.bounds[:, :2] - centre).max() / scale > _FARTHEST_PIXEL
        sketch = self._sketch
        origin = np.append(centre, 0) if too_far else scene.surface.origin
        sketch.begin(scene.palette, origin, extent if too_far else None)
        step = max(decade_above(scale * _LEAST_PIXELS_BETWEEN_LINES), scene.stack.resolution)
        draw_grid(sketch, centre - extent / 2, centre + extent / 2, step, major=10)
        marks = LayerMarks(scene)
        if self._pixels.draw(sketch):
            sketch.stroke(marks.rings, scene.layer.source, 1.5)
        else:
            sketch.fill(marks.rings, scene.layer.source)
        marks.draw_outlines(sketch, 1, layer_below=scene.display.layer_below)
        if scene.display.segments:
            sketch.lines(Paths.of_rows(scene.stack.cut_segments(scene.index)), "segments", 1.5)
        if scene.stack.resolution / scale >= _PIXELS_PER_STEP_TO_SHOW_POINTS:
            points = marks.rings.in_mm()
            sketch.dots(points[(np.abs(points - centre) < extent).all(axis=1)], "ink", 8)
        draw_selected_lines(sketch, scene, 3.5, *scene.stack.boundaries[scene.index : scene.index + 2])
        notes = marks.draw_places(sketch, scale)
        if self._pixels.caption:
            notes.insert(0, (camera.to_mm(_CAPTION_AT, size), self._pixels.caption))
        return self._draw_measure(scene) + notes

    def _aim(self, bounds: NDArray[np.float64], camera: PlanCamera, size: Size) -> None:
        self._lens.local.position = np.array([camera.x, camera.y, 0]) - self._sketch.origin
        self._lens.width, self._lens.height = np.multiply(size, camera.mm_per_pixel(size))
        depth = max(bounds[1, 2], 1.0) * 2
        self._lens.depth_range = (-depth, depth)

    def _draw_measure(self, scene: Scene) -> list[Note]:
        if scene.measure is None:
            return []
        ends = np.array(scene.measure)
        self._sketch.lines(Paths.of_rows([ends]), "background", 4)
        self._sketch.lines(Paths.of_rows([ends]), "ink", 1.5)
        self._sketch.dots(ends, "ink", 8)
        return [(ends.mean(axis=0), length_text(math.dist(*scene.measure)))]
