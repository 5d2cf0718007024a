"""`layerscope slice` with a project among its models or as its output, or with `--orient`."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

from msgspec import structs

from app.cli.export_options import chosen_output
from app.cli.interrupts import cancel_on_interrupt
from app.cli.kit_options import chosen_kit, in_effect
from app.cli.loading import Loaded, remarks_on
from app.cli.order import Order, least_area_of, require_checks_for_limits
from app.cli.orienting import oriented
from app.cli.parsing import given_fields, require_adaptive
from app.cli.printers import typed_printer
from app.cli.stored_meshes import files_to_follow, meshes_hints, require_project_for_meshes
from app.cli.terminal import progress_bar
from app.plate.export_options import ExportChoices
from app.plate.settings import every_check
from app.projects import SavedProject, write_project
from app.projects.merging import Typed
from app.projects.writing import check_project_destination
from app.readers.input_file import is_project
from app.writers import ExportOptions, ExportResult
from app.writers.overwriting import require_other_than
from gpu_pipeline import CancelToken, InputError, Settings, Slicer, toolkit


def project_order(
    options: argparse.Namespace, slicer: Slicer, warm_up: Callable[[Settings], object]
) -> Order:
    is_saving = bool(options.output and is_project(options.output))
    require_project_for_meshes(options.meshes, options.models)
    if is_saving:
        check_project_destination(options.output)
    start, given = perf_counter(), given_fields(options, Settings)
    with progress_bar(f"Reading {options.models[0].name}") as progress:
        typed = Typed(given, options.repair, options.fill_holes, options.plate, typed_printer(options))
        follow = files_to_follow(options.meshes, is_saving=is_saving)
        saved = replace(typed, follow=follow).project_of(options.models, progress)
    require_adaptive(options, saved.settings)
    saved = saved.with_kit(chosen_kit(options, saved.kit))
    kit = in_effect(saved.kit)
    warm_up(saved.settings)

    saved, turns, cautions = oriented(slicer, saved) if options.orient else (saved, [], [])

    kinds, output = saved.project.checks.kinds, None
    if is_saving:
        saved = _with_typed_choices(saved, options)
    else:
        require_checks_for_limits(options, bool(kinds))
        output = chosen_output(options, saved.project.printer, kit, saved.export)
    if options.output:
        require_other_than(options.output, saved.sources)
    least_area = least_area_of(options, bool(kinds), saved.view.least_area)
    read = _loaded(saved, options, start)
    resin = any(toolkit.ALL_CHECKS[kind].resin for kind in kinds)
    has_all = kinds == every_check(resin=resin)
    return Order(
        read=replace(read, notes=(*read.notes, *cautions)),
        turns=turns,
        settings=replace(saved.settings, check=has_all, resin=resin),
        repair=saved.repair,
        least_area=least_area,
        output=output,
        printer=saved.project.printer,
        some_checks=() if has_all else tuple(kind for kind in toolkit.ALL_CHECKS if kind in kinds),
        save=(lambda: _save(saved, options)) if is_saving else None,
        kit=kit,
        plate=saved.placed,
    )


def _loaded(saved: SavedProject, options: argparse.Namespace, start: float) -> Loaded:
    whole = saved.as_model()
    # A project declares its unit, and has chosen its layer heights.
    named = [saved.files[path.absolute()].model for path in options.models if not is_project(path)]
    is_unchosen = options.layer_height is None and saved.path is None
    notes, hints = remarks_on(
        [whole, *named] if saved.path else named,
        units=options.units,
        scale=options.scale,
        unchosen=saved.settings if is_unchosen else None,
    )
    return Loaded((whole,), "mm", (*notes, *meshes_hints(saved)), hints, 1000 * (perf_counter() - start))


def _with_typed_choices(saved: SavedProject, options: argparse.Namespace) -> SavedProject:
    given, export = given_fields(options, ExportOptions), saved.export
    if "layers" in given:
        raise InputError("--layers does not apply to a project, which holds the whole model.")
    if given:
        if given.keys() & {"per_layer", "tile"}:
            given = {"per_layer": False, "tile": None, **given}
        export = replace(export or ExportChoices(), **given)
    least_area = saved.view.least_area
    if options.least_area is not None:
        toolkit.require_finite("least area", least_area := options.least_area)
    return replace(saved, export=export, view=structs.replace(saved.view, least_area=least_area))


def _save(saved: SavedProject, options: argparse.Namespace) -> ExportResult:
    cancel, path = CancelToken(), options.output
    with cancel_on_interrupt(cancel.cancel), progress_bar(f"Writing {path.name}") as progress:
        write_project(saved, path, progress=progress, cancel=cancel)
    return ExportResult(path, (path,), ())
