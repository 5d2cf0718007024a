"""The parser, and the slicing options that the window and `slice` share."""

import argparse
from dataclasses import fields
from typing import Any, NoReturn

from gpu_pipeline import InputError, Settings, support


class Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **details)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def add_slicing_options(parser: Parser) -> None:
    group = parser.add_argument_group("slicing (lengths are millimetres)")
    defaults = Settings()

    def add(name: str, meaning: str, **details: Any) -> None:
        default = getattr(defaults, name.replace("-", "_"))
        shown = "" if default is None else f" (default {default})"
        group.add_argument(f"--{name}", help=meaning + shown, **(details or {"type": float, "metavar": "MM"}))

    add("layer-height", "thickness of a layer")
    add("first-layer-height", "thickness of the first layer, if it differs")
    add("engine", "where the work is done", choices=support.ENGINES)
    add("adapter", "number or part of the name of one that `layerscope devices` lists", metavar="WHICH")
    add("fill", "which winding numbers are material", choices=support.FILL_RULES)
    add("max-gap", "widest gap in a contour that is bridged")
    add("resolution", "step of the integer grid")
    add("units", "unit of files that declare none", choices=support.MM_PER_UNIT)
    add("scale", "factor on the size of the model", type=float, metavar="FACTOR")
    add("axis", "the axis of the model that points up", choices=support.AXIS_ROTATIONS)
    add("closing", "fill slits up to twice this wide")
    add("offset", "grow every layer by this much, or shrink it if negative")
    group.add_argument(
        "--check", action="store_true", default=None, help="find islands, overhangs, thin walls and changes"
    )
    add(
        "overhang-angle",
        "steepest lean from the vertical that --check accepts",
        type=float,
        metavar="DEGREES",
    )
    add("min-wall", "thinnest wall that --check accepts")
    group.add_argument(
        "--no-repair", dest="repair", action="store_false", help="leave flipped faces as they are in the file"
    )


def given_fields(options: argparse.Namespace, dataclass: type) -> dict[str, Any]:
    """The options that were typed and are fields of `dataclass`."""
    values = {field.name: getattr(options, field.name, None) for field in fields(dataclass)}
    return {name: value for name, value in values.items() if value is not None}
