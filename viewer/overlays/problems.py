"""Paints the listed problems on the part, marks the selected one, and finds the one under the cursor."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray
from pygfx.utils import unpack_bitfield

from viewer.geometry.paths import Paths, Point, corner_brackets
from viewer.geometry.picking import nearest_on_segments
from viewer.overlays.base import Frame, ModelFrame, Overlay
from viewer.rendering.renderer import PYGFX, Renderer
from viewer.rendering.shading import FAR, QUEUE
from viewer.rendering.sketch import Corners, Pick, Sketch, local_corners, no_points, update, upload
from viewer.scene.palette import is_light
from viewer.scene.problem_paint import ProblemPaint
from viewer.slabs.problem_slabs import ProblemSlabs
from viewer.slabs.raster import DepthMap
from viewer.slabs.relief import draw_relief, picked_paint
from viewer.slabs.viewpoint import Viewpoint

_PICK_PIXELS = 5
# The gap between the selected problem and the brackets around it.
_BRACKET_PIXELS = 12
# A larger problem needs no brackets, since its outline is easy to find.
_LARGEST_BRACKETED_PIXELS = 60
# The paint's opacity. Colours blend in linear light, where a little shows far more on the dark theme.
_ON_A_DARK_GHOST, _ON_A_LIGHT_GHOST = 0.22, 0.5
_LINE_WIDTH = 3
_HIDDEN_OPACITY = 0.15
_LIFT_PIXELS = 4
# With the room to grow that `upload` leaves, this many fill most of a 128 MiB binding.
_SEGMENTS_AT_ONCE = 2_500_000


class ProblemRegions(Overlay):
    """Problems with an area. With the ghost on they do not depend on the layer, so scrubbing is quick."""

    def __init__(self) -> None:
        self._depth_map = DepthMap()
        self._problems: ProblemSlabs | None = None
        self._shown = np.empty(0, bool)
        self._colours: set[str] = set()

    def prepare(self, frame: ModelFrame) -> None:
        scene, paint = frame.scene, frame.scene.problems
        if self._problems is not None and self._problems.paint is not paint:
            self._problems, self._colours, self._depth_map.drawn_for = None, set(), None
        if paint is None or not len(paint.colour_of_row):
            return
        if self._problems is None:
            self._problems, self._shown = ProblemSlabs(paint, scene.stack), np.empty(0, bool)
            self._problems.slabs.is_transient = scene.is_live
        shown = (
            np.ones(len(paint.colour_of_row), bool) if scene.shown_problems is None else scene.shown_problems
        )
        if not np.array_equal(shown, self._shown):
            self._shown, self._colours = shown.copy(), self._problems.colours_shown(shown)
        if self._colours:
            # With no ghost there is nothing for the problems outside the range to be on.
            layers = range(len(scene.stack)) if scene.display.ghost else range(scene.bottom, scene.index + 1)
            ranges = self._problems.with_caps(layers, frame.viewpoint.kept)
            frame.raster.draw(self._depth_map, ranges, frame.viewpoint, frame.cancel, shown)

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        problems, display, shown = self._problems, frame.scene.display, self._shown
        if problems is None or not self._colours:
            return
        low, high = _opaque_heights(frame)
        # A draft's slabs, the contours and the mesh do not lie quite where the problems do.
        slack = frame.slab_thickness if display.contours or display.mesh or frame.stride > 1 else 0.0
        on_ghost = _ON_A_LIGHT_GHOST if is_light(sketch.palette) else _ON_A_DARK_GHOST
        uniforms = {"low": low, "high": high, "thickness": slack, "on_ghost": on_ghost}
        viewpoint = frame.viewpoint
        drawn = draw_relief(
            sketch, "paint", self._depth_map, viewpoint, problems.corners, problems.colours, **uniforms
        )
        sketch.pickers[drawn] = lambda pick: problems.row_at(*picked_paint(pick, viewpoint), shown)
        sketch.colours_used |= self._colours


class _LineBatch(NamedTuple):
    colour: str
    corners: Corners
    rows: NDArray[np.int64]

    def row_at(self, pick: Pick) -> int:
        return int(self.rows[unpack_bitfield(pick.value, id=20, corner=26)["corner"] // 2])


class ProblemLines(Overlay):
    """Problems that are lines: bold where they can be seen, and a hair where the part hides them."""

    def __init__(self) -> None:
        self._made_for: object = None
        self._batches: list[_LineBatch] = []

    def prepare(self, frame: Frame) -> None:
        paint, shown = frame.scene.problems, frame.scene.shown_problems
        made_for = paint, None if shown is None else shown.tobytes(), frame.scene.surface.origin.tolist()
        if made_for == self._made_for:
            return
        self._made_for, self._batches = made_for, []
        if paint is None:
            return
        for colour, wanted in paint.by_colour(paint.row_of_line, shown):
            corners = local_corners(paint.lines[wanted].reshape(-1, 3), frame.scene.surface.origin, 0)
            rows = paint.row_of_line[wanted]
            for first in range(0, len(rows), _SEGMENTS_AT_ONCE):
                stop = first + _SEGMENTS_AT_ONCE
                self._batches.append(_LineBatch(colour, corners[2 * first : 2 * stop], rows[first:stop]))

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        if not self._batches:
            return
        camera = frame.camera
        low, high = (-FAR, FAR) if frame.scene.display.ghost else _opaque_heights(frame)
        # Shrinking the lines towards the eye lifts them out of the surface, but moves none in the picture.
        lift = min((frame.slab_thickness + _LIFT_PIXELS * frame.mm_per_pixel) / camera.distance, 0.5)
        shift = (camera.eye - sketch.origin) * lift
        planes = np.array([(0, 0, 1, low), (0, 0, -1, -high), sketch.plane_of(frame.viewpoint.kept)])
        planes[:, 3] = planes[:, 3] * (1 - lift) + planes[:, :3] @ shift
        # Bold lines are slow to draw, so beyond the budget all are hairs.
        most_bold = frame.budget.draft if frame.draft else frame.budget.full
        are_few = sum(len(batch.rows) for batch in self._batches) <= most_bold
        for batch in self._batches:
            hair = sketch.take("hidden problem lines", _new_hair, clipped=False)
            lines = [hair, sketch.take("problem lines", _new_bold, clipped=False)] if are_few else [hair]
            update(hair.material, opacity=_HIDDEN_OPACITY if are_few else 1)
            for line in lines:
                line.local.position, line.local.scale = shift, 1 - lift
                update(line.material, color=sketch.use(batch.colour), clipping_planes=planes.tolist())
                upload(line, batch.corners)
                sketch.pickers[line.id] = batch.row_at


class SelectedProblem(Overlay):
    """Drawn in front of everything, so that it can be found even inside the part."""

    def __init__(self) -> None:
        self._depth_map = DepthMap()
        self._selected: tuple[int, ProblemSlabs] | None = None

    def prepare(self, frame: ModelFrame) -> None:
        paint, row = frame.scene.problems, frame.scene.selected_problem
        if paint is None or row is None or not len(paint.colour_of_row):
            self._selected = self._depth_map.drawn_for = None
            return
        if self._selected is None or self._selected[0] != row or self._selected[1].paint is not paint:
            self._selected = row, ProblemSlabs(paint, frame.scene.stack, row)
        slabs, shown = self._selected[1].slabs, np.ones(len(paint.colour_of_row), bool)
        uncut = replace(frame.viewpoint, kept=None)
        frame.raster.draw(self._depth_map, [(slabs, range(len(slabs)))], uncut, frame.cancel, shown)

    def draw(self, sketch: Sketch, frame: ModelFrame) -> None:
        if self._selected is None:
            return
        row, problem = self._selected
        colour, lines = problem.paint.colour(row), problem.paint.lines_of(row)
        if len(problem.corners):
            drawn = draw_relief(
                sketch, "selected", self._depth_map, frame.viewpoint, problem.corners, ("ink", colour)
            )
            sketch.pickers[drawn] = lambda _: row
            sketch.colours_used.add(colour)
        _draw_outlined(sketch, lines, colour, 2.5)
        corners = np.concatenate([problem.corners, lines.reshape(-1, 3)])
        if len(corners) and np.ptp(corners, axis=0).max() < _LARGEST_BRACKETED_PIXELS * frame.mm_per_pixel:
            room = _BRACKET_PIXELS * frame.mm_per_pixel
            box = np.array([corners.min(axis=0) - room, corners.max(axis=0) + room])
            brackets = corner_brackets(box[None], 0.3)
            sketch.lines(brackets, "background", 3.5)
            sketch.lines(brackets, "ink", 1.5)


class SelectedProblemLines(Overlay):
    """Those lines of the selected problem that touch the current layer."""

    def draw(self, sketch: Sketch, frame: Frame) -> None:
        scene = frame.scene
        if scene.problems is not None and (row := scene.selected_problem) is not None:
            lines, (low, high) = scene.problems.lines_of(row), frame.layer_heights
            touch = (lines[..., 2].max(axis=1) >= low) & (lines[..., 2].min(axis=1) <= high)
            _draw_outlined(sketch, lines[touch], scene.problems.colour(row), 3.5)


def _draw_outlined(sketch: Sketch, lines: NDArray[np.float64], colour: str, width: float) -> None:
    paths = Paths.of_rows(lines)
    sketch.lines(paths, "ink", 2 * width + 0.5)
    sketch.lines(paths, colour, width)


def _opaque_heights(frame: ModelFrame) -> tuple[float, float]:
    """The solid heights and a margin, so that paint on the end faces counts as on the solid."""
    (low, top), margin = frame.solid_heights, frame.scene.layer.thickness / 4
    return low - margin, top + margin


def problem_at(
    pixel: Point,
    viewpoint: Viewpoint,
    paint: ProblemPaint,
    selected: int | None,
    sketch: Sketch,
    renderer: Renderer,
) -> int:
    """The row of the problem at or near a pixel of the picture that `renderer` drew last, or -1."""
    if selected is not None:
        # The selected problem's lines show through the part, and write nothing to the pick target.
        ends = viewpoint.camera.to_pixels(paint.lines_of(selected), viewpoint.size)
        if (nearest_on_segments(np.array(pixel), ends[:, 0], ends[:, 1])[0] <= _PICK_PIXELS).any():
            return selected
    if not sketch.pickers or (pick := _nearest_pick(pixel, viewpoint, renderer)) is None:
        return -1
    picker = sketch.pickers.get(unpack_bitfield(pick.value, id=20)["id"])
    return picker(pick) if picker else -1


def _nearest_pick(pixel: Point, viewpoint: Viewpoint, renderer: Renderer) -> Pick | None:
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
    return Pick(int(picks[rows[nearest], columns[nearest]]), *places[nearest].tolist())


def _new_bold() -> gfx.Line:
    return _new_line(
        gfx.LineSegmentMaterial(thickness=_LINE_WIDTH, aa=True, depth_test=True, pick_write=True)
    )


def _new_hair() -> gfx.Line:
    return _new_line(gfx.LineThinSegmentMaterial(depth_test=False))


def _new_line(material: gfx.Material) -> gfx.Line:
    material.alpha_mode, material.render_queue, material.depth_write = "blend", QUEUE, False
    return gfx.Line(no_points(), material)
