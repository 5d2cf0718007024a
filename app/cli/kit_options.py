"""The options of a kit for cutters."""

import argparse
import re
from dataclasses import replace
from typing import Any

from app.cli.parsing import Parser, flag_of, given_fields
from app.kit import KitOptions
from gpu_pipeline import InputError

_FOR_SHEETS = ("margin", "gap", "marks")
_SIDE = r"(\d+\.?\d*|\.\d+)(?:\s*mm)?"


def add_kit_options(parser: Parser) -> None:
    add = parser.add_argument_group(
        "kit for cutters (--layer-height is the material's thickness)"
    ).add_argument
    add(
        "--sheet",
        type=_sheet_size,
        metavar="WxH",
        help="nest the pieces on sheets of this size in mm; -o kit.svg writes kit/sheet-01.svg and so on",
    )
    add(
        "--kerf",
        type=float,
        metavar="MM",
        help="the full width of the cut; pieces and holes come out at true size",
    )
    add("--pins", type=float, metavar="MM", help="add alignment holes for dowels of this diameter")
    add(
        "--hide-ends",
        action=argparse.BooleanOptionalAction,
        help="stop dowels under the last piece, which is glued on (default), or let them run through it",
    )
    add(
        "--margin",
        type=float,
        metavar="MM",
        help=f"left free along a sheet's edges (default {KitOptions.margin})",
    )
    add("--gap", type=float, metavar="MM", help=f"between the pieces on a sheet (default {KitOptions.gap})")
    add(
        "--no-marks",
        dest="marks",
        action="store_false",
        default=None,
        help="engrave no numbers or guides on sheets",
    )
    add(
        "--leave-out-small",
        action="store_true",
        default=None,
        help=f"leave out pieces under {KitOptions.least_size:g} mm across",
    )


def typed_kit(arguments: argparse.Namespace) -> dict[str, Any]:
    """Fields of `KitOptions`."""
    return given_fields(arguments, KitOptions)


def chosen_kit(arguments: argparse.Namespace, stored: KitOptions | None = None) -> KitOptions | None:
    """`stored` fills in what was not typed, but a layout that was typed takes the place of its sheet."""
    typed = typed_kit(arguments)
    if not typed and stored is None:
        return None
    if arguments.per_layer or arguments.tile is not None:
        if "sheet" in typed:
            raise InputError("--sheet lays the pieces out itself, so --tile and --per-layer do not apply.")
        stored = stored and replace(stored, sheet=None)
    kit = replace(stored, **typed) if stored else KitOptions(**typed)
    for name in _FOR_SHEETS:
        if name in typed and kit.sheet is None:
            raise InputError(f"{kit_flag(name)} needs --sheet.")
    if "hide_ends" in typed and kit.pins is None:
        raise InputError(f"{kit_flag('hide_ends')} needs --pins.")
    return kit


def in_effect(kit: KitOptions | None) -> KitOptions | None:
    """None for options that change nothing. Only sheets have marks."""
    if kit is None or kit.sheet:
        return kit
    return replace(kit, marks=False) if kit.kerf or kit.pins or kit.leave_out_small else None


def kit_flag(field: str) -> str:
    return {"marks": "--no-marks", "hide_ends": "--[no-]hide-ends"}.get(field) or flag_of(field)


def _sheet_size(text: str) -> tuple[float, float]:
    if found := re.fullmatch(rf"{_SIDE}\s*[x×*]\s*{_SIDE}", text.strip(), re.IGNORECASE):
        return float(found[1]), float(found[2])
    raise argparse.ArgumentTypeError(f"wanted width and height in millimetres, such as 300x200, not {text!r}")
