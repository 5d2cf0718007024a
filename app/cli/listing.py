"""`layerscope devices` and `layerscope printers`."""

from collections.abc import Sequence

from app.cli.options import Parser
from app.cli.terminal import say
from app.plate.printer import UNTRIED, Printer, by_maker
from app.printers.catalogue import known_printers, own_folder
from app.wording import ADAPTER_ADVICE
from gpu_pipeline import adapters


def devices(arguments: Sequence[str]) -> int:
    Parser(prog="layerscope devices", description="Lists the graphics adapters.").parse_args(arguments)
    found = adapters()
    for adapter in found:
        default = ", default" if adapter is found[0] else ""
        print(f"{adapter.number}  {adapter.name}")
        print(f"   {adapter.kind}, {adapter.backend}{default}; {adapter.driver}")
    if not found:
        print("No adapter was found. Slices run on the CPU, and the window cannot draw.")
        print(ADAPTER_ADVICE)
    elif all(adapter.kind == "software" for adapter in found):
        print(
            "There is only a software adapter, which is slow. If this machine has a GPU, install its driver."
        )
    return 0


def printers(arguments: Sequence[str]) -> int:
    Parser(prog="layerscope printers", description="Lists the resin printers.").parse_args(arguments)
    printers, complaints = known_printers()
    head = ("Name", "Printer", "File", "Pixels", "Pixel", "Volume")
    widths = [max(map(len, column)) for column in zip(head, *map(_row_of, printers), strict=True)]

    def show(row: Sequence[str]) -> None:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())

    show(head)
    for maker, group in by_maker(printers).items():
        print(maker)
        for printer in group:
            show(_row_of(printer))
    print("\nA file to convert goes through UVtools. The others go straight to the printer.")
    print(f"Add your own as NAME.toml in {own_folder()}.\n{UNTRIED}", flush=True)
    for complaint in complaints:
        say(f"warning: {complaint}")
    return 0


def _row_of(printer: Printer) -> tuple[str, ...]:
    pixels = "{} × {}".format(*printer.pixels)
    return printer.name, printer.label, printer.route, pixels, printer.pixel_text, printer.size_text
