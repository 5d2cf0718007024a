"""Names the pieces that fit no sheet, and what to type as the scale."""

from app.document.slicing import Result
from app.kit.misfits import fitting_scale, misfit_message, named_misfits, rough_advice
from app.kit.sheets import Sheets
from gpu_pipeline import CancelToken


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
