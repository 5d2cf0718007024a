"""A kit, its pieces and its dowels. Coordinates are the layers' x and y, seen from above, in millimetres."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from app.plate.kit_options import KitOptions, Spot

if TYPE_CHECKING:
    from shapely import Polygon

    from app.problems import ProblemTable

Stroke = NDArray[np.float64]
"""(n, 2): a line to engrave. A closed one ends with its first point."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Piece:
    number: int
    """From 1, in the order in which the pieces go together."""
    layer: int
    """Counted from 0."""
    ring: int
    """The number of its outer ring in the stack."""
    thickness: float
    shape: Polygon
    """At true size, without the holes for pins."""
    cut: Polygon
    """Where the middle of the beam goes: the exterior is the outline, and the interiors are all holes,
    those for pins too. The material is on the left of each."""
    pins: tuple[tuple[float, float], ...]
    """The centres of the holes for pins."""
    is_lid: bool = False
    """True if it has no pin so that no dowel shows in it. It is glued on, by the guide or by its edges."""
    label: tuple[Stroke, ...]
    """The strokes of its number. Empty if marks are off, or the piece is too small for it."""
    label_beside: bool
    """True if its number belongs beside it on the sheet. See `number_strokes`."""
    guide: tuple[Stroke, ...]
    """The outlines of the pieces that lie on it."""
    below: tuple[int, ...]
    """The numbers of the pieces that it lies on."""
    above: tuple[int, ...]

    @property
    def strokes(self) -> tuple[Stroke, ...]:
        """All that is engraved on it."""
        return self.label + self.guide


@dataclass(frozen=True, kw_only=True)
class Dowel:
    x: float
    y: float
    first: int
    """The lowest layer that it goes through, from 0."""
    last: int
    length: float
    pieces: tuple[int, ...]
    """The number of its piece in each layer, rising."""
    added: int | None = None
    """Its position in the options' `added_pins`. None if it was placed automatically."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Kit:
    options: KitOptions
    pieces: tuple[Piece, ...]
    """Piece n is at position n - 1."""
    dowels: tuple[Dowel, ...]
    left_out: tuple[tuple[int, Polygon], ...]
    """The layer and shape of each small piece that was left out. They have no numbers."""
    problems: ProblemTable
    """Only the kit's own kinds, in the report's order. `Located(kit.problems)` joins the stack's."""
    warnings: tuple[str, ...]
    """Sentences for whoever cuts the kit, such as that its layers come from a broken mesh."""
    boundaries: NDArray[np.float64]
    """Layer i lies between heights i and i + 1 of these."""
    box: tuple[Spot, Spot]
    """The model's lowest and highest corner."""
    added_at: tuple[Spot, ...] = ()
    """Where the options' `added_pins` are, now that they have followed the model."""
    suppressed: tuple[Dowel, ...] = ()
    """The automatic dowels that the edits took out."""

    def pieces_in(self, layer: int) -> list[Piece]:
        return [piece for piece in self.pieces if piece.layer == layer]

    def dowels_in(self, layer: int) -> list[Dowel]:
        return [dowel for dowel in self.dowels if dowel.first <= layer <= dowel.last]

    def dowel_lengths(self) -> list[tuple[float, int]]:
        """Each length with how many dowels have it, the longest first."""
        return sorted(Counter(dowel.length for dowel in self.dowels).items(), reverse=True)
