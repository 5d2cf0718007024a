"""Runs the print checks that are switched on, on the current result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from app.document.notices import Notices
from app.document.project import Checks
from app.document.slicing import make_ready
from app.document.worker import Task, Worker
from app.problems import Located, check_problems
from gpu_pipeline import LayerStack, Slicer, support


class Checking:
    def __init__(
        self, slicer: Slicer, worker: Worker, notices: Notices, on_found: Callable[[str], None]
    ) -> None:
        self._slicer, self._worker, self._notices, self._on_found = slicer, worker, notices, on_found
        self._stack: LayerStack | None = None
        self._limits: dict[str, dict[str, Any]] = {}
        self.found: dict[str, LayerStack] = {}
        """By kind: the flagged regions. A check that is not finished for the current limits is absent."""
        self.located: dict[str, Located] = {}
        """By kind: the problems that those make."""

    def update(self, stack: LayerStack | None, checks: Checks, *, start: bool) -> None:
        """Drops what no longer holds, and with `start`, begins what is missing."""
        if stack is not self._stack:
            self._stack, self._limits = stack, {}
        for kind, check in support.CHECKS.items():
            key = ("check", kind)
            limits = checks.limits_of(kind)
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
                    partial(self._check, stack, kind, limits),
                    partial(self._arrived, kind),
                    partial(self._notices.error, key),
                )

    def _check(
        self, stack: LayerStack, kind: str, limits: dict[str, Any], task: Task
    ) -> tuple[LayerStack, Located]:
        limited = replace(stack, settings=replace(stack.settings, **limits))
        flagged = self._slicer.check(limited, kind, progress=task.progress, cancel=task.cancel)
        make_ready(flagged, task.cancel)
        return flagged, check_problems(self._slicer, limited, kind, flagged, task.cancel)

    def _arrived(self, kind: str, outcome: tuple[LayerStack, Located]) -> None:
        self.found[kind], self.located[kind] = outcome
        self._on_found(kind)
