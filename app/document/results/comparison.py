"""The same model sliced on the GPU and on the CPU."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notices
from app.document.base.worker import Task, Worker
from app.document.results.runs import Runs
from app.document.results.slicing import ShownSlice, Slicing
from app.job.slicing import SLICE
from app.progress import step_of
from gpu_pipeline import LayerscopeError, LayerStack, Progress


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
        self, worker: Worker, slicing: Slicing, events: Events, notices: Notices, runs: Runs
    ) -> None:
        self._worker, self._slicing = worker, slicing
        self._events, self._notices, self._runs = events, notices, runs
        self._waiting = False
        self._found: tuple[ShownSlice, Comparison] | None = None
        events.listen(Change.RESULT | Change.ACTIVITY, self._follow_slicing)

    @property
    def found(self) -> Comparison | None:
        return self._found[1] if self._found and self._found[0] is self._slicing.result else None

    def start(self) -> None:
        self._waiting = self._slicing.running
        if not self._waiting and (result := self._slicing.result):
            self._notices.dismiss("compare")
            work, failed = partial(_compare, result), partial(self._notices.error, "compare", until="edit")
            self._worker.submit(
                "compare", "Comparing with the CPU", work, partial(self._arrived, result), failed
            )

    def end(self) -> None:
        self._found = None
        self._events.emit(Change.FINDINGS)

    def _follow_slicing(self) -> None:
        """A slice that fails or is cancelled takes the wish along."""
        self._found = self._found if self.found else None
        if self._waiting and not self._slicing.running:
            self._waiting = False
            if not self._slicing.stale:
                self.start()

    def _arrived(self, result: ShownSlice, comparison: Comparison) -> None:
        self._found = result, comparison
        self._runs.record(comparison.on_cpu, result.job.project, change="on the CPU")
        self._runs.record(comparison.on_gpu, result.job.project, change="on the GPU")
        self._events.emit(Change.FINDINGS)


def _compare(result: ShownSlice, task: Task) -> Comparison:
    quarter, slicer, project = partial(step_of, task.progress, count=4), result.job.slicer, result.job.project

    def timed_slice(engine: str, progress: Progress) -> LayerStack:
        settings = replace(project.plate_settings, engine=engine)
        slicer.warm_up(settings)
        slicer.clear_cache()
        job = result.job.edited(project.with_plate_settings(settings), forget=SLICE)
        return job.get(SLICE, progress, task.cancel).stack

    asked = project.plate_settings.engine
    on_gpu = timed_slice("gpu" if asked == "cpu" else asked, quarter(0))
    if on_gpu.engine == "cpu":
        raise LayerscopeError(f"There is nothing to compare, since the GPU did not run. {on_gpu.reason}")
    on_cpu = timed_slice("cpu", quarter(1))
    only_gpu = slicer.difference(on_gpu, on_cpu, progress=quarter(2), cancel=task.cancel)
    only_cpu = slicer.difference(on_cpu, on_gpu, progress=quarter(3), cancel=task.cancel)
    return Comparison(on_gpu, on_cpu, only_gpu.areas + only_cpu.areas)
