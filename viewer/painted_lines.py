"""The problems that are lines, in 3D: bold where they can be seen, and a hair where the part hides them."""

from dataclasses import dataclass

import numpy as np
import pygfx as gfx
from numpy.typing import NDArray

from viewer.corners import Corners, local_corners
from viewer.problem_paint import ProblemPaint
from viewer.sketch import QUEUE, Sketch, update, upload
from viewer.slabs.viewpoint import Viewpoint

_WIDTH = 3
_HIDDEN_OPACITY = 0.15
_LIFT_PIXELS = 4
# Of one colour. With the room to grow that `upload` leaves, these fill most of a 128 MiB binding.
_SEGMENTS_AT_ONCE = 2_500_000


@dataclass(frozen=True, eq=False)
class _Group:
    colour: str
    corners: Corners
    rows: NDArray[np.int64]


class PaintedLines:
    def __init__(self, paint: ProblemPaint, shown: NDArray[np.bool_] | None, origin: NDArray[np.float64]):
        self._groups = []
        for colour, wanted in paint.by_colour(paint.row_of_line, shown):
            corners = local_corners(paint.lines[wanted].reshape(-1, 3), origin, 0)
            rows = paint.row_of_line[wanted]
            for first in range(0, len(rows), _SEGMENTS_AT_ONCE):
                stop = first + _SEGMENTS_AT_ONCE
                self._groups.append(_Group(colour, corners[2 * first : 2 * stop], rows[first:stop]))
        self._drawn: dict[int, _Group] = {}

    def draw(
        self,
        sketch: Sketch,
        viewpoint: Viewpoint,
        heights: tuple[float, float],
        slack: float,
        most_bold: int,
    ) -> None:
        """The part may stray from the lines by `slack`. With more than `most_bold`, all are hairs."""
        camera, self._drawn = viewpoint.camera, {}
        # Shrinking the lines towards the eye lifts them out of the surface, but moves none in the picture.
        lift = min((slack + _LIFT_PIXELS * camera.mm_per_pixel(viewpoint.size)) / camera.distance, 0.5)
        shift = (camera.eye - sketch.origin) * lift
        planes = np.array([(0, 0, 1, heights[0]), (0, 0, -1, -heights[1]), sketch.plane_of(viewpoint.kept)])
        planes[:, 3] = planes[:, 3] * (1 - lift) + planes[:, :3] @ shift
        are_few = sum(len(group.rows) for group in self._groups) <= most_bold
        for group in self._groups:
            hair = sketch.take("hidden problem lines", _new_hair)
            lines = [hair, sketch.take("problem lines", _new_bold)] if are_few else [hair]
            update(hair.material, opacity=_HIDDEN_OPACITY if are_few else 1)
            for line in lines:
                line.local.position, line.local.scale = shift, 1 - lift
                update(line.material, color=sketch.palette[group.colour], clipping_planes=planes.tolist())
                upload(line, group.corners)
                self._drawn[line.id] = group
            sketch.colours_used.add(group.colour)

    def row_of(self, line_id: int, corner: int) -> int:
        """-1 if that pygfx object is not one of these lines."""
        return int(self._drawn[line_id].rows[corner // 2]) if line_id in self._drawn else -1


def _new_bold() -> gfx.Line:
    return _new_line(gfx.LineSegmentMaterial(thickness=_WIDTH, aa=True, depth_test=True, pick_write=True))


def _new_hair() -> gfx.Line:
    return _new_line(gfx.LineThinSegmentMaterial(depth_test=False))


def _new_line(material: gfx.Material) -> gfx.Line:
    material.alpha_mode, material.render_queue, material.depth_write = "blend", QUEUE, False
    return gfx.Line(gfx.Geometry(positions=np.zeros((2, 3), np.float32)), material)
