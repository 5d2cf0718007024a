"""Keeps a slice of the newest request, and the last good one until it comes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.document.events import Change, Events
from app.document.notices import Notice, Notices
from app.document.plate import Assembled, Assembler, Placed
from app.document.runs import Run, Runs
from app.document.worker import Task, Worker
from app.mending import needs_turning
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Settings, Slicer
from viewer.budget import drawing_budget
from viewer.surface import Surface

_ALL_EMPTY = "Every layer is empty. Look at the offset, the fill rule, any negative, and open contours."


@dataclass(frozen=True)
class Request:
    plate: tuple[Placed, ...]
    settings: Settings

    @property
    def openings(self) -> set[int]:
        return {placed.part.opening for placed in self.plate}


@dataclass(frozen=True, eq=False)
class Result:
    request: Request
    assembled: Assembled
    stack: LayerStack
    surface: Surface

    @property
    def solid(self) -> Mesh | Assembly:
        return self.assembled.solid

    @property
    def boxes(self) -> Mapping[int, NDArray[np.float64]]:
        return self.assembled.boxes

    @property
    def reader_warnings(self) -> list[str]:
        files = dict.fromkeys(placed.file for placed in self.request.plate)
        return [*(text for file in files for text in file.warnings), *self.assembled.mending_notes]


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
        if request.plate:
            work = partial(self._slice, request, self.result, afresh)
            failed = partial(self._notices.error, "slice")
            self._worker.submit("slice", "Slicing", work, self._arrived, failed)
        if self.result and request.openings.isdisjoint(self.result.request.openings):
            # Layers of other models are not stale. They would be wrong.
            self.result = None
            self._notices.dismiss("mending")
            self._events.emit(Change.RESULT)

    def _slice(self, request: Request, last: Result | None, afresh: bool, task: Task) -> Result:
        assemble = partial(self._assembler.assemble, request.plate, request.settings.fill, task.cancel)
        assembled = assemble()
        if afresh:
            self._slicer.clear_cache()
        stack = self._slicer.slice(assembled.solid, request.settings, task.progress, task.cancel)
        if needs_turning(stack, assembled.solid):
            self._assembler.suspect(request.plate)
            if (turned := assemble()).mended != assembled.mended:
                assembled = turned
                stack = self._slicer.slice(assembled.solid, request.settings, task.progress, task.cancel)
        task.cancel.raise_if_cancelled()
        make_ready(stack, task.cancel)
        if (
            last
            and (last.request.plate, last.assembled.mended) == (request.plate, assembled.mended)
            and (last.stack.transform == stack.transform).all()
        ):
            surface = last.surface
        else:
            surface = Surface.of(assembled.solid, stack.transform, drawing_budget(), task.cancel)
        return Result(request, assembled, stack, surface)

    def _arrived(self, result: Result) -> None:
        known = {placed.file for placed in self.result.request.plate} if self.result else set()
        fresh = {placed.file for placed in result.request.plate} - known
        self.run = self._runs.record(result.stack, sum(file.load_ms for file in fresh) if fresh else None)
        before, self.result = self.result.assembled.mending_notes if self.result else [], result
        if (notes := result.assembled.mending_notes) != before:
            self._notices.dismiss("mending")
            if notes:
                self._notices.show("mending", Notice("warning", " ".join(notes)))
        if warnings := [*([] if len(result.stack.points) else [_ALL_EMPTY]), *result.stack.warnings]:
            self._notices.show("slice", Notice("warning", " ".join(warnings)))
        self._events.emit(Change.RESULT)


def make_ready(stack: LayerStack, cancel: CancelToken) -> LayerStack:
    """Computes on the worker what the stack would otherwise compute when it is first shown."""
    _ = stack.find_nesting(cancel), stack.areas, stack.ring_areas
    return stack
