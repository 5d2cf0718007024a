"""The pieces that fit no sheet: their rows among the problems, and what to type as the scale."""

from app.document.results.slicing import Result
from app.kit.oversize import fitting_scale, misfit_message, named_misfits, rough_advice
from app.kit.sheets import Sheets
from app.problems import ProblemTable, kinds
from gpu_pipeline import CancelToken


def misfit_problems(sheets: Sheets) -> ProblemTable:
    pieces = [one.piece for one in sheets.misfits]
    layers, heights = [piece.layer for piece in pieces], sheets.kit.boundaries
    return ProblemTable.of(
        kinds.OVERSIZED_PIECE,
        firsts=layers,
        lasts=layers,
        worsts=layers,
        amounts=[piece.shape.area for piece in pieces],
        places=[
            (*piece.shape.point_on_surface().coords[0], heights[piece.layer] + piece.thickness / 2)
            for piece in pieces
        ],
        boxes=[piece.shape.bounds for piece in pieces],
        pieces=[piece.number for piece in pieces],
    )


def refusal_of(sheets: Sheets, result: Result, cancel: CancelToken) -> str | None:
    """The scale is tried with a slicer of its own, so that it holds no slice up."""
    if not sheets.misfits:
        return None
    if len(result.request.plate) > 1:
        return misfit_message(sheets, result.stack, result.solid, cancel)
    present = result.request.plate[0].part.scale
    if scale := fitting_scale(sheets, result.stack, result.solid, present, cancel=cancel):
        return f"{named_misfits(sheets)} Every piece fits if Scale is {scale:g} in place of {present:g}."
    return f"{named_misfits(sheets)} {rough_advice(sheets)}"
