"""The threads that help with numpy work.

`ThreadPoolExecutor` wakes its threads one through the other, the longest idle first, and runs much Python
for each task. On a core with cold caches, that takes as long as copying a megabyte.
"""

import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import count

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(_CORES, 16)


class Errand:
    """Work that a helper begins as soon as one is free. It must raise nothing."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._unclaimed, self._running = [work], threading.Lock()
        _helpers(os.getpid()).take(self)

    @property
    def is_done(self) -> bool:
        return not (self._unclaimed or self._running.locked())

    def run(self) -> None:
        with self._running, suppress(IndexError):
            self._unclaimed.pop()()

    def cancel(self) -> None:
        self._unclaimed.clear()

    def wait(self) -> None:
        """Returns once no helper is running the work."""
        with self._running:
            pass


class _Helpers:
    def __init__(self) -> None:
        self._errands: deque[Errand] = deque()
        self._alarms: list[threading.Lock] = []
        """A lock to wake each sleeping thread. The last has slept least, and has the warmest caches."""
        self._numbers = count()

    def take(self, errand: Errand) -> None:
        self._errands.append(errand)
        try:
            self._alarms.pop().release()
        except IndexError:
            if (number := next(self._numbers)) < WORKERS:
                threading.Thread(target=self._serve, name=f"layerscope_{number}", daemon=True).start()

    def _serve(self) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        while True:
            with suppress(IndexError):
                while True:
                    self._errands.popleft().run()
            self._alarms.append(alarm)
            # An errand that came just now found this thread neither at work nor asleep.
            if self._errands:
                with suppress(IndexError):
                    self._alarms.pop().release()
            alarm.acquire()


@cache
def _helpers(process: int) -> _Helpers:
    """One for each process, since a caller's forked child has none of its parent's threads."""
    return _Helpers()
