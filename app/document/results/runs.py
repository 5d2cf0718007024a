"""The recent slices, and the one that is kept as the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from app.document.base.events import Change, Events
from app.document.results.run_names import RunInputs, change_between, model_name
from app.plate.project import SavedProject
from app.writers.report import report_head
from gpu_pipeline import LayerStack, Timing

_MOST_LISTED = 8
# What the stacks of unkept runs may hold. The newest two stay at any size, so that they can be compared.
_MOST_BYTES, _ALWAYS_HELD = 128 << 20, 2
# A stack keeps its placed and rounded meshes, to cut them again.
_BYTES_PER_TRIANGLE = 60


@dataclass(eq=False)
class Run:
    number: int
    stack: LayerStack | None
    """None once it has been let go to save memory. The run can then not be kept."""
    name: str
    """Its model."""
    change: str
    """What differs from the run before."""
    record: dict[str, Any]
    """The head of the slice's report, with the run's number and its counts of layers."""
    openings: frozenset[int]
    timings: tuple[Timing, ...]
    """The stack's, which they outlast."""
    checks: dict[str, tuple[Timing, ...]] = field(default_factory=dict)
    """By kind: the timings of the checks that have followed."""
    around_ms: Mapping[str, float] = field(default_factory=dict)
    """By name: the window's own work before and after the slice."""

    @property
    def ms(self) -> float:
        return self.timings[-1].ms

    @property
    def fallback_ms(self) -> float:
        return sum(one.ms for one in self.timings if one.stage == "fallback")


class Runs:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._numbers = count(1)
        self._last_inputs: RunInputs | None = None
        self._open: frozenset[int] = frozenset()
        self.recent: list[Run] = []
        """The oldest run is first. The baseline is always among them."""
        self.baseline: Run | None = None

    def make(
        self,
        stack: LayerStack,
        project: SavedProject,
        load_ms: float | None = None,
        change: str | None = None,
    ) -> Run:
        """A run that is not listed, unless it is kept."""
        number = next(self._numbers)
        about = {"run": number, "layer_count": len(stack), "fallback_layers": len(stack.fallbacks)}
        return Run(
            number,
            stack,
            model_name(project),
            change or change_between(self._last_inputs, RunInputs.of(project)),
            about | report_head(stack, load_ms=load_ms),
            frozenset(part.opening for part in project.shown),
            stack.timings,
        )

    def record(
        self,
        stack: LayerStack,
        project: SavedProject,
        load_ms: float | None = None,
        change: str | None = None,
    ) -> Run:
        """A run whose `change` is given is an aside: the next is described against the one before it.

        The caller announces it, once all that goes with it is in place.
        """
        run = self.make(stack, project, load_ms, change)
        if change is None:
            self._last_inputs = RunInputs.of(project)
        self.recent.append(run)
        self._trim()
        return run

    def keep(self, run: Run | None) -> None:
        """Makes it the baseline, or with None lets the baseline go."""
        if run and run.stack is None:
            raise ValueError("A run without its layers cannot be the baseline.")
        self.baseline = run
        if run and run not in self.recent:
            # The last of the list stays the newest slice of the open models.
            self.recent.insert(0, run)
        self._trim()
        self._events.emit(Change.RUNS)

    def follow(self, project: SavedProject) -> None:
        """Lets go of the stacks of models that are no longer open."""
        before, self._open = self._open, frozenset(part.opening for part in project.parts)
        if before - self._open:
            self._trim()
            self._events.emit(Change.RUNS)

    def add_check(self, run: Run, kind: str, timings: tuple[Timing, ...]) -> None:
        """Its time does not count towards the slice's total."""
        run.checks[kind], stage, ms = timings, kind.replace("_", " "), timings[-1].ms
        run.record["timings_ms"][stage], run.record["timing_clocks"][stage] = round(ms, 3), "wall"
        self._events.emit(Change.RUNS)

    def _trim(self) -> None:
        unkept, held = [run for run in reversed(self.recent) if run is not self.baseline], 0
        for age, run in enumerate(unkept):
            if run.stack is not None and run.openings <= self._open:
                held += run.stack.points.nbytes + run.stack.triangles * _BYTES_PER_TRIANGLE
                held += int(masks.weights.sum()) if (masks := run.stack.stored_masks) else 0
            if not run.openings <= self._open or (age >= _ALWAYS_HELD and held > _MOST_BYTES):
                run.stack = None
        for run in unkept[_MOST_LISTED:]:
            self.recent.remove(run)
