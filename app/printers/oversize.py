"""Refuses a model that cannot fit its printer, before all of it is sliced.

A mesh's box only shows that it may not fit: negatives, offsets and stray faces make the layers smaller. So a
few of the real layers are cut, and the model is refused only if these are too large already.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.mending import needs_turning
from app.plate.model import bounds_of
from app.plate.printer import Printer
from app.printers.fit import oversize_reason
from app.printers.layout import covers_a_pixel
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Settings, Slicer, toolkit

_SPREAD_LAYERS, _LAYERS_NEAR_AN_END = 24, 6
# Sample layers that come this close to the box have the size of the whole, near enough for advice.
_CLOSE_SHARE = 0.99


def require_fit(
    slicer: Slicer,
    model: Mesh | Assembly,
    settings: Settings,
    printer: Printer,
    *,
    layers: range | None = None,
    lift: float = 0.0,
    cancel: CancelToken | None = None,
) -> None:
    """Raises only what `export` would raise too. A model that passes may still be refused there.

    `lift` is how far supports will raise it.
    """
    is_even = not (toolkit.is_uneven(settings) or settings.heights or settings.first_layer_height)
    # A hole that the user placed may take away just what sticks out.
    if not is_even or settings.holes or settings.bed is not None:
        return
    whole, thickness = Assembly([model]), settings.layer_height
    turn = toolkit.orientation(settings)
    corners = bounds_of(model) @ turn.T
    floor, box = corners[:, 2].min(), np.ptp(corners, axis=0)
    if not box[2] / thickness <= toolkit.MAX_LAYERS:
        return
    every = range(math.ceil(box[2] / thickness - 0.5))
    asked = every[layers.start : layers.stop] if layers else every
    most = np.append(box[:2] + 2 * settings.offset, len(asked) * thickness)
    if not asked or (most <= np.subtract(printer.size, [0, 0, lift])).all():
        return

    outermost = np.floor((_outermost_heights(whole, turn) - floor) / thickness - 0.5)
    spread = np.linspace(asked[0], asked[-1], _SPREAD_LAYERS).round()
    # A model may end in tips, whose layers are too small to count.
    inward = 2 ** np.arange(_LAYERS_NEAR_AN_END)
    wanted = [outermost, outermost + 1, spread, asked[0] + inward, asked[-1] - inward]
    chosen = np.unique(np.concatenate(wanted).clip(asked[0], asked[-1]))
    plain = replace(
        settings,
        elephant_foot=None,
        hollow=None,
        drain=None,
        fill_traps=False,
        cures=(),
        check=False,
        check_kinds=(),
    )
    heights = ((chosen + 0.5) * thickness).tolist()
    sample = slicer.slice(model, replace(plain, heights=heights), cancel=cancel, remember=False)
    # An inside-out negative may take away more, once it is mended, than it did in this sample.
    if settings.fill == "nonzero" and any(toolkit.negative_meshes(whole)) and needs_turning(sample, model):
        return
    lit = chosen[[covers_a_pixel(layer, printer.pixel) for layer in sample]]
    height = (lit[-1] + 1 - lit[0]) * thickness if len(lit) else 0.0
    least = np.append(np.ptp(toolkit.stack_bounds(sample), axis=0), height)
    if fault := oversize_reason(
        printer, least, sample, may_be_larger=any(least < _CLOSE_SHARE * most), lift=lift
    ):
        raise InputError(fault)


def _outermost_heights(model: Assembly, turn: NDArray[np.float64]) -> NDArray[np.float64]:
    """The heights of the four vertices that reach furthest to either side along X and Y."""
    columns = np.abs(turn[:2]).argmax(axis=1)
    tips = np.array(
        [
            mesh.vertices[pick(mesh.vertices[:, column])]
            for mesh in model.meshes()
            for column in columns
            for pick in (np.argmin, np.argmax)
        ]
    )
    tips = tips @ turn.T
    return np.array(tips[[*tips[:, :2].argmin(axis=0), *tips[:, :2].argmax(axis=0)], 2])
