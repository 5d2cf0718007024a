"""Finds one more pin for a joint, by shifting the pins around it so that no other joint loses one.

Each pin of each joint nearby is a seat that needs one of some trial points. Two seats of one joint must be
a spacing apart. So must seats of joints that share a piece, unless they take the very same point, and so
the same dowel. The search backtracks. After each choice it strikes out the points that are left with no
partner at a neighbouring seat, and since joints mostly form chains, that alone settles nearly every case.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, groupby, islice

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from app.kit.blanks import Joint, Tick
from app.kit.drilling import Drilling, Point, Points, Rod, distances, points_of
from app.kit.indexed import FEW
from app.kit.pin_rooms import DECIMALS, Room

Mask = NDArray[np.bool_]

_MOST_JOINTS, _MOST_CROSSINGS, _MOST_CHOICES = 9, 6, 60


def make_way(
    joint: Joint, drilling: Drilling, rooms: Mapping[Joint, Room], wanted: Mapping[Joint, int], tick: Tick
) -> bool:
    """Gives the joint one more pin. False, with nothing changed, if no way was found."""
    joints = list(islice(_in_the_way(joint, drilling, rooms), _MOST_JOINTS))
    seats = [joint, *(one for one in joints for _ in range(min(len(drilling.in_joint(one)), wanted[one])))]
    rods = list(dict.fromkeys(rod for one in joints for rod in drilling.in_joint(one)))
    points = _trial_points([rooms[one] for one in joints], [rod.point for rod in rods])
    allowed = {one: _allowed(one, joints, rods, points, drilling, rooms[one]) for one in joints}
    search = _Search(seats, distances(points, points) >= drilling.clearance.from_hole, tick)
    if (found := search.solved([allowed[one] for one in seats])) is None:
        return False
    pins = [(one, rod.point) for rod in rods for one in rod.joints if _stays(one, joints, rods, drilling)]
    pins += [(one, (x, y)) for one, (x, y) in zip(seats, points[found].tolist(), strict=True)]
    # A dowel that ends in one of these pieces may now go on.
    ends = [rod for one, at in pins for rod in drilling.beside(one, at * 2) if rod.point == at]
    for rod in dict.fromkeys(rods + ends):
        drilling.take(rod)
        pins += [(one, rod.point) for one in rod.joints if rod not in rods]
    for rod in _rods_of(pins):
        drilling.put(rod)
    return True


def _stays(joint: Joint, free: Sequence[Joint], rods: Sequence[Rod], drilling: Drilling) -> bool:
    """Whether the joint's pins must stay put. A joint with many other pins can do without these dowels."""
    count = len(drilling.in_joint(joint))
    return joint not in free and (count <= FEW or count < len(rods) + 2)


def _share_a_piece(one: Joint, other: Joint) -> bool:
    return not {one.lower, one.upper}.isdisjoint((other.lower, other.upper))


def _joints_beside(rod: Rod, joint: Joint) -> list[Joint]:
    """Those of the dowel's joints that share a piece with this one."""
    position = joint.lower.layer - rod.blanks[0].layer
    return [one for one in rod.joints[max(position - 1, 0) : position + 2] if _share_a_piece(one, joint)]


def _in_the_way(joint: Joint, drilling: Drilling, rooms: Mapping[Joint, Room]) -> Iterator[Joint]:
    """The joint, those whose pins take some of its room, those whose pins take theirs, and so on.

    A joint with many pins is passed over, since it would bring them all into the search.
    """
    found, spacing = [joint], drilling.clearance.from_hole
    for one in found:
        yield one
        room = rooms[one]
        near = [
            rod
            for rod in drilling.beside(one, room.box)
            if room.area.dwithin(shapely.Point(rod.point), spacing)
        ]
        others = {other for rod in near for other in _joints_beside(rod, one)}.difference(found)
        found += sorted(
            (other for other in others if other in rooms and len(drilling.in_joint(other)) <= FEW),
            key=lambda other: (other.lower.number, other.upper.number),
        )


def _trial_points(rooms: Sequence[Room], present: Sequence[Point]) -> Points:
    """The present pins come first, so that few move. Where two rooms' edges cross, one dowel serves both."""
    crossings = [one.area.boundary.intersection(other.area.boundary) for one, other in combinations(rooms, 2)]
    points = np.concatenate(
        [np.reshape(present, (-1, 2)), *map(_some_points, crossings), *(room.probes for room in rooms)]
    ).round(DECIMALS)
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]


def _some_points(geometry: Geometry) -> Points:
    points = shapely.get_coordinates(geometry)
    return np.asarray(points[:: 1 + len(points) // _MOST_CROSSINGS])


def _allowed(
    joint: Joint, free: Sequence[Joint], rods: Sequence[Rod], points: Points, drilling: Drilling, room: Room
) -> Mask:
    """Which points are in the joint's room, and either at a pin that stays or clear of all such pins."""
    fixed = [
        rod
        for rod in drilling.beside(joint, room.box)
        if rod not in rods or any(_stays(one, free, rods, drilling) for one in _joints_beside(rod, joint))
    ]
    apart = distances(points, points_of(fixed))
    return np.asarray(
        room.holds(points) & ((apart == 0) | (apart >= drilling.clearance.from_hole)).all(axis=1)
    )


def _rods_of(pins: Sequence[tuple[Joint, Point]]) -> Iterator[Rod]:
    """Pins at one point in consecutive joints are one dowel."""
    for point, same in groupby(
        sorted(pins, key=lambda pin: (pin[1], pin[0].lower.layer)), lambda pin: pin[1]
    ):
        first, *others = (joint for joint, _ in same)
        blanks = [first.lower, first.upper]
        for joint in others:
            if joint.lower is not blanks[-1]:
                yield Rod(point, tuple(blanks))
                blanks = [joint.lower]
            blanks.append(joint.upper)
        yield Rod(point, tuple(blanks))


class _Search:
    def __init__(self, seats: Sequence[Joint], are_apart: Mask, tick: Tick) -> None:
        self._seats, self._are_apart, self._tick = seats, are_apart, tick
        self._links = [
            [other for other, one in enumerate(seats) if other != seat and _share_a_piece(one, joint)]
            for seat, joint in enumerate(seats)
        ]
        self._choices_left = _MOST_CHOICES

    def solved(self, options: list[Mask], changed: set[int] | None = None) -> list[int] | None:
        """A point for each seat, from its options."""
        self._tick()
        if not self._narrow(options, set(range(len(options))) if changed is None else changed):
            return None
        counts = [np.count_nonzero(one) for one in options]
        if max(counts) == 1:
            return [int(one.argmax()) for one in options]
        _, seat = min((count, seat) for seat, count in enumerate(counts) if count > 1)
        # A point that more joints can take makes a longer dowel.
        points = np.flatnonzero(options[seat])
        for point in points[np.argsort(-np.sum(options, axis=0)[points], kind="stable")]:
            self._choices_left -= 1
            if self._choices_left < 0:
                return None
            trial = [*options]
            trial[seat] = np.arange(len(trial[seat])) == point
            if found := self.solved(trial, {seat}):
                return found
        return None

    def _narrow(self, options: list[Mask], changed: set[int]) -> bool:
        """Strikes out the points that have no partner. False if a seat is left with none."""
        while changed:
            changed.remove(seat := min(changed))
            has_partner = self._are_apart[options[seat]].any(axis=0)
            for other in self._links[seat]:
                may_share = self._seats[other] is not self._seats[seat]
                left = options[other] & (has_partner | options[seat] & may_share)
                if (left != options[other]).any():
                    options[other] = left
                    changed.add(other)
        return all(one.any() for one in options)
