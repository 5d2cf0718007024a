"""Background workers, on which the newest request wins."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from app.error_report import leave_report, traceback_of
from gpu_pipeline import CancelToken, LayerscopeError, LayerStack

Outcome = TypeVar("Outcome")
Post = Callable[[Callable[[], None]], object]
"""Queues a function to run on the document's thread. Any thread may call it."""

_LOG = logging.getLogger(__name__)
_NICENESS = 5


@dataclass(eq=False)
class Task:
    label: str
    cancel: CancelToken = field(default_factory=CancelToken)
    fraction: float = 0.0

    def progress(self, fraction: float) -> None:
        self.fraction = fraction


class Worker:
    """One thread. A task cancels the unfinished one with the same key, whose result is then dropped."""

    def __init__(self, name: str, post: Post, on_activity: Callable[[], None]) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=name, initializer=_lower_priority)
        self._post = post
        self._on_activity = on_activity
        self.tasks: dict[Hashable, Task] = {}
        self._gives_way_to: Worker | None = None

    def give_way_to(self, other: "Worker") -> None:
        """No task begins before those that the other has by then. Close this worker first."""
        self._gives_way_to = other

    def submit(
        self,
        key: Hashable,
        label: str,
        work: Callable[[Task], Outcome],
        done: Callable[[Outcome], None],
        failed: Callable[[str], None],
        *,
        irreversible: bool = False,
    ) -> None:
        """Work that is `irreversible` is reported done even when a cancel came too late to stop it."""
        self._drop(key)
        task = self.tasks[key] = Task(label)

        def finish(outcome: Callable[[], None], even_if_dropped: bool) -> None:
            if self.tasks.get(key) is task:
                del self.tasks[key]
            elif not even_if_dropped:
                return
            outcome()
            self._on_activity()

        def run() -> None:
            if (other := self._gives_way_to) and other.tasks and not task.cancel.cancelled:
                other._thread.submit(lambda: None).result()
            if task.cancel.cancelled:
                return
            try:
                ending = partial(finish, partial(done, work(task)), irreversible)
            except Exception as error:
                ending = partial(finish, partial(failed, explain(error)), False)
            self._post(ending)

        self._thread.submit(run)
        self._on_activity()

    def cancel(self, *keys: Hashable) -> None:
        for key in keys:
            self._drop(key)
        self._on_activity()

    def cancel_all(self) -> None:
        self.cancel(*self.tasks)

    def close(self) -> None:
        """Cancels every task, and waits for the running one to stop."""
        self.cancel_all()
        self._thread.shutdown(cancel_futures=True)

    def _drop(self, key: Hashable) -> None:
        if task := self.tasks.pop(key, None):
            task.cancel.cancel()


def _lower_priority() -> None:
    """A software adapter's threads inherit this one's priority, and would otherwise starve the window."""
    # On other systems this would lower the whole process, not the thread.
    if sys.platform == "linux":
        os.nice(_NICENESS)


def keep_responsive() -> None:
    """Makes threads release the GIL sooner, and spares the garbage collector all that is loaded so far.

    A slice lets go of the GIL hundreds of times, and a busy window makes it wait this long each time.
    """
    sys.setswitchinterval(0.0001)
    gc.freeze()


def explain(error: Exception) -> str:
    """The error as a message for the user. An unexpected one is also logged, and leaves a report."""
    if isinstance(error, LayerscopeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    _LOG.error("Unexpected error", exc_info=error)
    return f"Unexpected {type(error).__name__}: {str(error).rstrip('.')}. {leave_report(traceback_of(error))}"


def make_ready(stack: LayerStack, cancel: CancelToken, *, nested: bool = True) -> LayerStack:
    """Computes on the worker what the stack would otherwise compute when it is first shown."""
    if nested:
        stack.find_nesting(cancel)
    _ = stack.ring_areas, stack.areas
    return stack
