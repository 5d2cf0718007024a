"""`layerscope slice`."""

import argparse
import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from app.cli.export_options import Output, add_export_options, chosen_output
from app.cli.interrupts import cancel_on_interrupt
from app.cli.loading import Loaded, load
from app.cli.parsing import Parser, add_slicing_options, flag_of, given_fields, require_adaptive
from app.cli.summary import summarise
from app.cli.terminal import progress_bar, say
from app.mending import needs_turning
from app.mesh_report import inspect_mesh, summed_counts
from app.problems import DEFAULT_LEAST_AREA, RimLoops, find_problems
from app.report import layer_record, report_head
from app.wording import listed
from app.writers import ExportResult, export
from gpu_pipeline import Assembly, CancelToken, InputError, LayerStack, Mesh, Settings, Slicer, support


def run(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    settings = Settings(**given_fields(options, Settings))
    require_adaptive(options, settings)
    limits = support.settings_in("checks")
    if not options.check and any(getattr(options, name) is not None for name in limits):
        raise InputError(f"{listed([flag_of(name) for name in limits])} need --check.")
    least_area = _least_area(options)
    output = chosen_output(options)
    reports_mesh = options.json or (output is not None and output.options.format == "json")

    # With the default interval, a busy thread adds milliseconds of GIL wait to each round trip to the device.
    sys.setswitchinterval(0.0005)
    slicer, beside = Slicer(), ThreadPoolExecutor()
    # Should this fail, the slice fails or falls back for the same cause, and says so.
    beside.submit(slicer.warm_up, settings)
    # Before the `with`: leaving it waits for the device to start, which would delay a bad file's error.
    read = load(
        options.models,
        units=options.units,
        scale=options.scale,
        repair=options.repair,
        plate=options.plate,
        unchosen=settings if options.layer_height is None else None,
    )
    loaded = read.mended(fill_holes=options.fill_holes, turn_shells=False)
    with slicer, beside:
        stack, findings = _examined(slicer, beside, loaded, settings, reports_mesh)
        if options.repair and (needs_turning(stack, loaded.solid) or needs_turning(stack, read.solid)):
            loaded = read.mended(fill_holes=options.fill_holes, turn_shells=True)
            stack, findings = _examined(slicer, beside, loaded, settings, reports_mesh)
        warnings = loaded.warnings
        if not (len(stack.points) or output):
            warnings.append("Every layer is empty.")
        problems = find_problems(stack, findings.rims.transformed(stack.transform), CancelToken(), slicer)
        report = report_head(stack, warnings=warnings, load_ms=loaded.ms, mesh_counts=findings.counts)
        if reports_mesh:
            report["problems"] = problems.records()
        exported = _export(stack, loaded.solid, report, output) if output else None

    report["warnings"] += exported.warnings if exported else ()
    if options.json:
        print(json.dumps(report | {"layers": [layer_record(layer) for layer in stack]}))
    else:
        print(summarise(options.models, stack, problems, least_area, loaded.ms, exported), flush=True)
        for warning in report["warnings"]:
            say(f"warning: {warning}")
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="layerscope slice",
        usage="%(prog)s MODEL ... [options] [--json] [-o FILE]",
        description="Slices the models together, with no window, and prints a summary.",
    )
    parser.add_argument(
        "models", nargs="+", type=Path, metavar="MODEL", help="a model file, such as part.stl"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON, and nothing else")
    parser.add_argument(
        "--least-area",
        type=float,
        metavar="MM2",
        help=f"with --check, the summary leaves out smaller problems (default {DEFAULT_LEAST_AREA})",
    )
    add_slicing_options(parser)
    add_export_options(parser)
    return parser


def _least_area(options: argparse.Namespace) -> float:
    if options.least_area is None:
        return DEFAULT_LEAST_AREA
    if options.json or not options.check:
        raise InputError("--least-area is for the summary of --check. The report lists every problem.")
    if not options.least_area >= 0:
        raise InputError(f"--least-area must be zero or more, not {options.least_area:g}.")
    return options.least_area


class _Findings(NamedTuple):
    rims: RimLoops
    counts: dict[str, int] | None = None


def _examined(
    slicer: Slicer, beside: ThreadPoolExecutor, loaded: Loaded, settings: Settings, reports_mesh: bool
) -> tuple[LayerStack, _Findings]:
    """The mesh is inspected while it is sliced."""
    cancel = CancelToken()
    findings = beside.submit(_inspect, loaded.solid, reports_mesh, cancel)
    try:
        with progress_bar("Slicing") as progress:
            stack = slicer.slice(loaded.solid, replace(settings, units=loaded.units), progress)
        return stack, findings.result()
    except InputError as error:
        # A model in the wrong unit is refused as too thin or too tall, and the reader has said why.
        raise InputError(" ".join([str(error), *loaded.warnings])) from error
    finally:
        cancel.cancel()


def _inspect(solid: Mesh | Assembly, with_counts: bool, cancel: CancelToken) -> _Findings:
    if not with_counts:
        return _Findings(RimLoops.of(solid, cancel))
    meshes = list(Assembly([solid]).meshes())
    reports = {id(mesh): inspect_mesh(mesh, cancel) for mesh in meshes}
    return _Findings(RimLoops.of(solid, cancel, reports), summed_counts(reports[id(mesh)] for mesh in meshes))


def _export(
    stack: LayerStack, model: Mesh | Assembly, report: dict[str, Any], output: Output
) -> ExportResult:
    cancel, options = CancelToken(), output.options_for(len(stack))
    with cancel_on_interrupt(cancel.cancel), progress_bar(f"Writing {output.path.name}") as progress:
        return export(
            stack, output.path, options, model=model, report=report, progress=progress, cancel=cancel
        )
