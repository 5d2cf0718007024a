"""Layers as a kit of numbered pieces to cut, pin and glue.

The options and the results are light to import. What needs shapely is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from app.kit.parts import Dowel, Kit, Piece
from app.kit.sheets import Sheets
from app.plate.kit_options import KitOptions, automatic_pins

if TYPE_CHECKING:
    from app.kit.making import make_kit
    from app.kit.nesting import nest
    from app.kit.pin_edits import add_pin, move_pin, pin_at, remove_pin

__all__ = [
    "Dowel",
    "Kit",
    "KitOptions",
    "Piece",
    "Sheets",
    "add_pin",
    "automatic_pins",
    "make_kit",
    "move_pin",
    "nest",
    "pin_at",
    "remove_pin",
]

_MODULE_OF = {
    "make_kit": "making",
    "nest": "nesting",
    **dict.fromkeys(("add_pin", "move_pin", "pin_at", "remove_pin"), "pin_edits"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
