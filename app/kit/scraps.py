"""Puts pieces into what a sheet has left: the holes of other pieces, and the room between them.

The nesting library does neither, and its time grows with the square of the count. This works on a grid,
and always rounds to the safe side.
"""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from app.kit.footprints import Footprint, Position
from app.kit.sheets import turned
from app.kit.turning import Floats

Mask = NDArray[np.bool_]

_CELLS = 200_000
_RUNS_BETWEEN_LOOKS = 8


class Scraps:
    """Grids are indexed by x and then y, so that the first free cell is the leftmost."""

    def __init__(self, room: Floats, gap: float) -> None:
        self._cell, self._gap = math.sqrt(room.prod() / _CELLS), gap
        self._shape = (room // self._cell).astype(int)
        self._masks: dict[Footprint, Mask] = {}
        self.clear()

    def clear(self) -> None:
        # How many cells are free from each one upward.
        across, upward = self._shape
        self._free = np.tile(np.arange(upward, 0, -1).astype(np.min_scalar_type(upward)), (across, 1))

    def take(self, body: Geometry) -> None:
        grown = self._grown(body, self._gap)
        low, high = np.clip(
            np.reshape(grown.bounds, (2, 2)) // self._cell + [[0], [1]], 0, self._shape
        ).astype(int)
        columns = self._free[low[0] : high[0]]
        is_taken = columns == 0
        is_taken[:, low[1] : high[1]] |= self._cells_in(grown, low, high)
        rows = np.arange(self._shape[1])
        next_taken = np.minimum.accumulate(np.where(is_taken, rows, len(rows))[:, ::-1], axis=1)[:, ::-1]
        columns[:] = next_taken - rows

    def find(self, footprint: Footprint) -> Position | None:
        """The place at which it reaches least far to the right."""
        if footprint.area > np.count_nonzero(self._free) * self._cell**2:
            return None
        mask = self._mask(footprint)
        found: list[tuple[int, int, int, tuple[int, int]]] = []
        for quarters in range(4):
            turned_mask = np.rot90(mask, quarters)
            if corner := self._first_place(turned_mask, min(found)[0] if found else self._shape[0]):
                found.append((corner[0] + len(turned_mask), corner[1], quarters, corner))
        if not found:
            return None
        *_, quarters, corner = min(found)
        low = np.minimum(turned(np.array(mask.shape, float), 90 * quarters), 0)
        return Position(90 * quarters, (corner - low) * self._cell)

    def _first_place(self, mask: Mask, right: int) -> tuple[int, int] | None:
        across, upward = np.subtract((right, self._shape[1]), mask.shape) + 1
        if min(across, upward) < 1:
            return None
        columns, ends = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
        runs = np.column_stack([columns[::2], ends[::2], ends[1::2] - ends[::2]])
        is_open, first = np.ones((across, upward), bool), 0
        # The longest runs rule out most, and what is ruled out at the left and right is not looked at again.
        for done, (x, y, length) in enumerate(runs[np.argsort(-runs[:, 2], kind="stable")].tolist(), 1):
            is_open &= self._free[first + x : first + x + len(is_open), y : y + upward] >= length
            if done % _RUNS_BETWEEN_LOOKS == 1 or done == len(runs):
                if not len(left := np.flatnonzero(is_open.any(axis=1))):
                    return None
                is_open, first = is_open[left[0] : left[-1] + 1], first + int(left[0])
        return first, int(is_open[0].argmax())

    def _mask(self, footprint: Footprint) -> Mask:
        if footprint not in self._masks:
            shape = np.ceil(footprint.size / self._cell).astype(int)
            self._masks[footprint] = self._cells_in(self._grown(footprint.filled, 0), np.zeros(2, int), shape)
        return self._masks[footprint]

    def _grown(self, shape: Geometry, reach: float) -> Geometry:
        """Holds the centre of every cell that comes within `reach` of the shape."""
        step = self._cell / 10
        # The last factor makes up for arcs that are drawn as chords.
        return shape.simplify(step).buffer((reach + step + self._cell * math.sqrt(0.5)) * 1.03)

    def _cells_in(self, shape: Geometry, low: NDArray[np.int_], high: NDArray[np.int_]) -> Mask:
        x, y = ((np.arange(start, stop) + 0.5) * self._cell for start, stop in zip(low, high, strict=True))
        shapely.prepare(shape)
        return shapely.intersects_xy(shape, x[:, None], y)
