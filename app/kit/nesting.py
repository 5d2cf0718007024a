"""Lays a kit out on sheets, orders their paths for cutting, and checks the result on the real shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely

from app.kit.figures import pieces_of
from app.kit.footprints import footprint_of
from app.kit.parts import Kit, Piece
from app.kit.sheets import OversizePiece, PlacedPiece, Sheet, SheetPath, Sheets
from app.packing.packer import SheetPacker, is_inside, keeps_gap, moved
from app.packing.turning import turned
from app.plate.kit_options import KitOptions
from app.wording import named_numbers
from gpu_pipeline import CancelToken, InputError, LayerscopeError, Progress


def nest(
    kit: Kit,
    options: KitOptions | None = None,
    *,
    layers: range | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Sheets:
    """Of `options`, which default to the kit's own, only the sheet, margin and gap are used.

    `layers` lays out only the pieces of those, with the numbers and holes that they have in the whole kit.
    """
    options, cancel = options or kit.options, cancel or CancelToken()
    if options.sheet is None:
        raise InputError("Nesting needs the size of a sheet.")
    layers = range(len(kit.boundaries) - 1) if layers is None else layers
    pieces = pieces_of(kit, layers)
    room, footprints, oversize = np.subtract(options.sheet, 2 * options.margin), [], []
    for piece in pieces:
        cancel.raise_if_cancelled()
        found = footprint_of(piece, room, options.gap, kit.options.kerf)
        if isinstance(found, OversizePiece):
            oversize.append(found)
        else:
            footprints.append(found)

    sheets: list[Sheet] = []
    for positions in SheetPacker(footprints, room, options.gap, progress, cancel).sheets():
        placed = [footprint.placed(position, options.margin) for footprint, position in positions.items()]
        placed.sort(key=lambda one: one.piece.number)
        sheets.append(Sheet(number=len(sheets) + 1, placed=tuple(placed), paths=paths_in_order(placed)))
    result = Sheets(
        kit=kit,
        size=options.sheet,
        options=replace(kit.options, sheet=options.sheet, margin=options.margin, gap=options.gap),
        sheets=tuple(sheets),
        misfits=tuple(sorted(oversize, key=lambda one: one.factor)),
        layers=layers,
        warnings=tuple(_warnings([one for sheet in sheets for one in sheet.placed])),
    )
    require_sound(result, pieces, cancel)
    return result


def _warnings(placed: list[PlacedPiece]) -> Iterator[str]:
    if bare := sorted(one.piece.number for one in placed if one.piece.label_beside and not one.has_number):
        yield (
            f"There is no room for a number on or beside {named_numbers('piece', bare)}. "
            "The page to print shows which piece is which."
        )


def reused_layout(sheets: Sheets, kit: Kit, cancel: CancelToken) -> Sheets | None:
    """The kit's pieces in the places of an earlier kit's, which saves nesting them.

    None if `nest` might place them otherwise: a project must give the same sheets however it was edited.
    """
    if not _nests_alike(sheets, kit):
        return None
    filled = []
    for sheet in sheets:
        cancel.raise_if_cancelled()
        placed = tuple(_in_place_of(one, kit.pieces[one.piece.number - 1]) for one in sheet.placed)
        filled.append(replace(sheet, placed=placed, paths=paths_in_order(placed)))
    oversize = tuple(replace(one, piece=kit.pieces[one.piece.number - 1]) for one in sheets.misfits)
    result = replace(sheets, kit=kit, options=kit.options, sheets=tuple(filled), misfits=oversize)
    require_sound(result, kit.pieces, cancel)
    return result


def _nests_alike(sheets: Sheets, kit: Kit) -> bool:
    """Nesting depends only on the outlines, the numbers beside them, and holes that can take a piece."""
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


def _in_place_of(old: PlacedPiece, piece: Piece) -> PlacedPiece:
    shift = np.array(old.shift)
    beside = old.strokes[: len(old.strokes) - len(old.piece.strokes)]
    strokes = (*beside, *(turned(stroke, old.turn) + shift for stroke in piece.strokes))
    return replace(old, piece=piece, cut=moved(piece.cut, old.turn, shift), strokes=strokes)


def require_sound(sheets: Sheets, pieces: Sequence[Piece], cancel: CancelToken) -> None:
    """Raises unless every piece is there once, and its path as written keeps the margin and the gap."""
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


def paths_in_order(placed: Sequence[PlacedPiece]) -> tuple[SheetPath, ...]:
    """Engraving, holes and then outlines, since whatever is cut free may drop or shift.

    For the same reason a hole that has pieces in it waits for their outlines.
    """
    engraving = [SheetPath("engraving", one.piece.number, stroke) for one in placed for stroke in one.strokes]
    cuts = [path for one in placed for path in _cuts(one)]
    areas = np.array([shapely.Polygon(path.points) for path in cuts])
    is_outline = np.array([path.kind == "outline" for path in cuts])
    outlines = np.flatnonzero(is_outline)
    inner_points = shapely.point_on_surface([one.cut for one in placed])
    around, inner = shapely.STRtree(inner_points).query(areas, "contains")
    # How many pieces lie around each piece, and then for each path the piece that it belongs to.
    depths = np.bincount(inner[is_outline[around]], minlength=len(placed)) - 1
    owners = np.searchsorted(outlines, np.arange(len(cuts)))
    waits = is_outline.copy()
    waits[around] = True
    order = np.lexsort([is_outline, -depths[owners] * waits, waits])
    return (*engraving, *(cuts[index] for index in order))


def _cuts(placed: PlacedPiece) -> Iterator[SheetPath]:
    for hole in placed.cut.interiors:
        yield SheetPath("hole", placed.piece.number, shapely.get_coordinates(hole))
    yield SheetPath("outline", placed.piece.number, shapely.get_coordinates(placed.cut.exterior))
