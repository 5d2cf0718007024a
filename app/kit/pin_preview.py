"""A quick preview of a kit's dowels after an edit of its pins, to show while the kit is made again."""

import math
from dataclasses import replace

from app.kit import Dowel, Kit, KitOptions, Piece
from app.kit.drilling import Clearance, Point
from app.kit.indexed import IndexedArea
from app.kit.pin_applying import covered_share, layer_at
from app.plate.kit_options import Spot


def preview_pins(kit: Kit, options: KitOptions) -> Kit:
    """Good to draw the dowels and to judge the next edit, but not to cut: its pieces have the old holes.

    `options` differ from the kit's only in their edits, which were made where the model is now.
    """
    automatic = [one for one in (*kit.dowels, *kit.suppressed) if one.added is None]
    removed = [one for one in automatic if any(_is_at(kit, one, spot) for spot in options.removed_pins)]
    dowels = [one for one in automatic if one not in removed]
    known = {kit.added_at[one.added]: one for one in kit.dowels if one.added is not None}
    for position, spot in enumerate(options.added_pins):
        if dowel := known.get(spot) or _drilled(kit, dowels, spot):
            dowels.append(replace(dowel, added=position))
    return replace(
        kit, options=options, dowels=tuple(dowels), added_at=options.added_pins, suppressed=tuple(removed)
    )


def _is_at(kit: Kit, dowel: Dowel, spot: Spot) -> bool:
    is_near = math.dist((dowel.x, dowel.y), spot[:2]) <= (kit.options.pins or 0) / 2
    return is_near and dowel.first <= layer_at(kit.boundaries, spot[2]) <= dowel.last


def _drilled(kit: Kit, others: list[Dowel], spot: Spot) -> Dowel | None:
    """A dowel that runs up and down from the spot as far as there is room, short of where it would show."""
    clearance, point = Clearance.of(kit.options), spot[:2]
    taken = {number for one in others if clearance.clashes((one.x, one.y), point) for number in one.pieces}

    def with_room(numbers: tuple[int, ...]) -> list[Piece]:
        pieces = (kit.pieces[number - 1] for number in numbers if number not in taken)
        return [piece for piece in pieces if clearance.fits_in(piece.shape, point)]

    if not (
        run := with_room(tuple(piece.number for piece in kit.pieces_in(layer_at(kit.boundaries, spot[2]))))
    ):
        return None
    chosen = run[0]
    while found := with_room(run[0].below):
        run[:0] = found
    while found := with_room(run[-1].above):
        run += found
    if kit.options.hide_ends:
        below = run[0].layer > kit.pieces[0].layer and _shows(kit, run[0].below, point)
        above = _shows(kit, run[-1].above, point)
        run = run[covered_share(len(run), run.index(chosen), shows_below=below, shows_above=above)]
    return _through(run, point)


def _shows(kit: Kit, beyond: tuple[int, ...], point: Point) -> bool:
    radius = (kit.options.pins or 0) / 2
    return not any(IndexedArea(kit.pieces[number - 1].shape).holds(point, radius)[0] for number in beyond)


def _through(run: list[Piece], point: Point) -> Dowel:
    return Dowel(
        x=point[0],
        y=point[1],
        first=run[0].layer,
        last=run[-1].layer,
        length=round(sum(piece.thickness for piece in run), 6),
        pieces=tuple(piece.number for piece in run),
    )
