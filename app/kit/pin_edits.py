"""The user's edits of pins. Each returns the next kit's options, or raises an `InputError` that says why not.

Each starts from the kit as it is shown, so it also forgets the edits that no longer apply.
"""

import math
from dataclasses import replace

import shapely

from app.kit.drilling import Clearance, Point
from app.kit.parts import Dowel, Kit, Piece
from app.plate.kit_options import KitOptions, Spot, automatic_pins
from gpu_pipeline import InputError, toolkit


def pin_at(kit: Kit, layer: int, point: Point, reach: float = 0.0) -> Dowel | None:
    """The nearest dowel in this layer whose hole is within `reach` of the point."""
    reach += (kit.options.pins or 0) / 2
    near = [dowel for dowel in kit.dowels_in(layer) if math.dist((dowel.x, dowel.y), point) <= reach]
    return min(near, key=lambda dowel: math.dist((dowel.x, dowel.y), point), default=None)


def add_pin(kit: Kit, layer: int, point: Point) -> KitOptions:
    """The dowel runs up and down from this layer as far as there is room, short of where it would show."""
    return _with_pin(kit, None, layer, point)


def move_pin(kit: Kit, dowel: Dowel, layer: int, point: Point) -> KitOptions:
    """The dowel is placed anew, as if it were added there, so its length may change."""
    return _with_pin(kit, dowel, layer, point)


def remove_pin(kit: Kit, dowel: Dowel) -> KitOptions:
    return _without(kit, dowel)


def _without(kit: Kit, dowel: Dowel | None) -> KitOptions:
    if dowel is not None and dowel not in kit.dowels:
        raise InputError("That pin is no longer in the kit.")
    added = sorted(one.added for one in kit.dowels if one.added is not None and one != dowel)
    removed = [*kit.suppressed, *([dowel] if dowel and dowel.added is None else [])]
    options = replace(
        kit.options,
        added_pins=tuple(kit.added_at[position] for position in added),
        removed_pins=tuple(_spot(kit, (one.first + one.last) // 2, (one.x, one.y)) for one in removed),
        pins_box=kit.box,
    )
    return options if options.has_pin_edits else automatic_pins(options)


def _with_pin(kit: Kit, replaced: Dowel | None, layer: int, point: Point) -> KitOptions:
    options = _without(kit, replaced)
    _require_room(kit, replaced, layer, point)
    return replace(options, added_pins=(*options.added_pins, _spot(kit, layer, point)), pins_box=kit.box)


def _spot(kit: Kit, layer: int, point: Point) -> Spot:
    """A height, unlike a layer's index, keeps its meaning when the layers change."""
    return point[0], point[1], round(float(kit.boundaries[layer : layer + 2].mean()), 6)


def _require_room(kit: Kit, replaced: Dowel | None, layer: int, point: Point) -> None:
    if kit.options.pins is None:
        raise InputError("The kit has no pins. Give them a diameter first.")
    for value in point:
        toolkit.require_finite("place of a pin", value)
    clearance = Clearance.of(kit.options)

    def is_crowded(piece: Piece) -> bool:
        others = (one for one in kit.dowels if one != replaced and piece.number in one.pieces)
        return any(clearance.clashes((one.x, one.y), point) for one in others)

    piece = next((one for one in kit.pieces_in(layer) if shapely.contains_xy(one.shape, *point)), None)
    if piece is None:
        raise InputError(f"There is no piece here in layer {layer + 1}.")
    if not clearance.fits_in(piece.shape, point):
        raise InputError(
            f"This is too near the edge of piece {piece.number}. "
            f"The centre of a pin must be {clearance.from_outline:g} mm from it."
        )
    if is_crowded(piece):
        raise InputError(
            f"This is too near another pin. Their centres must be {clearance.from_hole:g} mm apart."
        )
    neighbours = (kit.pieces[number - 1] for number in piece.below + piece.above)
    if not any(clearance.fits_in(one.shape, point) and not is_crowded(one) for one in neighbours):
        raise InputError(
            f"A pin here would hold piece {piece.number} to nothing: "
            "neither the layer below nor the one above has room for it."
        )
