"""The layer heights that a slicer stored in its project. Any that make no sense are passed over."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from app.layering import range_flags, range_text
from app.readers.object_ranges import ObjectRanges, Ranges, merged_ranges
from app.wording import listed
from gpu_pipeline import Settings, toolkit

_INI_SETTING = re.compile(r"^[; \t]*(\w+) = (.*)", re.MULTILINE)
_MOST_RANGES_NAMED = 3


@dataclass(frozen=True)
class LayerHeights:
    """In millimetres, under the names that `Settings` has for them."""

    layer_height: float | None
    """None if the project stores only ranges."""
    first_layer_height: float | None = None
    """None if it is like the others."""
    varies: bool = False
    """Whether some objects have others of their own, which cannot be followed."""
    objects: tuple[ObjectRanges, ...] = ()
    """Each distinct set of ranges on each plate. Empty if no object has any."""

    def on_plates(self, plates: Collection[int]) -> "LayerHeights":
        return replace(self, objects=tuple(one for one in self.objects if one.plate in plates))

    @cached_property
    def height_ranges(self) -> Ranges:
        return merged_ranges(one.ranges for one in self.objects)

    @property
    def objects_disagree(self) -> bool:
        return len({one.ranges for one in self.objects}) > 1

    @property
    def is_approximate(self) -> bool:
        """Whether the slicer's layers differ even from those of `fields`."""
        return self.varies or self.objects_disagree

    @property
    def fields(self) -> dict[str, Any]:
        """Of `Settings`."""
        even = {"layer_height": self.layer_height, "first_layer_height": self.first_layer_height}
        ranges = {"height_ranges": self.height_ranges}
        return {**(even if self.layer_height else {}), **(ranges if self.height_ranges else {})}

    def match(self, settings: Settings) -> bool:
        own = self.layer_height, self.first_layer_height or self.layer_height
        used = settings.layer_height, settings.first_layer_height or settings.layer_height
        return (not self.layer_height or own == used) and self.height_ranges in ((), settings.height_ranges)

    def described(self) -> str:
        first = f", with a first layer of {self.first_layer_height:g} mm" if self.first_layer_height else ""
        sentences = (
            [f"The project's layer height is {self.layer_height:g} mm{first}."] if self.layer_height else []
        )
        if ranges := self.height_ranges:
            few = len(ranges) <= _MOST_RANGES_NAMED
            own = (
                listed(list(map(range_text, ranges)))
                if few
                else f"their own thickness in {len(ranges):,} ranges of height"
            )
            sentences.append(f"{'It' if sentences else 'The project'} has layers of {own}.")
        if self.objects_disagree:
            sentences.append(
                "Its objects have different ranges but share their layers here, "
                "so each range holds for all, and the thinnest wins."
            )
        if self.varies:
            sentences.append("Other heights that it sets for some objects or ranges are not followed.")
        return " ".join(sentences)

    def flags(self) -> str:
        """The command line for `fields`."""
        even = [f"--layer-height {self.layer_height:g}"] if self.layer_height else []
        first = [f"--first-layer-height {self.first_layer_height:g}"] if self.first_layer_height else []
        return " ".join([*even, *first, *range_flags(self.height_ranges)])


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
    heights: LayerHeights | None, own: Iterable[str], has_profile: bool, objects: Iterable[ObjectRanges]
) -> LayerHeights | None:
    """`own` are the heights of single objects. A profile is a height painted along an object."""
    usual = heights.layer_height if heights else None
    # A range that only changes the infill, say, still states the usual height.
    distinct = dict.fromkeys(
        ObjectRanges(plate, tuple(one for one in ranges if one[2] != usual)) for plate, ranges in objects
    )
    count = sum(len(ranges) for ranges in {one.ranges for one in distinct})
    # Merging can split each range once.
    too_many = 2 * count > toolkit.MAX_RANGES
    if heights is None and not count:
        return None
    varies = has_profile or too_many or bool(set(map(_positive, own)) - {None, usual})
    kept = tuple(distinct) if count and not too_many else ()
    return replace(heights or LayerHeights(None), varies=varies, objects=kept)


def _positive(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
