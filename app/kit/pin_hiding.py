"""Moves the ends of the automatic dowels under cover, and takes no pin from a joint that needs it.

It starts from dowels that were placed with no thought of their ends, and keeps a change only if fewer ends
show and no joint is worse off. Placing them hidden from the start could promise neither.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from app.kit.blanks import Blank, Joint, Tick
from app.kit.cover import Cover
from app.kit.drilling import Drilling, Points, Rod, distances
from app.kit.pin_placing import ROUNDS, Placer
from app.kit.pin_rooms import Room, Rooms

# An end that shows costs more than any length of dowel gains, but less than a pin that a joint loses.
_BARE_WEIGHT = 1e4


class Hider(Placer):
    def __init__(self, drilling: Drilling, rooms: Rooms, cover: Cover, tick: Tick) -> None:
        super().__init__(drilling, rooms, tick)
        self._cover = cover
        self._hidden: dict[Joint, list[Room]] = {}
        # Rooms are a little smaller than the true shapes, so a joint may have a pin that its room lacks.
        for joint in dict.fromkeys(joint for rod in drilling.rods for joint in rod.joints):
            self._wanted[joint] = max(self._wanted.get(joint, 0), min(len(drilling.in_joint(joint)), 2))

    def place(self) -> dict[Joint, int]:
        before = set(self._drilling.rods)
        for _ in range(ROUNDS):
            if not sum(self._tuck(joint) for joint in self._trim_all()):
                break
        if before != set(self._drilling.rods):
            self._trim_all()
            self._tidy()
            self._trim_all()
        return self._short_joints()

    def _trim_all(self) -> list[Joint]:
        """Trims the dowels at every joint where an end shows, and returns those joints."""
        showing = {joint for rod in self._drilling.rods for joint in self._showing(rod)}
        joints = [joint for joint in self._turns if joint in showing]
        for joint in joints:
            self._trim(joint)
        return joints

    def _trim(self, joint: Joint) -> None:
        """Shortens by one piece each dowel that shows at this joint, unless the joint needs its pin."""
        rods, points, bare = list(self._drilling.in_joint(joint)), self._pins_of(joint), self._bare(joint)
        kept = bare == 0
        for _ in range(min(self._wanted[joint], len(rods)) - int(kept.sum())):
            spans = distances(points, points[kept] if kept.any() else points.mean(axis=0)[None]).max(axis=1)
            kept[np.lexsort((-spans.round(3), bare, kept))[0]] = True
        for rod in compress(rods, ~kept):
            self._tick()
            self._swap([rod], rod.without(joint))

    def _tuck(self, joint: Joint) -> bool:
        """Moves the joint's pins under cover. The first tries move whole dowels, which keeps them few."""
        gained = False
        while self._bare(joint).sum() > self._least_bare(joint):
            showing = list(compress(self._drilling.in_joint(joint), self._bare(joint)))
            ways = [
                *(([rod], []) for rod in showing),
                (self._in_the_way(joint), []),
                *(([rod], rod.without(joint)) for rod in showing),
            ]
            if not any(self._replace(joint, *way) for way in ways):
                break
            gained = True
        return gained

    def _replace(self, joint: Joint, pulled: list[Rod], rests: list[Rod]) -> bool:
        """Cuts `pulled` down to `rests` and places anew, this joint first. Undone if no fewer ends show."""
        lacks = {one: self._lack(one) for rod in pulled for one in rod.joints}
        self._swap(pulled, rests)
        new = rests + self._fill(joint)
        new += self._serve(one for one, lack in lacks.items() if self._lack(one) > lack)
        before, after = (sum(len(self._showing(rod)) for rod in rods) for rods in (pulled, new))
        if after < before and all(self._lack(one) <= lack for one, lack in lacks.items()):
            return True
        self._swap(new, pulled)
        return False

    def _showing(self, rod: Rod) -> list[Joint]:
        """The joint at each end of the dowel that shows."""
        self._tick()
        return [rod.joints[0 if blank is rod.blanks[0] else -1] for blank, _ in self._cover.exposed(rod)]

    def _bare(self, joint: Joint) -> NDArray[np.int64]:
        """How many ends show at each of the joint's pins."""
        return self._cover.bare_ends(joint, self._pins_of(joint))

    def _least_bare(self, joint: Joint) -> int:
        """The fewest ends that can show at this joint while it keeps the pins that it needs."""
        self._tick()
        count = self._wanted[joint] - self._lack(joint)
        return sum(max(0, count - room.capacity(self._clearance)) for room in self._hidden_rooms(joint)[1:])

    def _hidden_rooms(self, joint: Joint) -> list[Room]:
        if joint not in self._hidden:
            self._hidden[joint] = self._cover.rooms_within(joint, self._rooms[joint])
        return self._hidden[joint]

    def _trial_rooms(self, joint: Joint) -> list[Room]:
        """The joint's whole room, and the part of it that is hidden on both sides, or else on one."""
        whole = self._rooms[joint]
        smaller = [one for one in self._hidden_rooms(joint) if 0 < one.area.area < 0.99 * whole.area.area]
        return [whole, *smaller[:1]]

    def _costs(self, joint: Joint, points: Points) -> NDArray[np.float64]:
        return _BARE_WEIGHT * self._cover.bare_ends(joint, points).astype(float)

    def _passes(self, joint: Joint, points: Points, upward: bool) -> NDArray[np.bool_]:
        """A dowel goes on to where it would show only for a joint that cannot have its pins under cover."""
        beyond = joint.upper.layer + 1 if upward else joint.lower.layer - 1
        shows = self._cover.shows(beyond, points)
        if shows.any() and self._lack(joint):
            hidden = self._hidden_rooms(joint)[1 + upward].capacity(self._clearance)
            if hidden + self._cover.shows(beyond, self._pins_of(joint)).sum() < self._wanted[joint]:
                return np.ones(len(points), bool)
        return ~shows

    def _longest(self, rod: Rod) -> Sequence[Blank]:
        """The dowel's longest run, less any new end piece at which it would show."""
        if len(run := super()._longest(rod)) <= len(rod.blanks):
            return run
        bare = [blank for blank, _ in self._cover.exposed(Rod(rod.point, tuple(run)))]
        return [blank for blank in run if blank not in bare or blank in rod.blanks]
