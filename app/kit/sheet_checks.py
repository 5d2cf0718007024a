"""Exact checks of a layout, on the real shapes. Nothing that a search returns is used without them."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry

from app.kit.parts import Piece
from app.kit.sheets import Sheets
from app.kit.turning import TOLERANCE, Floats
from gpu_pipeline import CancelToken, LayerscopeError


def is_inside(shape: Geometry, room: Floats, margin: float = 0.0) -> bool:
    low, high = np.reshape(shape.bounds, (2, 2)) - margin
    return bool((low >= -TOLERANCE).all() and (high <= room + TOLERANCE).all())


def keeps_gap(shape: Geometry, others: Sequence[Geometry], gap: float) -> bool:
    if gap <= 2 * TOLERANCE:
        # They may touch, but not overlap.
        shape, gap = shape.buffer(-2 * TOLERANCE), TOLERANCE
    boxes = shapely.bounds(np.array(others, object)).reshape(-1, 4)
    is_near = ((boxes[:, :2] - gap <= shape.bounds[2:]) & (boxes[:, 2:] + gap >= shape.bounds[:2])).all(
        axis=1
    )
    shapely.prepare(shape)
    return not shapely.dwithin(shape, np.array(others, object)[is_near], gap - TOLERANCE).any()


def require_sound(sheets: Sheets, pieces: Sequence[Piece], cancel: CancelToken) -> None:
    """On the paths as they will be written."""
    numbers = [one.piece.number for sheet in sheets for one in sheet.placed]
    numbers += [one.piece.number for one in sheets.misfits]
    if sorted(numbers) != [piece.number for piece in pieces]:
        raise LayerscopeError("Nesting failed its own check: not every piece is there once.")
    room, margin, gap = np.array(sheets.room), sheets.options.margin, sheets.options.gap
    for sheet in sheets:
        cuts = [one.cut for one in sheet.placed]
        for index, one in enumerate(sheet.placed):
            cancel.raise_if_cancelled()
            if not (is_inside(one.cut, room, margin) and keeps_gap(one.cut, cuts[:index], gap)):
                raise LayerscopeError(
                    f"Nesting failed its own check: piece {one.piece.number} lacks its margin or gap."
                )
