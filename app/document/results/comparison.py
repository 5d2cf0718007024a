"""Compares the slice that is shown with the baseline: an earlier run, another file, or the other engine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from app.comparing import Comparison, compare
from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker, make_ready
from app.document.results.runs import Run, Runs
from app.document.results.slicing import ShownSlice, Slicing
from app.job.running import Job
from app.job.slicing import SLICE
from app.plate.following import Follower
from app.plate.opened_print import layer_heights_of, without_shaping
from app.plate.part import Part, Placed
from app.plate.placing import with_origin_of
from app.plate.project import SavedProject
from app.problems import Located
from app.progress import step_of
from app.projects import project_of
from app.readers import is_project
from app.wording import listed
from gpu_pipeline import LayerscopeError, LayerStack

_COMPARE, _BASELINE, _CHANGED = "compare", "baseline", "file changed"


@dataclass(frozen=True, eq=False)
class Found:
    comparison: Comparison
    located: Located
    """Its differences, with the shown slice's layers in place of slabs."""


@dataclass(frozen=True)
class Engines:
    """One project, sliced afresh by both."""

    on_gpu: LayerStack
    on_cpu: LayerStack


class Comparing:
    """While there is a baseline, each new slice is compared with it."""

    def __init__(
        self, worker: Worker, slicing: Slicing, events: Events, notices: Notices, runs: Runs
    ) -> None:
        self._worker, self._slicing = worker, slicing
        self._events, self._notices, self._runs = events, notices, runs
        self.tolerance: float | None = None
        """None is a hairline, or the pixel of a printer file."""
        self.found: Found | None = None
        self.engines: Engines | None = None
        """While the baseline is the other engine's slice of what is shown."""
        self._asked: object = None
        self._engines_of: tuple[ShownSlice, Run] | None = None
        self._set_aside: tuple[Run, LayerStack | None] | None = None
        """The user's baseline, while the other engine's slice stands in its place."""
        self._after_slice: Callable[[], None] | None = None
        """What the user asked for while the layers were not whole."""
        self._last: tuple[ShownSlice, Run] | None = None
        events.listen(Change.RESULT | Change.FRAME | Change.RUNS | Change.ACTIVITY, self._update)

    @property
    def running(self) -> bool:
        return not self._worker.tasks.keys().isdisjoint((_COMPARE, _BASELINE))

    @property
    def shows_baseline(self) -> bool:
        baseline, result = self._runs.baseline, self._slicing.result
        return bool(baseline and result and baseline.stack is result.stack)

    def keep_shown(self) -> None:
        """Provisional layers, such as a printer file's first, are completed first."""
        if (result := self._slicing.result) and result.is_live:
            self._wait_for_slice(self.keep_shown)
        elif result:
            self._runs.keep(self._slicing.run)

    def end(self) -> None:
        self.tolerance = self._set_aside = self._after_slice = None
        self._runs.keep(None)

    def set_tolerance(self, mm: float | None) -> None:
        self.tolerance = mm
        self._update()

    def with_file(self, path: Path, in_place_of: Part | None) -> None:
        """A model takes the place of that part's file, or else of all the parts. A project is as it is."""

        def arrived(outcome: tuple[LayerStack, SavedProject]) -> None:
            run = self._runs.make(*outcome, change="from its file")
            self._runs.keep(replace(run, name=path.name, openings=frozenset()))

        self._slicing.finish()
        work = partial(_slice_of_file, self._slicing.job, path, in_place_of)
        self._worker.submit(_BASELINE, f"Slicing {path.name}", work, arrived, self._failed)

    def with_other_engine(self) -> None:
        """Compares the engines, once any slice that is running has ended."""

        def arrived(result: ShownSlice, engines: Engines) -> None:
            if self.engines is None:
                self._set_aside = (kept, kept.stack) if (kept := self._runs.baseline) else None
            both = [(engines.on_cpu, "on the CPU"), (engines.on_gpu, "on the GPU")]
            # The shown engine's run is the newest, so that the timings set it beside the other's.
            other, _ = (
                self._runs.record(stack, result.job.project, change=change)
                for stack, change in (both[::-1] if result.stack.engine == "cpu" else both)
            )
            self._runs.keep(other)
            self.engines, self._engines_of = engines, (result, other)
            self._events.emit(Change.FINDINGS)

        result = self._slicing.result
        if self._slicing.running or (result and result.is_live):
            self._wait_for_slice(self.with_other_engine)
        elif result:
            work, done = partial(_on_both_engines, result), partial(arrived, result)
            self._worker.submit(_BASELINE, "Slicing on both engines", work, done, self._failed)

    def _wait_for_slice(self, then: Callable[[], None]) -> None:
        self._slicing.finish()
        self._after_slice = then

    def _update(self) -> None:
        if self._after_slice and not self._slicing.running:
            # If the slice failed or was cancelled, what waited for it is dropped.
            then, self._after_slice = self._after_slice, None
            if not self._slicing.stale:
                then()
        result, baseline = self._slicing.result, self._runs.baseline
        if self._engines_of and self._engines_of != (result, baseline):
            (_, run), self._engines_of, self.engines = self._engines_of, None, None
            if run is baseline:
                self._keep_what_was_set_aside()
                return
        if result and not result.is_live:
            self._offer_what_changed(result)
        first = baseline.stack if baseline else None
        is_wanted = result and first is not None and not (result.is_live or self.shows_baseline)
        asked = (id(first), result, self.tolerance) if is_wanted else None
        if asked == self._asked:
            return
        self._asked, self.found = asked, None
        self._notices.dismiss(_COMPARE)
        if result and first is not None and asked:
            work = partial(_compare, result, first, self.tolerance)
            self._worker.submit(_COMPARE, "Comparing", work, self._arrived, self._failed)
        elif _COMPARE in self._worker.tasks:
            self._worker.cancel(_COMPARE)
        self._events.emit(Change.FINDINGS)

    def _keep_what_was_set_aside(self) -> None:
        (run, stack), self._set_aside = self._set_aside or (None, None), None
        if run:
            run.stack = stack
        self._runs.keep(run)

    def _arrived(self, found: Found) -> None:
        self.found = found
        self._notices.warn(_COMPARE, found.comparison.warnings)
        self._events.emit(Change.FINDINGS)

    def _failed(self, message: str) -> None:
        self._notices.error(_COMPARE, message, until="edit")

    def _offer_what_changed(self, result: ShownSlice) -> None:
        run = self._slicing.run
        if run is None or run.stack is not result.stack or (self._last and self._last[0] is result):
            return
        last, self._last = self._last, (result, run)
        self._notices.dismiss(_CHANGED)
        if last is None or self._runs.baseline or last[1].stack is None:
            return
        stamps = {placed.part.key: placed.file.stamp for placed in last[0].plate}
        changed = [
            placed.part.file_name
            for placed in result.plate
            if placed.file.stamp != stamps.get(placed.part.key, placed.file.stamp)
        ]

        def show() -> None:
            self._notices.dismiss(_CHANGED)
            if last[1].stack is not None:
                self._runs.keep(last[1])

        if changed:
            text = f"Reloaded {listed(list(dict.fromkeys(changed)))}."
            notice = Notice("info", text, ("Show what changed", show), until="edit", is_aside=True)
            self._notices.show(_CHANGED, notice)


def _compare(result: ShownSlice, first: LayerStack, tolerance: float | None, task: Task) -> Found:
    second, cancel = result.stack, task.cancel
    found = compare(
        result.job.slicer,
        first,
        second,
        tolerance=tolerance,
        keep_second=True,
        progress=task.progress,
        cancel=cancel,
    )
    for stack in (found.only_first, found.only_second):
        make_ready(stack, cancel, nested=False)
    layers = np.array([found.layer_of(slab) for slab in range(len(found.only_second))])
    rows = found.differences
    table = replace(rows, firsts=layers[rows.firsts], lasts=layers[rows.lasts], worsts=layers[rows.worsts])
    return Found(found, Located(table, found.regions))


def _slice_of_file(job: Job, path: Path, part: Part | None, task: Task) -> tuple[LayerStack, SavedProject]:
    now, half = job.project, partial(step_of, task.progress, count=2)
    project = project_of(
        [path], repair=None if is_project(path) else now.repair, progress=half(0), cancel=task.cancel
    )
    if project.print_file:
        project = without_shaping(replace(project, plate_settings=now.plate_settings))
    elif now.print_file and not is_project(path):
        project = replace(project, plate_settings=now.plate_settings).with_settings(
            **layer_heights_of(now.print_file)
        )
    elif not is_project(path) and part and part.path:
        (file,) = project.files.values()
        old = now.files[part.path]

        def in_its_units(one: Part) -> Part:
            if one.path != part.path or not file.model.declares_units:
                return one
            return with_origin_of(Placed(one, old), Placed(replace(one, units="mm"), old))

        project = Follower(part.path, old, file, count(now.key_counter()()))(
            replace(now, parts=tuple(map(in_its_units, now.parts)))
        )
    elif not is_project(path):
        project = replace(project, plate_settings=now.plate_settings, printer=now.printer)
    # A job of its own, so that the meshes of the shown one stay where they are.
    return Job(project, job.slicer).get(SLICE, half(1), task.cancel).stack, project


def _on_both_engines(result: ShownSlice, task: Task) -> Engines:
    slicer, project = result.job.slicer, result.job.project

    def timed_slice(engine: str, number: int) -> LayerStack:
        settings = replace(project.plate_settings, engine=engine)
        slicer.warm_up(settings)
        slicer.clear_cache()
        job = result.job.edited(project.with_plate_settings(settings), forget=SLICE)
        return job.get(SLICE, step_of(task.progress, number, 2), task.cancel).stack

    asked = project.plate_settings.engine
    on_gpu = timed_slice("gpu" if asked == "cpu" else asked, 0)
    if on_gpu.engine == "cpu":
        raise LayerscopeError(f"There is nothing to compare, since the GPU did not run. {on_gpu.reason}")
    return Engines(on_gpu, timed_slice("cpu", 1))
