"""`layerscope slice`: turns the flags into a project, runs its job to the end, and prints the result."""

import argparse
import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from app.arranging.layout import ARRANGED, needs_arranging
from app.cli.export_options import add_export_options, chosen_export, require_one_layer, stored_choices
from app.cli.interrupts import cancel_on_interrupt
from app.cli.opening import open_files
from app.cli.options import (
    Parser,
    add_kit_options,
    add_placing_options,
    add_printer_options,
    add_slicing_options,
    flag_of,
    overrides_of,
    require_effect,
    require_no_resin_for_kit,
    require_none_shaping,
)
from app.cli.summary import orienting_rows, summarise
from app.cli.terminal import progress_bar, say
from app.job import Result
from app.job.compensation import project_for
from app.job.running import Job
from app.job.slicing import SLICE
from app.kit.steps import SHEETS
from app.plate.project import SavedProject
from app.printers.steps import FIT, HAZARDS, LAYOUT, PRINT
from app.problems import DEFAULT_LEAST_AREA
from app.projects import write_project
from app.projects.overrides import Overrides
from app.projects.writing import check_project_destination
from app.readers.input_file import is_print_file, is_project, is_reproducer
from app.step import SummaryRow
from app.wording import listed
from app.writers import ExportOptions, ExportResult
from app.writers.overwriting import require_other_than
from app.writers.reproducer import check_reproducer_destination, write_reproducer
from gpu_pipeline import CancelToken, InputError, Slicer, toolkit


def run(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    overrides, is_saving = overrides_of(options), bool(options.output and is_project(options.output))
    # With the default interval, a busy thread adds milliseconds of GIL wait to each round trip to the device.
    sys.setswitchinterval(0.0005)
    slicer, beside, cancel = Slicer(), ThreadPoolExecutor(), CancelToken()
    # Before the `with`: leaving it waits for the device to start, which would delay a bad file's error.
    # Should the start fail, the slice fails or falls back for the same cause, and says so.
    has_project = any(map(is_project, options.models))
    if is_print := any(map(is_print_file, options.models)):
        require_none_shaping(overrides)
    if is_saving:
        check_project_destination(options.output)
    if is_print:
        beside.submit(slicer.warm_up, overrides.over(SavedProject()).plate_settings)
    elif not has_project:
        # The flags say all there is to know, so they are judged, and the device started, before the reading.
        beside.submit(
            slicer.warm_up, _checked(options, overrides, overrides.over(SavedProject()))[0].plate_settings
        )
    project, export = _checked(
        options, overrides, open_files(options.models, overrides, options.meshes, is_saving=is_saving)
    )
    if has_project:
        beside.submit(slicer.warm_up, project.plate_settings)
    with slicer, beside:
        project, turns = _placed(slicer, project, overrides) if overrides.placing else (project, [])
        job = Job(project, slicer, export)
        is_reported = options.json or (export is not None and export.format == "json")
        beside.submit(job.inspect_ahead, cancel, for_report=is_reported)
        try:
            _run_steps(job, cancel)
            layout = job.known(LAYOUT)
            advice = [
                *_kit_advice(job, options),
                *(_arranging_advice(job) if layout and layout.oversize else ()),
            ]
            # Before the file is written, while Ctrl-C can still stop it.
            for hazard in (hazards := [] if options.json else job.known(HAZARDS) or []):
                say(f"warning: {hazard}")
            result = Result(
                job, _write(job, options.output, options.layers, cancel) if options.output else None
            )
            warnings = [*(one for one in result.warnings if one not in hazards), *advice]
            report = result.report | {"warnings": warnings} if options.json else None
        finally:
            cancel.cancel()
    if report:
        print(json.dumps(report))
        return 0
    print(summarise(options.models, job, result.written, turns), flush=True)
    for warning in warnings:
        say(f"warning: {warning}")
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="layerscope slice",
        usage="%(prog)s MODEL ... [options] [--json] [-o FILE]",
        description="Slices the models together, with no window, and prints a summary.",
    )
    parser.add_argument(
        "models",
        nargs="+",
        type=Path,
        metavar="MODEL",
        help="a model, such as part.stl, a project or a printer file",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON, and nothing else")
    parser.add_argument(
        "--least-area",
        type=float,
        metavar="MM2",
        help=f"with --check, the summary leaves out smaller problems, and cups under 100 times as many mm³ "
        f"(default {DEFAULT_LEAST_AREA})",
    )
    add_slicing_options(parser)
    add_placing_options(parser)
    add_printer_options(parser)
    add_export_options(parser)
    add_kit_options(parser)
    return parser


def _checked(
    options: argparse.Namespace, overrides: Overrides, project: SavedProject
) -> tuple[SavedProject, ExportOptions | None]:
    """The project with the last of the flags, and its export. Flags that would do nothing are refused."""
    require_effect(overrides, project)
    if (least_area := options.least_area) is not None:
        if options.json or not project.checks.kinds:
            raise InputError("--least-area is for the summary of --check. The report lists every problem.")
        if not least_area >= 0:
            raise InputError(f"--least-area must be zero or more, not {least_area:g}.")
        toolkit.require_finite("least area", least_area)
        project = replace(project, view=structs.replace(project.view, least_area=least_area))
    if options.output:
        require_other_than(
            options.output,
            project.sources if is_project(options.output) else [*options.models, *project.sources],
        )
    if options.output and is_project(options.output):
        return stored_choices(options, overrides, project), None
    limits = dict.fromkeys(check.limit for check in toolkit.ALL_CHECKS.values() if check.limit)
    if not project.checks.kinds and overrides.settings.keys() & limits.keys():
        raise InputError(f"{listed([flag_of(name) for name in limits])} need --check.")
    if options.output and is_reproducer(options.output):
        if project.print_file:
            raise InputError("A reproducer holds the cut of a mesh, which a printer file has not.")
        require_one_layer(options, overrides)
        check_reproducer_destination(options.output)
        return project, None
    export = chosen_export(options, overrides, project)
    require_no_resin_for_kit(overrides, project_for(project, export))
    return project, export


def _placed(
    slicer: Slicer, project: SavedProject, overrides: Overrides
) -> tuple[SavedProject, list[SummaryRow]]:
    with progress_bar("Orienting" if overrides.placing.orient else "Placing") as progress:
        project, moves = overrides.placing.applied(project, slicer, progress, CancelToken())
    return project, orienting_rows(moves, project.plate_settings.axis) if moves else []


def _run_steps(job: Job, cancel: CancelToken) -> None:
    for step in job.needed_steps:
        # Nesting starts processes, which must be stopped. Other steps leave nothing behind.
        interrupts = cancel_on_interrupt(cancel.cancel) if step.lane == "kit" else nullcontext()
        try:
            with interrupts, progress_bar(step.label) as progress:
                job.get(step, progress, cancel)
        except InputError as error:
            if step not in (FIT, SLICE, PRINT):
                raise
            # A model in the wrong unit is refused as too thin or too tall, and the reader has said why.
            advice = [] if step is SLICE else _arranging_advice(job)
            raise InputError(" ".join([str(error), *job.file_warnings, *advice])) from error
    cancel.raise_if_cancelled()


def _arranging_advice(job: Job) -> list[str]:
    was_arranged = any(one.kind == ARRANGED for one in job.project.remarks)
    is_wanted = needs_arranging(job.project) and not was_arranged
    return ["To lay the models out on the screen, add --arrange."] * is_wanted


def _kit_advice(job: Job, options: argparse.Namespace) -> list[str]:
    """What to type for a kit that can be made. If its sheets are to be written, that is an error."""
    if (cutting := job.known(SHEETS)) is None:
        return []
    advice = []
    if cutting.fitting_scale:
        advice.append(f"Use --scale {(options.scale or 1) * cutting.fitting_scale / cutting.scale:.6g}.")
    if cutting.refusal and job.output.options.format not in (None, "json"):
        raise InputError(" ".join([cutting.refusal, *advice]))
    if options.layer_height is None and not any(map(is_project, options.models)):
        advice.append(
            "A kit's layers must be as thick as its material. Give that thickness with --layer-height."
        )
    return advice


def _write(job: Job, path: Path, layers: range | None, cancel: CancelToken) -> ExportResult:
    with cancel_on_interrupt(cancel.cancel), progress_bar(f"Writing {path.name}") as progress:
        if is_reproducer(path):
            stack = job.get(SLICE).stack
            write_reproducer(job.slicer.reproducer(stack, _one_of(layers, len(stack)), cancel=cancel), path)
        elif is_project(path):
            write_project(job.project, path, progress=progress, cancel=cancel)
        else:
            return job.write(path, progress, cancel)
    return ExportResult(path, (path,), ())


def _one_of(layers: range | None, count: int) -> int:
    if layers is None and count > 1:
        raise InputError(f"A reproducer holds one layer. Name one of the {count:,} with --layers N.")
    if (index := layers.start if layers else 0) >= count:
        raise InputError(f"There is no layer {index + 1:,}: the last is {count:,}.")
    return index
