"""PrusaSlicer's beds as plates. Only an object's position says which it is on."""

import numpy as np

from app.mending.faces import Array
from app.plate.model import NO_PLATE
from app.readers.input_file import InputFile, quoted, some_quoted
from app.readers.scene import footprint_box
from app.readers.slicer_project import BuildItem, tidy_name
from app.readers.triangles import require_triangles_within

# Column and row. PrusaSlicer has at most nine beds, which fill growing squares.
_CELLS = np.array([(0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (2, 1), (0, 2), (1, 2), (2, 2)])
_WIDEST_GAP_MM, _GAP_PER_DIAGONAL = 100, 0.3


def on_beds(items: list[BuildItem], bed_shape: str, file: InputFile) -> tuple[list[BuildItem], list[str]]:
    """The items with their plates, and the plates' names. With none on a further bed, nothing changes."""
    if not bed_shape:
        return items, []
    if (bed := _box_of(bed_shape)) is None:
        file.warn(f"The project's bed shape {quoted(bed_shape)} is damaged, so all its beds are one plate.")
        return items, []
    require_triangles_within(sum(item.placement.node.triangle_count for item in items))
    size = bed[1] - bed[0]
    beds = bed + (_CELLS * (size + min(_WIDEST_GAP_MM, _GAP_PER_DIAGONAL * np.hypot(*size))))[:, None]
    plates = [_first_met(beds, footprint_box(item.placement, file)) for item in items]
    if max(plates) < 2:
        return items, []
    items = [item._replace(plate=plate) for item, plate in zip(items, plates, strict=True)]
    if beside := [
        tidy_name(one.name) for one in items if one.plate == NO_PLATE and one.placement.node.triangle_count
    ]:
        file.warn(f"What lies on no bed is left out when a plate is chosen: {some_quoted(beside)}.")
    return items, [""] * max(plates)


def _first_met(beds: Array, box: Array) -> int:
    meets = ((beds[:, 0] < box[1]) & (box[0] < beds[:, 1])).all(axis=1)
    return int(meets.argmax()) + 1 if meets.any() else NO_PLATE


def _box_of(bed_shape: str) -> Array | None:
    """The outline is spelt as in `0x0,250x0,250x210,0x210`."""
    try:
        corners = np.array(
            [(float(x), float(y)) for x, y in (one.split("x") for one in bed_shape.split(","))]
        )
    except ValueError:
        return None
    box = np.array([corners.min(axis=0), corners.max(axis=0)])
    return box if np.isfinite(box).all() and (box[0] < box[1]).all() else None
