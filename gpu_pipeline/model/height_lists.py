"""Checks the settings that are lists of heights, and gives them a form that can be hashed."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.requirements import (
    MAX_LAYERS,
    is_row,
    require_finite,
    require_not_negative,
    require_positive,
    require_within,
)

HeightRange = tuple[float, float, float]
"""A range's lower and upper end above the bed, and the thickness of its layers."""

MAX_RANGES = 1_000


def rising_heights(heights: Sequence[float]) -> tuple[float, ...]:
    return _rising(heights, "heights", "cut height", fewest=1)


def rising_boundaries(boundaries: Sequence[float]) -> tuple[float, ...]:
    return _rising(boundaries, "boundaries", "layer boundary", fewest=2)


def sorted_ranges(ranges: Sequence[HeightRange]) -> tuple[HeightRange, ...]:
    if not isinstance(ranges, Collection) or not all(is_row(one, 3) for one in ranges):
        raise InputError("The height ranges must be a list of (low, high, thickness).")
    require_within(len(ranges), MAX_RANGES, "height ranges")
    for low, high, thickness in ranges:
        require_not_negative("start of a height range", low)
        require_finite("end of a height range", high)
        require_positive("thickness in a height range", thickness)
        if high <= low:
            raise InputError(f"A height range must end above its start, unlike {low} to {high} mm.")
    ordered = sorted((float(low), float(high), float(thickness)) for low, high, thickness in ranges)
    for lower, upper in pairwise(ordered):
        if upper[0] < lower[1]:
            raise InputError(f"The height ranges {range_words(lower)} and {range_words(upper)} overlap.")
    return tuple(ordered)


def range_words(one: HeightRange) -> str:
    return f"{one[0]:g} to {one[1]:g} mm"


def _rising(heights: Sequence[float], name: str, name_of_one: str, fewest: int) -> tuple[float, ...]:
    """`fewest` heights make one layer."""
    if not isinstance(heights, Collection):
        raise InputError(f"The {name} must be a list of numbers.")
    require_within(len(heights) - fewest + 1, MAX_LAYERS, "layers")
    for height in heights:
        require_finite(name_of_one, height)
    if len(heights) < fewest or any(low >= high for low, high in pairwise(heights)):
        count = "one" if fewest == 1 else "two"
        raise InputError(f"The {name} must be {count} or more numbers, each greater than the one before.")
    return tuple(map(float, heights))
