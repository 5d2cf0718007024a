"""Keeps a slice of the newest request, and the last good one until it comes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.document.events import Change, Events
from app.document.notices import Notice, Notices
from app.document.plate import Assembler, Placed
from app.document.runs import Run, Runs
from app.document.worker import Task, Worker
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Settings, Slicer
from viewer.budget import drawing_budget
from viewer.surface import Surface

_ALL_EMPTY = "Every layer is empty. Look at the offset, the fill rule, any negative, and open contours."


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
    boxes: Mapping[int, NDArray[np.float64]]
    """By part key: the (2, 3) bounds on the plate."""

    @property
    def reader_warnings(self) -> list[str]:
        files = dict.fromkeys(placed.file for placed in self.request.plate)
        return [text for file in files for text in file.warnings]


class Slicing:
    def __init__(self, slicer: Slicer, worker: Worker, events: Events, notices: Notices, runs: Runs) -> None:
        self._slicer, self._worker, self._events, self._notices = slicer, worker, events, notices
        self._assembler = Assembler()
        self._request: Request | None = None
        self.result: Result | None = None
        self._runs = runs
        self.run: Run = {}
        """The figures of the result."""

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

    def _slice(self, request: Request, last: Result | None, afresh: bool, task: Task) -> Result:
        solid = self._assembler.assemble(request.plate, task.cancel)
        if afresh:
            self._slicer.clear_cache()
        stack = self._slicer.slice(solid, request.settings, task.progress, task.cancel)
        task.cancel.raise_if_cancelled()
        make_ready(stack, task.cancel)
        if last and last.request.plate == request.plate and (last.stack.transform == stack.transform).all():
            surface = last.surface
        else:
            surface = Surface.of(solid, stack.transform, drawing_budget(), task.cancel)
        return Result(request, solid, stack, surface, self._assembler.boxes())

    def _arrived(self, result: Result) -> None:
        known = {placed.file for placed in self.result.request.plate} if self.result else set()
        fresh = {placed.file for placed in result.request.plate} - known
        self.run = self._runs.record(result.stack, sum(file.load_ms for file in fresh) if fresh else None)
        self.result = result
        if warnings := [*([] if len(result.stack.points) else [_ALL_EMPTY]), *result.stack.warnings]:
            self._notices.show("slice", Notice("warning", " ".join(warnings)))
        self._events.emit(Change.RESULT)


def make_ready(stack: LayerStack, cancel: CancelToken) -> LayerStack:
    """Computes on the worker what the stack would otherwise compute when it is first shown."""
    _ = stack.find_nesting(cancel), stack.areas, stack.ring_areas
    return stack
