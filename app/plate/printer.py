"""A resin printer: its screen, its volume, its file and the settings that it prints with."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from app.plate.printer_formats import FILE_FORMATS, PrinterFormat
from gpu_pipeline import InputError, Screen, toolkit

UNTRIED = "No printer file from Layerscope has been tried on a printer. Watch the first layers."
USUAL_LAYER_HEIGHT = 0.05
MAKERS = ("Anycubic", "Creality", "Elegoo", "EPAX", "Phrozen", "Prusa", "Others")
# The limits of a .goo file, which every other format holds too.
_MOST_ON_A_SIDE, _MOST_PIXELS = 65_535, (1 << 28) - 1
_SIZES_MM = (1, 2000)
_LONGEST_TEXT = 100
_PRUSA_MODELS, _PRUSA_SCREENS = ("SL1", "SL1S"), ({2560, 1440}, {2560, 1620})


@dataclass(frozen=True)
class Row:
    """Describes a print setting. Its flag, its box in the panel and its validation follow from this."""

    label: str
    help: str
    unit: str
    """Empty for a count."""
    low: float
    high: float
    step: float
    lifts: bool = False
    """Whether it is about lifting, which a printer that tilts its vat does not do."""


def _row(default: float, row: Row) -> Any:
    return field(default=default, metadata={"row": row})


@dataclass(frozen=True, kw_only=True)
class PrintSettings:
    """Exposures and lifts. The defaults are a start for a standard resin in layers of 0.05 mm."""

    exposure: float = _row(2.5, Row("Exposure", "How long a normal layer is lit", "s", 0.1, 60, 0.1))
    bottom_exposure: float = _row(
        32.0, Row("Bottom exposure", "How long a bottom layer is lit", "s", 0.1, 120, 1)
    )
    bottom_layers: int = _row(5, Row("Bottom layers", "How many layers grip the plate", "", 1, 50, 1))
    transition_layers: int = _row(
        10, Row("Transition", "Over how many further layers the exposure falls to normal", "", 0, 150, 1)
    )
    wait: float = _row(1.2, Row("Wait", "How long the resin settles before each exposure", "s", 0, 60, 0.5))
    lift: float = _row(5.0, Row("Lift", "How far the plate rises after a layer", "mm", 1, 30, 1, lifts=True))
    lift_speed: float = _row(
        65.0, Row("Lift speed", "How fast the plate rises", "mm/min", 5, 600, 5, lifts=True)
    )
    bottom_lift: float = _row(
        5.0, Row("Bottom lift", "How far the plate rises after a bottom layer", "mm", 1, 30, 1, lifts=True)
    )
    bottom_lift_speed: float = _row(
        65.0, Row("Bottom speed", "How fast it rises after a bottom layer", "mm/min", 5, 600, 5, lifts=True)
    )
    retract_speed: float = _row(
        150.0, Row("Retract speed", "How fast the plate comes down again", "mm/min", 5, 600, 5, lifts=True)
    )

    def __post_init__(self) -> None:
        for name, row in ROWS.items():
            value = getattr(self, name)
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not (is_number and row.low <= value <= row.high and (row.unit or value == int(value))):
                bounds = f"from {row.low:g} to {row.high:g}"
                wanted = f"{bounds} {row.unit}" if row.unit else f"a whole number {bounds}"
                shown = f"{value:g}" if isinstance(value, float) else repr(value)
                raise InputError(f"The {name.replace('_', ' ')} must be {wanted}, not {shown}.")
            object.__setattr__(self, name, float(value) if row.unit else int(value))


ROWS: dict[str, Row] = {one.name: one.metadata["row"] for one in fields(PrintSettings)}


@dataclass(frozen=True, kw_only=True)
class Printer:
    """The fields other than `name` are the keys of a printer's TOML file."""

    name: str
    label: str = ""
    """The name that is shown. By default, `name`."""
    model: str = ""
    """The name that is written into printer files. By default, `label`."""
    format: str
    converts_to: str = ""
    """For a printer whose own format is not written: its extension. UVtools makes that from the .sl1."""
    converted_version: int = 0
    """The version of that format. With 0, UVtools chooses."""
    pixels: tuple[int, int]
    """The screen's pixels along X and Y."""
    size: tuple[float, float, float]
    """The screen's millimetres along X and Y, and the height of the tallest print."""
    mirror_x: bool = False
    mirror_y: bool = False
    portrait: bool = False
    """The mirrored picture is stored turned a quarter clockwise."""
    tilts: bool = False
    """The vat tilts, so that the plate need not lift."""
    settings: PrintSettings = field(default_factory=PrintSettings)

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label or self.name)
        object.__setattr__(self, "model", self.model or self.label)
        for key in ("name", "label", "model"):
            if not (0 < len(text := getattr(self, key)) <= _LONGEST_TEXT and text.isprintable()):
                raise InputError(f"A printer's {key} must be one line of 1 to {_LONGEST_TEXT} characters.")
        toolkit.require_choice("format", self.format, FILE_FORMATS)
        require_screen(self.pixels, self.size)
        if self.portrait and not self.takes_sl1:
            raise InputError(
                f"A .{self.format} file cannot be portrait. Swap the pixels and the size instead."
            )
        if self.tilts and not self.file_format.can_tilt:
            raise InputError(f"A .{self.format} file cannot be for a vat that tilts.")
        if self.file_format.has_square_pixels and not math.isclose(*self.pitch, rel_tol=1e-3):
            raise InputError(f"A .{self.format} file has square pixels, not {self.pixel_text}.")
        if self.converts_to and not (self.format == "sl1" and re.fullmatch("[a-z0-9]+", self.converts_to)):
            raise InputError('converts_to needs the format sl1, and an extension such as "pm5".')
        if self.converted_version < 0 or (self.converted_version and not self.converts_to):
            raise InputError("converted_version needs converts_to, and cannot be negative.")
        # Settings that the format fixes are applied here, so that the estimate, window and file agree.
        taken = {
            name: getattr(self.settings, value) if isinstance(value, str) else value
            for name, value in self.file_format.fixed.items()
        }
        object.__setattr__(self, "settings", replace(self.settings, **taken))

    @property
    def file_format(self) -> PrinterFormat:
        return FILE_FORMATS[self.format]

    @property
    def maker(self) -> str:
        """The one of `MAKERS` that its label begins with, or else the last."""
        word = self.label.partition(" ")[0].lower()
        return next((one for one in MAKERS if one.lower() == word), MAKERS[-1])

    @property
    def route(self) -> str:
        """How its file is made."""
        if self.takes_sl1 and not self.is_prusa:
            return f".{self.format}, to convert" + f" to .{self.converts_to}" * bool(self.converts_to)
        return f".{self.format}"

    @property
    def takes_sl1(self) -> bool:
        return self.format in ("sl1", "sl1s")

    @property
    def is_prusa(self) -> bool:
        """Whether Prusa's firmware reads its files. Any other printer's .sl1 is for a converter."""
        return self.takes_sl1 and self.model in _PRUSA_MODELS and set(self.pixels) in _PRUSA_SCREENS

    @property
    def pitch(self) -> tuple[float, float]:
        """A pixel's millimetres along X and Y."""
        return self.size[0] / self.pixels[0], self.size[1] / self.pixels[1]

    @property
    def pixel(self) -> float:
        """The longer side of a pixel, by which the checks judge what prints."""
        return max(self.pitch)

    @property
    def size_text(self) -> str:
        return size_text(self.size)

    @property
    def pixel_text(self) -> str:
        return pixel_text(self.pitch)

    def screen(self, centre: tuple[float, float] = (0.0, 0.0)) -> Screen:
        """The picture as a file stores it, with this point of the model in its middle."""
        screen = screen_of(self.pixels, self.size[:2], self.mirror_x, self.mirror_y, self.portrait)
        return replace(screen, point=centre, grey_bits=self.file_format.grey_bits)

    def why_unused(self, name: str) -> str | None:
        """Why this field of `PrintSettings` would change nothing in a print. A stored value is no error."""
        if self.tilts and ROWS[name].lifts:
            return f"The {self.label} tilts its vat, and so has no {name.replace('_', ' ')} to set."
        if self.is_prusa and name == "wait":
            return f"The {self.label} takes no wait from a file, and so has none to set."
        if (value := self.file_format.fixed.get(name)) is not None:
            instead = f": it takes the {value.replace('_', ' ')} instead" if isinstance(value, str) else ""
            return f"The {self.label}'s .{self.format} file holds no {name.replace('_', ' ')}{instead}."
        return None

    def require_held(self, given: Mapping[str, Any]) -> None:
        """Refuses fields of `PrintSettings` that were given to it, and that its file cannot hold."""
        for name in self.file_format.fixed:
            if name in given and given[name] != getattr(self.settings, name):
                raise InputError(str(self.why_unused(name)))

    def with_settings(self, **given: Any) -> Printer:
        """A copy with these fields of `PrintSettings`. One that the printer would ignore is refused."""
        for name in given:
            toolkit.require_choice("print setting", name, ROWS)
            if name not in self.file_format.fixed and (reason := self.why_unused(name)):
                raise InputError(reason)
        changed = replace(self, settings=replace(self.settings, **given))
        changed.require_held(given)
        return changed


def require_screen(pixels: tuple[int, int], size: Sequence[float]) -> None:
    across, down = pixels
    if not (min(pixels) > 0 and max(pixels) <= _MOST_ON_A_SIDE and across * down <= _MOST_PIXELS):
        raise InputError(
            f"The pixels must be 1 to {_MOST_ON_A_SIDE:,} a side and at most {_MOST_PIXELS:,} in all, "
            f"not {across} × {down}."
        )
    low, high = _SIZES_MM
    if not all(low <= side <= high for side in size):
        raise InputError(f"Each side of the size must be {low} to {high} mm, unlike {size_text(size)}.")


def screen_of(
    pixels: tuple[int, int], size: tuple[float, float], mirror_x: bool, mirror_y: bool, portrait: bool
) -> Screen:
    """The picture as a file stores it. The arguments are fields of `Printer`."""
    pitch, right = (size[0] / pixels[0], size[1] / pixels[1]), "-x" if mirror_x else "+x"
    down, up = ("+y", "-y") if mirror_y else ("-y", "+y")
    if portrait:
        return Screen(pixels=pixels[::-1], pitch=pitch[::-1], across=up, down=right)
    return Screen(pixels=pixels, pitch=pitch, across=right, down=down)


def size_text(size: Sequence[float]) -> str:
    return " × ".join(f"{side:g}" for side in size) + " mm"


def pixel_text(pitch: Sequence[float]) -> str:
    return " × ".join(dict.fromkeys(f"{1000 * side:.4g}" for side in pitch)) + " µm"


def by_maker(printers: Iterable[Printer]) -> dict[str, list[Printer]]:
    """In the order of `MAKERS`, and each maker's by their labels."""
    groups: dict[str, list[Printer]] = {maker: [] for maker in MAKERS}
    for printer in sorted(printers, key=lambda one: one.label.lower()):
        groups[printer.maker].append(printer)
    return {maker: group for maker, group in groups.items() if group}
