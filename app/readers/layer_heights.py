"""The layer heights that a slicer stored in its project. Any that make no sense are passed over."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from gpu_pipeline import Settings

_INI_SETTING = re.compile(r"^[; \t]*(\w+) = (.*)", re.MULTILINE)


@dataclass(frozen=True)
class LayerHeights:
    """In millimetres, under the names that `Settings` has for them."""

    layer_height: float
    first_layer_height: float | None = None
    """None if it is like the others."""
    varies: bool = False
    """Whether some objects or ranges of height have others of their own."""

    def match(self, settings: Settings) -> bool:
        return (self.layer_height, self.first_layer_height or self.layer_height) == (
            settings.layer_height,
            settings.first_layer_height or settings.layer_height,
        )

    def described(self) -> str:
        first = f", with a first layer of {self.first_layer_height:g} mm" if self.first_layer_height else ""
        others = " Other heights that it sets for some objects or ranges are not followed."
        return (
            f"The project's layer height is {self.layer_height:g} mm{first}.{others if self.varies else ''}"
        )


def ini_settings(text: str) -> dict[str, str]:
    """Lines of `name = value`, which PrusaSlicer writes as G-code comments."""
    return {name: value.strip() for name, value in _INI_SETTING.findall(text)}


def prusa_heights(text: str) -> LayerHeights | None:
    settings = ini_settings(text)
    is_resin = settings.get("printer_technology") == "SLA"
    return stored_heights(settings, "initial_layer_height" if is_resin else "first_layer_height")


def bambu_heights(text: str) -> LayerHeights | None:
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return stored_heights(settings, "initial_layer_print_height") if isinstance(settings, dict) else None


def stored_heights(settings: Mapping[str, object], first_name: str) -> LayerHeights | None:
    if (height := _positive(settings.get("layer_height"))) is None:
        return None
    spelling = str(settings.get(first_name))
    first = _positive(spelling.removesuffix("%"))
    if first and spelling.endswith("%"):
        first = _positive(round(height * first / 100, 9))
    return LayerHeights(height, None if first == height else first)


def with_exceptions(
    heights: LayerHeights | None, own: Iterable[str], has_profile: bool
) -> LayerHeights | None:
    """`own` are the heights of single objects and ranges. A profile is a height painted along an object."""
    if heights is None:
        return None
    others = set(map(_positive, own)) - {None, heights.layer_height}
    return replace(heights, varies=has_profile or bool(others))


def _positive(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
