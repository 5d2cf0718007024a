"""The layer heights that a slicer stored in its project. All are measured from the bed."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from app.wording import listed, range_text
from gpu_pipeline import Settings, toolkit

Ranges = tuple[toolkit.HeightRange, ...]
_MOST_RANGES_NAMED = 3


class ObjectRanges(NamedTuple):
    plate: int
    ranges: Ranges


@dataclass(frozen=True)
class LayerHeights:
    """In millimetres, under the names that `Settings` has for them."""

    layer_height: float | None
    """None if the project stores only ranges."""
    first_layer_height: float | None = None
    """None if the first layer is as thick as the others."""
    varies: bool = False
    """Whether some objects have further heights of their own, which cannot be followed."""
    objects: tuple[ObjectRanges, ...] = ()
    """Each distinct set of ranges on each plate. Empty if no object has any."""

    def on_plates(self, plates: Collection[int]) -> "LayerHeights":
        return replace(self, objects=tuple(one for one in self.objects if one.plate in plates))

    @cached_property
    def height_ranges(self) -> Ranges:
        """All objects share their layers, so the thinnest that any asks for wins."""
        lows, highs, thicknesses = (
            np.array([row for one in self.objects for row in one.ranges]).reshape(-1, 3).T
        )
        # The envelope keeps the greatest value, so each thickness is replaced by its rank from the thickest.
        negated, ranks = np.unique(-thicknesses, return_inverse=True)
        lows, highs, winners = toolkit.upper_envelope(toolkit.Intervals(lows, highs, ranks.astype(float) + 1))
        thinnest = -negated[winners.astype(int) - 1]
        return tuple(zip(lows.tolist(), highs.tolist(), thinnest.tolist(), strict=True))

    @property
    def objects_disagree(self) -> bool:
        return len({one.ranges for one in self.objects}) > 1

    @property
    def is_approximate(self) -> bool:
        """Whether a slice with `fields` would still have other layers than the slicer's."""
        return self.varies or self.objects_disagree

    @property
    def fields(self) -> dict[str, Any]:
        """The heights as fields of `Settings`."""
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
            own = f"their own thickness in {len(ranges):,} ranges of height"
            if len(ranges) <= _MOST_RANGES_NAMED:
                own = listed(list(map(range_text, ranges)))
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
        """The flags that set `fields`."""
        even = [f"--layer-height {self.layer_height:g}"] if self.layer_height else []
        first = [f"--first-layer-height {self.first_layer_height:g}"] if self.first_layer_height else []
        ranges = [f"--height-range {low:.9g}-{high:.9g}:{mm:.9g}" for low, high, mm in self.height_ranges]
        return " ".join([*even, *first, *ranges])
