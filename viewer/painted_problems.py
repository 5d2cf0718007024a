"""Paints all problems on the part in 3D, and finds the one under the cursor."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken
from viewer.brackets import corner_brackets
from viewer.paths import Paths
from viewer.picking import nearest_on_segments
from viewer.problem_paint import ProblemPaint
from viewer.problem_slabs import ProblemSlabs
from viewer.renderer import PYGFX, Renderer
from viewer.scene import Scene
from viewer.sketch import Sketch
from viewer.slabs.raster import DepthMap, SlabRaster
from viewer.slabs.relief import TAGS, draw_relief
from viewer.slabs.viewpoint import Viewpoint

_PICK_PIXELS = 5
# From the selected problem to the brackets around it.
_BRACKET_PIXELS = 12


class PaintedProblems:
    """The depth maps do not depend on the current layer, so scrubbing draws no problem again."""

    def __init__(self, raster: SlabRaster) -> None:
        self._raster = raster
        self._all_map, self._selected_map = DepthMap(), DepthMap()
        self._forget()

    def _forget(self) -> None:
        self._all: ProblemSlabs | None = None
        self._selected: tuple[int, ProblemSlabs] | None = None
        self._shown: NDArray[np.bool_] | None = None
        self._colours: set[str] = set()
        self._lines: list[tuple[str, Paths]] = []
        self._all_drawn_for: object = None
        self._selected_drawn_for: object = None

    def prepare(self, scene: Scene, viewpoint: Viewpoint, cancel: CancelToken | None) -> None:
        paint, shown, row = scene.problems, scene.shown_problems, scene.selected_problem
        if paint is None:
            self._forget()
            return
        if self._all is None or self._all.paint is not paint:
            self._forget()
            self._all = ProblemSlabs(paint, scene.stack)
            self._choose(self._all, shown)
        elif not np.array_equal(shown, self._shown):  # type: ignore[arg-type]
            self._choose(self._all, shown)

        # With no ghost there is nothing for the problems outside the range to be on.
        layers = range(len(scene.stack)) if scene.display.ghost else range(scene.bottom, scene.index + 1)
        if self._colours and self._all_drawn_for != (viewpoint, layers):
            self._all_drawn_for = None
            switches = np.ones(len(paint.colour_of_row), bool) if shown is None else shown
            part = self._all.slabs, self._all.within(layers)
            self._raster.draw(self._all_map, [part], viewpoint, cancel, switches)
            self._all_drawn_for = viewpoint, layers

        if row is None:
            self._selected = None
            return
        if self._selected is None or self._selected[0] != row:
            self._selected, self._selected_drawn_for = (row, ProblemSlabs(paint, scene.stack, row)), None
        if self._selected_drawn_for != (whole := replace(viewpoint, kept=None)):
            self._selected_drawn_for, slabs = None, self._selected[1].slabs
            switches = np.ones(len(paint.colour_of_row), bool)
            self._raster.draw(self._selected_map, [(slabs, range(len(slabs)))], whole, cancel, switches)
            self._selected_drawn_for = whole

    def _choose(self, problems: ProblemSlabs, shown: NDArray[np.bool_] | None) -> None:
        paint = problems.paint
        self._shown, self._all_drawn_for = None if shown is None else shown.copy(), None
        self._colours = problems.colours_shown(shown)
        self._lines = [
            (colour, Paths.of_rows(paint.lines[wanted]))
            for colour, wanted in paint.by_colour(paint.row_of_line, shown)
        ]

    def draw_regions(
        self, sketch: Sketch, viewpoint: Viewpoint, solid: tuple[float, float], slack: float
    ) -> None:
        """`solid` is the heights between which the part is. It may stray from its layers by `slack`."""
        if self._all is not None and self._colours:
            problems, (low, high) = self._all, solid
            draw_relief(
                sketch,
                "paint",
                self._all_map,
                viewpoint,
                problems.corners,
                problems.colours,
                low=low,
                high=high,
                thickness=slack,
            )
            sketch.colours_used |= self._colours

    def draw_lines(self, sketch: Sketch) -> None:
        for colour, paths in self._lines:
            sketch.lines(paths, colour, 2)

    def draw_selected(self, sketch: Sketch, viewpoint: Viewpoint) -> None:
        if self._selected is None:
            return
        row, problem = self._selected
        colour, lines = problem.paint.colour(row), problem.paint.lines[problem.paint.row_of_line == row]
        if len(problem.corners):
            draw_relief(sketch, "selected", self._selected_map, viewpoint, problem.corners, ("ink", colour))
            sketch.colours_used.add(colour)
        paths = Paths.of_rows(lines)
        sketch.lines(paths, "ink", 7)
        sketch.lines(paths, colour, 3)
        if len(corners := np.concatenate([problem.corners, paths.points])):
            room = _BRACKET_PIXELS * viewpoint.camera.mm_per_pixel(viewpoint.size)
            brackets = corner_brackets(np.array([corners.min(axis=0) - room, corners.max(axis=0) + room]))
            sketch.lines(brackets, "background", 4.5)
            sketch.lines(brackets, "ink", 2)

    def row_at(self, pixel: tuple[float, float], viewpoint: Viewpoint, renderer: Renderer) -> int:
        """In the picture that `renderer` drew last. Lines are drawn over regions, so they come first."""
        if self._all is None:
            return -1
        distance, row = self._nearest_line(self._all.paint, pixel, viewpoint)
        distance -= 1
        sample_distance, sample_row = self._nearest_sample(self._all, pixel, viewpoint, renderer)
        if min(distance, sample_distance) > _PICK_PIXELS:
            return -1
        return row if distance <= sample_distance else sample_row

    def _nearest_line(
        self, paint: ProblemPaint, pixel: tuple[float, float], viewpoint: Viewpoint
    ) -> tuple[float, int]:
        drawn = paint.among(paint.row_of_line, self._shown)
        if viewpoint.kept is not None:
            drawn &= viewpoint.kept.holds(paint.lines).any(axis=1)
        if self._selected is not None:
            drawn |= paint.row_of_line == self._selected[0]
        ends = viewpoint.camera.to_pixels(paint.lines[drawn], viewpoint.size)
        distances = nearest_on_segments(np.array(pixel), ends[:, 0], ends[:, 1])[0]
        if not len(distances):
            return np.inf, -1
        return float(distances.min()), int(paint.row_of_line[drawn][distances.argmin()])

    def _nearest_sample(
        self, problems: ProblemSlabs, pixel: tuple[float, float], viewpoint: Viewpoint, renderer: Renderer
    ) -> tuple[float, int]:
        scale = viewpoint.samples_per_pixel
        low, high = np.clip(
            np.add(pixel, [[-_PICK_PIXELS], [_PICK_PIXELS + 1]]) * scale, 0, viewpoint.samples
        ).astype(int)
        if (low == high).any():
            return np.inf, -1
        with PYGFX:
            picks = renderer.picks_within(tuple(low.tolist()), tuple(high.tolist()))
        rows, columns = np.nonzero(picks[..., 1])
        if not len(rows):
            return np.inf, -1
        distances = np.hypot(*((np.c_[columns, rows] + low + 0.5) / scale - pixel).T)
        # relief.wgsl writes the two halves of the depth map's sample, and that sample's place.
        lower, upper, column, row = picks[rows[distances.argmin()], columns[distances.argmin()]].tolist()
        tag = lower % TAGS
        if tag == 0 and self._selected is not None:
            return float(distances.min()), self._selected[0]
        nearness = float(np.array(upper << 16 | lower - tag, np.uint32).view(np.float32))
        point = viewpoint.point_at(column, row, 1 / nearness)
        return float(distances.min()), problems.row_at(point, tag, self._shown)
