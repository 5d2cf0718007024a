"""One project on its way through the table of steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

from app.job.compensation import export_notes, project_for
from app.job.findings import CHECKS, faults_of, rims_of
from app.job.output import output_for, require_possible
from app.job.replaying import reproducer_among, with_recorded
from app.job.slicing import SLICE
from app.job.steps import STEPS
from app.kit.steps import SHEETS
from app.plate.assembling import Assembler, reader_warnings
from app.plate.export_options import ExportOptions
from app.plate.opened_print import require_as_stored
from app.plate.project import SavedProject
from app.printers.steps import FIT
from app.problems import Located, ProblemTable
from app.step import Context, Output, Step, SummaryRow, Value
from app.writers import FORMATS, ExportResult, export
from app.writers.overwriting import require_other_than
from app.writers.report import report_head
from gpu_pipeline import CancelToken, InputError, LayerStack, Progress, Slicer, Timing, toolkit

_NOTHING: Any = object()


@dataclass(eq=False)
class Slot:
    """Holds a step's value for these inputs. Jobs that agree on them, and on all it needs, share the slot."""

    step: Step[Any]
    inputs: object
    needs: tuple[Slot | None, ...]
    earlier: Any = None
    value: Any = _NOTHING
    lock: Lock = field(default_factory=Lock)


class Job:
    """Steps run when their values are asked for, and only once. Any thread may ask."""

    def __init__(
        self,
        project: SavedProject,
        slicer: Slicer,
        options: ExportOptions | None = None,
        *,
        steps: Sequence[Step[Any]] = STEPS,
        earlier: Job | None = None,
        keep: Step[Any] | None = None,
        forget: Step[Any] | None = None,
    ) -> None:
        """`options` are those of an export, and name its format. The values of `earlier` are taken over
        where they still hold; that of `keep` is taken over regardless, and that of `forget` is not."""
        require_as_stored(project)
        self._asked, project = project, project_for(project, options)
        self.project, self.slicer, self._table = project, slicer, steps
        self.output: Output = output_for(project, options)
        self.assembler: Assembler = earlier.assembler if earlier else Assembler()
        self._slots: dict[str, Slot] = {}
        for step in steps:
            old = earlier._slots.get(step.name) if earlier else None
            if (inputs := step.inputs(project, self.output)) is None:
                continue
            needs = tuple(map(self._slots.get, step.needs))
            if old and (step is keep or (step is not forget and (old.needs, old.inputs) == (needs, inputs))):
                self._slots[step.name] = old
            else:
                last = (
                    (old.earlier if old.value is _NOTHING else old.value)
                    if old and step.reuses_earlier
                    else None
                )
                self._slots[step.name] = Slot(step, inputs, needs, last)

    def edited(self, project: SavedProject, options: ExportOptions | None = None, **choices: Any) -> Job:
        """The job of another project or export, with all of this one's values that still hold."""
        return Job(project, self.slicer, options, steps=self._table, earlier=self, **choices)

    @property
    def steps(self) -> list[Step[Any]]:
        """Those that are switched on."""
        return [slot.step for slot in self._slots.values()]

    @property
    def needed_steps(self) -> list[Step[Any]]:
        """Those that inspect meshes come last, so that `inspect_ahead` runs beside all the others."""
        needed = (step for step in self.steps if not step.is_for_report)
        return sorted(needed, key=lambda step: step.lane == "mesh")

    def slot(self, step: Step[Any]) -> Slot | None:
        return self._slots.get(step.name)

    def known(self, step: Step[Value]) -> Value | None:
        """None unless it has run."""
        slot = self.slot(step)
        return None if slot is None or slot.value is _NOTHING else slot.value

    def get(
        self, step: Step[Value], progress: Progress | None = None, cancel: CancelToken | None = None
    ) -> Value:
        """Runs the step, and those that it needs, unless they have run."""
        value: Value = self._value_of(self._slots[step.name], progress, cancel or CancelToken())
        return value

    def inspect_ahead(self, cancel: CancelToken, *, for_report: bool) -> None:
        """Lets another thread look at the meshes while they are sliced."""
        plate = self.project.placed
        for placed in (one for one in plate if one.file.model.has_mesh):
            mended = self.assembler.mend(placed, plate, self.project.plate_settings.fill, cancel)
            (faults_of if for_report else rims_of)(mended, cancel)

    def stack(self, cancel: CancelToken | None = None) -> LayerStack:
        """The layers, with what each check flags, and with the time that the checks took."""
        stack, asked = self.get(SLICE, cancel=cancel).stack, self.project.settings
        if reproducer := reproducer_among(self.project.placed):
            asked = with_recorded(asked, reproducer)
        checks = {kind: self.get(step, cancel=cancel) for kind, step in CHECKS.items() if self.slot(step)}
        *stages, whole = stack.timings
        added = [Timing(kind.replace("_", " "), one.timings[-1].ms, "wall") for kind, one in checks.items()]
        whole = Timing(whole.stage, whole.ms + sum(one.ms for one in added), whole.clock)
        return replace(stack, settings=asked, checks=checks, timings=(*stages, *added, whole))

    def problems(self, cancel: CancelToken | None = None) -> ProblemTable:
        return Located.joined(self._gathered("problems", cancel)).table

    def summary(self, cancel: CancelToken | None = None) -> list[SummaryRow]:
        return [row for rows in self._gathered("summary", cancel) for row in rows]

    @cached_property
    def file_warnings(self) -> list[str]:
        return [*(one.text for one in self.project.remarks), *reader_warnings(self.project.placed)]

    def warnings(self, cancel: CancelToken | None = None) -> list[str]:
        """All but those of writing a file."""
        sliced = self.get(SLICE, cancel=cancel)
        # A writer gives its own warning when every layer is empty.
        empty = [] if len(sliced.stack.points) or self.output.is_written else ["Every layer is empty."]
        of_steps = (text for texts in self._gathered("warnings", cancel) for text in texts)
        said = (
            *self.file_warnings,
            *sliced.assembled.mending_notes,
            *empty,
            *of_steps,
            *sliced.stack.warnings,
        )
        return list(dict.fromkeys(said))

    @property
    def load_ms(self) -> float:
        return sum(file.load_ms for file in {placed.file for placed in self.project.placed})

    def report(self, cancel: CancelToken | None = None) -> dict[str, Any]:
        """All of the JSON report but its layers."""
        report = report_head(self.stack(cancel), warnings=self.warnings(cancel), load_ms=self.load_ms)
        for fields in self._gathered("report", cancel):
            report |= fields
        return report | {"problems": self.problems(cancel).records()}

    def write(
        self, path: Path, progress: Progress | None = None, cancel: CancelToken | None = None
    ) -> ExportResult:
        """Runs whichever steps the file still needs, so that it never holds part of an answer."""
        options, cancel = self.output.options, cancel or CancelToken()
        require_possible(self.project, FORMATS[str(options.format)])
        require_other_than(path, self.project.sources)
        if self.slot(FIT):
            self.get(FIT, cancel=cancel)
        sliced, is_report = self.get(SLICE, cancel=cancel), options.format == "json"
        cutting = self.get(SHEETS, cancel=cancel) if options.kit and not is_report else None
        if cutting and cutting.refusal:
            raise InputError(cutting.refusal)
        written = export(
            self.stack(cancel) if is_report or options.format == "csv" else sliced.stack,
            path,
            options,
            model=sliced.solid,
            report=self.report(cancel) if is_report else None,
            kit=None if cutting is None else cutting.kit if cutting.sheets is None else cutting.sheets,
            progress=progress,
            cancel=cancel,
        )
        notes = export_notes(self._asked, self.output, sliced.stack)
        return replace(written, warnings=(*notes, *written.warnings))

    def _gathered(self, column: str, cancel: CancelToken | None) -> list[Any]:
        """What each step that has this column of the table makes of its value."""
        return [of(self.get(step, cancel=cancel)) for step in self.steps if (of := getattr(step, column))]

    def _value_of(self, slot: Slot, progress: Progress | None, cancel: CancelToken) -> Any:
        if slot.value is _NOTHING:
            needs = [one and self._value_of(one, None, cancel) for one in slot.needs]
            # Another thread may be at it. If that one is cancelled, this one takes over.
            with toolkit.holding(slot.lock, cancel):
                if slot.value is _NOTHING:
                    cancel.raise_if_cancelled()
                    context = Context(self.slicer, self.assembler, progress, cancel, slot.earlier)
                    slot.value, slot.earlier = slot.step.run(context, slot.inputs, *needs), None
        return slot.value
