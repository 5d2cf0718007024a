"""A resin printer: its screen, its volume, its file and the settings that it prints with."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from gpu_pipeline import InputError, Screen, toolkit

FILE_FORMATS = ("goo", "prz", "sl1", "sl1s")
UNTRIED = "No printer file from Layerscope has been tried on a printer. Watch the first layers."
USUAL_LAYER_HEIGHT = 0.05
# The limits of a .goo file.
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
        across, down = self.pixels
        if not (
            min(self.pixels) > 0 and max(self.pixels) <= _MOST_ON_A_SIDE and across * down <= _MOST_PIXELS
        ):
            raise InputError(
                f"The pixels must be 1 to {_MOST_ON_A_SIDE:,} a side and at most {_MOST_PIXELS:,} in all, "
                f"not {across} × {down}."
            )
        low, high = _SIZES_MM
        if not all(low <= side <= high for side in self.size):
            raise InputError(f"Each side of the size must be {low} to {high} mm, unlike {self.size_text}.")
        if self.portrait and not self.takes_sl1:
            raise InputError(
                f"A .{self.format} file cannot be portrait. Swap the pixels and the size instead."
            )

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
        return " × ".join(f"{side:g}" for side in self.size) + " mm"

    @property
    def pixel_text(self) -> str:
        return " × ".join(dict.fromkeys(f"{1000 * side:.3g}" for side in self.pitch)) + " µm"

    def screen(self, centre: tuple[float, float] = (0.0, 0.0)) -> Screen:
        """The picture as a file stores it, with this point of the model in its middle."""
        right = "-x" if self.mirror_x else "+x"
        down, up = ("+y", "-y") if self.mirror_y else ("-y", "+y")
        if self.portrait:
            pixels, pitch = self.pixels[::-1], self.pitch[::-1]
            return Screen(pixels=pixels, pitch=pitch, point=centre, across=up, down=right)
        return Screen(pixels=self.pixels, pitch=self.pitch, point=centre, across=right, down=down)

    def why_unused(self, name: str) -> str | None:
        """Why this field of `PrintSettings` would change nothing in a print. A stored value is no error."""
        if self.tilts and ROWS[name].lifts:
            return f"The {self.label} tilts its vat, and so has no {name.replace('_', ' ')} to set."
        if self.is_prusa and name == "wait":
            return f"The {self.label} takes no wait from a file, and so has none to set."
        return None

    def with_settings(self, **given: Any) -> Printer:
        """A copy with these fields of `PrintSettings`. One that the printer would ignore is refused."""
        for name in given:
            toolkit.require_choice("print setting", name, ROWS)
            if reason := self.why_unused(name):
                raise InputError(reason)
        return replace(self, settings=replace(self.settings, **given))
