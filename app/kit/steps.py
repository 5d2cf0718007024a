"""The kit of `layerscope slice`: making it, and what the summary and the report say about it."""

from dataclasses import dataclass, replace
from typing import Any

from app.cli.interrupts import cancel_on_interrupt
from app.cli.order import Order
from app.cli.summary import Row
from app.cli.terminal import progress_bar
from app.kit import Kit, KitOptions, Piece, make_kit
from app.kit.figures import dowel_text, dowels_of, lids_text, pieces_of, sheets_text
from app.kit.nesting import nest
from app.kit.oversize import fitting_scale, named_misfits, rough_advice
from app.kit.sheets import Sheets
from app.wording import counted
from app.writers.exporting import layers_of
from gpu_pipeline import Assembly, CancelToken, InputError, LayerStack, Mesh, Slicer


@dataclass(frozen=True)
class Cutting:
    kit: Kit
    layers: range
    sheets: Sheets | None = None
    scale: float | None = None
    """With pieces that fit no sheet: a value of --scale with which all do."""

    @property
    def made(self) -> Kit | Sheets:
        return self.kit if self.sheets is None else self.sheets

    @property
    def refusal(self) -> str | None:
        if self.sheets is None or not self.sheets.misfits:
            return None
        advice = f"Every piece fits with --scale {self.scale:g}." if self.scale else rough_advice(self.sheets)
        return f"{named_misfits(self.sheets)} {advice}"

    @property
    def warnings(self) -> list[str]:
        of_sheets = () if self.sheets is None else self.sheets.warnings
        return [*self.kit.warnings, *of_sheets, *filter(None, [self.refusal])]

    def rows(self) -> list[Row]:
        pieces, options = pieces_of(self.kit, self.layers), self.kit.options
        kerf = f", with a kerf of {options.kerf:g} mm" if options.kerf else ""
        rows = [("Kit", f"{counted(len(pieces), 'piece')}, {self._cut_length:,.0f} mm of cut{kerf}")]
        if self.sheets is not None:
            lacking = (
                f", without {counted(len(self.sheets.misfits), 'piece')} too large" if self.refusal else ""
            )
            rows.append(("Sheets", f"{sheets_text(self.sheets)}, {self.sheets.used:.0%} used{lacking}"))
        if options.pins:
            rows.append(("Dowels", dowel_text(self.kit, self.layers)))
        if lids := lids_text(self.kit, self.layers):
            rows.append(("Lids", lids))
        return rows

    def record(self) -> dict[str, Any]:
        record = {
            "pieces": [self._piece_record(piece) for piece in pieces_of(self.kit, self.layers)],
            "left_out": sum(layer in self.layers for layer, _ in self.kit.left_out),
            "cut_length": round(self._cut_length, 6),
            "dowels": [
                {"place": [one.x, one.y], "first": one.first, "last": one.last, "length": one.length}
                for one in dowels_of(self.kit, self.layers)
            ],
        }
        if self.sheets is None:
            return record
        return record | {
            "sheets": len(self.sheets),
            "used": round(self.sheets.used, 6),
            "misfits": sorted(one.piece.number for one in self.sheets.misfits),
            "fitting_scale": self.scale,
        }

    @property
    def _cut_length(self) -> float:
        return sum(piece.cut.length for piece in pieces_of(self.kit, self.layers))

    def _piece_record(self, piece: Piece) -> dict[str, Any]:
        record = {
            "number": piece.number,
            "layer": piece.layer,
            "area": round(piece.shape.area, 9),
            "pins": piece.pins,
            "lid": piece.is_lid,
        }
        if found := self.sheets and self.sheets.find(piece.number):
            sheet, placed = found
            return record | {"sheet": sheet.number, "turn": placed.turn, "shift": placed.shift}
        return record


def cutting_of(
    slicer: Slicer, stack: LayerStack, model: Mesh | Assembly, order: Order, options: KitOptions, scale: float
) -> Cutting:
    """`scale` is the one that was typed. A kit that is to be exported must be whole."""
    cancel, output = CancelToken(), order.output
    layers = layers_of(stack, output.options_for(len(stack)).layers if output else None)
    with cancel_on_interrupt(cancel.cancel):
        with progress_bar("Making the kit") as progress:
            cutting = Cutting(make_kit(stack, options, progress=progress, cancel=cancel), layers)
        if options.sheet:
            with progress_bar("Nesting") as progress:
                sheets = nest(cutting.kit, layers=layers, progress=progress, cancel=cancel)
            fitting = fitting_scale(sheets, stack, model, scale, slicer, cancel) if sheets.misfits else None
            cutting = replace(cutting, sheets=sheets, scale=fitting)
    cancel.raise_if_cancelled()
    if cutting.refusal and output and output.options.kit:
        raise InputError(cutting.refusal)
    return cutting
