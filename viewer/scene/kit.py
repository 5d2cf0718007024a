"""A kit and its sheets as plain arrays. A piece is known by its position in the kit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewer.geometry.paths import DrawnRings, Paths

Line = NDArray[np.float64]
"""(n, 2), in millimetres."""

# Fully exploded, the gaps add up to this many widths of the part, but none is more than half a width.
_WIDTHS_OF_GAP = 5


def circle(x: float, y: float, diameter: float, corners: int) -> Line:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.c_[x + np.cos(angles) * diameter / 2, y + np.sin(angles) * diameter / 2]


@dataclass(frozen=True, eq=False)
class DrawnPiece:
    layer: int
    rings: Sequence[Line]
    """Its outline first, and then its holes."""
    strokes: Sequence[Line] = ()
    """The lines that are engraved on it."""


class DrawnDowel(NamedTuple):
    """A dowel, with the first and the last layer that it goes through."""

    x: float
    y: float
    diameter: float
    first: int
    last: int


class BareEnd(NamedTuple):
    """The end of a dowel that shows, on the top or the underside of a layer."""

    x: float
    y: float
    diameter: float
    layer: int
    is_top: bool


@dataclass(frozen=True, eq=False)
class KitDrawing:
    pieces: Sequence[DrawnPiece]
    """From the lowest layer up, without the holes for pins."""
    dowels: Sequence[DrawnDowel]
    left_out: Sequence[DrawnPiece]
    boundaries: NDArray[np.float64]
    extent: NDArray[np.float64]
    """(2, 2): the lowest and the highest corner, seen from above."""
    bare_ends: Sequence[BareEnd] = ()

    def pieces_in(self, layer: int) -> range:
        first, stop = (bisect_left(self.pieces, one, key=attrgetter("layer")) for one in (layer, layer + 1))
        return range(first, stop)

    def heights(self, spread: float) -> NDArray[np.float64]:
        """(layers, 2): the bottom and top of each layer, in a view exploded by a `spread` of 0 to 1."""
        count, width = len(self.boundaries) - 1, np.ptp(self.extent, axis=0).max()
        gap = spread * width * min(_WIDTHS_OF_GAP / count, 0.5)
        return np.c_[self.boundaries[:-1], self.boundaries[1:]] + gap * np.arange(count)[:, None]

    def bounds(self, spread: float) -> NDArray[np.float64]:
        return np.c_[self.extent, self.heights(spread)[[0, -1], [0, 1]]]


@dataclass(frozen=True, eq=False)
class SheetsDrawing:
    """All sheets side by side on one plane."""

    frames: NDArray[np.float64]
    """(sheets, 2, 2): the lowest and the highest corner of each."""
    cuts: Mapping[int, Sequence[Line]]
    """By piece: its outline first, and then its holes."""
    all_cuts: DrawnRings
    engraving: Paths

    @property
    def bounds(self) -> NDArray[np.float64]:
        return np.array([self.frames[:, 0].min(axis=0), self.frames[:, 1].max(axis=0)])


@dataclass(frozen=True, eq=False)
class KitScene:
    drawing: KitDrawing
    selected: int | None = None
    spread: float = 0.0
    sheets: SheetsDrawing | None = None
