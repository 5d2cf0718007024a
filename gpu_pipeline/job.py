"""The state of one call to the slicer: its engine, its progress and its books."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gpu_pipeline.control import CancelToken, Progress
from gpu_pipeline.findings import Timing
from gpu_pipeline.settings import Settings

if TYPE_CHECKING:
    from gpu_pipeline.stages.pipeline import Pipeline


class Job:
    def __init__(
        self, name: str, settings: Settings, progress: Progress | None, cancel: CancelToken | None
    ) -> None:
        self.name = name
        self.settings = settings
        self.cancel = cancel or CancelToken()
        self.engine = settings.engine
        self.reason: str | None = None
        self.pipeline: Pipeline | None = None
        self.counts: Counter[str] = Counter()
        self._progress = progress
        self._layers_expected, self._layers_done, self._reported = 1, 0, 0.0
        self._started = time.perf_counter()
        self._milliseconds: dict[tuple[str, str], float] = {}
        self._timing = False

    @property
    def gpu(self) -> Pipeline:
        assert self.pipeline is not None, "The cpu engine has no device."
        return self.pipeline

    def continue_on_cpu(self, reason: str) -> None:
        """For work that starts over."""
        self.engine, self.reason, self.pipeline = "cpu", reason, None
        self.counts.clear()

    def expect_layers(self, count: int) -> None:
        """A layer counts once for every union it goes through."""
        self._layers_expected, self._layers_done = max(1, count), 0

    def finish_layers(self, count: int) -> None:
        self._layers_done += count
        fraction = min(1.0, self._layers_done / self._layers_expected)
        if self._progress and fraction > self._reported:
            self._reported = fraction
            self._progress(fraction)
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
