"""What `layerscope slice` says about a print."""

from dataclasses import dataclass
from typing import Any

from app.cli.loading import Loaded
from app.cli.order import Order
from app.cli.terminal import progress_bar
from app.printers import Printer, print_hazards, require_fit
from app.printers.fit import unusual_height
from app.printers.layout import Layout, lay_out
from app.printers.schedule import print_seconds
from app.writers import FORMATS, ExportOptions, Format
from app.writers.exporting import layers_of
from gpu_pipeline import Assembly, LayerStack, Mesh, Settings, Slicer, toolkit


def refuse_oversize(slicer: Slicer, model: Mesh | Assembly, settings: Settings, order: Order) -> None:
    """Before the slice. With no file to write for the printer, a misfit is only a warning after it."""
    if order.printer and (options := _screen_options(order, toolkit.MAX_LAYERS)):
        require_fit(slicer, model, settings, order.printer, layers=options.layers)


@dataclass(frozen=True)
class Print:
    """What is exported for the printer, or else what would be of the whole model."""

    printer: Printer
    layout: Layout
    options: ExportOptions | None
    """Of an export that is on the printer's screen."""

    @staticmethod
    def of(order: Order, stack: LayerStack) -> "Print | None":
        if order.printer is None:
            return None
        options = _screen_options(order, len(stack))
        chosen = options or ExportOptions()
        layout = lay_out(order.printer, stack, layers_of(stack, chosen.layers), antialias=chosen.antialias)
        return Print(order.printer, layout, options)

    @property
    def warnings(self) -> list[str]:
        """What an export to the printer would refuse or remark on by itself."""
        if self._writes_printer_file:
            return []
        remarks = self.layout.refusal, unusual_height(self.layout.stack.settings.layer_height)
        return list(filter(None, [*remarks, None if self.options else self.layout.blank_notice]))

    @property
    def rows(self) -> list[tuple[str, str]]:
        estimate = f"{self.printer.label}: {self.layout.estimate(self.printer)}"
        return [("Printer", estimate), ("", "No file has been tried on a printer.")]

    @property
    def record(self) -> dict[str, Any]:
        layers = self.layout.layers
        return {
            "name": self.printer.name,
            "fits": self.layout.oversize is None,
            "seconds": round(print_seconds(self.printer, len(layers))),
            "first": layers[0] if layers else None,
            "last": layers[-1] if layers else None,
        }

    def hazards(self, slicer: Slicer, order: Order, loaded: Loaded) -> list[str]:
        """Nothing for an export that is not on the printer's screen, or that will be refused."""
        refusal = self.layout.refusal if self._writes_printer_file else self.layout.mask_refusal
        if self.options is None or refusal:
            return []
        with progress_bar("Checking") as progress:
            return print_hazards(
                self.layout.stack,
                slicer,
                printer=self.printer,
                layers=self.layout.asked,
                antialias=self.options.antialias,
                parts=_parts(order, loaded),
                progress=progress,
            )

    @property
    def _writes_printer_file(self) -> bool:
        return self.options is not None and _format(self.options).is_for_printer


def _screen_options(order: Order, layer_count: int) -> ExportOptions | None:
    output = order.output
    return output.options_for(layer_count) if output and _format(output.options).takes_screen else None


def _format(options: ExportOptions) -> Format:
    return FORMATS[str(options.format)]


def _parts(order: Order, loaded: Loaded) -> dict[str, Mesh | Assembly]:
    if isinstance(loaded.solid, Mesh) or not (order.plate or loaded.models[1:]):
        return {}
    from app.plate.assembling import (
        named_apart,  # Slow to import.
        separate_parts,
    )

    if order.plate:
        return separate_parts(order.plate, loaded.solid)
    return named_apart(zip((model.path.name for model in loaded.models), loaded.solid.bodies, strict=True))
