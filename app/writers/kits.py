"""An export of a kit: making what is not made yet, and the files of its sheets."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

import numpy as np
import shapely

from app.kit import Kit, KitOptions, make_kit
from app.kit.misfits import misfit_message
from app.kit.nesting import nest
from app.kit.sheets import Sheets
from app.writers.assembly_page import write_page
from app.writers.content import Content
from app.writers.sheet_files import write_dxf, write_svg
from gpu_pipeline import InputError, Polygon, Progress

PAGE = "assembly.html"
# The share of an export that is done when the kit is made, and when it is nested.
_MADE, _NESTED = 0.3, 0.9


def kit_for(content: Content, options: KitOptions, given: Kit | Sheets | None, progress: Progress) -> Kit:
    """Always of the whole stack, so that layers which are exported at different times go together."""
    kit = given.kit if isinstance(given, Sheets) else given
    if kit and replace(kit.options, sheet=options.sheet, margin=options.margin, gap=options.gap) == options:
        return kit
    return make_kit(
        None,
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


def sheets_for(
    content: Content, options: KitOptions, given: Kit | Sheets | None, progress: Progress
) -> Sheets:
    """Refuses a kit that would not be whole."""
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
        raise InputError(misfit_message(sheets, content.stack, content.model, content.cancel))
    if not sheets:
        raise InputError("There is nothing to cut: these layers have no pieces.")
    return sheets


def sheet_files(
    content: Content, sheets: Sheets, extension: str, title: str, progress: Progress
) -> Iterator[tuple[str, Callable[[IO[bytes]], object]]]:
    """Each file's name, and what writes it."""
    write, digits = {".svg": write_svg, ".dxf": write_dxf}[extension], max(2, len(str(len(sheets))))
    for sheet in sheets:
        content.cancel.raise_if_cancelled()
        yield f"sheet-{sheet.number:0{digits}}{extension}", partial(write, sheet=sheet, size=sheets.size)
        progress(_NESTED + (1 - _NESTED) * sheet.number / (len(sheets) + 1))
    yield PAGE, partial(write_page, sheets=sheets, title=title, cancel=content.cancel)
    progress(1.0)
