"""Why the GPU gave up on a layer: the cause, the number that passed its limit, and the place."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.crowding import densest_spot
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.runtime.errors import TooLargeError
from gpu_pipeline.stages.common import RECORDS

_MOST_TURNS, _TESTS_PER_WORK = map(RECORDS.constant, ("MOST_TURNS", "TESTS_PER_WORK"))
_BUDGET = "The GPU's work budget allows {limit:,}."


class _Cause(NamedTuple):
    kind: str
    measure: str
    reason: str


_TESTS = _Cause(
    "budget",
    "pair tests in one layer",
    "Too crowded: the layer needs at least {amount:,} pair tests. " + _BUDGET,
)
_WALK = _Cause(
    "budget",
    "boundary pieces in one walk",
    "Too long: a walk along a ring takes at least {amount:,} boundary pieces. " + _BUDGET,
)
# By their bits in a layer's status. Of several, the first is told.
_CAUSES = {
    "OPEN": _Cause("open", "", "Open contour: the GPU found the layer's outline not closed."),
    "CUT_SHORT": _Cause(
        "budget",
        "segments in one cell",
        "Too crowded: {amount:,} segments meet one cell, and the driver ended the loop over them early.",
    ),
    "CROWDED_CELL": _Cause(
        "budget", "segments in one cell", "Too crowded: {amount:,} segments meet one cell. " + _BUDGET
    ),
    "CROWDED_SEGMENT": _Cause(
        "budget",
        "events on one segment",
        "Too crowded: others cross or touch one segment {amount:,} times within a cell. " + _BUDGET,
    ),
    "PAIR_TESTS": _TESTS,
    "ORDER_TESTS": _TESTS,
    "LONG_CHAIN": _Cause(
        "budget",
        "boundary pieces at one corner",
        "Too crowded: at least {amount:,} boundary pieces must be searched at one corner. " + _BUDGET,
    ),
    "LONG_RUN": _WALK,
    "LONG_RING": _WALK,
    "UNLINKED": _Cause(
        "self-check",
        "loose ends",
        "Failed self-check: the GPU's rings did not close, so they were thrown away. "
        "Their loose ends number {amount:,}, and must be {limit:,}.",
    ),
}
_UNSETTLED = _Cause(
    "unsettled",
    "rounds of settling",
    "Not settled: rounding to the grid kept making new crossings. "
    "The rounds of settling that it needs are at least {amount:,}, and the limit is {limit:,}.",
)
_TOO_LARGE = _Cause(
    "capacity",
    "bytes of device memory",
    "Too large: this one layer needs at least {amount:,} bytes of device memory, and the limit is {limit:,}. "
    "No one place in it is at fault.",
)
_WITHOUT_NUMBERS = {
    "capacity": _TOO_LARGE._replace(reason="Too large: this one layer does not fit in device memory."),
    "self-check": _Cause(
        "self-check",
        "counts that disagree",
        "Failed self-check: the GPU's counts disagreed, so its result was thrown away. They name no place.",
    ),
}


@dataclass(frozen=True, eq=False)
class Failure:
    """Coordinates are grid steps. With only a kind, it is one that has neither a number nor a place."""

    kind: str
    cause: _Cause | None = None
    amount: int | None = None
    limit: int | None = None
    box: NDArray[np.int64] | None = None
    """Around the boundary piece at fault, or the cell."""
    point: NDArray[np.int64] | None = None
    """The end of that piece. The place within a cell is found from the layer's segments."""

    @staticmethod
    def of_layer(state: np.void) -> Failure:
        """Reads the device's record of a layer that failed or did not settle."""
        bit = next((bit for bit in _CAUSES if state["status"] & RECORDS.constant(bit)), None)
        cause = _UNSETTLED if state["unsettled"] else _CAUSES.get(bit or "")
        if cause is None:
            return Failure("self-check")
        if cause.kind == "open":
            return Failure(cause.kind, cause)
        place, reach = state["place"].astype(np.int64), state["reach"].astype(np.int64)
        numbers = _numbers(state, "UNSETTLED" if cause is _UNSETTLED else bit)
        if state["piece_claim"]:
            return Failure(cause.kind, cause, *numbers, np.sort([place, reach], axis=0), place)
        return Failure(cause.kind, cause, *numbers, np.array([place, place + (1 << reach)]))

    @staticmethod
    def of_memory(error: TooLargeError) -> Failure:
        return Failure("capacity", None if error.needed is None else _TOO_LARGE, error.needed, error.allowed)

    def explained(self, grid: Grid, segments: Segments | None = None) -> Fallback:
        """Without the layer's `segments`, the place in a crowded cell is only its middle."""
        cause = self.cause or _WITHOUT_NUMBERS[self.kind]
        point, box = self.point, self.box
        if box is not None and point is None:
            point, box = _within_cell(box, segments)
        elif self.kind == "capacity" and segments is not None and len(segments):
            box = _bounds(segments)
        places = grid.to_mm(np.reshape([] if point is None else point, (-1, 2)))
        return Fallback(
            self.kind,
            cause.reason.format(amount=self.amount, limit=self.limit),
            places,
            measure=cause.measure,
            amount=self.amount,
            limit=self.limit,
            boxes=grid.to_mm(np.reshape([] if box is None else box, (-1, 2, 2))),
            spot=tuple(places[0].tolist()) if len(places) else None,
        )


def _numbers(state: np.void, bit: str | None) -> tuple[int, int | None]:
    """What was counted, and its limit."""
    match bit:
        case "UNSETTLED":
            return int(state["rounds"]), int(state["rounds"]) - 1
        case "PAIR_TESTS" | "ORDER_TESTS":
            return int(state["excess"]) * _TESTS_PER_WORK, int(state["limit"]) * _TESTS_PER_WORK
        case "CROWDED_CELL" | "CROWDED_SEGMENT":
            return int(state["amount"]), _MOST_TURNS
        case "CUT_SHORT":
            return int(state["amount"]), None
        case "UNLINKED":
            return int(state["amount"]), 0
    # A loop that is stopped at its limit cannot tell how much further it would have gone.
    return _MOST_TURNS + 1, _MOST_TURNS


def _within_cell(
    cell: NDArray[np.int64], segments: Segments | None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The place, and the part of the cell that the layer reaches, grown to hold the place."""
    if segments is None or (point := densest_spot(segments, cell)) is None:
        return cell.sum(axis=0) // 2, cell
    return point, _bounds(np.vstack([np.clip(cell, *_bounds(segments)), point]))


def _bounds(points: NDArray[np.integer]) -> NDArray[np.int64]:
    flat = points.reshape(-1, 2)
    return np.array([flat.min(axis=0), flat.max(axis=0)], np.int64)
