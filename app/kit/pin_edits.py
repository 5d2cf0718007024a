"""The user's edits of pins. Each returns the options of the next kit, or raises an `InputError` that says why not."""

from dataclasses import replace

from app.kit.options import KitOptions
from app.kit.parts import Dowel, Kit

Point = tuple[float, float]


def pin_at(kit: Kit, layer: int, point: Point, reach: float = 0.0) -> Dowel | None:
    """The nearest dowel in this layer whose hole is within `reach` of the point."""
    raise NotImplementedError


def add_pin(kit: Kit, layer: int, point: Point) -> KitOptions:
    """The dowel runs up and down from this layer as far as there is room."""
    raise NotImplementedError


def move_pin(kit: Kit, dowel: Dowel, layer: int, point: Point) -> KitOptions:
    raise NotImplementedError


def remove_pin(kit: Kit, dowel: Dowel) -> KitOptions:
    raise NotImplementedError


def automatic_pins(options: KitOptions) -> KitOptions:
    return replace(options, added_pins=(), removed_pins=(), pins_box=None)
