"""`layerscope compare`: slices two files with the same flags, and prints what only one has."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from app.cli.opening import add_meshes_option, open_files
from app.cli.options import (
    Parser,
    add_placing_options,
    add_resin_option,
    add_slicing_options,
    overrides_of,
    require_effect,
    require_no_resin_for_kit,
    require_none_shaping,
)
from app.cli.summary import aligned, engine_rows
from app.cli.terminal import progress_bar, say
from app.comparing import Comparison, compare, report_of
from app.exit_status import DIFFERENT
from app.job.running import Job
from app.job.slicing import SLICE
from app.plate.opened_print import layer_heights_of
from app.plate.printer import USUAL_LAYER_HEIGHT
from app.plate.project import SavedProject
from app.problems.kinds import KINDS, ONLY_FIRST, ONLY_SECOND
from app.problems.wording import problem_words
from app.projects.overrides import Overrides
from app.readers.input_file import is_print_file, is_project
from app.step import SummaryRow
from app.wording import counted, cubic_millimetres, place_text, thickness_text
from gpu_pipeline import CancelToken, InputError, LayerStack, Slicer, toolkit

_MOST_ROWS = 10


def run(arguments: Sequence[str]) -> int:
    options = _options(arguments)
    overrides, paths = overrides_of(options), (options.first, options.second)
    # With the default interval, a busy thread adds milliseconds of GIL wait to each round trip to the device.
    sys.setswitchinterval(0.0005)
    slicer, beside = Slicer(), ThreadPoolExecutor()
    # Before the `with`: leaving it waits for the device to start, which would delay a bad file's error.
    if not any(map(is_project, paths)):
        beside.submit(slicer.warm_up, overrides.over(SavedProject()).plate_settings)
    projects = _opened(paths, overrides, options.meshes)
    with slicer, beside:
        jobs = [_sliced(slicer, path, one, overrides) for path, one in zip(paths, projects, strict=True)]
        first, second = (job.get(SLICE).stack for job in jobs)
        with progress_bar("Comparing") as progress:
            comparison = compare(slicer, first, second, tolerance=options.tolerance, progress=progress)
        of_jobs = (
            f"{path}: {text}" for path, job in zip(paths, jobs, strict=True) for text in job.warnings()
        )
        warnings = list(dict.fromkeys([*of_jobs, *comparison.warnings]))
    if options.json:
        print(json.dumps(report_of(comparison) | {"warnings": warnings}))
    else:
        print(aligned(list(_summary(paths, comparison))), flush=True)
        for warning in warnings:
            say(f"warning: {warning}")
    return DIFFERENT if len(comparison.differences) else 0


def _parser() -> Parser:
    parser = Parser(
        prog="layerscope compare",
        usage="%(prog)s FIRST SECOND [options] [--tolerance MM] [--json]",
        description="Slices two files with the same options, and lists what only one of them has.\n"
        f"The status is 0 if there is no difference, and {DIFFERENT} otherwise.",
    )
    add = parser.add_argument
    add("first", type=Path, metavar="FIRST", help="a model, such as part.stl, a project or a printer file")
    add("second", type=Path, metavar="SECOND", help="another")
    text = "drop differences that are nowhere wider than this (default 0.002, or a printer file's pixel)"
    add("--tolerance", type=float, metavar="MM", help=text)
    add("--json", action="store_true", help="print the report as JSON, and nothing else")
    text = f"slice as for this resin printer, which makes the default layer height {USUAL_LAYER_HEIGHT}"
    add("--printer", dest="printer_name", metavar="NAME", help=text)
    add_resin_option(parser)
    add_meshes_option(parser)
    add_slicing_options(parser, checks=False)
    add_placing_options(parser)
    return parser


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    options, unknown = parser.parse_known_intermixed_args(arguments)
    if flags := [word.partition("=")[0] for word in unknown if word.startswith("-")]:
        parser.error(f"compare has no option {flags[0]}, and none for checks, exposure, kits or exports")
    if unknown:
        parser.error(f"compare takes two files, and {unknown[0]} is a third")
    if options.tolerance is not None:
        toolkit.require_not_negative("tolerance", options.tolerance)
    if options.meshes and not (is_project(options.first) or is_project(options.second)):
        raise InputError("--meshes is for a project, and neither file is one.")
    return options


def _opened(paths: Sequence[Path], overrides: Overrides, meshes: str | None) -> list[SavedProject]:
    """Options that shape layers apply only to a model, which by default gets a printer file's heights."""
    if all(map(is_print_file, paths)):
        require_none_shaping(overrides)
    of_prints = Overrides(
        {name: one for name, one in overrides.settings.items() if name in toolkit.MASK_SETTINGS}
    )
    prints = {
        path: open_files([path], of_prints, None, is_saving=False) for path in paths if is_print_file(path)
    }
    print_file = next((one.print_file for one in prints.values()), None)

    def opened(path: Path) -> SavedProject:
        own = overrides
        if print_file and not (is_project(path) or own.printer.resin or "layer_height" in own.settings):
            own = replace(own, settings={**layer_heights_of(print_file), **own.settings})
        project = open_files([path], own, meshes if is_project(path) else None, is_saving=False)
        require_effect(overrides, project)
        require_no_resin_for_kit(overrides, project)
        return project

    return [prints.get(path) or opened(path) for path in paths]


def _sliced(slicer: Slicer, path: Path, project: SavedProject, overrides: Overrides) -> Job:
    """Its job has no other step, so a project's checks, print and kit cost nothing."""
    if overrides.placing and not project.print_file:
        with progress_bar(f"Placing {path.name}") as progress:
            project, _ = overrides.placing.applied(project, slicer, progress, CancelToken())
    job = Job(project, slicer, steps=[SLICE])
    try:
        with progress_bar(f"Slicing {path.name}") as progress:
            job.get(SLICE, progress)
    except InputError as error:
        if project.print_file:
            raise
        # A model in the wrong unit is refused as too thin or too tall, and the reader has said why.
        raise InputError(" ".join([f"{path}: {error}", *job.file_warnings])) from error
    return job


def _summary(paths: Sequence[Path], comparison: Comparison) -> Iterator[SummaryRow]:
    slabs, table = comparison.only_second, comparison.differences
    yield "First", f"{paths[0]}: {_stack_text(comparison.first)}"
    yield "Second", f"{paths[1]}: {_stack_text(comparison.second)}"
    yield from engine_rows(slabs)
    for path, shift in zip(paths, comparison.shifts, strict=True):
        if any(shift):
            yield "Fitted", f"{path} was moved by {place_text(shift)} mm"
    yield "Tolerance", f"{comparison.tolerance:g} mm"
    if len(table) == 0:
        yield "Differences", "none"
        return
    for kind in (ONLY_FIRST, ONLY_SECOND):
        amounts = table.of_kind(kind).amounts
        total = f"{cubic_millimetres(amounts.sum())} in {counted(len(amounts), 'place')}"
        yield KINDS[kind].title, total if len(amounts) else "nothing"
    for row in range(min(len(table), _MOST_ROWS)):
        title, size, _ = problem_words(table, row)
        low, high = slabs.boundaries[[table.firsts[row], table.lasts[row] + 1]]
        text = f"{title}, {size}: from {low:g} to {high:g} mm high, at {place_text(table.places[row])}"
        yield "" if row else "Differences", text + (", in doubt" if table.in_doubt[row] else "")
    if (unlisted := len(table) - _MOST_ROWS) > 0:
        yield "", f"and {unlisted:,} more, with {cubic_millimetres(table.amounts[_MOST_ROWS:].sum())} in all"


def _stack_text(stack: LayerStack) -> str:
    thickness = thickness_text(stack.thicknesses.min(), stack.thicknesses.max())
    return f"{counted(len(stack), 'layer')} of {thickness}, {cubic_millimetres(stack.volume)}"
