"""Puts a kit's pieces where an earlier kit's lie, when nesting them would come to just that."""

from dataclasses import replace

import numpy as np
import shapely

from app.kit import Kit, KitOptions, Piece
from app.kit.footprints import moved
from app.kit.sheet_checks import require_sound
from app.kit.sheet_paths import paths_in_order
from app.kit.sheets import Placed, Sheets, turned
from gpu_pipeline import CancelToken


def refilled(sheets: Sheets, kit: Kit, cancel: CancelToken) -> Sheets | None:
    """None if the layout might differ. The same project must give the same sheets on the command line."""
    if not _nests_alike(sheets, kit):
        return None
    filled = []
    for sheet in sheets:
        cancel.raise_if_cancelled()
        placed = tuple(_in_place_of(one, kit.pieces[one.piece.number - 1]) for one in sheet.placed)
        filled.append(replace(sheet, placed=placed, paths=paths_in_order(placed)))
    misfits = tuple(replace(one, piece=kit.pieces[one.piece.number - 1]) for one in sheets.misfits)
    result = replace(sheets, kit=kit, options=kit.options, sheets=tuple(filled), misfits=misfits)
    require_sound(result, kit.pieces, cancel)
    return result


def _nests_alike(sheets: Sheets, kit: Kit) -> bool:
    """Nesting sees the outlines, the numbers that stand beside them, and holes that can take a piece."""
    old, new = sheets.options, kit.options
    if _for_nesting(old) != _for_nesting(new) or len(sheets.kit.pieces) != len(kit.pieces):
        return False
    in_a_pin_hole = max(old.pins or 0, new.pins or 0) - 2 * new.gap
    return all(
        one.label_beside == other.label_beside
        and one.shape.equals_exact(other.shape, 0)
        and 2 * shapely.minimum_bounding_radius(one.shape) > in_a_pin_hole
        for one, other in zip(sheets.kit.pieces, kit.pieces, strict=True)
    )


def _for_nesting(options: KitOptions) -> object:
    return options.sheet, options.margin, options.gap, options.kerf, options.marks


def _in_place_of(old: Placed, piece: Piece) -> Placed:
    shift = np.array(old.shift)
    beside = old.strokes[: len(old.strokes) - len(old.piece.strokes)]
    strokes = (*beside, *(turned(stroke, old.turn) + shift for stroke in piece.strokes))
    return replace(old, piece=piece, cut=moved(piece.cut, old.turn, shift), strokes=strokes)
