"""`-o` and the options of its formats."""

import argparse
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from app.cli.opening import add_meshes_option
from app.cli.options import OFF, SWITCH, Parser, flag_of, given_fields, is_off, number_or
from app.job.output import export_options, has_layout
from app.plate.export_options import TO_THE_TOP, ExportChoices
from app.plate.project import SavedProject
from app.projects.overrides import Overrides
from app.writers import FORMATS, ExportOptions, check_destination
from gpu_pipeline import InputError


def add_export_options(parser: Parser) -> None:
    add = parser.add_argument_group("export").add_argument
    add(
        "-o",
        "--output",
        type=_destination,
        metavar="FILE",
        help="write the layers to this file, zip or folder, the finished part to FILE.stl, "
        "a project to FILE.layerscope, "
        "or a reproducer of the one layer that --layers names to FILE.layercase",
    )
    add("--format", choices=FORMATS, help="needed where the extension does not say it")
    add("--layers", type=_layers, metavar="N[-M]", help="only these, counted from 1: 7, 10-20 or 10-")
    add("--per-layer", action=SWITCH, help="SVG, DXF: a file for each layer")
    text = "SVG, DXF: lay the layers side by side, this far apart"
    add("--tile", type=partial(number_or, "none"), metavar="MM", help=text)
    add(
        "--pixel-size",
        type=float,
        metavar="MM",
        help=f"PNG: side of a pixel (default {ExportOptions.pixel_size})",
    )
    add("--image-size", type=_image_size, metavar="WxH", help="PNG: pixels of the printer's screen")
    add(
        "--antialias", action=SWITCH, help="PNG, printer files: grey edges (default), or black and white only"
    )
    text = "Common Layer Interface: start with an empty layer, which gives the first its thickness"
    add("--base-layer", action=SWITCH, help=text)
    add_meshes_option(parser)


def chosen_export(
    arguments: argparse.Namespace, overrides: Overrides, project: SavedProject
) -> ExportOptions | None:
    """Refuses all that can be refused before slicing."""
    given, path = _given(arguments, overrides), arguments.output
    if path is None:
        if given:
            raise InputError(f"{flag_of(*next(iter(given.items())))} is for exports, and needs -o FILE.")
        return None
    options = export_options(project, path, **given)
    format, printer = FORMATS[str(options.format)], project.printer
    # The kit's options apply to a cutter's file, and to JSON, whose report describes the kit.
    unused = {} if format.is_for_cutter or format.key == "json" else overrides.kit
    for name, value in {**unused, **given}.items():
        if name not in ("format", "layers", *format.options) and (name in given or value):
            raise InputError(f"{flag_of(name, value)} does not apply to the {format.key} format.")
        if printer and name in ("pixel_size", "image_size"):
            raise InputError(f"{flag_of(name)} does not apply, since the {printer.label} sets the screen.")
    check_destination(path, options)
    return options


def require_one_layer(arguments: argparse.Namespace, overrides: Overrides) -> None:
    """A reproducer takes --layers with one layer, and no other option of an export."""
    given = _given(arguments, overrides)
    if len(given.pop("layers", range(1))) != 1:
        raise InputError("A reproducer holds one layer. Name it with --layers N.")
    if given:
        raise InputError(f"{flag_of(*next(iter(given.items())))} does not apply to a reproducer.")


def stored_choices(
    arguments: argparse.Namespace, overrides: Overrides, project: SavedProject
) -> SavedProject:
    """The project that is to be saved, with the export options that were typed."""
    if "layers" in (given := _given(arguments, overrides)):
        raise InputError("--layers does not apply to a project, which holds the whole model.")
    if has_layout(given):
        given = {"per_layer": False, "tile": None, **given}
        project = project.with_kit(project.kit and replace(project.kit, sheet=None))
    return replace(project, export=replace(project.export or ExportChoices(), **given)) if given else project


def _given(arguments: argparse.Namespace, overrides: Overrides) -> dict[str, Any]:
    given = given_fields(arguments, ExportOptions)
    if overrides.kit.get("sheet") and has_layout(given):
        raise InputError("--sheet lays the pieces out itself, so --tile and --per-layer do not apply.")
    return given


def _destination(text: str) -> Path:
    # Exports are renamed into place, which would replace a file that standard output is sent to.
    if text in ("-", "/dev/stdout", "/dev/stderr") or text.startswith(("/dev/fd/", "/proc/self/fd/")):
        raise argparse.ArgumentTypeError("exports go to files, and only --json goes to standard output")
    return Path(text)


def _layers(text: str) -> range:
    if found := re.fullmatch(r"(\d+)(?:\s*-\s*(\d*))?", text.strip()):
        first = int(found[1])
        last = first if found[2] is None else int(found[2]) if found[2] else max(first, TO_THE_TOP)
        if 1 <= first <= last:
            return range(first - 1, last)
    raise argparse.ArgumentTypeError(f"wanted 7, 10-20 or 10-, counted from 1 and lowest first, not {text!r}")


def _image_size(text: str) -> object:
    if found := re.fullmatch(r"(\d{1,9})\s*[xX×]\s*(\d{1,9})", text.strip()):
        return int(found[1]), int(found[2])
    if is_off(text):
        return OFF
    raise argparse.ArgumentTypeError(f"wanted width and height in pixels, such as 3840x2400, not {text!r}")
