"""What a job is to write: the options that are given, over those that its project stores."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from app.plate.export_options import ExportChoices, ExportOptions
from app.plate.kit_options import KitOptions, changes_outlines
from app.plate.project import SavedProject
from app.readers.input_file import is_project, is_reproducer
from app.step import Output
from app.writers import FORMATS, Format, format_for
from app.writers.formats import stored_format, stored_options
from gpu_pipeline import InputError


def export_options(project: SavedProject, path: Path, **given: Any) -> ExportOptions:
    """The keywords are fields of `ExportOptions`. A layout among them takes the place of the kit's sheets."""
    if is_project(path):
        raise InputError(f"{path} names a project, which write_project writes.")
    if is_reproducer(path):
        raise InputError(f"{path} names a reproducer, which write_reproducer writes.")
    if unknown := given.keys() - ExportOptions.__dataclass_fields__.keys():
        raise InputError(f"An export has no option {min(unknown)}.")
    stored, kit = project.export or ExportChoices(), project.kit
    kit = replace(kit, sheet=None) if kit and has_layout(given) else kit
    has_sheet = bool(kit and kit.sheet)
    if has_sheet and (last := FORMATS.get(stored.format or "")) and last.is_for_cutter:
        # Each sheet is a file, as with `per_layer`, so a zip of sheets gets the stored format.
        stored = replace(stored, per_layer=True)
    format = format_for(path, given.get("format") or stored_format(stored, path), sheets=has_sheet)
    require_possible(project, format)
    kept = stored_options(stored, format)
    if has_layout(given):
        kept |= {"per_layer": False, "tile": None}
    return replace(ExportOptions(**kept | given), format=format.key, printer=project.printer, kit=kit)


def require_possible(project: SavedProject, format: Format) -> None:
    if project.print_file and not format.takes_outlines_alone:
        why = "its own pixels and settings would be lost" if format.is_for_printer else "it holds no mesh"
        raise InputError(f"A printer file cannot be written as {format.extension}, since {why}.")


def has_layout(given: Mapping[str, Any]) -> bool:
    """Whether these fields of `ExportOptions` lay the layers out, in files or in tiles."""
    return bool(given.get("per_layer") or given.get("tile") is not None)


def output_for(project: SavedProject, options: ExportOptions | None) -> Output:
    """`options` name their format. A kit is made only for a cutter's file or for the report."""
    if options is None:
        return Output(ExportOptions(kit=_as_made(project.kit)))
    format = FORMATS[str(options.format)]
    kit = (
        project.kit
        if format.key == "json"
        else options.kit
        if format.is_for_cutter and changes_outlines(options.kit)
        else None
    )
    options = replace(
        options, printer=project.printer, screen_middle=project.screen_middle, kit=_as_made(kit)
    )
    return Output(options, True, format.takes_screen and project.printer is not None, format.is_for_printer)


def _as_made(kit: KitOptions | None) -> KitOptions | None:
    """Marks are engraved only on sheets."""
    return replace(kit, marks=False) if kit and kit.sheet is None else kit
