"""The room that a piece takes on a sheet, with its number if that goes beside it."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, Polygon

from app.kit.marks import number_strokes
from app.kit.parts import Piece, Stroke
from app.kit.sheets import OversizePiece, PlacedPiece
from app.packing.packer import Outline, Position, moved
from app.packing.turning import Floats, best_turn, fits, turned

# In mm, beyond the kerf. A number is three times as far from other pieces as from its own.
_NUMBER_TO_OWN, _NUMBER_TO_OTHERS = 0.8, 2.4
_PLACES_FOR_A_NUMBER = 32
_AROUND = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])


@dataclass(frozen=True, eq=False)
class Footprint(Outline):
    piece: Piece
    start: Position
    """Takes the piece from the model to `body`."""
    number: tuple[Stroke, ...]
    """The strokes of a number that stands beside the piece, in the coordinates of `body`."""

    def placed(self, position: Position, margin: float) -> PlacedPiece:
        corner = position.shift + margin
        turn, shift = self.start.turn + position.turn, turned(self.start.shift, position.turn) + corner
        return PlacedPiece(
            piece=self.piece,
            turn=turn % 360,
            shift=(float(shift[0]), float(shift[1])),
            cut=moved(self.piece.cut, turn, shift),
            strokes=(
                *(turned(stroke, position.turn) + corner for stroke in self.number),
                *(turned(stroke, turn) + shift for stroke in self.piece.strokes),
            ),
            has_number=bool(self.number or self.piece.label),
        )


def footprint_of(piece: Piece, room: Floats, gap: float, kerf: float) -> Footprint | OversizePiece:
    turn, size = best_turn(piece.cut, room)
    if not fits(size, room):
        return oversize_of(piece, size, room, kerf)
    body = moved(piece.cut, turn, np.zeros(2))
    number: tuple[Stroke, ...] = ()
    if piece.label_beside:
        body, number = _with_number(body, number_strokes(piece.number), room, gap, kerf)
    shift = -np.array(body.bounds[:2])
    return Footprint(
        moved(body, 0, shift), piece, Position(turn, shift), tuple(one + shift for one in number)
    )


def oversize_of(piece: Piece, size: Floats, room: Floats, kerf: float) -> OversizePiece:
    # The kerf does not shrink with the model.
    factor = ((room - kerf) / np.maximum(size - kerf, 1e-9)).min()
    return OversizePiece(piece=piece, size=(float(size[0]), float(size[1])), factor=max(float(factor), 0.0))


def _with_number(
    cut: Polygon, strokes: tuple[Stroke, ...], room: Floats, gap: float, kerf: float
) -> tuple[Geometry, tuple[Stroke, ...]]:
    """The number goes where it adds least to the piece's box. With no room on the sheet it is left off."""
    near = _NUMBER_TO_OWN + kerf / 2
    half = np.abs(np.concatenate(strokes)).max(axis=0)
    filled = Polygon(cut.exterior)
    around = filled.buffer(near, quad_segs=4).exterior
    corners = shapely.get_coordinates(around)
    spread = around.interpolate(np.arange(_PLACES_FOR_A_NUMBER) / _PLACES_FOR_A_NUMBER, normalized=True)
    anchors = np.concatenate(
        [shapely.get_coordinates(spread), corners[corners.argmin(axis=0)], corners[corners.argmax(axis=0)]]
    )
    # Each of these boxes touches its anchor, so none is farther from the piece than `near`.
    middles = (anchors + _AROUND[:, None] * half).reshape(-1, 2)
    reach = half + max(_NUMBER_TO_OTHERS + 1.5 * kerf - gap, 0)
    sizes = np.maximum(middles + reach, cut.bounds[2:]) - np.minimum(middles - reach, cut.bounds[:2])
    shapely.prepare(filled)
    is_clear = ~shapely.dwithin(filled, shapely.box(*(middles - half).T, *(middles + half).T), 0.9 * near)
    usable = np.flatnonzero(is_clear & fits(sizes, room))
    if not len(usable):
        return cut, ()
    middle = middles[usable[np.argmin(sizes[usable].prod(axis=1).round(6))]]
    body = shapely.union(cut, shapely.box(*(middle - reach), *(middle + reach)))
    return body, tuple(stroke + middle for stroke in strokes)
