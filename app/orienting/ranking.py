"""What makes one orientation better than another."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

# A part stands if it can lean this far without falling.
LEAST_LEAN = math.tan(math.radians(2))


@dataclass(frozen=True, eq=False, kw_only=True)
class Figures:
    overhang_area: float
    islands: int
    contact_area: float
    """Of the first layer."""
    height: float
    stands: bool
    """Whether the centre of mass is well inside the outline of what touches the bed."""
    largest_layer: float
    """Its area, which the film must be peeled from."""
    cup_volume: float | None = None
    """None unless the part is for a resin printer."""


class Size(NamedTuple):
    """Of the part, however it is turned."""

    area: float
    """Of its convex hull."""
    length: float


Cost = Callable[[Figures, Size], float]


def filament_cost(figures: Figures, size: Size) -> float:
    """Lower is better. Each fault counts as so much overhang, as a share of the part's area."""
    return (
        figures.overhang_area / size.area
        # Rounding can make or take one speck among many, and one more support among many is little work.
        + 0.005 * math.sqrt(figures.islands)
        # The first square millimetres of contact matter most.
        + 0.1 / (1 + figures.contact_area / (0.02 * size.area))
        + 0.05 * (not figures.stands)
        + 0.01 * figures.height / size.length
    )


def resin_cost(figures: Figures, size: Size) -> float:
    """A resin part hangs from the plate, so it must stick there, but need not balance."""
    cups = (figures.cup_volume or 0) / size.area**1.5
    return (
        # An island falls into the vat, and spoils this print and the next.
        0.1 * math.sqrt(figures.islands)
        # Even a small cup tears at the film. One that fills the hull of a cube counts as seven islands.
        + math.sqrt(cups)
        + 0.5 * figures.largest_layer / size.area
        + 0.1 / (1 + figures.contact_area / (0.002 * size.area))
        # These only decide among equals.
        + 0.1 * figures.overhang_area / size.area
        + 0.005 * figures.height / size.length
    )
