"""Packs outlines onto sheets, the largest first.

Each goes to the leftmost place on a grid where its real shape fits, which may be in a hole of another. The
grid rounds to the safe side, so it misses tight fits. Plain columns of boxes find those.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from app.packing.turning import TOLERANCE, Floats, fits, turned
from gpu_pipeline import CancelToken, Progress

Mask = NDArray[np.bool_]

_CELLS = 200_000
_RUNS_BETWEEN_LOOKS = 8
_MOST_IN_COLUMNS = 32
# After a piece has found no room, the next one tried has at most this share of its area.
_WORTH_A_TRY = 0.97


class Position(NamedTuple):
    """Where an outline lies: turned by degrees, and then shifted from the corner of the margin."""

    turn: float
    shift: Floats


def moved(shape: Geometry, turn: float, shift: Floats) -> Geometry:
    return shapely.transform(shape, lambda points: turned(points, turn) + shift)


@dataclass(frozen=True, eq=False)
class Outline:
    body: Geometry
    """What must keep the gap from other bodies. Its box starts at the origin, and fits within the margin."""

    @cached_property
    def size(self) -> Floats:
        return np.array(self.body.bounds[2:])

    @cached_property
    def filled(self) -> Geometry:
        return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(self.body))))

    @cached_property
    def area(self) -> float:
        return self.filled.area


Packed = TypeVar("Packed", bound=Outline)


class SheetPacker(Generic[Packed]):
    def __init__(
        self,
        outlines: list[Packed],
        room: Floats,
        gap: float,
        progress: Progress | None,
        cancel: CancelToken,
        *,
        turns: bool = True,
    ) -> None:
        """With `turns`, an outline may be turned by quarters."""
        self._turns = turns
        self._waiting = sorted(outlines, key=lambda one: -round(one.area, 6))
        self._room, self._gap, self._progress, self._cancel = room, gap, progress, cancel
        self._grid, self._count, self._most_placed = _FreeCells(room, gap), len(outlines), 0

    def sheets(self) -> Iterator[dict[Packed, Position]]:
        while self._waiting:
            best = self._filled({self._waiting[0]: Position(0, np.zeros(2))})
            columns = max(map(self._in_columns, (0, 90) if self._turns else (0,)), key=_area)
            # Filling a sheet again is slow, so it is done only if columns hold more of the large pieces.
            least = min(one.area for one in columns)
            if _area(columns) > _area(one for one in best if one.area >= least):
                best = max(best, self._filled(columns), key=_area)
            self._waiting = [one for one in self._waiting if one not in best]
            yield best

    def _in_columns(self, turn: int) -> dict[Packed, Position]:
        """The largest pieces by their boxes, exactly the gap apart. `turn` is 0 or 90 degrees."""
        positions, left, bottom, right = {}, 0.0, 0.0, 0.0
        for outline in self._waiting[:_MOST_IN_COLUMNS]:
            width, height = outline.size[::-1] if turn else outline.size
            for x, y in (left, bottom), (right, 0):
                if fits(np.array([x + width, y + height]), self._room):
                    left, bottom, right = x, y + height + self._gap, max(right, x + width + self._gap)
                    positions[outline] = Position(turn, np.array([x + width if turn else x, y]))
                    break
        return positions

    def _filled(self, start: dict[Packed, Position]) -> dict[Packed, Position]:
        """`start`, and every other waiting piece for which the grid then has room."""
        positions, bodies, too_large = {}, list[Geometry](), np.inf
        self._grid.clear()
        for outline in dict.fromkeys([*start, *self._waiting]):
            if outline.area > too_large:
                continue
            self._cancel.raise_if_cancelled()
            if (position := start.get(outline) or self._grid.find(outline, self._turns)) is None:
                too_large = outline.area * _WORTH_A_TRY
                continue
            body = moved(outline.body, *position)
            if outline in start or (is_inside(body, self._room) and keeps_gap(body, bodies, self._gap)):
                positions[outline] = position
                bodies.append(body)
                self._grid.take(body)
                self._most_placed = max(self._most_placed, self._count - len(self._waiting) + len(bodies))
                if self._progress:
                    self._progress(self._most_placed / self._count)
        return positions


def _area(outlines: Iterable[Outline]) -> float:
    return round(sum(one.area for one in outlines), 6)


class _FreeCells:
    """What is left of a sheet. It is indexed by x and then y, so the first free cell is the leftmost."""

    def __init__(self, room: Floats, gap: float) -> None:
        self._cell, self._gap = math.sqrt(room.prod() / _CELLS), gap
        self._shape = (room // self._cell).astype(int)
        self._masks: dict[Geometry, Mask] = {}
        self.clear()

    def clear(self) -> None:
        # For each cell, how many free cells there are in a row from it upward.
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

    def find(self, outline: Outline, turns: bool) -> Position | None:
        """The position and quarter turn at which the outline reaches least far to the right."""
        if outline.area > np.count_nonzero(self._free) * self._cell**2:
            return None
        mask = self._mask(outline)
        found: list[tuple[int, int, int, tuple[int, int]]] = []
        for quarters in range(4 if turns else 1):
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

    def _mask(self, outline: Outline) -> Mask:
        if outline.body not in self._masks:
            shape = np.ceil(outline.size / self._cell).astype(int)
            self._masks[outline.body] = self._cells_in(
                self._grown(outline.filled, 0), np.zeros(2, int), shape
            )
        return self._masks[outline.body]

    def _grown(self, shape: Geometry, reach: float) -> Geometry:
        """The shape, grown to hold the centre of every cell that comes within `reach` of it."""
        step = self._cell / 10
        # The last factor makes up for arcs that are drawn as chords.
        return shape.simplify(step).buffer((reach + step + self._cell * math.sqrt(0.5)) * 1.03)

    def _cells_in(self, shape: Geometry, low: NDArray[np.int_], high: NDArray[np.int_]) -> Mask:
        x, y = ((np.arange(start, stop) + 0.5) * self._cell for start, stop in zip(low, high, strict=True))
        shapely.prepare(shape)
        return shapely.intersects_xy(shape, x[:, None], y)


def is_inside(shape: Geometry, room: Floats, margin: float = 0.0) -> bool:
    low, high = np.reshape(shape.bounds, (2, 2)) - margin
    return bool((low >= -TOLERANCE).all() and (high <= room + TOLERANCE).all())


def keeps_gap(shape: Geometry, others: Sequence[Geometry], gap: float) -> bool:
    if gap <= 2 * TOLERANCE:
        # They may touch, but not overlap.
        shape, gap = shape.buffer(-2 * TOLERANCE), TOLERANCE
    shapes = np.array(others, object)
    low, high = np.hsplit(shapely.bounds(shapes), 2)
    is_near = ((low - gap <= shape.bounds[2:]) & (high + gap >= shape.bounds[:2])).all(axis=1)
    shapely.prepare(shape)
    return not shapely.dwithin(shape, shapes[is_near], gap - TOLERANCE).any()
