"""Whether a printer can print these layers."""

import numpy as np
from numpy.typing import NDArray

from app.plate.printer import USUAL_LAYER_HEIGHT, Printer
from app.wording import listed, thickness_text
from gpu_pipeline import LayerStack, toolkit

_THINNEST_MM, _THICKEST_USUAL_MM = 0.01, 0.1
_SAME_MM = 1e-6


def room_of(printer: Printer, resolution: float) -> NDArray[np.float64]:
    """A model of just the printer's size may have been rounded outward by a grid step."""
    return np.array(printer.size) + resolution


def oversize_reason(
    printer: Printer,
    size: NDArray[np.float64],
    stack: LayerStack,
    *,
    may_be_larger: bool = False,
    lift: float = 0.0,
) -> str | None:
    """Why a model of this width, depth and height does not fit, raised by `lift`, if it does not.

    The stack is all or some of its layers.
    """
    below = np.array([0, 0, lift])
    room = room_of(printer, stack.resolution) - below
    if (size <= room).all():
        return None
    excesses = [
        f"{need - have:.4g} mm too {word}"
        for need, have, most, word in zip(
            size, printer.size - below, room, ("wide", "deep", "tall"), strict=True
        )
        if need > most
    ]
    fault = f"{listed(excesses)} for the {printer.label}, which prints {printer.size_text}."
    subject = (
        f"Raised by {lift:g} mm on its supports, the model" if lift and size[2] > room[2] else "The model"
    )
    if (toolkit.enlargement(stack.settings) > 1).any():
        subject += ", enlarged for its shrinkage,"
    if may_be_larger:
        return f"{subject} is at least {fault}"
    if lift and (size <= room + below).all():
        advice = "It would fit at a lower elevation."
    elif (size[[1, 0, 2]] <= room).all():
        advice = "A quarter turn on the plate would make it fit."
    elif (np.sort(size) <= np.sort(room)).all():
        advice = "A quarter turn on the plate would not do, but it would fit on another side."
    else:
        percent = np.floor(1000 * (room.clip(0) / size.clip(_SAME_MM)).min()) / 10
        advice = f"No quarter turn would do. It would fit at {percent:g}% of its size."
    return f"{subject} is {fault} {advice}"


def off_screen_reason(printer: Printer, bounds: NDArray[np.float64], resolution: float) -> str:
    """For a print with these (2, 2) bounds about the middle of the screen, which reach beyond it."""
    beyond = (bounds * [[-1], [1]] - np.array(printer.size[:2]) / 2).ravel()
    edges = [
        f"{mm:.4g} mm beyond the {edge}"
        for mm, edge in zip(beyond, ("left", "front", "right", "back"), strict=True)
        if mm > resolution / 2
    ]
    return f"The print reaches {listed(edges)} edge of the {printer.label}'s screen."


def unprintable_layers(thicknesses: NDArray[np.float64]) -> str | None:
    thinnest, thickest = thicknesses.min(), thicknesses.max()
    if thickest - thinnest > _SAME_MM:
        return (
            f"The layers are {thickness_text(thinnest, thickest)} thick, but a printer file has one "
            "thickness. Slice with no adaptive layers, height ranges or first layer height."
        )
    if thinnest < _THINNEST_MM - _SAME_MM:
        return f"A printer takes layers of at least {_THINNEST_MM} mm, not {thinnest:g} mm."
    return None


def unusual_height(layer_height: float) -> str | None:
    if layer_height <= _THICKEST_USUAL_MM + _SAME_MM:
        return None
    return (
        f"Layers of {layer_height:g} mm are unusually thick for resin, and may not cure through. "
        f"{USUAL_LAYER_HEIGHT} mm is usual."
    )
