"""`layerscope printers`, and the options that choose a printer and its settings."""

import argparse
from collections.abc import Sequence

from app.cli.parsing import Parser, flag_of, given_fields
from app.cli.terminal import say
from app.plate.print_settings import ROWS
from app.plate.printer import UNTRIED, USUAL_LAYER_HEIGHT
from app.printers import PrintSettings
from app.printers.catalogue import TypedPrinter, known_printers, own_folder


def run(arguments: Sequence[str]) -> int:
    Parser(prog="layerscope printers", description="Lists the resin printers.").parse_args(arguments)
    printers, complaints = known_printers()
    rows = [("Name", "Printer", "File", "Pixels", "Pixel", "Volume")] + [
        (one.name, one.label, f".{one.format}", "{} × {}".format(*one.pixels), one.pixel_text, one.size_text)
        for one in printers
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"\nAdd your own as NAME.toml in {own_folder()}.\n{UNTRIED}", flush=True)
    for complaint in complaints:
        say(f"warning: {complaint}")
    return 0


def add_printer_options(parser: Parser) -> None:
    add = parser.add_argument_group("resin printer (the defaults are the printer's)").add_argument
    add(
        "--printer",
        dest="printer_name",
        metavar="NAME",
        help="a name from `layerscope printers`, or a .toml file. It sets the screen, adds traps and cups to "
        f"--check, and makes the default layer height {USUAL_LAYER_HEIGHT}",
    )
    for name, row in ROWS.items():
        text = f"{row.help[0].lower()}{row.help[1:]} ({row.low:g} to {row.high:g})"
        add(flag_of(name), type=float if row.unit else int, metavar=row.unit.upper() or "N", help=text)


def typed_printer(options: argparse.Namespace) -> TypedPrinter:
    return TypedPrinter.of(options.printer_name, given_fields(options, PrintSettings))
