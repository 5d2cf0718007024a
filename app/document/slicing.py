"""Keeps a slice of the newest request, and the last good one until it comes."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.document.events import Change, Events
from app.document.notices import Notice, Notices
from app.document.plate import Assembler, Placed
from app.document.worker import Task, Worker
from app.report import report_head
from gpu_pipeline import Assembly, LayerStack, Mesh, Settings, Slicer
from viewer.budget import drawing_budget
from viewer.surface import Surface

RECENT_RUNS = 5


@dataclass(frozen=True)
class Request:
    plate: tuple[Placed, ...]
    settings: Settings


@dataclass(frozen=True, eq=False)
class Result:
    request: Request
    solid: Mesh | Assembly
    stack: LayerStack
    surface: Surface

    @property
    def reader_warnings(self) -> list[str]:
        return [text for placed in self.request.plate for text in placed.source.model.warnings]


class Slicing:
    def __init__(self, slicer: Slicer, worker: Worker, events: Events, notices: Notices) -> None:
        self._slicer, self._worker, self._events, self._notices = slicer, worker, events, notices
        self._assembler = Assembler()
        self._request: Request | None = None
        self.result: Result | None = None
        self.runs: deque[dict[str, Any]] = deque(maxlen=RECENT_RUNS)
        """The heads of the recent slices' reports, oldest first."""
        self._runs_ever = 0

    @property
    def stale(self) -> bool:
        return self.result is not None and self.result.request != self._request

    @property
    def running(self) -> bool:
        return "slice" in self._worker.tasks

    def request(self, request: Request, *, afresh: bool = False) -> None:
        """`afresh` repeats all the work, so that its times are real."""
        if request == self._request and not afresh:
            return
        self._request = request
        self._notices.dismiss("slice")
        # Checks and comparisons of the old result would only hold the new one up.
        self._worker.cancel_all()
        if not request.plate:
            self.result = None
            self._events.emit(Change.RESULT)
            return
        work = partial(self._slice, request, self.result, afresh)
        self._worker.submit("slice", "Slicing", work, self._arrived, partial(self._notices.error, "slice"))

    def record_run(self, stack: LayerStack, load_ms: float | None = None) -> None:
        self._runs_ever += 1
        about = {"run": self._runs_ever, "layer_count": len(stack), "fallback_layers": len(stack.fallbacks)}
        self.runs.append(about | report_head(stack, load_ms=load_ms))

    def _slice(self, request: Request, last: Result | None, afresh: bool, task: Task) -> Result:
        solid = self._assembler.assemble(request.plate, task.cancel)
        if afresh:
            self._slicer.clear_cache()
        stack = self._slicer.slice(solid, request.settings, task.progress, task.cancel)
        task.cancel.raise_if_cancelled()
        make_ready(stack)
        if last and last.request.plate == request.plate and (last.stack.transform == stack.transform).all():
            return Result(request, solid, stack, last.surface)
        return Result(
            request, solid, stack, Surface.of(solid, stack.transform, drawing_budget(), task.cancel)
        )

    def _arrived(self, result: Result) -> None:
        known = {placed.source for placed in self.result.request.plate} if self.result else set()
        fresh = {placed.source for placed in result.request.plate} - known
        self.record_run(result.stack, sum(source.load_ms for source in fresh) if fresh else None)
        self.result = result
        if result.stack.warnings:
            self._notices.show("slice", Notice("warning", " ".join(result.stack.warnings)))
        self._events.emit(Change.RESULT)


def make_ready(stack: LayerStack) -> LayerStack:
    """Computes on the worker what the stack would otherwise compute when it is first shown."""
    _ = stack.nesting, stack.areas, stack.ring_areas
    return stack
