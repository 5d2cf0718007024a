"""Puts a kit, its problems and its sheets into the forms that the pictures take."""

import numpy as np
import shapely

from app.kit import Kit, Piece
from app.kit.locating import is_top_end
from app.kit.sheets import Sheets
from app.problems import ProblemTable, kinds
from gpu_pipeline import CancelToken
from viewer.geometry.paths import Paths, Point, rings_of
from viewer.scene.kit import BareEnd, DrawnDowel, DrawnPiece, KitDrawing, Line, SheetsDrawing

# Width over height of the sheets' view in a new window.
_SHAPE_OF_THE_VIEW = 3.5
# The space between sheets, as a share of their longer side. A sheet's name is drawn there.
_AISLE = 0.125


def kit_drawing(kit: Kit, cancel: CancelToken) -> KitDrawing:
    pieces = []
    for piece in kit.pieces:
        cancel.raise_if_cancelled()
        pieces.append(DrawnPiece(piece.layer, _rings(piece.shape), piece.strokes))
    left_out = [DrawnPiece(layer, _rings(shape)) for layer, shape in kit.left_out]
    exposed = kit.problems.of_kind(kinds.EXPOSED_DOWEL)
    ends = [_bare_end(kit, exposed, row) for row in range(len(exposed))]
    return KitDrawing(pieces, rods_of(kit), left_out, kit.boundaries, np.array(kit.box)[:, :2], ends)


def rods_of(kit: Kit) -> list[DrawnDowel]:
    return [DrawnDowel(one.x, one.y, kit.options.pins or 0, one.first, one.last) for one in kit.dowels]


def _bare_end(kit: Kit, problems: ProblemTable, row: int) -> BareEnd:
    x, y, _ = problems.places[row].tolist()
    return BareEnd(x, y, kit.options.pins or 0, int(problems.firsts[row]), is_top_end(kit, problems, row))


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
