"""Reads the layer heights that a slicer stored in its project. Any that make no sense are passed over."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from app.plate.layer_heights import LayerHeights, ObjectRanges, Ranges
from gpu_pipeline import toolkit

_INI_SETTING = re.compile(r"^[; \t]*(\w+) = (.*)", re.MULTILINE)


def ini_settings(text: str) -> dict[str, str]:
    """Lines of `name = value`, which PrusaSlicer writes as G-code comments."""
    return {name: value.strip() for name, value in _INI_SETTING.findall(text)}


def json_settings(text: str) -> dict[str, str]:
    """Settings as Bambu Studio and OrcaSlicer store them. Empty if the text is damaged."""
    try:
        settings = json.loads(text)
        return {name: str(value) for name, value in settings.items()} if isinstance(settings, dict) else {}
    except (ValueError, RecursionError):
        return {}


def prusa_heights(settings: Mapping[str, str]) -> LayerHeights | None:
    is_resin = settings.get("printer_technology") == "SLA"
    return stored_heights(settings, "initial_layer_height" if is_resin else "first_layer_height")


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


def stored_ranges(spellings: Iterable[tuple[str, str, str]]) -> Ranges:
    """One object's height ranges. As in PrusaSlicer, the lower of two that overlap keeps what they share."""
    ranges: list[toolkit.HeightRange] = []
    for low, high, thickness in sorted(filter(None, map(_numbers, spellings))):
        if (low := max(low, ranges[-1][1] if ranges else 0.0)) < high:
            ranges.append((low, high, thickness))
    return tuple(ranges)


def _numbers(spellings: tuple[str, str, str]) -> toolkit.HeightRange | None:
    try:
        # Slicers write every digit of a float, such as 2.2999999999999998.
        low, high, thickness = (round(float(spelling), 6) for spelling in spellings)
    except ValueError:
        return None
    return (low, high, thickness) if thickness > 0 and math.isfinite(low + high + thickness) else None
