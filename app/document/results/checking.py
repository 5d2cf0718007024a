"""Runs the print checks that are switched on, on the current result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from app.document.base.notices import Notices
from app.document.base.worker import Task, Worker, make_ready
from app.plate.settings import Checks
from app.printers.hazards import SCREEN_CHECKS
from app.problems import Located, check_problems
from gpu_pipeline import LayerStack, Slicer, toolkit
from viewer.problem_paint import ProblemPaint

# Checks that take longer would keep the layers from following a drag. They run when the hand pauses.
_MOST_LIVE_MS = 300


class Checking:
    def __init__(
        self, slicer: Slicer, worker: Worker, notices: Notices, on_found: Callable[[str], None]
    ) -> None:
        self._slicer, self._worker, self._notices, self._on_found = slicer, worker, notices, on_found
        self._stack: LayerStack | None = None
        self._limits: dict[str, dict[str, Any]] = {}
        self._last_ms: dict[str, float] = {}
        self.found: dict[str, LayerStack] = {}
        """By kind: the flagged regions. A check that is not finished for the current limits is absent."""
        self.located: dict[str, Located] = {}
        """By kind: the problems that those make."""
        self.live_paint: ProblemPaint | None = None
        """In place of `located` during a drag, since joining the regions takes longer than finding them."""

    def quick_ones(self, checks: Checks) -> Checks:
        """As many as can follow a drag, by the time that each took last."""
        kinds, ms = set(), 0.0
        for kind in sorted(checks.kinds & self._last_ms.keys(), key=lambda kind: self._last_ms[kind]):
            if (ms := ms + self._last_ms[kind]) <= _MOST_LIVE_MS:
                kinds.add(kind)
        return checks if kinds == checks.kinds else checks.changed(frozenset(kinds))

    def take_live(self, stack: LayerStack, checks: Checks, found: Mapping[str, LayerStack]) -> None:
        limits = {kind: limits_of(checks, kind, flagged.settings.pixel) for kind, flagged in found.items()}
        self._stack, self._limits = stack, limits
        self.found, self.located = dict(found), {}
        self._last_ms |= {kind: flagged.timings[-1].ms for kind, flagged in found.items()}
        self.live_paint = ProblemPaint.of_checks(found)

    def update(self, stack: LayerStack | None, checks: Checks, pixel: float | None, *, start: bool) -> None:
        """Drops what no longer holds, and with `start`, begins what is missing. `pixel` is the printer's."""
        if stack is not self._stack:
            self._stack, self._limits, self.live_paint = stack, {}, None
        for kind, check in toolkit.CHECKS.items():
            key = ("check", kind)
            limits = limits_of(checks, kind, pixel)
            if kind not in checks.kinds or self._limits.get(kind) != limits:
                self.found.pop(kind, None)
                self.located.pop(kind, None)
                self._notices.dismiss(key)
                if key in self._worker.tasks:
                    self._worker.cancel(key)
            self._limits[kind] = limits
            missing = kind in checks.kinds and kind not in self.found and key not in self._worker.tasks
            if missing and start and stack is not None:
                self._worker.submit(
                    key,
                    f"Checking: {check.label.lower()}",
                    partial(self._check, stack, kind, limits, self.live_paint is None),
                    partial(self._arrived, kind),
                    partial(self._notices.error, key),
                )

    def _check(
        self, stack: LayerStack, kind: str, limits: dict[str, Any], locates: bool, task: Task
    ) -> tuple[LayerStack, Located | None]:
        flagged = flagged_by(self._slicer, stack, kind, limits, task, nested=locates)
        if not locates:
            return flagged, None
        return flagged, check_problems(self._slicer, _limited(stack, limits), kind, flagged, task.cancel)

    def _arrived(self, kind: str, outcome: tuple[LayerStack, Located | None]) -> None:
        self.found[kind], located = outcome
        self._last_ms[kind] = self.found[kind].timings[-1].ms
        if located is None:
            self.live_paint = ProblemPaint.of_checks(self.found)
        else:
            self.located[kind] = located
        self._on_found(kind)


def limits_of(checks: Checks, kind: str, pixel: float | None) -> dict[str, Any]:
    """The fields of `Settings` that it depends on. Most slices lack the pixel, and outlast a printer."""
    return checks.limits_of(kind) | ({"pixel": pixel} if kind in SCREEN_CHECKS else {})


def flagged_by(
    slicer: Slicer, stack: LayerStack, kind: str, limits: Mapping[str, Any], task: Task, *, nested: bool
) -> LayerStack:
    flagged = slicer.check(_limited(stack, limits), kind, progress=task.progress, cancel=task.cancel)
    return make_ready(flagged, task.cancel, nested=nested)


def _limited(stack: LayerStack, limits: Mapping[str, Any]) -> LayerStack:
    return replace(stack, settings=replace(stack.settings, **limits))
