"""Which layers of a stack a printer gets, and where they lie on its screen."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.plate.printer import Printer
from app.printers.fit import off_screen_reason, oversize_reason, room_of, unprintable_layers
from app.printers.schedule import estimate_text
from app.problems.flags import layers_left_open
from app.problems.layers import layer_bounds
from app.wording import layer_span, listed, named_layers
from gpu_pipeline import CancelToken, Layer, LayerStack, Screen, toolkit

Middle = tuple[float, float] | None
"""The point of the layers in the middle of the screen, if they were placed on it. Else they are centred."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A print on a printer. Its file, its estimates and its checks all follow this, so that they agree."""

    stack: LayerStack
    asked: range
    layers: range
    """From the first asked layer that lights a pixel, which goes on the plate, to the last. May be empty."""
    bounds: NDArray[np.float64]
    """The lowest and highest corner in X and Y of what is centred on the screen, or placed on it."""
    oversize: str | None
    """Why the print does not fit the printer, if it does not."""

    @property
    def mask_refusal(self) -> str | None:
        """Why there are no masks of the printer's screen, if there are none."""
        if self.layers:
            return self.oversize
        is_whole = len(self.asked) == len(self.stack)
        where = "any layer" if is_whole else layer_span(self.asked[0], self.asked[-1])
        fault = f"There is nothing to print: no material lights a pixel in {where}."
        return " ".join([fault, *about_lost_contours(self.stack, self.asked)])

    @property
    def refusal(self) -> str | None:
        """Why no printer file can be written, if none can."""
        return self.mask_refusal or unprintable_layers(self.stack.thicknesses[self.layers])

    @property
    def blank_notice(self) -> str | None:
        ends = range(self.asked.start, self.layers.start), range(self.layers.stop, self.asked.stop)
        if not (self.layers and any(ends)):
            return None
        blank = listed([layer_span(end[0], end[-1]) for end in ends if end])
        start = f", and starts on the build plate with layer {self.layers.start + 1}" if ends[0] else ""
        return f"The print leaves out the blank {blank}{start}."

    def estimate(self, printer: Printer) -> str:
        if not self.layers:
            return "Nothing to print"
        volume = self.stack.areas[self.layers] @ self.stack.thicknesses[self.layers]
        return estimate_text(printer, len(self.layers), float(volume))


def lay_out(
    printer: Printer,
    stack: LayerStack,
    asked: range | None = None,
    *,
    antialias: bool = True,
    middle: Middle = None,
    cancel: CancelToken | None = None,
) -> Layout:
    """`asked` lies within the stack, and None is all of it. The printer's settings play no part."""
    asked = asked or range(len(stack))
    layers, room = filled_layers(stack, asked), room_of(printer, stack.resolution)[:2]
    # Files of different layers line up, as long as the whole model has room on the screen.
    bounds = toolkit.stack_bounds(stack)
    if not _is_within(bounds, room, middle):
        bounds = layer_bounds(stack, layers)
    if is_within := _is_within(bounds, room, middle):
        screen = screen_around(printer, bounds, middle)
        while layers and not _is_lit(stack[layers[0]], screen, antialias, cancel):
            layers = layers[1:]
        while layers and not _is_lit(stack[layers[-1]], screen, antialias, cancel):
            layers = layers[:-1]
    height = stack.boundaries[layers.stop] - stack.boundaries[layers.start]
    is_raised = stack.supports and stack.supports.elevation and layers.start == 0
    lift = min(toolkit.lift_of(stack.settings), height) if is_raised else 0.0
    size = np.append(np.ptp(bounds, axis=0), height - lift)
    if middle and layers and not is_within:
        return Layout(
            stack, asked, layers, bounds, off_screen_reason(printer, bounds - middle, stack.resolution)
        )
    return Layout(stack, asked, layers, bounds, oversize_reason(printer, size, stack, lift=lift))


def _is_within(bounds: NDArray[np.float64], room: NDArray[np.float64], middle: Middle) -> bool:
    needed = np.ptp(bounds, axis=0) if middle is None else 2 * np.abs(bounds - middle).max(axis=0)
    return bool((needed <= room).all())


def about_lost_contours(stack: LayerStack, asked: range) -> list[str]:
    """A warning or none. It covers blank layers too, since a lost contour may be why they are blank."""
    lost = [index for index in layers_left_open(stack.fallbacks) if index in asked]
    return [f"The print lacks contours that stayed open, in {named_layers(lost)}."] if lost else []


def screen_around(printer: Printer, bounds: NDArray[np.float64], middle: Middle) -> Screen:
    x, y = middle or bounds.mean(axis=0).tolist()
    return printer.screen((x, y))


def filled_layers(stack: LayerStack, asked: range) -> range:
    """From the first asked layer that has a ring to the last."""
    filled = np.flatnonzero(np.diff(stack.layer_offsets[asked.start : asked.stop + 1]))
    return asked[filled[0] : filled[-1] + 1] if len(filled) else asked[:0]


def covers_a_pixel(layer: Layer, pixel: float) -> bool:
    """True only if a whole pixel lies in material, wherever the layer is on the screen.

    The material within r of a ring of length p has an area of at most p r + π r². If a layer has more than
    that for all its rings, some point is r deep in material. With r a pixel's longer side, so is its pixel.
    """
    rings = layer.outers + layer.holes
    return rings > 0 and layer.area > pixel * layer.perimeter + math.pi * pixel**2 * rings


def _is_lit(layer: Layer, screen: Screen, antialias: bool, cancel: CancelToken | None) -> bool:
    if not layer.area or covers_a_pixel(layer, max(screen.pitch)):
        return layer.area > 0
    alone = range(layer.index, layer.index + 1)
    (mask,) = layer.stack.masks(screen, "runs", alone, antialias=antialias, cancel=cancel)
    return mask.area > 0
