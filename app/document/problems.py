"""What deserves a look, grouped into runs of layers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from app.doubts import doubted_layers
from app.problems import HOLE, KINDS, ProblemTable, RimLoops
from app.problems.holes import hole_problems
from gpu_pipeline import LayerStack, support
from viewer.paths import Paths

FALLBACK = "cpu"
HOLE_COLOUR = KINDS[HOLE].colour
_TITLES = {
    "open": "Open contour",
    "left open": "Left open",
    "budget": "Too much work for the GPU",
    "capacity": "Too large for the GPU",
    "unsettled": "Rounding did not settle",
    "self-check": "GPU self-check failed",
    **{kind: check.title for kind, check in support.ALL_CHECKS.items()},
}


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str
    """FALLBACK, HOLE_COLOUR or a check: its colour's name."""
    title: str
    first: int
    last: int
    worst: int
    """The layer to go to."""
    hole: int | None = None
    """Its row among the holes."""

    def __str__(self) -> str:
        return f"{self.title}, {layer_span(self.first, self.last)}"


def layer_span(first: int, last: int) -> str:
    return f"layer {first + 1}" if first == last else f"layers {first + 1}–{last + 1}"


class Problems:
    def __init__(
        self, stack: LayerStack, checks: Mapping[str, LayerStack], rims: RimLoops, empty_layers: bool
    ) -> None:
        self._holes = holes = ProblemTable.joined([hole_problems(stack, rims)])
        self._stack, self._checks = stack, dict(checks)
        self.layers = {FALLBACK: np.fromiter(stack.fallbacks, int)}
        """The rising indices of the layers that have each kind."""
        for kind in support.ALL_CHECKS:
            if kind in checks:
                self.layers[kind] = np.flatnonzero(np.diff(checks[kind].layer_offsets))
            elif kind == support.EMPTY and empty_layers:
                self.layers[kind] = np.array(stack.empty_layers, int)
        by_cause: dict[str, list[int]] = {}
        for index, fallback in stack.fallbacks.items():
            by_cause.setdefault("left open" if support.loses_contour(fallback) else fallback.kind, []).append(
                index
            )
        runs = [run for cause, indices in by_cause.items() for run in _runs(FALLBACK, cause, indices)]
        for kind in (kind for kind in self.layers if kind != FALLBACK):
            indices = self.layers[kind]
            is_flagged = np.isin(indices, doubted_layers(stack, [checks[kind]] if kind in checks else []))
            runs += _runs(kind, kind, indices[~is_flagged])
            runs += [
                replace(run, title=f"{run.title}, in doubt") for run in _runs(kind, kind, indices[is_flagged])
            ]
        columns = (one.tolist() for one in (holes.amounts, holes.firsts, holes.lasts, holes.worsts))
        self.runs = [
            Problem(
                HOLE_COLOUR,
                f"Hole, {rim:,.{max(0, 2 - math.floor(math.log10(rim or 1)))}f} mm rim",
                first,
                last,
                worst,
                row,
            )
            for row, (rim, first, last, worst) in enumerate(zip(*columns, strict=True))
        ] + sorted(runs, key=lambda problem: problem.first)

    def neighbour(self, current: Problem | None, index: int, step: int) -> Problem | None:
        """The next (+1) or previous (−1) run, from `current` or else from the layer. It wraps around."""
        if not self.runs:
            return None
        if current in self.runs and current.first <= index <= current.last:
            return self.runs[(self.runs.index(current) + step) % len(self.runs)]
        if self.runs[0].hole is not None:
            return self.runs[0 if step > 0 else -1]
        if step > 0:
            return next((run for run in self.runs if run.first >= index), self.runs[0])
        return next((run for run in reversed(self.runs) if run.first <= index), self.runs[-1])

    def places(self, problem: Problem) -> NDArray[np.float64]:
        """(n, 2): where to look in the run's first layer. There may be nowhere in particular."""
        if problem.hole is not None:
            return self._holes.boxes[problem.hole]
        if problem.kind in self._checks:
            return Paths.of_rings(self._checks[problem.kind][problem.first]).points
        if problem.kind == FALLBACK:
            fallback = self._stack.fallbacks[problem.first]
            return np.concatenate([fallback.places, *fallback.open_chains])
        return np.empty((0, 2))


def _runs(kind: str, cause: str, indices: Sequence[int] | NDArray[np.int64]) -> list[Problem]:
    rising = np.asarray(indices, int)
    firsts = rising[np.diff(rising, prepend=-2) > 1].tolist()
    lasts = rising[np.diff(rising, append=np.iinfo(int).max) > 1].tolist()
    title = _TITLES.get(cause, cause.capitalize())
    return [Problem(kind, title, first, last, first) for first, last in zip(firsts, lasts, strict=True)]
