"""Applies the user's edits of pins. Automatic dowels are placed first, so that an edit moves no others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.kit.blanks import Blank, Tick
from app.kit.drilling import Drilling, Rod
from app.plate.kit_options import KitOptions, Spot

# Sizes that agree to this share have the same proportions.
_SAME_PROPORTIONS = 1e-3


@dataclass(frozen=True)
class AppliedEdits:
    added: tuple[Spot, ...] = ()
    """Where the added pins are now."""
    suppressed: tuple[Rod, ...] = ()
    """The automatic dowels that were removed, or that were in the way of an added one."""
    lost: tuple[tuple[int, Spot], ...] = ()
    """The layer and place of each added pin that has no room any more."""


def apply_edits(
    drilling: Drilling,
    blanks: Sequence[Blank],
    options: KitOptions,
    box: tuple[Spot, Spot],
    boundaries: NDArray[np.float64],
    tick: Tick,
) -> AppliedEdits:
    assert options.pins is not None
    automatic = drilling.rods
    for x, y, z in _followed(options.removed_pins, options.pins_box, box):
        layer = layer_at(boundaries, z)
        for rod in drilling.rods:
            is_near = math.dist(rod.point, (x, y)) <= options.pins / 2
            if is_near and rod.blanks[0].layer <= layer <= rod.blanks[-1].layer:
                drilling.take(rod)

    # Each added pin claims its own piece before any grows, so none takes the place of another.
    added, claims = _followed(options.added_pins, options.pins_box, box), []
    for position, (x, y, z) in enumerate(added):
        tick()
        layer = layer_at(boundaries, z)
        for blank in blanks:
            if blank.layer == layer and drilling.clearance.fits_in(blank.indexed, (x, y)):
                claims += _claimed(drilling, Rod((x, y), (blank,), position))
    for claim in claims:
        tick()
        drilling.take(claim)
        if len(run := drilling.longest_run(claim.blanks[0], claim.point)) > 1:
            if options.hide_ends:
                run = _stopped_short(run, claim, options.pins, blanks[0].layer)
            drilling.put(Rod(claim.point, run, claim.added))

    rods = set(drilling.rods)
    placed = {rod.added for rod in rods}
    return AppliedEdits(
        added,
        tuple(rod for rod in automatic if rod not in rods),
        tuple(
            (layer_at(boundaries, at[2]), at) for position, at in enumerate(added) if position not in placed
        ),
    )


def covered_share(count: int, chosen: int, *, shows_below: bool, shows_above: bool) -> slice:
    """Which of `count` pieces an added dowel keeps to hide its ends: always the `chosen` and one more."""
    stop = count - (shows_above and count > 2 and chosen < count - 1)
    return slice(int(shows_below and stop > 2 and chosen > 0), stop)


def _stopped_short(run: tuple[Blank, ...], claim: Rod, diameter: float, lowest: int) -> tuple[Blank, ...]:
    def shows(beyond: list[Blank]) -> bool:
        return not any(blank.indexed.holds(claim.point, diameter / 2)[0] for blank in beyond)

    below = run[0].layer > lowest and shows([joint.lower for joint in run[0].below])
    above = shows([joint.upper for joint in run[-1].above])
    return run[covered_share(len(run), run.index(claim.blanks[0]), shows_below=below, shows_above=above)]


def _claimed(drilling: Drilling, claim: Rod) -> list[Rod]:
    """Puts in the user's dowel, and pulls automatic ones that a change of the model has put in its way."""
    blank, point = claim.blanks[0], claim.point
    neighbours = [*(joint.upper for joint in blank.above), *(joint.lower for joint in blank.below)]
    obstacles = [
        list(dict.fromkeys(drilling.clashing(blank, point) + drilling.clashing(neighbour, point)))
        for neighbour in neighbours
        if drilling.clearance.fits_in(neighbour.indexed, point)
    ]
    movable = [rods for rods in obstacles if all(rod.added is None for rod in rods)]
    if not movable:
        return []
    for rod in min(movable, key=len):
        drilling.take(rod)
    drilling.put(claim)
    return [claim]


def layer_at(boundaries: NDArray[np.float64], z: float) -> int:
    """The layer at height z, or the nearest if z is outside the stack."""
    return int(np.searchsorted(boundaries[1:-1], z, "right"))


def _followed(
    spots: tuple[Spot, ...], then: tuple[Spot, Spot] | None, now: tuple[Spot, Spot]
) -> tuple[Spot, ...]:
    """Pins follow a model whose box was moved or scaled evenly, and stay put after any other change."""
    if then is None or then == now:
        return spots
    old, new = (np.subtract(high, low) for low, high in (then, now))
    if old.min() <= 0 or not np.allclose(old * (scale := new.max() / old.max()), new, _SAME_PROPORTIONS):
        return spots
    moved = (np.reshape(spots, (-1, 3)) - then[0]) * scale + now[0]
    return tuple((x, y, z) for x, y, z in moved.round(6).tolist())
