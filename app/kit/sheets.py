"""A kit laid out on sheets. A sheet is seen from above, in millimetres from its lower left corner."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from app.kit.parts import Kit, Piece, Stroke
from app.plate.kit_options import KitOptions

if TYPE_CHECKING:
    from shapely import Polygon

CUT_COLOUR, ENGRAVING_COLOUR = "#ff0000", "#0000ff"


@dataclass(frozen=True, eq=False, kw_only=True)
class PlacedPiece:
    piece: Piece
    turn: float
    """Degrees, counter-clockwise about the model's origin."""
    shift: tuple[float, float]
    """Applied after the turn."""
    cut: Polygon
    """The piece's `cut`, on the sheet."""
    strokes: tuple[Stroke, ...]
    """All that is engraved on it or beside it, on the sheet."""
    has_number: bool


class SheetPath(NamedTuple):
    kind: Literal["engraving", "hole", "outline"]
    number: int
    """The number of its piece."""
    points: Stroke
    """A closed path ends with its first point."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet:
    number: int
    """From 1."""
    placed: tuple[PlacedPiece, ...]
    """By rising number."""
    paths: tuple[SheetPath, ...]
    """In the order of cutting."""


@dataclass(frozen=True, kw_only=True)
class OversizePiece:
    """A piece that fits no sheet at any angle."""

    piece: Piece
    size: tuple[float, float]
    """Width and height at the angle at which it comes nearest to fitting."""
    factor: float
    """It would fit at this share of its size. A model scaled by this has other layers, so it may not."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheets:
    """A sequence of `Sheet`."""

    kit: Kit
    options: KitOptions
    """The kit's options, with the sheet, margin and gap that were used."""
    size: tuple[float, float]
    sheets: tuple[Sheet, ...]
    misfits: tuple[OversizePiece, ...]
    """The pieces that fit no sheet, the largest first. With any of these, the kit is not exported."""
    layers: range
    """The layers whose pieces were laid out."""
    warnings: tuple[str, ...]
    """Warnings about the layout. The kit has its own."""

    def __iter__(self) -> Iterator[Sheet]:
        return iter(self.sheets)

    def __len__(self) -> int:
        return len(self.sheets)

    def __getitem__(self, index: int) -> Sheet:
        return self.sheets[index]

    def find(self, number: int) -> tuple[Sheet, PlacedPiece] | None:
        """Where the piece with this number lies."""
        return self._by_number.get(number)

    @property
    def room(self) -> tuple[float, float]:
        """The size within the margin."""
        return self.size[0] - 2 * self.options.margin, self.size[1] - 2 * self.options.margin

    @cached_property
    def used(self) -> float:
        """The share of the sheets' area that the pieces have, from 0 to 1."""
        area = sum(placed.piece.shape.area for sheet in self for placed in sheet.placed)
        return area / (math.prod(self.size) * len(self)) if self.sheets else 0.0

    @cached_property
    def cut_length(self) -> float:
        return sum(placed.cut.length for sheet in self for placed in sheet.placed)

    @cached_property
    def _by_number(self) -> dict[int, tuple[Sheet, PlacedPiece]]:
        return {placed.piece.number: (sheet, placed) for sheet in self for placed in sheet.placed}
