"""Runs a project, just as the command line and the window do. `run` and `Result` are public."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from app.job.output import export_options
from app.job.running import Job
from app.job.slicing import SLICE
from app.kit import Kit, Sheets
from app.kit.steps import SHEETS
from app.plate.project import SavedProject
from app.progress import step_of
from app.supports import require_printer
from app.writers import ExportResult, check_destination
from app.writers.overwriting import require_other_than
from app.writers.report import layer_record
from gpu_pipeline import Assembly, CancelToken, InputError, LayerStack, Mesh, Progress, Slicer

__all__ = ["Result", "run"]


@dataclass(frozen=True, eq=False)
class Result:
    """A finished job. It stays valid after its slicer has closed."""

    _job: Job = field(repr=False)
    written: ExportResult | None = None

    @cached_property
    def stack(self) -> LayerStack:
        """With what the project's checks flag."""
        return self._job.stack()

    @property
    def solid(self) -> Mesh | Assembly:
        """The parts as they were sliced: mended, in their places, and in millimetres."""
        if self._job.project.print_file:
            raise InputError("A printer file holds layers, and no mesh.")
        return self._job.get(SLICE).solid

    @property
    def kit(self) -> Kit | None:
        return cutting.kit if (cutting := self._job.known(SHEETS)) else None

    @property
    def sheets(self) -> Sheets | None:
        return cutting.sheets if (cutting := self._job.known(SHEETS)) else None

    @cached_property
    def problems(self) -> list[dict[str, Any]]:
        """As the report has them."""
        return self._job.problems().records()

    @cached_property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self._job.warnings(), *(self.written.warnings if self.written else ())]))

    @cached_property
    def report(self) -> dict[str, Any]:
        """What `layerscope slice --json` prints."""
        layers = [layer_record(layer) for layer in self.stack]
        return self._job.report() | {"warnings": self.warnings, "layers": layers}


def run(
    project: SavedProject,
    output: str | os.PathLike[str] | None = None,
    *,
    slicer: Slicer | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
    **options: Any,
) -> Result:
    """Runs every step, and writes `output` if there is one.

    The other keywords are fields of `ExportOptions`, and win over the project's. A `slicer` that is given is
    left open, which spares the next job the start of the device.
    """
    if not isinstance(project, SavedProject):
        raise InputError(f"A job takes a project, not a {type(project).__name__}. Make one with project_of.")
    if own := options.keys() & {"printer", "kit"}:
        raise InputError(f"The {min(own)} belongs to the project. Give it with with_{min(own)}.")
    if "screen_middle" in options:
        raise InputError("The place on the screen belongs to the project. Give it with with_screen.")
    require_printer(project, "Give the project one with with_printer.")
    if options and output is None:
        raise InputError(f"The option {min(options)} is for exports, and needs an output.")
    path, chosen = None if output is None else Path(output), None
    if path:
        chosen = export_options(project, path, **options)
        check_destination(path, chosen)
        require_other_than(path, project.sources)
    with nullcontext(slicer) if slicer else Slicer() as slicer:
        job = Job(project, slicer, chosen)
        count = len(job.needed_steps) + bool(path)
        for number, step in enumerate(job.needed_steps):
            job.get(step, advance := step_of(progress, number, count), cancel)
            advance(1.0)
        return Result(job, job.write(path, step_of(progress, count - 1, count), cancel) if path else None)
