"""The order in which a sheet is cut."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from app.kit.sheets import Placed, SheetPath


def paths_in_order(placed: Sequence[Placed]) -> tuple[SheetPath, ...]:
    """Engraving, holes and then outlines, since whatever is cut free may drop or shift.

    For the same reason a hole that has pieces in it waits for their outlines.
    """
    engraving = [SheetPath("engraving", one.piece.number, stroke) for one in placed for stroke in one.strokes]
    cuts = [path for one in placed for path in _cuts(one)]
    areas = np.array([shapely.Polygon(path.points) for path in cuts])
    is_outline = np.array([path.kind == "outline" for path in cuts])
    outlines = np.flatnonzero(is_outline)
    inner_points = shapely.point_on_surface([one.cut for one in placed])
    around, inner = shapely.STRtree(inner_points).query(areas, "contains")
    # How many pieces lie around each piece, and then for each path the piece that it belongs to.
    depths = np.bincount(inner[is_outline[around]], minlength=len(placed)) - 1
    owners = np.searchsorted(outlines, np.arange(len(cuts)))
    waits = is_outline.copy()
    waits[around] = True
    order = np.lexsort([is_outline, -depths[owners] * waits, waits])
    return (*engraving, *(cuts[index] for index in order))


def _cuts(placed: Placed) -> Iterator[SheetPath]:
    for hole in placed.cut.interiors:
        yield SheetPath("hole", placed.piece.number, shapely.get_coordinates(hole))
    yield SheetPath("outline", placed.piece.number, shapely.get_coordinates(placed.cut.exterior))
