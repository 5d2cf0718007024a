"""The options that the window, `slice` and `compare` share, and the overrides that they make."""

import argparse
import re
from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Any, NoReturn

from app.arranging.asked import PlacingOptions
from app.plate.kit_options import KitOptions
from app.plate.opened_print import FINISHED
from app.plate.printer import ROWS, USUAL_LAYER_HEIGHT, PrintSettings
from app.plate.project import SavedProject
from app.printers.catalogue import PrinterOverrides
from app.projects.overrides import Overrides
from app.supports import require_printer
from gpu_pipeline import InputError, Settings, toolkit

OFF = object()
"""The value of an option that was typed as none, or as 0. Plain None means that it was not typed."""
SWITCH = argparse.BooleanOptionalAction

_NUMBER = r"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_SIDE = r"(\d+\.?\d*|\.\d+)(?:\s*mm)?"


class Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **details)
        # Before Python 3.13, argparse takes the value in "--rotate -90,0,0" for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def add_slicing_options(parser: Parser, *, checks: bool = True) -> None:
    group = parser.add_argument_group(
        "slicing (lengths are millimetres; 0, none or --no-… switches a stored option off)"
    )
    for name in toolkit.SETTINGS:
        if checks or name not in ("check", *toolkit.settings_in("checks")):
            add_setting(group, name)
    group.add_argument(
        "--height-range",
        dest="height_ranges",
        action="append",
        type=_height_range,
        metavar="LOW-HIGH:MM",
        help="give the layers between two heights above the bed a thickness of their own; may be repeated",
    )
    add_plate_option(group)
    group.add_argument("--fill-holes", action=SWITCH, help="close the holes of each mesh as it is read")
    group.add_argument(
        "--repair", action=SWITCH, help="turn flipped faces and inside-out shells (default), or leave them"
    )


def add_placing_options(parser: Parser) -> None:
    add = parser.add_argument_group("placing (after --scale, and in this order)").add_argument
    add("--split", action="store_true", help="make each body of a file a model of its own")
    text = "turn each model about its middle by these degrees, in this order, and rest it on the bed"
    add("--rotate", type=_angles, metavar="X,Y,Z", help=text)
    add(
        "--orient", action="store_true", help="turn each model to its best orientation, and put it on the bed"
    )
    text = "lower each model into the bed; what is below is not made"
    add("--sink", type=float, metavar="MM", help=text)
    add("--copies", type=_copies, metavar="N", help="this many of each model in all, arranged")
    text = "lay the models side by side, on the printer's screen if there is one"
    add("--arrange", action="store_true", help=text)


def add_printer_options(parser: Parser) -> None:
    group = parser.add_argument_group("resin printer (the defaults are the printer's)")
    add = group.add_argument
    add(
        "--printer",
        dest="printer_name",
        metavar="NAME",
        help="a name from `layerscope printers`, a .toml file, or none. It sets the screen, adds the resin "
        f"checks to --check, and makes the default layer height {USUAL_LAYER_HEIGHT}",
    )
    add_resin_option(group)
    for name, row in ROWS.items():
        text = f"{row.help[0].lower()}{row.help[1:]} ({row.low:g} to {row.high:g})"
        add(flag_of(name), type=float if row.unit else int, metavar=row.unit.upper() or "N", help=text)


def add_resin_option(options: argparse._ActionsContainer) -> None:
    text = (
        "a resin saved for the printer, or none for its defaults. It sets the exposures, lifts, "
        "layer height, elephant foot and shrinkage that are not typed"
    )
    options.add_argument("--resin", dest="resin_name", metavar="NAME", help=text)


def add_kit_options(parser: Parser) -> None:
    group = parser.add_argument_group("kit for cutters (--layer-height is the material's thickness)")
    group.add_argument(
        "--sheet",
        type=_sheet_size,
        metavar="WxH",
        help="nest the pieces on sheets of this size in mm; -o kit.svg writes kit/sheet-01.svg and so on",
    )
    for name, text in (
        ("kerf", "the full width of the cut; pieces and holes come out at true size"),
        ("pins", "add alignment holes for dowels of this diameter"),
        ("margin", f"left free along a sheet's edges (default {KitOptions.margin})"),
        ("gap", f"between the pieces on a sheet (default {KitOptions.gap})"),
    ):
        group.add_argument(flag_of(name), type=float, metavar="MM", help=text)
    for name, text in (
        (
            "hide_ends",
            "stop dowels under the last piece, which is glued on (default), or let them run through it",
        ),
        ("marks", "engrave numbers and guides on sheets (default), or none"),
        ("leave_out_small", f"leave out pieces under {KitOptions.least_size:g} mm across"),
    ):
        group.add_argument(flag_of(name), action=SWITCH, help=text)


def add_setting(options: argparse._ActionsContainer, name: str) -> None:
    setting = toolkit.SETTINGS[name]
    options.add_argument(flag_of(name), default=None, help=_help(name, setting), **_argument(setting))


def add_plate_option(options: argparse._ActionsContainer) -> None:
    text = "one plate of a slicer's project, counted from 1, or 0 for all"
    options.add_argument("--plate", type=_plate_number, metavar="N", help=text)


def overrides_of(options: argparse.Namespace) -> Overrides:
    settings, kit = given_fields(options, Settings), given_fields(options, KitOptions)
    if ranges := settings.get("height_ranges"):
        settings["height_ranges"] = [one for one in ranges if one is not OFF]
    if kit.get("pins") == 0:
        kit["pins"] = None
    printer = PrinterOverrides.of(
        options.printer_name, given_fields(options, PrintSettings), options.resin_name
    )
    placing = PlacingOptions(**given_fields(options, PlacingOptions))
    return Overrides(settings, options.repair, options.fill_holes, options.plate, printer, kit, placing)


def require_effect(overrides: Overrides, project: SavedProject) -> None:
    """Refuses an option that would change nothing without another."""
    if overrides.settings.get("min_layer_height") and not project.plate_settings.adaptive:
        raise InputError("--min-layer-height needs --adaptive.")
    if overrides.settings.get("supports") != "none":
        require_printer(project, "Name one with --printer, or add --supports none.")
    # Until the files are read, one of them may yet bring supports.
    for name in ("elevation", "raft") if project.parts and not project.asks_for_supports else ():
        if name in overrides.settings:
            raise InputError(f"{flag_of(name, overrides.settings[name])} needs --supports.")
    for name, needed in (("margin", "sheet"), ("gap", "sheet"), ("marks", "sheet"), ("hide_ends", "pins")):
        if name in overrides.kit and getattr(project.kit, needed, None) is None:
            raise InputError(f"{flag_of(name, overrides.kit[name])} needs {flag_of(needed)}.")


def require_no_resin_for_kit(overrides: Overrides, sliced: SavedProject) -> None:
    """`sliced` is the project as it is run, which for a printer's file has no kit."""
    for name in (*toolkit.COMPENSATIONS, "supports") if sliced.kit else ():
        if overrides.settings.get(name) not in (None, 0, "none"):
            raise InputError(f"{flag_of(name)} is for resin, and does not apply to a kit.")


def require_none_shaping(overrides: Overrides) -> None:
    """Refuses the options that do not apply to a printer file."""
    placing, printer = overrides.placing, overrides.printer
    typed = {
        **{name: value for name, value in overrides.settings.items() if name not in toolkit.MASK_SETTINGS},
        **{name: value for name, value in vars(placing).items() if value != getattr(PlacingOptions, name)},
        **{
            name: value
            for name in ("repair", "fill_holes", "plate")
            if (value := getattr(overrides, name)) is not None
        },
        **overrides.kit,
        **printer.settings,
        **({"resin": printer.resin} if printer.resin else {}),
        **({"printer": None} if printer != PrinterOverrides() else {}),
    }
    for name, value in typed.items():
        flag = flag_of("height_range" if name == "height_ranges" else name, value)
        raise InputError(f"{FINISHED}, so {flag} does not apply.")


def given_fields(options: argparse.Namespace, dataclass: type) -> dict[str, Any]:
    """The options that were typed and are fields of `dataclass`."""
    values = {field.name: getattr(options, field.name, None) for field in fields(dataclass)}
    return {name: None if value is OFF else value for name, value in values.items() if value is not None}


def flag_of(field: str, value: object = None) -> str:
    """As it was typed, for a switch whose value is given."""
    return ("--no-" if value is False else "--") + field.replace("_", "-")


def is_off(text: str) -> bool:
    return text.strip().lower() in ("none", "0")


def number_or(word: str, text: str) -> object:
    try:
        return OFF if text.lower() == word else float(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"give {word} or a number, not {text!r}") from error


def _height_range(text: str) -> object:
    if found := re.fullmatch(f"{_NUMBER}-{_NUMBER}:{_NUMBER}", text, re.IGNORECASE):
        return tuple(map(float, found.groups()))
    if is_off(text):
        return OFF
    raise argparse.ArgumentTypeError(f"A height range is LOW-HIGH:MM, such as 2-5.5:0.1, not {text!r}.")


def _angles(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        if len(angles := tuple(map(float, text.split(",")))) == 3:
            return angles
    raise argparse.ArgumentTypeError(f"wanted degrees about X, Y and Z, such as 90,0,45, not {text!r}")


def _copies(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"the copies are a whole number from 1, not {text!r}")
    return int(text)


def _sheet_size(text: str) -> object:
    if found := re.fullmatch(rf"{_SIDE}\s*[x×*]\s*{_SIDE}", text.strip(), re.IGNORECASE):
        return float(found[1]), float(found[2])
    if is_off(text):
        return OFF
    raise argparse.ArgumentTypeError(f"wanted width and height in millimetres, such as 300x200, not {text!r}")


def _plate_number(text: str) -> int:
    if not (text.isdecimal() or is_off(text)):
        raise argparse.ArgumentTypeError(f"a plate is a whole number from 1, not {text!r}")
    return 0 if is_off(text) else int(text)


def _help(name: str, setting: toolkit.Setting) -> str:
    text, default = setting.help[0].lower() + setting.help[1:], getattr(Settings, name)
    if name == "check":
        text += ": " + ", ".join(check.label.lower() for check in toolkit.ALL_CHECKS.values())
    elif isinstance(setting, toolkit.AdapterName):
        text += ": a number from `layerscope devices`, or part of a name"
    elif isinstance(setting, toolkit.Number) and setting.none_word and default is None:
        text += f" (default {setting.none_word})"
    elif default is not None and default is not False:
        text += f" (default {default})"
    return text.replace("%", "%%")


def _argument(setting: toolkit.Setting) -> dict[str, Any]:
    match setting:
        case toolkit.Number(none_word=str(word)):
            return {"type": partial(number_or, word), "metavar": f"{word}|{setting.unit.upper()}"}
        case toolkit.Number(if_none=str()):
            return {"type": partial(number_or, "none"), "metavar": setting.unit.upper()}
        case toolkit.Number():
            return {"type": float, "metavar": setting.unit.upper()}
        case toolkit.Choice():
            return {"choices": list(setting.choices)}
        case toolkit.Switch():
            return {"action": SWITCH}
        case toolkit.AdapterName():
            return {"metavar": "WHICH"}
    raise TypeError(f"The command line has no option for a {type(setting).__name__}.")
