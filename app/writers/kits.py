"""Exports a kit: makes and nests it if the caller has not, and lists the files of its sheets."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import IO

import numpy as np
import shapely

from app.kit import Kit, KitOptions, make_kit
from app.kit.figures import pieces_of
from app.kit.nesting import nest
from app.kit.oversize import oversize_message
from app.kit.sheets import Sheets
from app.wording import named_layers
from app.writers.assembly_page import write_page
from app.writers.content import Content
from app.writers.notices import PAGE
from app.writers.sheet_files import write_dxf, write_svg
from gpu_pipeline import InputError, Polygon, Progress

# The share of an export that is done when the kit is made, and when it is nested.
_MADE, _NESTED = 0.3, 0.9
_SLACK_MM = 0.001


def kit_for(content: Content, options: KitOptions, given: Kit | Sheets | None, progress: Progress) -> Kit:
    """The kit is always of the whole stack, so that layers which are exported separately fit together."""
    kit = given.kit if isinstance(given, Sheets) else given
    if kit and replace(kit.options, sheet=options.sheet, margin=options.margin, gap=options.gap) == options:
        return kit
    return make_kit(
        content.stack,
        options if options.sheet else replace(options, marks=False),
        progress=progress,
        cancel=content.cancel,
    )


def with_pieces(content: Content, kit: Kit) -> Content:
    """The kit's paths take the place of the layers' outlines."""
    pieces = defaultdict(list)
    for piece in kit.pieces:
        outer, *holes = (shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(piece.cut))
        pieces[piece.layer].append(Polygon(outer, tuple(holes), piece.cut.area))
    return replace(
        content, pieces=pieces, bounds=content.bounds + np.array([[-0.5], [0.5]]) * kit.options.kerf
    )


def overlap_warnings(content: Content, kit: Kit) -> Iterator[str]:
    """Without sheets, pieces lie as they do in the model, where the beam of one may cut into the next."""
    if kit.options.kerf <= _SLACK_MM:
        return
    layers = []
    for layer, found in groupby(pieces_of(kit, content.indices), lambda piece: piece.layer):
        content.cancel.raise_if_cancelled()
        shapes = [piece.shape for piece in found]
        one, other = shapely.STRtree(shapes).query(shapes, "dwithin", kit.options.kerf - _SLACK_MM)
        if (one != other).any():
            layers.append(layer)
    if layers:
        yield (
            f"Pieces in {named_layers(layers)} are closer together than the kerf, so each one's cut takes "
            "from the other. Lay them out on sheets."
        )


def sheets_for(
    content: Content, options: KitOptions, given: Kit | Sheets | None, progress: Progress
) -> Sheets:
    """Nests the kit, unless that is done already. Raises if any piece fits no sheet."""
    if isinstance(given, Sheets) and (given.options, given.layers) == (options, content.indices):
        sheets = given
    else:
        sheets = nest(
            kit_for(content, options, given, lambda done: progress(_MADE * done)),
            options,
            layers=content.indices,
            progress=lambda done: progress(_MADE + (_NESTED - _MADE) * done),
            cancel=content.cancel,
        )
    if sheets.misfits:
        raise InputError(oversize_message(sheets, content.stack, content.model, content.cancel))
    if not sheets:
        raise InputError("There is nothing to cut: these layers have no pieces.")
    return sheets


def sheet_files(
    content: Content, sheets: Sheets, extension: str, title: str, progress: Progress
) -> Iterator[tuple[str, Callable[[IO[bytes]], object]]]:
    """The name and the writer of each sheet's file, and of the assembly page."""
    write, digits = {".svg": write_svg, ".dxf": write_dxf}[extension], max(2, len(str(len(sheets))))
    names = [f"sheet-{sheet.number:0{digits}}{extension}" for sheet in sheets]
    for sheet, name in zip(sheets, names, strict=True):
        content.cancel.raise_if_cancelled()
        yield name, partial(write, sheet=sheet, size=sheets.size)
        progress(_NESTED + (1 - _NESTED) * sheet.number / (len(sheets) + 1))
    yield PAGE, partial(write_page, sheets=sheets, names=names, title=title, cancel=content.cancel)
    progress(1.0)
