"""`layerscope devices` and `layerscope printers`."""

from collections.abc import Sequence

from app.cli.options import Parser
from app.cli.terminal import say
from app.plate.printer import UNTRIED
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
