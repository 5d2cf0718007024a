"""What is said about pieces that fit no sheet."""

import math
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from app.kit.figures import size_text
from app.kit.footprints import oversize_of
from app.kit.making import make_kit
from app.kit.sheets import Sheets
from app.packing.turning import Floats, best_turn, fits
from app.plate.kit_options import KitOptions
from app.plate.part import Part
from app.problems import ProblemTable, kinds
from app.wording import listed, named_numbers
from gpu_pipeline import Assembly, CancelToken, InputError, LayerStack, Mesh, Slicer

_MOST_TRIES = 8
_MOST_SIZES = 3


def oversize_message(
    sheets: Sheets, stack: LayerStack, model: Mesh | Assembly | None, cancel: CancelToken
) -> str:
    """Names the oversized pieces and a scale at which all fit. The search slices `model`, so it is slow."""
    scale = fitting_scale(sheets, stack, model, stack.settings.scale, None, cancel) if model else None
    return refusal_text(sheets, scale, stack.settings.scale)


def refusal_text(sheets: Sheets, scale: float | None, present: float) -> str:
    """`scale` is one with which all pieces fit, in place of the `present` one."""
    if not scale:
        advice = _rough_advice(sheets)
    elif present == 1:
        advice = f"Every piece fits if the model is scaled by {scale:g}."
    else:
        advice = f"Every piece fits at a scale of {scale:g} in place of {present:g}."
    return f"{_named_pieces(sheets)} {advice}"


def scale_of(parts: Iterable[Part]) -> float:
    """The scale that all bodies have, or 1 if they differ."""
    scales = {part.scale for part in parts if not part.negative}
    return scales.pop() if len(scales) == 1 else 1.0


def oversize_problems(sheets: Sheets) -> ProblemTable:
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


def _named_pieces(sheets: Sheets) -> str:
    names = named_numbers("Piece", sorted(one.piece.number for one in sheets.misfits))
    sizes = [
        f"piece {one.piece.number} in layer {one.piece.layer + 1} is {size_text(one.size)}"
        for one in sheets.misfits[:_MOST_SIZES]
    ]
    return (
        f"{names} {'fits' if len(sheets.misfits) == 1 else 'fit'} no sheet of {size_text(sheets.size)}, "
        f"which has {size_text(sheets.room)} within its margin: {listed(sizes)}."
    )


def _rough_advice(sheets: Sheets) -> str:
    """For when no scale was tried, or none worked."""
    if factor := sheets.misfits[0].factor:
        return f"The largest would fit at {_rounded_down(100 * factor):g}% of its size."
    return "The kerf alone is wider than that."


def fitting_scale(
    sheets: Sheets,
    stack: LayerStack,
    model: Mesh | Assembly,
    present: float,
    slicer: Slicer | None,
    cancel: CancelToken,
) -> float | None:
    """What to put in the place of the `present` scale, in three digits. None if no scale was found.

    A smaller model is cut at other heights, where it may be wider. So each guess is sliced.
    """
    settings = replace(
        stack.settings, check=False, check_kinds=(), engine=stack.settings.engine if slicer else "cpu"
    )
    options = replace(sheets.kit.options, pins=None, marks=False)
    scale, factor = present, sheets.misfits[0].factor
    with nullcontext(slicer) if slicer else Slicer(cache_bytes=0) as slicer:
        for failures in range(_MOST_TRIES):
            if not factor:
                break
            # Ever bolder, for what shrinks more slowly than the model, such as an offset.
            scale = _rounded_down(scale * factor ** max(failures, 1))
            smaller = replace(settings, scale=settings.scale * (scale / present))
            try:
                trial = slicer.slice(model, smaller, cancel=cancel, remember=False)
                factor = _factor(trial, options, np.array(sheets.room), cancel)
            except InputError:
                break  # Too small for its layers.
            if factor == 1:
                return scale
    return None


def _factor(stack: LayerStack, options: KitOptions, room: Floats, cancel: CancelToken) -> float:
    """1 if every piece fits, and 0 if there are none."""
    pieces = make_kit(stack, options, cancel=cancel).pieces
    factor = float(bool(pieces))
    for piece in pieces:
        cancel.raise_if_cancelled()
        if not fits(size := best_turn(piece.cut, room)[1], room):
            factor = min(factor, oversize_of(piece, size, room, options.kerf).factor)
    return factor


def _rounded_down(value: float) -> float:
    step = 10.0 ** (math.floor(math.log10(value)) - 2)
    return float(f"{math.floor(value / step + 1e-9) * step:.3g}")
