"""The steps of a job that has a kit. What needs shapely is imported when one of them runs."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from app.kit.figures import dowel_text, dowels_of, lids_text, pieces_of, sheets_text
from app.kit.parts import Kit, Piece
from app.kit.sheets import Sheets
from app.plate.export_options import layers_of
from app.plate.kit_options import KitOptions
from app.plate.project import SavedProject
from app.problems import Located
from app.step import Context, Output, Sliced, Step, SummaryRow
from app.wording import counted
from gpu_pipeline import LayerStack

_NO_PROBLEMS = Located.joined([])


def without_layout(options: KitOptions) -> KitOptions:
    """How the pieces are laid out on sheets changes none of them."""
    return replace(options, sheet=None, margin=KitOptions.margin, gap=KitOptions.gap)


class Pieces(NamedTuple):
    kit: Kit
    located: Located


def _make(context: Context, options: KitOptions, sliced: Sliced) -> Pieces:
    from app.kit.locating import located_problems
    from app.kit.making import make_kit

    kit = make_kit(sliced.stack, options, progress=context.progress, cancel=context.cancel)
    return Pieces(kit, located_problems(kit, kit.problems))


@dataclass(frozen=True, eq=False)
class Cutting:
    """The pieces of the layers that are asked for, and their sheets if the kit has any."""

    stack: LayerStack
    kit: Kit
    layers: range
    sheets: Sheets | None = None
    refusal: str | None = None
    """Names the pieces that fit no sheet."""
    fitting_scale: float | None = None
    """A scale at which all pieces would fit, in place of `scale`."""
    scale: float = 1.0
    oversize: Located = _NO_PROBLEMS

    def warnings(self) -> list[str]:
        return [*(() if self.sheets is None else self.sheets.warnings), *filter(None, [self.refusal])]

    def summary(self) -> list[SummaryRow]:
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

    def report(self) -> dict[str, Any]:
        record = {
            "pieces": [self._piece_record(piece) for piece in pieces_of(self.kit, self.layers)],
            "left_out": sum(layer in self.layers for layer, _ in self.kit.left_out),
            "cut_length": round(self._cut_length, 6),
            "dowels": [
                {"place": [one.x, one.y], "first": one.first, "last": one.last, "length": one.length}
                for one in dowels_of(self.kit, self.layers)
            ],
        }
        if self.sheets is not None:
            record |= {
                "sheets": len(self.sheets),
                "used": round(self.sheets.used, 6),
                "misfits": sorted(one.piece.number for one in self.sheets.misfits),
                "fitting_scale": self.fitting_scale,
            }
        return {"kit": record}

    @property
    def _cut_length(self) -> float:
        return sum(piece.cut.length for piece in pieces_of(self.kit, self.layers))

    def _piece_record(self, piece: Piece) -> dict[str, Any]:
        record = {
            "number": piece.number,
            "layer": piece.layer,
            "area": round(piece.shape.area, 9),
            "pins": list(map(list, piece.pins)),
            "lid": piece.is_lid,
        }
        if found := self.sheets and self.sheets.find(piece.number):
            sheet, placed = found
            return record | {"sheet": sheet.number, "turn": placed.turn, "shift": list(placed.shift)}
        return record


def _nest(
    context: Context, inputs: tuple[KitOptions, range | None], sliced: Sliced, pieces: Pieces
) -> Cutting:
    from app.kit import nesting, oversize
    from app.kit.locating import located_problems

    (options, asked), stack, cancel = inputs, sliced.stack, context.cancel
    cutting = Cutting(stack, replace(pieces.kit, options=options), layers_of(stack, asked))
    if options.sheet is None:
        return cutting
    last: Cutting | None = context.earlier
    if last and last.sheets and (last.stack, last.layers) == (stack, cutting.layers) and not last.refusal:
        cutting = replace(cutting, sheets=nesting.reused_layout(last.sheets, cutting.kit, cancel))
    if (sheets := cutting.sheets) is None:
        sheets = nesting.nest(cutting.kit, layers=cutting.layers, progress=context.progress, cancel=cancel)
    if not sheets.misfits:
        return replace(cutting, sheets=sheets)
    present, scale = oversize.scale_of(placed.part for placed in sliced.assembled.plate), None
    # A trial slice has one set of settings.
    if not any(sliced.own_settings):
        scale = oversize.fitting_scale(sheets, stack, sliced.solid, present, context.slicer, cancel)
    return replace(
        cutting,
        sheets=sheets,
        refusal=oversize.refusal_text(sheets, scale, present),
        fitting_scale=scale,
        scale=present,
        oversize=located_problems(cutting.kit, oversize.oversize_problems(sheets)),
    )


def _nest_inputs(_: SavedProject, output: Output) -> object:
    return output.options.kit and (output.options.kit, output.options.layers)


PIECES = Step(
    name="pieces",
    label="Making the kit",
    run=_make,
    inputs=lambda _, output: output.options.kit and without_layout(output.options.kit),
    lane="kit",
    problems=lambda pieces: pieces.located,
    warnings=lambda pieces: pieces.kit.warnings,
)
SHEETS = Step(
    name="sheets",
    label="Nesting",
    run=_nest,
    inputs=_nest_inputs,
    needs=("slice", "pieces"),
    lane="kit",
    reuses_earlier=True,
    problems=lambda cutting: cutting.oversize,
    warnings=Cutting.warnings,
    summary=Cutting.summary,
    report=Cutting.report,
)
