"""Paints all problems on the part in 3D, and finds the one under the cursor."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pygfx.utils import unpack_bitfield

from gpu_pipeline import CancelToken
from viewer.brackets import corner_brackets
from viewer.marks import draw_selected_lines
from viewer.painted_lines import PaintedLines
from viewer.palette import is_light
from viewer.picking import nearest_on_segments
from viewer.problem_slabs import ProblemSlabs
from viewer.renderer import PYGFX, Renderer
from viewer.scene import Scene
from viewer.sketch import Sketch
from viewer.slabs.raster import DepthMap, SlabRaster
from viewer.slabs.relief import draw_relief, picked_paint
from viewer.slabs.viewpoint import Viewpoint

_PICK_PIXELS = 5
# From the selected problem to the brackets around it.
_BRACKET_PIXELS = 12
# A larger one is easy to find by its outline.
_LARGEST_BRACKETED_PIXELS = 60
# The paint's opacity. Colours blend in linear light, where a little shows far more on the dark theme.
_ON_A_DARK_GHOST, _ON_A_LIGHT_GHOST = 0.22, 0.5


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
        self.lines: PaintedLines | None = None
        self._regions_id: int | None = None
        self._selected_id: int | None = None
        self._all_drawn_for: object = None
        self._selected_drawn_for: object = None

    def prepare(self, scene: Scene, viewpoint: Viewpoint, cancel: CancelToken | None) -> None:
        paint, shown, row = scene.problems, scene.shown_problems, scene.selected_problem
        if paint is None or not len(paint.colour_of_row):
            self._forget()
            return
        if self._all is None or self._all.paint is not paint:
            self._forget()
            self._all = ProblemSlabs(paint, scene.stack)
            self._all.slabs.is_passing = scene.is_live
        if self.lines is None or not np.array_equal(shown, self._shown):  # type: ignore[arg-type]
            self._shown, self._all_drawn_for = None if shown is None else shown.copy(), None
            self._colours = self._all.colours_shown(shown)
            self.lines = PaintedLines(paint, shown, scene.surface.origin)

        # With no ghost there is nothing for the problems outside the range to be on.
        layers = range(len(scene.stack)) if scene.display.ghost else range(scene.bottom, scene.index + 1)
        if self._colours and self._all_drawn_for != (viewpoint, layers):
            self._all_drawn_for = None
            switches = np.ones(len(paint.colour_of_row), bool) if shown is None else shown
            parts = self._all.with_caps(layers, viewpoint.kept)
            self._raster.draw(self._all_map, parts, viewpoint, cancel, switches)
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

    def draw_regions(
        self, sketch: Sketch, viewpoint: Viewpoint, solid: tuple[float, float], slack: float
    ) -> None:
        """`solid` is the heights between which the part is. It may stray from its layers by `slack`."""
        if self._all is not None and self._colours:
            problems, (low, high) = self._all, solid
            self._regions_id = draw_relief(
                sketch,
                "paint",
                self._all_map,
                viewpoint,
                problems.corners,
                problems.colours,
                low=low,
                high=high,
                thickness=slack,
                on_ghost=_ON_A_LIGHT_GHOST if is_light(sketch.palette) else _ON_A_DARK_GHOST,
            )
            sketch.colours_used |= self._colours

    def draw_selected(self, sketch: Sketch, scene: Scene, viewpoint: Viewpoint) -> None:
        """In front of everything, so that it can be found even inside the part."""
        if self._selected is None:
            return
        row, problem = self._selected
        if len(problem.corners):
            colours = "ink", problem.paint.colour(row)
            self._selected_id = draw_relief(
                sketch, "selected", self._selected_map, viewpoint, problem.corners, colours
            )
            sketch.colours_used.add(colours[1])
        draw_selected_lines(sketch, scene, 2.5)
        corners = np.concatenate([problem.corners, self._selected_lines().reshape(-1, 3)])
        scale = viewpoint.camera.mm_per_pixel(viewpoint.size)
        if len(corners) and np.ptp(corners, axis=0).max() < _LARGEST_BRACKETED_PIXELS * scale:
            room = _BRACKET_PIXELS * scale
            brackets = corner_brackets(
                np.array([corners.min(axis=0) - room, corners.max(axis=0) + room]), 0.3
            )
            sketch.lines(brackets, "background", 3.5)
            sketch.lines(brackets, "ink", 1.5)

    def row_at(self, pixel: tuple[float, float], viewpoint: Viewpoint, renderer: Renderer) -> int:
        """In the picture that `renderer` drew last, whose pick target has only what passed the depth test."""
        if self._all is None or self.lines is None:
            return -1
        if self._selected is not None:
            ends = viewpoint.camera.to_pixels(self._selected_lines(), viewpoint.size)
            if (nearest_on_segments(np.array(pixel), ends[:, 0], ends[:, 1])[0] <= _PICK_PIXELS).any():
                return self._selected[0]
        if (nearest := _nearest_pick(pixel, viewpoint, renderer)) is None:
            return -1
        fields = unpack_bitfield(nearest[0], id=20, corner=26)
        if fields["id"] == self._regions_id:
            return self._all.row_at(*picked_paint(*nearest, viewpoint), self._shown)
        if fields["id"] == self._selected_id and self._selected is not None:
            return self._selected[0]
        return self.lines.row_of(fields["id"], fields["corner"])

    def _selected_lines(self) -> NDArray[np.float64]:
        assert self._selected is not None
        row, problem = self._selected
        return problem.paint.lines[problem.paint.row_of_line == row]


def _nearest_pick(
    pixel: tuple[float, float], viewpoint: Viewpoint, renderer: Renderer
) -> tuple[int, int, int] | None:
    """The value of the nearest sample that has one, and its column and row."""
    scale = viewpoint.samples_per_pixel
    around = np.add(pixel, [[-_PICK_PIXELS], [_PICK_PIXELS + 1]]) * scale
    low, high = np.clip(around, 0, viewpoint.samples).astype(int)
    if (low == high).any():
        return None
    with PYGFX:
        picks = renderer.picks_within(tuple(low.tolist()), tuple(high.tolist()))
    rows, columns = np.nonzero(picks)
    if not len(rows):
        return None
    places = np.c_[columns, rows] + low
    nearest = np.hypot(*((places + 0.5) / scale - pixel).T).argmin()
    column, row = places[nearest].tolist()
    return int(picks[rows[nearest], columns[nearest]]), column, row
