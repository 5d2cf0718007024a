"""Runs the print checks that are switched on, on the current result."""

from collections.abc import Callable
from functools import partial

from app.document.notices import Notices
from app.document.project import ALL_CHECKS, EMPTY, Checks
from app.document.slicing import make_ready
from app.document.worker import Task, Worker
from gpu_pipeline import LayerStack, Slicer


class Checking:
    def __init__(
        self, slicer: Slicer, worker: Worker, notices: Notices, on_found: Callable[[str], None]
    ) -> None:
        self._slicer, self._worker, self._notices, self._on_found = slicer, worker, notices, on_found
        self._stack: LayerStack | None = None
        self._limits: dict[str, dict[str, float]] = {}
        self.found: dict[str, LayerStack] = {}
        """By kind: the flagged regions. A check that is not finished for the current limits is absent."""

    def update(self, stack: LayerStack | None, checks: Checks, *, start: bool) -> None:
        """Drops what no longer holds, and with `start`, begins what is missing."""
        if stack is not self._stack:
            self._stack, self._limits = stack, {}
        for kind in ALL_CHECKS:
            key = ("check", kind)
            limits = checks.limits(kind)
            if kind not in checks.kinds or self._limits.get(kind) != limits:
                self.found.pop(kind, None)
                self._notices.dismiss(key)
                if key in self._worker.tasks:
                    self._worker.cancel(key)
            self._limits[kind] = limits
            missing = kind in checks.kinds - {EMPTY, *self.found} and key not in self._worker.tasks
            if missing and start and stack is not None:
                self._worker.submit(
                    key,
                    f"Checking: {kind.replace('_', ' ')}",
                    partial(self._check, stack, kind, limits),
                    partial(self._arrived, kind),
                    partial(self._notices.error, key),
                )

    def _check(self, stack: LayerStack, kind: str, limits: dict[str, float], task: Task) -> LayerStack:
        return make_ready(
            self._slicer.check(stack, kind, **limits, progress=task.progress, cancel=task.cancel)
        )

    def _arrived(self, kind: str, flagged: LayerStack) -> None:
        self.found[kind] = flagged
        self._on_found(kind)
