"""Traces the current layer while its stages are shown, and keeps the user's step and picked segment."""

import time
from dataclasses import replace
from functools import partial

from app.document.base.events import Change, Events
from app.document.base.worker import Task, Worker
from app.document.results.cursor import Cursor
from app.document.results.slicing import Slicing
from app.job.tracing import part_key_of
from app.plate.part import Part
from gpu_pipeline import LayerStack, Trace
from viewer.geometry.paths import Point
from viewer.scene.traced import Step, Traced, steps_of

# While scrubbing, the layer view may lag by one trace for so long. Else it would flicker between the two.
_LAG_S = 0.25


class Tracing:
    def __init__(
        self, worker: Worker, engine: Worker, slicing: Slicing, cursor: Cursor, events: Events
    ) -> None:
        """`engine` runs the slices and checks, which share the slicer with a trace."""
        self._worker, self._slicing, self._cursor, self._events = worker, slicing, cursor, events
        self._engine = engine
        engine.give_way_to(worker)
        self._ahead: Task | None = None
        self.is_on = False
        self.failure: str | None = None
        self._last: tuple[LayerStack, Traced] | None = None
        self._asked: tuple[LayerStack, int] | None = None
        self._arrived_at = 0.0
        self._wish = Step(0, 0, "segments")
        """The step that the user chose. A layer that lacks it shows the nearest."""
        events.listen(Change.RESULT | Change.FRAME | Change.LAYER, self._follow)

    @property
    def current(self) -> Traced | None:
        """The trace of the layer at the cursor."""
        traced = self._of_result
        return traced if traced and traced.trace.index == self._cursor.index else None

    @property
    def drawn(self) -> Traced | None:
        """As `current`, but during a scrub it may be of the layer before."""
        is_fresh = self._worker.tasks and time.monotonic() < self._arrived_at + _LAG_S
        return self._of_result if is_fresh else self.current

    @property
    def waits_for(self) -> str | None:
        """The label of the work that had the slicer when the trace was asked for, until that ends."""
        ahead = self._ahead
        return ahead.label if ahead and self._worker.tasks and ahead in self._engine.tasks.values() else None

    @property
    def picked_part(self) -> Part | None:
        traced, result = self.current, self._slicing.result
        if not (traced and traced.source and result):
            return None
        key = part_key_of(result.sliced, traced.source)
        return next((placed.part for placed in result.plate if placed.part.key == key), None)

    def switch(self, is_on: bool) -> None:
        self.is_on, self._last, self._asked = is_on, None, None
        self._worker.cancel_all()
        self._follow()
        self._events.emit(Change.DISPLAY)

    def go_to(self, step: Step) -> None:
        self._wish = step
        if self._last:
            stack, traced = self._last
            picked = traced.picked if step[:2] == traced.step[:2] else None
            self._last = stack, Traced(traced.trace, _nearest(traced.trace, step), picked)
        self._events.emit(Change.DISPLAY)

    def step(self, by: int) -> None:
        if traced := self.current:
            steps = steps_of(traced.trace)
            self.go_to(steps[min(max(steps.index(traced.step) + by, 0), len(steps) - 1)])

    def pick(self, point: Point, reach: float) -> None:
        if (traced := self.current) and self._last:
            self._last = self._last[0], replace(traced, picked=traced.segment_near(point, reach))
            self._events.emit(Change.DISPLAY)

    @property
    def _of_result(self) -> Traced | None:
        result = self._slicing.result
        return self._last[1] if self._last and result and self._last[0] is result.stack else None

    def _follow(self) -> None:
        """One trace runs at a time, and is never cancelled by a scrub, or a quick one would show none."""
        result = self._slicing.result
        if self._of_result is None:
            self._last = None
        if not self.is_on or result is None or result.is_live or result.stack.stored_masks:
            self._asked = None
            return
        stack, index = wanted = result.stack, self._cursor.index
        if self._worker.tasks or self._asked == wanted:
            return
        self._asked, self.failure = wanted, None
        self._ahead = next(iter(self._engine.tasks.values()), None)
        self._worker.submit(
            "trace",
            "Tracing",
            lambda task: result.job.slicer.trace(stack, index, cancel=task.cancel),
            partial(self._arrived, stack),
            self._failed,
        )

    def _arrived(self, stack: LayerStack, trace: Trace) -> None:
        self._last, self._arrived_at = (stack, Traced(trace, _nearest(trace, self._wish))), time.monotonic()
        self._follow()
        self._events.emit(Change.DISPLAY)

    def _failed(self, message: str) -> None:
        self.failure, self._last = message, None
        self._follow()
        self._events.emit(Change.DISPLAY)


def _nearest(trace: Trace, wish: Step) -> Step:
    """The wished stage in the nearest union and round, or else the last before the GPU gave up."""
    steps = steps_of(trace)
    own = [step for step in steps if step.union == min(wish.union, len(trace.unions) - 1)]
    alike = [step for step in own if step.stage == wish.stage]
    return min(alike, key=lambda step: abs(step.round - wish.round)) if alike else own[-1]
