"""Uneven layers in words, and as they are typed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from app.wording import counted
from gpu_pipeline import InputError, LayerStack, Settings, Stairs, toolkit

_NUMBER = r"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_RANGE = re.compile(f"{_NUMBER}-{_NUMBER}:{_NUMBER}", re.IGNORECASE)


def parsed_range(text: str) -> toolkit.HeightRange:
    if not (found := _RANGE.fullmatch(text)):
        raise InputError(f"A height range is LOW-HIGH:MM, such as 2-5.5:0.1, not {text!r}.")
    low, high, thickness = map(float, found.groups())
    return low, high, thickness


def range_flags(ranges: Iterable[toolkit.HeightRange]) -> list[str]:
    return [f"--height-range {low:.9g}-{high:.9g}:{thickness:.9g}" for low, high, thickness in ranges]


def range_text(one: toolkit.HeightRange) -> str:
    return f"{one[2]:g} mm from {one[0]:g} to {one[1]:g} mm"


def thickness_text(thinnest: float, thickest: float) -> str:
    return " to ".join(dict.fromkeys(f"{one:.4g}" for one in (thinnest, thickest))) + " mm"


def stair_rows(stack: LayerStack) -> dict[str, Stairs]:
    """The stack's own layers, and then even ones. Nothing if its own are even."""
    if (stairs := stack.stairs) is None:
        return {}
    rows = {"Adaptive" if stack.settings.adaptive else "These": stairs.own}
    for even in filter(None, (stairs.even, stairs.fine)):
        rows[f"Even {even.layer_height:g} mm"] = even
    return rows


def stairs_text(stairs: Stairs) -> str:
    return f"{counted(stairs.layers, 'layer')}, worst step {stairs.worst_step:.3g} mm"


def overlaid(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """What is given wins over anything in `settings` that would contradict it."""
    cleared: dict[str, Any] = {}
    if (settings.min_layer_height or 0) > given.get("layer_height", settings.layer_height):
        cleared["min_layer_height"] = None
    if any(given.get(name) for name in ("adaptive", "height_ranges", "first_layer_height")):
        cleared["boundaries"] = None
    return replace(settings, **{**cleared, **given})
