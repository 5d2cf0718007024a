"""A surface during a drag. Its triangles stay on the device, and only their matrices change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewer.surface import Posed, Surface


class Piece(NamedTuple):
    surface: Surface
    matrix: NDArray[np.float64]
    """To the coordinates of the layers."""
    is_negative: bool


@dataclass(frozen=True, eq=False)
class MovingSurface:
    """It stands in for a `Surface`, which takes longer to make than a slice."""

    bounds: NDArray[np.float64]
    pieces: Sequence[Piece]

    @property
    def origin(self) -> NDArray[np.float64]:
        return np.array([*self.bounds.mean(axis=0)[:2], 0.0])

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.bounds[1] - self.bounds[0])) / 2

    def material(self, draft: bool) -> list[Posed]:
        return [Posed(one.surface.draft, self._rows(one)) for one in self.pieces if not one.is_negative]

    def taken_away(self) -> list[Posed]:
        whole = [Posed(one.surface.draft, self._rows(one)) for one in self.pieces if one.is_negative]
        own = [(one.surface.negatives, one) for one in self.pieces]
        return whole + [Posed(shapes, self._rows(one)) for shapes, one in own if shapes is not None]

    def _rows(self, piece: Piece) -> NDArray[np.float64]:
        """Both ends are measured from their origins."""
        turn, shift = piece.matrix[:3, :3], piece.matrix[:3, 3]
        rows: NDArray[np.float64] = np.c_[turn, turn @ piece.surface.origin + shift - self.origin]
        return rows
