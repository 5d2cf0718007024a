"""The parser, and the slicing options that the window and `slice` share."""

import argparse
import re
from dataclasses import fields
from functools import partial
from typing import Any, NoReturn

from gpu_pipeline import InputError, Settings, toolkit

# The value of an option that was typed as its word for None. Plain None means that it was not typed.
_TYPED_NONE = object()


class Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **details)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def add_slicing_options(parser: Parser) -> None:
    group = parser.add_argument_group("slicing (lengths are millimetres)")
    for name in toolkit.SETTINGS:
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
    group.add_argument(
        "--orient", action="store_true", help="turn each model to its best orientation, and put it on the bed"
    )
    group.add_argument("--fill-holes", action="store_true", help="close the holes of each mesh as it is read")
    group.add_argument(
        "--no-repair",
        dest="repair",
        action="store_false",
        help="leave flipped faces and inside-out shells as they are in the file",
    )


def add_setting(options: argparse._ActionsContainer, name: str) -> None:
    setting = toolkit.SETTINGS[name]
    options.add_argument(flag_of(name), default=None, help=_help(name, setting), **_argument(setting))


def add_plate_option(options: argparse._ActionsContainer) -> None:
    options.add_argument(
        "--plate", type=_plate_number, metavar="N", help="one plate of a slicer's project, counted from 1"
    )


def given_fields(options: argparse.Namespace, dataclass: type) -> dict[str, Any]:
    """The options that were typed and are fields of `dataclass`."""
    values = {field.name: getattr(options, field.name, None) for field in fields(dataclass)}
    return {
        name: None if value is _TYPED_NONE else value for name, value in values.items() if value is not None
    }


def flag_of(field: str) -> str:
    return "--" + field.replace("_", "-")


def require_adaptive(options: argparse.Namespace, settings: Settings) -> None:
    if options.min_layer_height is not None and not settings.adaptive:
        raise InputError("--min-layer-height needs --adaptive.")


def _height_range(text: str) -> toolkit.HeightRange:
    try:
        return parsed_range(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _plate_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"a plate is a whole number from 1, not {text!r}")
    return int(text)


def _number_or(word: str, text: str) -> object:
    try:
        return _TYPED_NONE if text.lower() == word else float(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"give {word} or a number, not {text!r}") from error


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
            return {"type": partial(_number_or, word), "metavar": f"{word}|{setting.unit.upper()}"}
        case toolkit.Number():
            return {"type": float, "metavar": setting.unit.upper()}
        case toolkit.Choice():
            return {"choices": list(setting.choices)}
        case toolkit.Switch():
            return {"action": "store_true"}
        case toolkit.AdapterName():
            return {"metavar": "WHICH"}
    raise TypeError(f"The command line has no option for a {type(setting).__name__}.")


_NUMBER = r"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_RANGE = re.compile(f"{_NUMBER}-{_NUMBER}:{_NUMBER}", re.IGNORECASE)


def parsed_range(text: str) -> toolkit.HeightRange:
    if not (found := _RANGE.fullmatch(text)):
        raise InputError(f"A height range is LOW-HIGH:MM, such as 2-5.5:0.1, not {text!r}.")
    low, high, thickness = map(float, found.groups())
    return low, high, thickness
