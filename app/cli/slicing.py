"""`layerscope slice`."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from app.cli.export_options import Output, add_export_options
from app.cli.interrupts import cancel_on_interrupt
from app.cli.kit_options import add_kit_options
from app.cli.loading import Loaded
from app.cli.order import Order, model_order
from app.cli.parsing import Parser, add_slicing_options
from app.cli.printers import add_printer_options
from app.cli.printing import Print, refuse_oversize
from app.cli.summary import summarise
from app.cli.terminal import progress_bar, say
from app.mending import needs_turning, reading_notes
from app.mesh_report import inspect_mesh, summed_counts
from app.problems import DEFAULT_LEAST_AREA, ProblemTable, RimLoops, find_problems
from app.problems.flags import has_open_layers
from app.readers.input_file import is_project
from app.writers import ExportResult, export
from app.writers.report import layer_record, report_head
from gpu_pipeline import Assembly, CancelToken, InputError, LayerStack, Mesh, Settings, Slicer, toolkit

if TYPE_CHECKING:
    from app.kit.steps import Cutting


def run(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    # With the default interval, a busy thread adds milliseconds of GIL wait to each round trip to the device.
    sys.setswitchinterval(0.0005)
    slicer, beside = Slicer(), ThreadPoolExecutor()
    # Before the `with`: leaving it waits for the device to start, which would delay a bad file's error.
    # Should the start fail, the slice fails or falls back for the same cause, and says so.
    order = _order(options, slicer, partial(beside.submit, slicer.warm_up))
    read, output = order.read, order.output
    reports_mesh = options.json or (output is not None and output.options.format == "json")
    loaded = read.mended(fill_holes=order.fill_holes, turn_shells=False)
    with slicer, beside:
        stack, findings = _examined(slicer, beside, loaded, order, reports_mesh)
        if order.repair and (needs_turning(stack, loaded.solid) or needs_turning(stack, read.solid)):
            loaded = read.mended(fill_holes=order.fill_holes, turn_shells=True)
            stack, findings = _examined(slicer, beside, loaded, order, reports_mesh)
        if kinds := [kind for kind in order.some_checks if kind in toolkit.CHECKS]:
            stack = replace(stack, checks={kind: slicer.check(stack, kind) for kind in kinds})
        warnings = loaded.warnings
        if len(findings.rims.sizes) > 1 or has_open_layers(stack.fallbacks):
            warnings += reading_notes(stack, loaded.solid)
        if not (len(stack.points) or output):
            warnings.append("Every layer is empty.")
        printed = Print.of(order, stack)
        warnings += printed.warnings if printed else []
        problems = find_problems(stack, findings.rims.transformed(stack.transform), CancelToken(), slicer)
        cutting = _cutting(slicer, stack, loaded.solid, order, options)
        if cutting:
            problems = ProblemTable.concatenated([problems, cutting.kit.problems])
            warnings += [*cutting.warnings, *_thickness_hint(options)]
        report = report_head(stack, warnings=warnings, load_ms=loaded.ms, mesh_counts=findings.counts)
        if toolkit.EMPTY in order.some_checks:
            report["empty_layers"] = stack.empty_layers
        if reports_mesh:
            report["problems"] = problems.records()
        if printed:
            report["printer"] = printed.record
        if cutting:
            report["kit"] = cutting.record()
        hazards = printed.hazards(slicer, order, loaded) if printed else []
        # Before the file is written, while Ctrl-C can still stop it.
        for hazard in () if options.json else hazards:
            say(f"warning: {hazard}")
        exported = _export(stack, loaded.solid, report, output, cutting) if output else None
    if order.save:
        exported = order.save()

    report["warnings"] += [one for one in (exported.warnings if exported else ()) if one not in warnings]
    if options.json:
        report["warnings"] += hazards
        print(json.dumps(report | {"layers": [layer_record(layer) for layer in stack]}))
    else:
        rows = (printed.rows if printed else []) + (cutting.rows() if cutting else [])
        print(
            summarise(
                options.models, stack, problems, order.least_area, loaded.ms, exported, order.turns, rows
            ),
            flush=True,
        )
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
        "models", nargs="+", type=Path, metavar="MODEL", help="a model file, such as part.stl, or a project"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON, and nothing else")
    parser.add_argument(
        "--least-area",
        type=float,
        metavar="MM2",
        help=f"with --check, the summary leaves out smaller problems (default {DEFAULT_LEAST_AREA})",
    )
    add_slicing_options(parser)
    add_printer_options(parser)
    add_export_options(parser)
    add_kit_options(parser)
    return parser


def _order(options: argparse.Namespace, slicer: Slicer, warm_up: Callable[[Settings], object]) -> Order:
    """Models that stay where their files put them need no parts, and start sooner without."""
    if not options.orient and not any(map(is_project, [*options.models, *filter(None, [options.output])])):
        return model_order(options, warm_up)
    from app.cli.projects import project_order

    return project_order(options, slicer, warm_up)


class _Findings(NamedTuple):
    rims: RimLoops
    counts: dict[str, int] | None = None


def _examined(
    slicer: Slicer, beside: ThreadPoolExecutor, loaded: Loaded, order: Order, reports_mesh: bool
) -> tuple[LayerStack, _Findings]:
    """The mesh is inspected while it is sliced."""
    cancel, settings = CancelToken(), replace(order.settings, units=loaded.units)
    findings = beside.submit(_inspect, loaded.solid, reports_mesh, cancel)
    try:
        refuse_oversize(slicer, loaded.solid, settings, order)
        with progress_bar("Slicing") as progress:
            stack = slicer.slice(loaded.solid, settings, progress)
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


def _cutting(
    slicer: Slicer, stack: LayerStack, model: Mesh | Assembly, order: Order, options: argparse.Namespace
) -> "Cutting | None":
    if not (kit := order.kit_to_make):
        return None
    from app.kit.steps import cutting_of  # Slow to import.

    return cutting_of(slicer, stack, model, order, kit, options.scale or 1.0)


def _thickness_hint(options: argparse.Namespace) -> list[str]:
    if options.layer_height is not None or any(map(is_project, options.models)):
        return []
    return ["A kit's layers must be as thick as its material. Give that thickness with --layer-height."]


def _export(
    stack: LayerStack,
    model: Mesh | Assembly,
    report: dict[str, Any],
    output: Output,
    cutting: "Cutting | None",
) -> ExportResult:
    cancel, options = CancelToken(), output.options_for(len(stack))
    with cancel_on_interrupt(cancel.cancel), progress_bar(f"Writing {output.path.name}") as progress:
        return export(
            stack,
            output.path,
            options,
            model=model,
            report=report,
            kit=cutting.made if cutting else None,
            progress=progress,
            cancel=cancel,
        )
