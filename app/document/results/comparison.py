"""The same model sliced on the GPU and on the CPU."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notices
from app.document.base.worker import Task, Worker
from app.document.results.runs import Runs
from app.document.results.slicing import Result, Slicing
from app.progress import step_of
from gpu_pipeline import LayerscopeError, LayerStack, Progress, Slicer


@dataclass(frozen=True, eq=False)
class Comparison:
    on_gpu: LayerStack
    on_cpu: LayerStack
    differences: NDArray[np.float64]
    """For each layer, the area in mm² that only one of the two fills."""

    @property
    def worst_index(self) -> int:
        return int(self.differences.argmax())


class Comparing:
    """The comparison of the current result. One that is asked for during a slice waits for it."""

    def __init__(
        self, slicer: Slicer, worker: Worker, slicing: Slicing, events: Events, notices: Notices, runs: Runs
    ) -> None:
        self._slicer, self._worker, self._slicing = slicer, worker, slicing
        self._events, self._notices, self._runs = events, notices, runs
        self._waiting = False
        self.found: Comparison | None = None
        events.listen(Change.RESULT, self._follow_result)
        events.listen(Change.ACTIVITY, self._give_up_on_a_failed_slice)

    def start(self) -> None:
        self._waiting = self._slicing.running
        if not self._waiting and (result := self._slicing.result):
            self._notices.dismiss("compare")
            work, failed = partial(_compare, self._slicer, result), partial(self._notices.error, "compare")
            self._worker.submit("compare", "Comparing with the CPU", work, self._arrived, failed)

    def end(self) -> None:
        self.found = None
        self._events.emit(Change.FINDINGS)

    def _follow_result(self) -> None:
        self.found = None
        if self._waiting:
            self.start()

    def _give_up_on_a_failed_slice(self) -> None:
        self._waiting &= self._slicing.running

    def _arrived(self, comparison: Comparison) -> None:
        self.found = comparison
        self._runs.record(comparison.on_cpu)
        self._runs.record(comparison.on_gpu)
        self._events.emit(Change.FINDINGS)


def _compare(slicer: Slicer, result: Result, task: Task) -> Comparison:
    quarter = partial(step_of, task.progress, count=4)

    def timed_slice(engine: str, progress: Progress) -> LayerStack:
        settings = replace(result.request.settings, engine=engine)
        slicer.warm_up(settings)
        slicer.clear_cache()
        return slicer.slice(result.solid, settings, progress, task.cancel)

    asked = result.request.settings.engine
    on_gpu = timed_slice("gpu" if asked == "cpu" else asked, quarter(0))
    if on_gpu.engine == "cpu":
        raise LayerscopeError(f"There is nothing to compare, since the GPU did not run. {on_gpu.reason}")
    on_cpu = timed_slice("cpu", quarter(1))
    only_gpu = slicer.difference(on_gpu, on_cpu, progress=quarter(2), cancel=task.cancel)
    only_cpu = slicer.difference(on_cpu, on_gpu, progress=quarter(3), cancel=task.cancel)
    return Comparison(on_gpu, on_cpu, only_gpu.areas + only_cpu.areas)
