"""`-o` and the options of its formats."""

import argparse
import re
from dataclasses import dataclass, replace
from pathlib import Path

from app.cli.kit_options import kit_flag, typed_kit
from app.cli.parsing import Parser, flag_of, given_fields
from app.cli.stored_meshes import add_meshes_option, require_project_for_meshes
from app.kit import KitOptions
from app.plate.export_options import ExportChoices
from app.printers import Printer
from app.writers import FORMATS, ExportOptions, check_destination, format_for
from app.writers.formats import stored_format, stored_options
from app.writers.overwriting import require_other_than
from gpu_pipeline import InputError


@dataclass(frozen=True)
class Output:
    path: Path
    options: ExportOptions
    numbers: tuple[int, int | None] | None
    """The first and last layer as typed. A last of None is the model's."""

    def options_for(self, layer_count: int) -> ExportOptions:
        if self.numbers is None:
            return self.options
        first, last = self.numbers
        return replace(self.options, layers=range(first - 1, last or max(first, layer_count)))


def add_export_options(parser: Parser) -> None:
    add = parser.add_argument_group("export").add_argument
    add(
        "-o",
        "--output",
        type=_destination,
        metavar="FILE",
        help="write the layers to this file, zip or folder, or a project to FILE.layerscope",
    )
    add("--format", choices=FORMATS, help="needed where the extension does not say it")
    add("--layers", type=_layer_numbers, metavar="N[-M]", help="only these, counted from 1: 7, 10-20 or 10-")
    add("--per-layer", action="store_true", default=None, help="SVG, DXF: a file for each layer")
    add("--tile", type=float, metavar="MM", help="SVG, DXF: lay the layers side by side, this far apart")
    add(
        "--pixel-size",
        type=float,
        metavar="MM",
        help=f"PNG: side of a pixel (default {ExportOptions.pixel_size})",
    )
    add("--image-size", type=_image_size, metavar="WxH", help="PNG: pixels of the printer's screen")
    add(
        "--no-antialias",
        dest="antialias",
        action="store_false",
        default=None,
        help="PNG, printer files: black and white only",
    )
    add(
        "--base-layer",
        action="store_true",
        default=None,
        help="Common Layer Interface: start with an empty layer, which gives the first its thickness",
    )
    add_meshes_option(parser)


def chosen_output(
    arguments: argparse.Namespace,
    printer: Printer | None,
    kit: KitOptions | None,
    stored: ExportChoices | None = None,
) -> Output | None:
    """Refuses all that can be refused before slicing. `stored` fills in what was not typed."""
    require_project_for_meshes(arguments.meshes, arguments.models)
    given, path = given_fields(arguments, ExportOptions), arguments.output
    if path is None:
        if given:
            raise InputError(f"{_flag(next(iter(given)))} is for exports, and needs -o FILE.")
        return None
    numbers = given.pop("layers", None)
    stored = stored or ExportChoices()
    has_sheet = bool(kit and kit.sheet)
    if has_sheet and stored.format in FORMATS and FORMATS[stored.format].is_for_cutter:
        stored = replace(stored, per_layer=True)  # As sheets are, so that a zip has that format too.
    format = format_for(path, given.pop("format", None) or stored_format(stored, path), sheets=has_sheet)
    if not format.is_for_cutter:
        kit = None
        # The report tells of the kit.
        if (typed := typed_kit(arguments)) and format.key != "json":
            raise InputError(f"{kit_flag(next(iter(typed)))} does not apply to the {format.key} format.")
    for name in given:
        if name not in format.options:
            raise InputError(f"{_flag(name)} does not apply to the {format.key} format.")
        if printer and name in ("pixel_size", "image_size"):
            raise InputError(f"{_flag(name)} does not apply, since the {printer.label} sets the screen.")
    if not given.keys() & {"per_layer", "tile"}:
        given = stored_options(stored, format) | given
    output = Output(path, ExportOptions(format=format.key, printer=printer, kit=kit, **given), numbers)
    if numbers is None or numbers[1] is not None or not format.always_per_layer:
        # Otherwise only the slice can tell whether this is one file or a folder.
        check_destination(path, output.options_for(0))
    require_other_than(path, arguments.models)
    return output


def _flag(field: str) -> str:
    return "--no-antialias" if field == "antialias" else flag_of(field)


def _destination(text: str) -> Path:
    # Exports are renamed into place, which would replace a file that standard output is sent to.
    if text in ("-", "/dev/stdout", "/dev/stderr") or text.startswith(("/dev/fd/", "/proc/self/fd/")):
        raise argparse.ArgumentTypeError("exports go to files, and only --json goes to standard output")
    return Path(text)


def _layer_numbers(text: str) -> tuple[int, int | None]:
    if found := re.fullmatch(r"(\d+)(?:\s*-\s*(\d*))?", text.strip()):
        first = int(found[1])
        last = first if found[2] is None else int(found[2]) if found[2] else None
        if 1 <= first <= (first if last is None else last):
            return first, last
    raise argparse.ArgumentTypeError(f"wanted 7, 10-20 or 10-, counted from 1 and lowest first, not {text!r}")


def _image_size(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"(\d{1,9})\s*[xX×]\s*(\d{1,9})", text.strip()):
        return int(found[1]), int(found[2])
    raise argparse.ArgumentTypeError(f"wanted width and height in pixels, such as 3840x2400, not {text!r}")
