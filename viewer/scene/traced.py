"""One stage of a traced layer, as the views show it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Trace, toolkit
from viewer.geometry.paths import Point
from viewer.geometry.picking import nearest_on_segments

Stage = Literal["segments", "cells", "events", "stretches", "pieces", "rings"]
_OF_A_ROUND: tuple[Stage, ...] = ("segments", "cells", "events", "stretches", "pieces")


class Step(NamedTuple):
    union: int
    round: int
    stage: Stage


def steps_of(trace: Trace) -> list[Step]:
    """In the order of the work, as far as the GPU got."""
    steps = []
    for number, union in enumerate(trace.unions):
        for count, one in enumerate(union.rounds):
            steps += [Step(number, count, stage) for stage in _OF_A_ROUND if getattr(one, stage) is not None]
        steps += [Step(number, len(union.rounds) - 1, "rings")] * (union.rings is not None)
    return steps


@dataclass(frozen=True, eq=False)
class Traced:
    trace: Trace
    step: Step
    picked: int | None = None
    """A segment of the step's round."""

    @property
    def union(self) -> toolkit.UnionTrace:
        return self.trace.unions[self.step.union]

    @property
    def round(self) -> toolkit.Round:
        return self.union.rounds[self.step.round]

    @cached_property
    def segments(self) -> NDArray[np.float64]:
        """(n, 2, 2), in millimetres."""
        return self.trace.to_mm(self.round.segments)

    @cached_property
    def source(self) -> toolkit.Source | None:
        return None if self.picked is None else self.union.source(self.picked, self.step.round)

    def segment_near(self, point: Point, reach: float) -> int | None:
        """The nearest within reach. Of several that lie on each other, each click gives the next."""
        distances, _ = nearest_on_segments(np.array(point), self.segments[:, 0], self.segments[:, 1])
        if distances.min(initial=np.inf) > reach:
            return None
        nearest = np.flatnonzero(distances <= distances.min() + reach / 100).tolist()
        return int(nearest[(nearest.index(self.picked) + 1) % len(nearest) if self.picked in nearest else 0])
