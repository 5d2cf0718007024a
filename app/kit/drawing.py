"""Puts a kit, its problems and its sheets into the forms that the pictures take."""

import numpy as np
import shapely

from app.kit import Kit, Piece
from app.kit.sheets import Sheets
from app.problems import Located, ProblemTable, kinds
from gpu_pipeline import CancelToken
from viewer.kit_drawings import BareEnd, DrawnPiece, KitDrawing, Line, Rod, SheetsDrawing, circle, rings_of
from viewer.paths import Paths
from viewer.scene import Point

# Width over height of the sheets' view in a new window.
_SHAPE_OF_THE_VIEW = 3.5
# The space between sheets, as a share of their longer side. A sheet's name is drawn there.
_AISLE = 0.125
_CORNERS_OF_AN_END = 32


def kit_drawing(kit: Kit, cancel: CancelToken) -> KitDrawing:
    pieces = []
    for piece in kit.pieces:
        cancel.raise_if_cancelled()
        pieces.append(DrawnPiece(piece.layer, _rings(piece.shape), piece.strokes))
    left_out = [DrawnPiece(layer, _rings(shape)) for layer, shape in kit.left_out]
    exposed = kit.problems.of_kind(kinds.EXPOSED_DOWEL)
    ends = [_bare_end(kit, exposed, row) for row in range(len(exposed))]
    return KitDrawing(pieces, rods_of(kit), left_out, kit.boundaries, np.array(kit.box)[:, :2], ends)


def rods_of(kit: Kit) -> list[Rod]:
    return [Rod(one.x, one.y, kit.options.pins or 0, one.first, one.last) for one in kit.dowels]


def _bare_end(kit: Kit, problems: ProblemTable, row: int) -> BareEnd:
    (x, y, z), layer = problems.places[row].tolist(), int(problems.firsts[row])
    return BareEnd(x, y, kit.options.pins or 0, layer, bool(z > kit.boundaries[layer : layer + 2].mean()))


def located_problems(kit: Kit, problems: ProblemTable) -> Located:
    """Gives each problem a line to paint: the outline of its piece, or of its dowel's end."""
    lines, rows = [np.empty((0, 2, 3))], [np.empty(0, np.int64)]
    for row in np.flatnonzero(problems.pieces).tolist():
        piece = kit.pieces[problems.pieces[row] - 1]
        ring, is_top = shapely.get_coordinates(piece.shape.exterior), True
        if problems.kinds[row] == kinds.number_of(kinds.EXPOSED_DOWEL):
            end = _bare_end(kit, problems, row)
            ring, is_top = circle(end.x, end.y, end.diameter, _CORNERS_OF_AN_END), end.is_top
            ring = np.vstack([ring, ring[:1]])
        # Just inside the piece's face, so that the line belongs to this layer alone.
        height = kit.boundaries[piece.layer] + piece.thickness * (0.98 if is_top else 0.02)
        outline = np.c_[ring, np.full(len(ring), height)]
        lines.append(np.stack([outline[:-1], outline[1:]], axis=1))
        rows.append(np.full(len(outline) - 1, row))
    return Located(problems, (), np.concatenate(lines), np.concatenate(rows))


class SheetArrangement:
    """The sheets in rows on one plane, in reading order."""

    def __init__(self, sheets: Sheets, cancel: CancelToken) -> None:
        self._sheets = sheets
        corners = _corners(len(sheets), np.array(sheets.size))
        cuts: dict[int, list[Line]] = {}
        engraving = []
        # From the paths that are written, so that the view cannot differ from the files.
        for sheet, corner in zip(sheets, corners, strict=True):
            cancel.raise_if_cancelled()
            for kind, number, points in reversed(sheet.paths):
                if kind == "engraving":
                    engraving.append(points + corner)
                else:
                    cuts.setdefault(number - 1, []).append(points[:-1] + corner)
        frames = np.stack([corners, corners + sheets.size], axis=1)
        every_cut = rings_of([ring for rings in cuts.values() for ring in rings])
        self.drawing = SheetsDrawing(frames, cuts, every_cut, Paths.open(engraving))

    def piece_at(self, point: Point, reach: float) -> Piece | None:
        """The nearest piece within `reach`, since a piece can be smaller than a pixel."""
        for sheet, (low, high) in zip(self._sheets, self.drawing.frames, strict=True):
            if (low <= point).all() and (point <= high).all():
                distances = shapely.distance([one.cut for one in sheet.placed], shapely.Point(point - low))
                return sheet.placed[distances.argmin()].piece if distances.min() <= reach else None
        return None


def _rings(shape: shapely.Polygon) -> list[Line]:
    return [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shape)]


def _corners(count: int, size: Line) -> Line:
    """The corner of each sheet, in the number of columns that shows the sheets largest."""
    pitch = size + _AISLE * size.max()

    def room(columns: int) -> float:
        return float(max(columns * pitch[0] / _SHAPE_OF_THE_VIEW, -(-count // columns) * pitch[1]))

    rows, columns = np.divmod(np.arange(count), min(range(1, count + 1), key=room, default=1))
    return np.c_[columns, -rows] * pitch
