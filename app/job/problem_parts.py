"""Which part of the plate a problem belongs to."""

from collections.abc import Mapping

import numpy as np

from app.plate.marks import points_under
from app.plate.part import Part
from app.problems import KINDS, ProblemTable
from app.problems.kinds import CUP, EMPTY, GAVE_UP, LEFT_OPEN, TRAP
from app.problems.sections import Sections
from app.problems.table import NO_PART
from app.step import Sliced

_KINDS = list(KINDS)
# How far the rounding of the layers may have moved a place off its mesh.
_ROUNDING_MM = 0.01


class ProblemParts:
    """Boxes settle most rows. A mesh is cut only for a row that is asked about, where they do not."""

    def __init__(self, sliced: Sliced, table: ProblemTable) -> None:
        self._assembled, self._table, stack = sliced.assembled, table, sliced.stack
        self._parts = [placed.part for placed in self._assembled.plate]
        self._is_body = np.array([not part.negative for part in self._parts])
        self._sections, self._found = Sections(stack.transform), dict[int, Part | None]()
        offsets = [part.own_settings.get("offset", stack.settings.offset) or 0.0 for part in self._parts]
        self._reaches = np.maximum(offsets, 0) + _ROUNDING_MM
        corners = np.array([self._assembled.boxes[part.key] for part in self._parts])
        corners = points_under(stack.transform, corners)
        self._lows = corners.min(axis=1) - self._reaches[:, None]
        self._highs = corners.max(axis=1) + self._reaches[:, None]

    @property
    def are_several(self) -> bool:
        return len(self._assembled.bodies) > 1

    def name(self, row: int) -> str | None:
        """None for a lone model, and for a problem that is not one part's alone."""
        if self.are_several and row not in self._found:
            self._found[row] = self._part_of(row)
        return part.name if (part := self._found.get(row)) else None

    def _part_of(self, row: int) -> Part | None:
        table, sections = self._table, self._sections
        kind, place = _KINDS[table.kinds[row]], table.places[row]
        if table.parts[row] != NO_PART:
            return next(part for part in self._parts if part.key == table.parts[row])
        if kind in (EMPTY, GAVE_UP):
            return None
        is_void = kind in (TRAP, CUP)
        # A part that encloses a void reaches around all of it.
        low, high = np.c_[table.boxes[row], [place[2]] * 2] if is_void else (place, place)
        is_near = (self._lows <= low).all(axis=1) & (high <= self._highs).all(axis=1)
        near = np.flatnonzero(is_near & (self._is_body | (kind == LEFT_OPEN))).tolist()
        if len(near) == 1:
            return self._parts[near[0]]
        solids = {at: self._assembled.solids[self._parts[at].key] for at in near}
        if is_void:
            return self._least({at: sections.area_around(solid, place) for at, solid in solids.items()})
        if kind != LEFT_OPEN:
            carved = {at: self._assembled.solid_of([self._assembled.plate[at]]) for at in near}
            if holders := [at for at, solid in carved.items() if sections.holds(solid, place)]:
                return self._only(holders)
        # An open contour lies on its mesh, and what an offset adds lies beside it.
        return self._only([at for at in near if sections.distance(solids[at], place) <= self._reaches[at]])

    def _least(self, areas: Mapping[int, float]) -> Part | None:
        least = min(areas.values(), default=np.inf)
        return self._only([at for at, area in areas.items() if area < least * (1 + 1e-6)])

    def _only(self, positions: list[int]) -> Part | None:
        return self._parts[positions[0]] if len(positions) == 1 else None
