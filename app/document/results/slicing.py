"""Keeps a slice of the newest request, and the last good one until it comes."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker, make_ready
from app.document.results.checking import flagged_by, limits_of
from app.document.results.ghosts import Ghosts
from app.document.results.runs import Run, Runs
from app.mending import needs_turning, reading_notes
from app.plate.assembling import Assembled, Assembler
from app.plate.floating import Floating, find_floating
from app.plate.part import Placed
from app.plate.placing import upright_box
from app.plate.settings import Checks
from gpu_pipeline import Assembly, LayerStack, Mesh, Settings, Slicer, toolkit
from viewer.budget import drawing_budget
from viewer.moving_surface import MovingSurface
from viewer.surface import Surface

# During a drag. The panels and graphs hold the GIL for longer than a slice does.
_PANELS_WAIT_S = 0.25
_ALL_EMPTY = "Every layer is empty. Look at the offset, the fill rule, any negative, and open contours."


@dataclass(frozen=True)
class Request:
    plate: tuple[Placed, ...]
    settings: Settings
    held_key: int | None = None
    """Of the part that is being dragged."""
    checks: Checks | None = field(default=None, compare=False)
    """Those that come with a live slice, so that they do not flicker."""
    pixel: float | None = field(default=None, compare=False)
    """The printer's, for those checks."""

    @property
    def is_live(self) -> bool:
        """The next live one does not cancel it, or a quick hand would never see any."""
        return self.held_key is not None

    def slices_as(self, other: Request) -> bool:
        return (self.plate, self.settings) == (other.plate, other.settings)

    @property
    def openings(self) -> set[int]:
        return {placed.part.opening for placed in self.plate}


@dataclass(frozen=True, eq=False)
class Result:
    request: Request
    assembled: Assembled
    stack: LayerStack
    surface: Surface | MovingSurface
    checked: Mapping[str, LayerStack] = field(default_factory=dict)
    """What the request's checks flag."""
    floating: tuple[Floating, ...] = ()
    is_frame: bool = False
    """Whether it is only for the pictures, since the next step of a drag follows at once."""
    reading_notes: tuple[str, ...] = ()
    """How the layers read meshes that allow two readings. A drag's results have none."""

    @property
    def solid(self) -> Mesh | Assembly:
        return self.assembled.solid

    @property
    def boxes(self) -> Mapping[int, NDArray[np.float64]]:
        return self.assembled.boxes

    @property
    def reader_warnings(self) -> list[str]:
        files = dict.fromkeys(placed.file for placed in self.request.plate)
        read = (text for file in files for text in file.warnings)
        return [*read, *self.assembled.mending_notes, *self.reading_notes]


class Slicing:
    def __init__(self, slicer: Slicer, worker: Worker, events: Events, notices: Notices, runs: Runs) -> None:
        self._slicer, self._worker, self._events, self._notices = slicer, worker, events, notices
        self._assembler, self._ghosts = Assembler(), Ghosts()
        self._announced_at = 0.0
        self._request: Request | None = None
        self._started: Request | None = None
        self.result: Result | None = None
        self._runs = runs
        self.run: Run = {}
        """The figures of the result."""

    @property
    def stale(self) -> bool:
        if self.result is None or self._request is None:
            return False
        # A drag's layers lack their problems, until the slice that follows it.
        is_left_over = self.result.request.is_live and not (self._request.is_live or self.running)
        return is_left_over or not self.result.request.slices_as(self._request)

    @property
    def running(self) -> bool:
        return "slice" in self._worker.tasks

    @property
    def has_waiting(self) -> bool:
        """Whether a live request waits for the one before it."""
        return self.running and self._request is not self._started

    def request(self, request: Request, *, afresh: bool = False) -> None:
        """`afresh` repeats all the work, so that its times are real."""
        if request == self._request and not afresh:
            return
        if request.is_live and self.running and not self.has_waiting and self.result:
            self._move_ahead(request, self.result)
        self._request = request
        if not request.is_live:
            self._notices.dismiss("slice")
        if not (request.is_live and self.running and self._started and self._started.is_live):
            self._start(request, afresh)
        if self.result and request.openings.isdisjoint(self.result.request.openings):
            # Layers of other models are not stale. They would be wrong.
            self.result = None
            self._notices.dismiss("mending")
            self._events.emit(Change.RESULT)

    def _move_ahead(self, request: Request, last: Result) -> None:
        for before, mended in zip(last.request.plate, last.assembled.mended, strict=True):
            if before.part.key == request.held_key:
                held = next(one for one in request.plate if one.part.key == request.held_key)
                self._assembler.move_ahead(held, mended)

    def _start(self, request: Request, afresh: bool = False) -> None:
        self._started = request
        # Checks and comparisons of the old result would only hold the new one up.
        self._worker.cancel_all()
        if request.plate:
            work = partial(self._result_of, request, self.result, afresh)
            self._worker.submit("slice", "Slicing", work, self._arrived, self._failed)

    def _catch_up(self) -> None:
        if self._request is not None and self._request != self._started:
            self._start(self._request)

    def _result_of(self, request: Request, last: Result | None, afresh: bool, task: Task) -> Result:
        if last and last.request.is_live and last.request.slices_as(request) and not afresh:
            # The hand has let go. The copy is a new result to all who know a stack by its identity.
            assembled, stack = last.assembled, replace(last.stack)
        else:
            assembled, stack = self._slice(request, afresh, task)
        if request.held_key is not None:
            ghost = self._ghosts.surface(
                request.plate, request.held_key, assembled, stack.transform, task.cancel
            )
            checks = request.checks or Checks()
            checked = {
                kind: flagged_by(
                    self._slicer, stack, kind, limits_of(checks, kind, request.pixel), task, nested=False
                )
                for kind in toolkit.CHECKS
                if kind in checks.kinds
            }
            # Only the panels need a stack's figures.
            is_frame = self._request is not request and time.monotonic() < self._announced_at + _PANELS_WAIT_S
            if not is_frame:
                make_ready(stack, task.cancel, nested=False)
            return Result(request, assembled, stack, ghost, checked, is_frame=is_frame)
        make_ready(stack, task.cancel)
        self._ghosts.let_go()
        if (
            last
            and not last.request.is_live
            and (last.request.plate, last.assembled.mended) == (request.plate, assembled.mended)
            and (last.stack.transform == stack.transform).all()
        ):
            surface = last.surface
        else:
            surface = Surface.of(assembled.solid, stack.transform, drawing_budget(), task.cancel)
        bodies = (placed.part.key for placed in request.plate if not placed.part.negative)
        boxes = {key: upright_box(assembled.boxes[key], request.settings.axis) for key in bodies}
        floating = tuple(find_floating(boxes, task.cancel))
        notes = tuple(reading_notes(stack, assembled.solid, task.cancel))
        return Result(request, assembled, stack, surface, floating=floating, reading_notes=notes)

    def _slice(self, request: Request, afresh: bool, task: Task) -> tuple[Assembled, LayerStack]:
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
        return assembled, stack

    def _failed(self, message: str) -> None:
        self._notices.error("slice", message)
        self._catch_up()

    def _arrived(self, result: Result) -> None:
        known = {placed.file for placed in self.result.request.plate} if self.result else set()
        fresh = {placed.file for placed in result.request.plate} - known
        before, self.result = self.result.assembled.mending_notes if self.result else [], result
        # First, so that the next one is sliced while this one is shown.
        self._catch_up()
        if not result.request.is_live:
            self.run = self._runs.record(result.stack, sum(file.load_ms for file in fresh) if fresh else None)
        if (notes := result.assembled.mending_notes) != before:
            self._notices.dismiss("mending")
            if notes:
                self._notices.show("mending", Notice("warning", " ".join(notes)))
        empty = [] if len(result.stack.points) else [_ALL_EMPTY]
        if warnings := [*empty, *result.stack.warnings, *result.reading_notes]:
            self._notices.show("slice", Notice("warning", " ".join(warnings)))
        else:
            self._notices.dismiss("slice")
        if result.is_frame and self.running:
            self._events.emit(Change.FRAME)
        else:
            self._announced_at = time.monotonic()
            self._events.emit(Change.RESULT)
