"""What `layerscope slice` says about a print."""

from typing import Any

from app.cli.export_options import Output
from app.cli.order import Order
from app.cli.terminal import progress_bar
from app.printers import Printer, print_hazards
from app.printers.fit import misfit, refusal, unusual_height
from app.printers.schedule import estimate_text, print_seconds
from app.writers import FORMATS
from gpu_pipeline import LayerStack, Slicer, support


def print_warnings(order: Order, stack: LayerStack) -> list[str]:
    """What an export to the printer would refuse or remark on by itself."""
    if order.printer is None or _is_for_printer(order.output):
        return []
    return list(filter(None, [_refusal(order.printer, stack), unusual_height(stack.settings.layer_height)]))


def hazards_of_export(slicer: Slicer, stack: LayerStack, output: Output | None) -> list[str]:
    """Nothing for other files than a printer's, or for one that will be refused."""
    if not (output and output.options.printer and _is_for_printer(output)):
        return []
    if output.numbers is None and _refusal(output.options.printer, stack):
        return []
    with progress_bar("Checking") as progress:
        return print_hazards(stack, slicer, progress=progress)


def print_rows(order: Order, stack: LayerStack) -> list[tuple[str, str]]:
    if order.printer is None:
        return []
    layers = order.output and order.output.options_for(len(stack)).layers
    volumes = (stack.areas * stack.thicknesses)[slice(layers.start, layers.stop) if layers else slice(None)]
    estimate = estimate_text(order.printer, len(volumes), volumes.sum())
    return [("Printer", f"{order.printer.label}: {estimate}"), ("", "No file has been tried on a printer.")]


def print_record(printer: Printer, stack: LayerStack) -> dict[str, Any]:
    return {
        "name": printer.name,
        "fits": misfit(printer, stack, range(len(stack)), support.stack_bounds(stack)) is None,
        "seconds": round(print_seconds(printer, len(stack))),
    }


def _refusal(printer: Printer, stack: LayerStack) -> str | None:
    return refusal(printer, stack, range(len(stack)), support.stack_bounds(stack))


def _is_for_printer(output: Output | None) -> bool:
    return output is not None and FORMATS[str(output.options.format)].is_for_printer
