"""The angle at which an outline is laid on a sheet.

Turned by t, a convex hull is `across · (cos t, −sin t)` wide and `upward · (sin t, cos t)` high, where
`across` and `upward` join its extreme corners. Those corners change only where an edge lies along x or y. In
between, both sides are concave in t, so the larger of width / room's width and height / room's height is
least at an end or where the two are equal. That leaves a few angles for each edge, and the best of them is
the best of all.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from shapely import Geometry

Floats = NDArray[np.float64]

TOLERANCE = 1e-6
"""In mm: the round-off that turning a piece may cause."""

# A piece keeps the model's own direction unless a turn makes its box smaller by more than this.
_WORTH_A_TURN = 0.98


def turned(points: Floats, turn: float) -> Floats:
    """Counter-clockwise about the origin, by degrees."""
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    return points @ np.array([[cos, sin], [-sin, cos]])


def best_turn(shape: Geometry, room: Floats) -> tuple[float, Floats]:
    """Degrees, and the size at that turn: the smallest box that fits, or else the nearest to fitting."""
    hull = _Hull(shape)
    quarters = np.arange(4) * np.pi / 2
    ends = np.unique(np.append((quarters[:, None] - hull.directions) % np.pi, [*quarters[:3]]))
    across, upward = hull.spans((ends[:-1] + ends[1:]) / 2)
    across, upward = across / room[0], upward / room[1]
    equal = np.arctan2(across[:, 0] - upward[:, 1], across[:, 1] + upward[:, 0]) % np.pi
    turns = np.concatenate([quarters[:2], ends, equal])
    sizes = hull.sizes(turns)
    areas = sizes.prod(axis=1)
    areas[:2] *= _WORTH_A_TURN
    fitting = fits(sizes, room)
    best = np.argmin(np.where(fitting, areas, np.inf) if fitting.any() else (sizes / room).max(axis=1))
    return float(np.degrees(turns[best])), sizes[best]


def fits(sizes: Floats, room: Floats) -> NDArray[np.bool_]:
    return np.asarray((sizes <= room + TOLERANCE / 2).all(axis=-1))


class _Hull:
    def __init__(self, shape: Geometry) -> None:
        points = np.array(shape.convex_hull.exterior.coords)[::-1]  # Counter-clockwise.
        edges = np.diff(points, axis=0)
        directions = np.arctan2(edges[:, 1], edges[:, 0]) % (2 * np.pi)
        order = np.argsort(directions, kind="stable")
        self.directions, self._starts = directions[order], points[order]

    def spans(self, turns: Floats) -> tuple[Floats, Floats]:
        """From the leftmost corner to the rightmost, and from the lowest to the highest, before the turn."""
        right, top, left, bottom = (self._farthest(side * np.pi / 2 - turns) for side in range(4))
        return right - left, top - bottom

    def sizes(self, turns: Floats) -> Floats:
        (across, upward), cos, sin = self.spans(turns), np.cos(turns), np.sin(turns)
        return np.column_stack(
            [across[:, 0] * cos - across[:, 1] * sin, upward[:, 0] * sin + upward[:, 1] * cos]
        )

    def _farthest(self, directions: Floats) -> Floats:
        """The corner farthest in each direction, which is where the outline runs at right angles to it."""
        edges = np.searchsorted(self.directions, (directions + np.pi / 2) % (2 * np.pi))
        return self._starts[edges % len(self._starts)]
