"""The lines that show a kit's problems."""

import numpy as np
import shapely

from app.kit.parts import Kit
from app.problems import Located, ProblemTable, kinds

_CORNERS_OF_AN_END = 32


def located_problems(kit: Kit, problems: ProblemTable) -> Located:
    """Each problem is painted as the outline of its piece, or of its dowel's end."""
    lines, rows = [np.empty((0, 2, 3))], [np.empty(0, np.int64)]
    for row in np.flatnonzero(problems.pieces).tolist():
        piece = kit.pieces[problems.pieces[row] - 1]
        shape, is_top = piece.shape, True
        if problems.kinds[row] == kinds.number_of(kinds.EXPOSED_DOWEL):
            radius, is_top = (kit.options.pins or 0) / 2, is_top_end(kit, problems, row)
            shape = shapely.Point(problems.places[row, :2]).buffer(radius, _CORNERS_OF_AN_END // 4)
        ring = shapely.get_coordinates(shape.exterior)
        # Just within its face, so that the line belongs to this layer alone.
        height = kit.boundaries[piece.layer] + piece.thickness * (0.98 if is_top else 0.02)
        outline = np.c_[ring, np.full(len(ring), height)]
        lines.append(np.stack([outline[:-1], outline[1:]], axis=1))
        rows.append(np.full(len(outline) - 1, row))
    return Located(problems, (), np.concatenate(lines), np.concatenate(rows))


def is_top_end(kit: Kit, problems: ProblemTable, row: int) -> bool:
    """Whether the exposed dowel end in that row shows on top of its piece, and not below."""
    layer = int(problems.firsts[row])
    return bool(problems.places[row, 2] > kit.boundaries[layer : layer + 2].mean())
