"""What makes one orientation better than another."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

# A part stands if it can lean this far without falling.
_LEAST_LEAN = math.tan(math.radians(2))
# A part's base reaches this share of its thickness above the bed. What is lower counts as bumps of the base.
_BASE_SHARE = 0.025
# In mm, and as a share of the thickness: a part for resin that lies on lettering this high still lies flat.
_RELIEF, _MOST_RELIEF = 0.6, 0.25
# The mm² that a tip spoils for the eye.
_SCAR = 10.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Figures:
    overhang_area: float
    """Bridges are not counted in it."""
    bridge_area: float
    islands: int
    contact_area: float
    """The area of the first layer that has material."""
    base_area: float
    """The mean section of the base. A flat base has that of the first layer, and a bumpy one much more."""
    base_overhang: float
    """How much of the overhang is in the base."""
    height: float
    stands: bool
    """Whether it would come back to rest on its base from a small lean."""
    largest_layer: float
    """The area of the largest layer, which the film must be peeled from."""
    cup_volume: float | None = None
    """None unless the part is for a resin printer."""
    tips: int | None = None
    """None unless the part is to be supported."""
    support_volume: float = 0.0
    """With the raft."""
    unsupportable_area: float = 0.0

    @property
    def grip(self) -> float:
        """From 0 to 1: the area that holds the part to the plate, over the most that the film pulls at."""
        return min(self.base_area / self.largest_layer, 1.0) if self.largest_layer > 0 else 0.0


class PartSize(NamedTuple):
    """Measures of a part that do not depend on how it is turned."""

    area: float
    """The area of its convex hull."""
    length: float
    base_height: float


Cost = Callable[[Figures, PartSize], float]


def base_height(thickness: float, is_for_resin: bool) -> float:
    return max(_BASE_SHARE * thickness, min(_RELIEF, _MOST_RELIEF * thickness) * is_for_resin)


def least_footing(middle: float, level: float) -> float:
    """How far a part's outline at a level must reach from under its centre of mass, at height `middle`.

    To tip over an edge that is w away, the centre must pass above that edge, at the height
    √(w² + (middle − level)²). On the bed, w = middle · tan(lean) makes that middle · √(1 + tan² lean),
    and an edge higher up must lift it as far. A ball or a lying rod is never lifted, so it rolls.
    """
    return math.sqrt(max(middle**2 * (1 + _LEAST_LEAN**2) - (middle - level) ** 2, 0))


def filament_cost(figures: Figures, size: PartSize) -> float:
    """Lower is better. Each fault counts as so much overhang, as a share of the part's area."""
    return (
        (_raised_overhang(figures) + 0.1 * figures.bridge_area) / size.area
        # Rounding can make or take one speck among many, and one more support among many is little work.
        + 0.005 * math.sqrt(min(figures.islands, 100))
        # The first square millimetres of the base matter most.
        + 0.1 / (1 + figures.base_area / (0.02 * size.area))
        + 0.05 * (not figures.stands)
        + 0.01 * figures.height / size.length
    )


def resin_cost(figures: Figures, size: PartSize) -> float:
    """With no supports, a part that lets go of the plate is lost whole. No count of islands costs as much."""
    cups = (figures.cup_volume or 0) / size.area**1.5
    return (
        # Next to nothing while the base is over half of the largest layer, and nearly 1 on a few points.
        (1 - figures.grip) ** 4
        # The film levers at a part that is too tall for its base, or that hangs beside it.
        + 0.25 * (not figures.stands)
        # The first island already spoils the print, and falls into the vat.
        + 0.2 * figures.islands / (figures.islands + 1)
        # Even a small cup tears at the film. One that fills the hull of a cube counts as an island.
        + 0.4 * math.sqrt(cups)
        # Resin is not drawn into strands, so a bridge sags too.
        + (_raised_overhang(figures) + 0.25 * figures.bridge_area) / size.area
        # These only decide among equals.
        + 0.1 * figures.largest_layer / size.area
        + 0.005 * figures.height / size.length
    )


def supported_cost(figures: Figures, size: PartSize) -> float:
    """Supports hold the part whichever way up it is, so what counts is their price, and the film's pull."""
    cups = (figures.cup_volume or 0) / size.area**1.5
    return (
        # Each tip leaves a scar. The root lets one more weigh less among many, as on a large part.
        0.4 * math.sqrt((figures.tips or 0) * _SCAR / size.area)
        + 10 * figures.support_volume / size.area**1.5
        + 2 * math.sqrt(figures.unsupportable_area / size.area)
        + 1.5 * math.sqrt(cups)
        + 0.5 * figures.largest_layer / size.area
        # A face that is nearly level sags between its tips.
        + (figures.overhang_area + figures.bridge_area) / size.area
        + 0.02 * figures.height / size.length
    )


def _raised_overhang(figures: Figures) -> float:
    """Overhang in the base has no room to droop, and only comes out rough. A flat side is still better."""
    return figures.overhang_area - 0.75 * figures.base_overhang
