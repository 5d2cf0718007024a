"""The ranges of height that a slicer's project stores for its objects. All are measured from the bed."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpu_pipeline import toolkit

Ranges = tuple[toolkit.HeightRange, ...]


class ObjectRanges(NamedTuple):
    plate: int
    ranges: Ranges


def stored_ranges(spellings: Iterable[tuple[str, str, str]]) -> Ranges:
    """Of one object. As in PrusaSlicer, the lower of two that overlap keeps what they share."""
    ranges: list[toolkit.HeightRange] = []
    for low, high, thickness in sorted(filter(None, map(_numbers, spellings))):
        if (low := max(low, ranges[-1][1] if ranges else 0.0)) < high:
            ranges.append((low, high, thickness))
    return tuple(ranges)


def merged_ranges(of_objects: Iterable[Ranges]) -> Ranges:
    """All objects share their layers, so the thinnest that any asks for wins."""
    table = np.array([one for ranges in of_objects for one in ranges]).reshape(-1, 3)
    # The envelope keeps the greatest, so each thickness stands in by its rank from the thickest.
    negated, ranks = np.unique(-table[:, 2], return_inverse=True)
    lows, highs, winners = toolkit.upper_envelope(
        toolkit.Intervals(table[:, 0], table[:, 1], ranks.astype(float) + 1)
    )
    return tuple(
        zip(lows.tolist(), highs.tolist(), (-negated[winners.astype(int) - 1]).tolist(), strict=True)
    )


def _numbers(spellings: tuple[str, str, str]) -> toolkit.HeightRange | None:
    try:
        # Slicers write every digit of a float, such as 2.2999999999999998.
        low, high, thickness = (round(float(spelling), 6) for spelling in spellings)
    except ValueError:
        return None
    return (low, high, thickness) if thickness > 0 and math.isfinite(low + high + thickness) else None
