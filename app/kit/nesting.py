"""From a kit to its sheets. The library lays the largest pieces on each, and smaller ones fill the rest."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from shapely import Geometry

from app.kit.figures import pieces_of
from app.kit.footprints import Footprint, Position, footprint_of, moved
from app.kit.nester import nested
from app.kit.parts import Kit
from app.kit.scraps import Scraps
from app.kit.sheet_checks import is_inside, keeps_gap, require_sound
from app.kit.sheet_paths import paths_in_order
from app.kit.sheets import Misfit, Placed, Sheet, Sheets
from app.kit.turning import Floats
from app.plate.kit_options import KitOptions
from app.wording import named_numbers
from gpu_pipeline import CancelToken, InputError, LayerscopeError, Progress

# What the library is offered for one sheet: this many pieces at most, and this many times the sheet's area.
_MOST_OFFERED, _MOST_AREA = 32, 1.3
# After a piece has found no room, the next one tried has at most this share of its area.
_WORTH_A_TRY = 0.97


def nest(
    kit: Kit,
    options: KitOptions | None = None,
    *,
    layers: range | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Sheets:
    """Only the sheet, margin and gap of `options` count, and the default is the kit's own.

    `layers` lays out only the pieces of those, with the numbers and holes that they have in the whole kit.
    """
    options, cancel = options or kit.options, cancel or CancelToken()
    if options.sheet is None:
        raise InputError("Nesting needs the size of a sheet.")
    layers = range(len(kit.boundaries) - 1) if layers is None else layers
    pieces = pieces_of(kit, layers)
    room, footprints, misfits = np.subtract(options.sheet, 2 * options.margin), [], []
    for piece in pieces:
        cancel.raise_if_cancelled()
        found = footprint_of(piece, room, options.gap, kit.options.kerf)
        if isinstance(found, Misfit):
            misfits.append(found)
        else:
            footprints.append(found)

    layout, sheets = _Layout(footprints, room, options.gap, cancel), list[Sheet]()
    while layout.waiting:
        placed = []
        for footprint, position in layout.fill_sheet():
            placed.append(footprint.placed(position, options.margin))
            if progress:
                progress(1 - len(layout.waiting) / len(footprints))
        placed.sort(key=lambda one: one.piece.number)
        sheets.append(Sheet(number=len(sheets) + 1, placed=tuple(placed), paths=paths_in_order(placed)))
    result = Sheets(
        kit=kit,
        size=options.sheet,
        options=replace(kit.options, sheet=options.sheet, margin=options.margin, gap=options.gap),
        sheets=tuple(sheets),
        misfits=tuple(sorted(misfits, key=lambda one: one.factor)),
        layers=layers,
        warnings=tuple(_warnings([one for sheet in sheets for one in sheet.placed])),
    )
    require_sound(result, pieces, cancel)
    return result


class _Layout:
    def __init__(self, footprints: list[Footprint], room: Floats, gap: float, cancel: CancelToken) -> None:
        # An ordered set, the largest first.
        self.waiting = dict.fromkeys(sorted(footprints, key=lambda one: -round(one.area, 6)))
        self._room, self._gap, self._cancel = room, gap, cancel
        self._scraps = Scraps(room, gap)
        self._coarse = cache(lambda footprint: footprint.coarse(gap / 2))
        self._bodies: list[Geometry] = []

    def fill_sheet(self) -> Iterator[tuple[Footprint, Position]]:
        self._bodies = []
        for footprint, position in self._proposals():
            self._cancel.raise_if_cancelled()
            body = moved(footprint.body, *position)
            if is_inside(body, self._room) and keeps_gap(body, self._bodies, self._gap):
                self._bodies.append(body)
                del self.waiting[footprint]
                yield footprint, position
        if not self._bodies:
            raise LayerscopeError("Nesting failed its own check: a sheet stayed empty.")

    def _proposals(self) -> Iterator[tuple[Footprint, Position]]:
        offered = self._offered()
        if len(offered) > 1:
            outlines = [self._coarse(one) for one in offered]
            for index, (turn, shift) in nested(outlines, self._room + self._gap, self._cancel).items():
                yield offered[index], Position(turn, shift - self._gap / 2)
        if not self._bodies:
            yield offered[0], Position(0, np.zeros(2))
        self._scraps.clear()
        drawn, too_large = 0, np.inf
        for footprint in list(self.waiting):
            if footprint.area > too_large:
                continue
            self._cancel.raise_if_cancelled()
            for body in self._bodies[drawn:]:
                self._scraps.take(body)
            drawn = len(self._bodies)
            if position := self._scraps.find(footprint):
                yield footprint, position
            else:
                too_large = footprint.area * _WORTH_A_TRY

    def _offered(self) -> list[Footprint]:
        largest = list(self.waiting)[:_MOST_OFFERED]
        return largest[
            : np.searchsorted(np.cumsum([one.area for one in largest]), _MOST_AREA * self._room.prod()) + 1
        ]


def _warnings(placed: list[Placed]) -> Iterator[str]:
    if bare := sorted(one.piece.number for one in placed if one.piece.label_beside and not one.has_number):
        yield (
            f"There is no room for a number on or beside {named_numbers('piece', bare)}. "
            "The page to print shows which piece is which."
        )
