"""Runs the steps that follow the slice on the window's workers, and holds their values for its views."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from app.document.base.events import Change, Events
from app.document.base.notices import Notices, Offer
from app.document.base.worker import Task, Worker, make_ready
from app.document.results.runs import Runs
from app.document.results.slicing import ShownSlice, Slicing
from app.job.findings import CHECKS, MESH_FAULTS, PLACES, InspectedMesh
from app.job.running import Job
from app.job.slicing import SLICE
from app.problems import Located
from app.step import Lane, Step, Value
from gpu_pipeline import LayerStack
from viewer.scene import Lines


class Steps:
    """All values are of the slice that is shown, and of the project's other options as they now are."""

    def __init__(
        self, slicing: Slicing, workers: Mapping[Lane, Worker], events: Events, notices: Notices, runs: Runs
    ) -> None:
        self._slicing, self._workers, self._events, self._notices, self._runs = (
            slicing,
            workers,
            events,
            notices,
            runs,
        )
        self._result: ShownSlice | None = None
        self._job: Job | None = None
        self._slots: dict[Step[Any], object] = {}
        self._values: dict[Step[Any], Any] = {}
        self._overlays: dict[Step[Any], Lines] = {}
        """Kept, so that the views upload each only once."""
        self._begun: set[Step[Any]] = set()
        """Those that are running, or that failed or were cancelled and wait to be asked again."""
        self._warned: dict[Step[Any], list[str]] = {}
        self._drawn: ShownSlice | None = None
        self.failures: dict[Step[Any], str] = {}
        self.offers: dict[Step[Any], Callable[[], Offer | None]] = {}
        """By step: gives the button for its warning."""
        self.mesh_faults: InspectedMesh | None = None
        """They outlast a slice of the same surface."""
        self.may_run: dict[Lane, Callable[[], bool]] = {
            "engine": lambda: not slicing.running,
            "mesh": lambda: self._drawn is self._result,
        }

    def value(self, step: Step[Value]) -> Value | None:
        """None until it has come."""
        return self._values.get(step)

    @property
    def located(self) -> list[Located]:
        """The problems of the steps that have come, in the table's order."""
        return [
            step.problems(self._values[step])
            for step in self._slots
            if step.problems and step in self._values
        ]

    @property
    def overlays(self) -> list[Lines]:
        return list(self._overlays.values())

    @property
    def checks(self) -> dict[str, LayerStack]:
        """By kind: the regions that the finished checks flag."""
        return {kind: self._values[step] for kind, step in CHECKS.items() if step in self._values}

    @property
    def missing_checks(self) -> frozenset[str]:
        """The ticked checks whose problems, or during a drag whose regions, are not known yet."""
        table = CHECKS if self._result and self._result.is_live else PLACES
        asked = self._slicing.job.project.checks.kinds
        return frozenset(kind for kind, step in table.items() if kind in asked and step not in self._values)

    def update(self) -> None:
        """After a change to the project or the result: drops outdated values, and begins missing steps."""
        last, result, newest = self._result, self._slicing.result, self._slicing.job
        if result is None or result.job.slot(SLICE) is newest.slot(SLICE):
            job = newest if result else None
        elif result.is_live:
            job = result.job
        else:
            job = (self._job if self._job and result is last else result.job).edited(
                newest.project, keep=SLICE
            )
        self._result, self._job = result, job
        if result is not last:
            self._warned = {}
            self.mesh_faults = (
                self.mesh_faults if result and last and result.surface is last.surface else None
            )
        slots: dict[Step[Any], object] = {}
        if job and result and not result.is_first_layer:
            # A drag has time for the regions that the checks flag, and for nothing else.
            steps = (step for step in job.steps if step.lane and (step.name in CHECKS or not result.is_live))
            slots = {step: (job.slot(step), result.is_live) for step in steps if step is not SLICE}
        outdated, self._slots = [step for step in self._slots if slots.get(step) != self._slots[step]], slots
        # Dropping one is announced, and no listener may then find another's value beside the new layers.
        self._values = {step: value for step, value in self._values.items() if step not in outdated}
        for step in outdated:
            self._drop(step)
        for step in slots if job and result and result.is_live else ():
            if job and (flagged := job.known(step)) is not None:
                self._keep(step, flagged)
        # A kit that was cancelled waits until the user asks for it.
        for lane in self._workers.keys() - {"kit"}:
            self.resume(lane)
        self.start()

    def note_drawn(self) -> None:
        """Meshes are inspected only now, so that this takes no core from the result's first picture."""
        self._drawn = self._slicing.result
        self.start("mesh")

    def resume(self, lane: Lane) -> None:
        """Asks again for the steps that failed or were cancelled."""
        self._begun -= {
            step for step in self._begun if step.lane == lane and step not in self._workers[lane].tasks
        }
        self.start(lane)

    def take_up_finished(self) -> None:
        """Asks again for the cancelled steps that another thread, such as an export's, has since run."""
        if job := self._job:
            self._begun -= {step for step in self._begun if job.known(step) is not None}
            self.start()

    def start(self, only: Lane | None = None) -> None:
        """Begins the steps whose needs have come, and stops those that may not run now."""
        lanes = {step.lane for step in self._slots if step.lane and only in (None, step.lane)}
        allowed = {lane: self.may_run.get(lane, lambda: True)() for lane in lanes}
        for step in list(self._slots):
            if step.lane not in allowed or step in self._values or step not in self._slots:
                continue
            if not allowed[step.lane]:
                self._stop(step)
            elif step not in self._begun and self._has_needs(step):
                self._begun.add(step)
                self.failures.pop(step, None)
                assert self._job and self._result
                work = partial(_run, self._job, step, not self._result.is_live)
                done, failed = partial(self._arrived, step), partial(self._failed, step)
                self._workers[step.lane].submit(step, step.label, work, done, failed)

    def _has_needs(self, step: Step[Any]) -> bool:
        return all(other in self._values for other in self._slots if other.name in step.needs)

    def _stop(self, step: Step[Any]) -> None:
        self._begun.discard(step)
        if step.lane and step in self._workers[step.lane].tasks:
            self._workers[step.lane].cancel(step)

    def _drop(self, step: Step[Any]) -> None:
        """A warning that the user has closed stays closed until its words or the layers change."""
        self.failures.pop(step, None)
        if ("step", step.name) in self._notices:
            self._warned.pop(step, None)
            self._notices.dismiss(("step", step.name))
        self._overlays.pop(step, None)
        self._stop(step)

    def _keep(self, step: Step[Any], value: Any) -> None:
        self._values[step] = value
        if step.overlay:
            self._overlays[step] = step.overlay(value)
        if step is MESH_FAULTS:
            self.mesh_faults = value
        if step.name in CHECKS:
            self._slicing.note_check(step.name, value.timings[-1].ms)

    def _arrived(self, step: Step[Any], value: Any) -> None:
        self._keep(step, value)
        if step.name in CHECKS and self._slicing.run and not (self._result and self._result.is_live):
            self._runs.add_check(self._slicing.run, step.name, value.timings)
        if (warnings := list(step.warnings(value)) if step.warnings else []) != self._warned.get(step):
            offer = self.offers[step]() if step in self.offers else None
            self._notices.warn(("step", step.name), warnings, offer=offer)
        self._warned[step] = warnings
        self.start()
        self._events.emit(Change.FINDINGS)

    def _failed(self, step: Step[Any], message: str) -> None:
        self.failures[step] = message
        self._notices.error(("step", step.name), message)
        self._events.emit(Change.FINDINGS)


def _run(job: Job, step: Step[Any], nested: bool, task: Task) -> Any:
    value = job.get(step, task.progress, task.cancel)
    return make_ready(value, task.cancel, nested=nested) if isinstance(value, LayerStack) else value
