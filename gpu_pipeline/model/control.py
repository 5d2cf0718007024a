"""A call's progress, cancelling, times and counts."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpu_pipeline.model.errors import CancelledError
from gpu_pipeline.model.findings import Timing

Progress = Callable[[float], None]
"""Called on the working thread with the fraction done, rising from 0 to 1."""

_CANCEL_POLL_SECONDS = 0.01


class CancelToken:
    """Stops the work it was given to. Any thread may cancel it."""

    def __init__(self) -> None:
        self._event = threading.Event()

    def cancel(self) -> None:
        self._event.set()

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise CancelledError("Cancelled.")


@contextmanager
def holding(lock: threading.Lock, cancel: CancelToken) -> Iterator[None]:
    """As `with lock`, but the wait can be cancelled."""
    while not lock.acquire(timeout=_CANCEL_POLL_SECONDS):
        cancel.raise_if_cancelled()
    try:
        yield
    finally:
        lock.release()


class Tracker:
    def __init__(
        self, name: str, progress: Progress | None = None, cancel: CancelToken | None = None
    ) -> None:
        self.name = name
        self.cancel = cancel or CancelToken()
        self.counts: Counter[str] = Counter()
        self.callback_error: Exception | None = None
        """What `progress` raised, if anything. It is called only where the work can stop."""
        self._progress = progress
        self._layers_expected, self._layers_done, self._reported = 1, 0, 0.0
        self._started = time.perf_counter()
        self._milliseconds: dict[tuple[str, str], float] = {}
        self._timing = False

    def expect_layers(self, count: int) -> None:
        """Sets the total for the progress. A layer counts once for every union it goes through."""
        self._layers_expected, self._layers_done = max(1, count), 0

    def expect_more_layers(self, count: int) -> None:
        self._layers_expected += count

    def finish_layers(self, count: int) -> None:
        self._layers_done += count
        fraction = min(1.0, self._layers_done / self._layers_expected)
        if self._progress and fraction > self._reported:
            self._reported = fraction
            try:
                self._progress(fraction)
            except Exception as error:
                self.callback_error = error
                raise
        self.cancel.raise_if_cancelled()

    def finish(self) -> None:
        self.finish_layers(self._layers_expected)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Stages inside another count towards the outer one, so wall-clock stages never overlap."""
        if self._timing:
            yield
            return
        self._timing, started = True, time.perf_counter()
        try:
            yield
        finally:
            self._timing = False
            self.add_times({stage: (time.perf_counter() - started) * 1000}, {})

    def add_times(self, wall_ms: dict[str, float], device_ms: dict[str, float]) -> None:
        for clock, times in (("wall", {} if self._timing else wall_ms), ("device", device_ms)):
            for stage, ms in times.items():
                self._milliseconds[stage, clock] = self._milliseconds.get((stage, clock), 0.0) + ms

    def timings(self) -> tuple[Timing, ...]:
        stages = [Timing(stage, ms, clock) for (stage, clock), ms in self._milliseconds.items()]
        return (*stages, Timing(self.name, (time.perf_counter() - self._started) * 1000, "wall"))
