"""Places dowels automatically.

Finding the fewest dowels is a covering problem, so this is greedy. The tightest joints choose first, since
they have the least choice, and a dowel that fits them mostly goes on through their roomier neighbours. A
joint that then finds its room taken pulls the dowels in its way and chooses before them, if that leaves the
kit better off. If it is still short, the pins around it are shifted together.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
import shapely
from numpy.typing import NDArray

from app.kit.blanks import Blank, Joint, Tick
from app.kit.drilling import Drilling, Points, Rod, box_of, distances, points_of
from app.kit.indexed import FEW, Box, grown
from app.kit.pin_rooms import Room, Rooms
from app.kit.pin_shifting import make_way

# Shares of a joint's reach. Pins closer than the first let it turn, and more than the second gains little.
_LEAST_SPREAD, _AMPLE_SPREAD = 0.25, 0.6
ROUNDS = 3
# In squares of the spacing between holes. Two holes cannot crowd a room that is larger.
_TIGHT_AREA = 10
# A pin that a joint loses costs more than any length of dowel gains.
_HARM_WEIGHT = 1e6

Walk = list[tuple[Joint, NDArray[np.int64]]]
"""The joints that dowels at some points would go through, each with the positions of its points."""


class Placer:
    def __init__(self, drilling: Drilling, rooms: Rooms, tick: Tick) -> None:
        self._drilling, self._clearance, self._tick = drilling, drilling.clearance, tick
        self._blank_rooms, of_joints = rooms
        self._rooms = dict(sorted(of_joints.items(), key=lambda item: round(item[1].reach, 1)))
        self._wanted = {joint: room.capacity(self._clearance) for joint, room in self._rooms.items()}
        # Room for two comes first: a lone pin in its middle would leave none for a second.
        self._turns = {
            joint: turn
            for turn, joint in enumerate(sorted(self._rooms, key=lambda joint: -self._wanted[joint]))
        }

    def place(self) -> dict[Joint, int]:
        """Returns the joints that other holes leave short of pins, each with the number that it wants."""
        self._serve(self._rooms)
        for _ in range(ROUNDS):
            if not sum(self._retry(joint) for joint in self._turns if self._lack(joint)):
                break
        for joint in self._turns:
            for _ in range(self._lack(joint)):
                if not make_way(joint, self._drilling, self._rooms, self._wanted, self._tick):
                    break
        self._tidy()
        return self._short_joints()

    def _short_joints(self) -> dict[Joint, int]:
        return {joint: count for joint, count in self._wanted.items() if self._lack(joint)}

    def _tidy(self) -> None:
        for joint in reversed(self._rooms):
            self._spread(joint)
        self._prune()
        self._serve(self._rooms)
        self._lengthen()

    def _swap(self, old: Iterable[Rod], new: Iterable[Rod]) -> None:
        for rod in old:
            self._drilling.take(rod)
        for rod in new:
            self._drilling.put(rod)

    def _in_the_way(self, joint: Joint) -> list[Rod]:
        """The dowels in the joint's two pieces that take some of its room."""
        room, spacing = self._rooms[joint], self._clearance.from_hole
        near = self._drilling.beside(joint, room.box)
        return [rod for rod in near if room.area.distance(shapely.Point(rod.point)) < spacing]

    def _lack(self, joint: Joint) -> int:
        return max(0, self._wanted.get(joint, 0) - len(self._drilling.in_joint(joint)))

    def _is_narrow(self, joint: Joint) -> bool:
        """Whether the joint's pins are too close for its size. Many pins hold it wherever they are."""
        rods = self._drilling.in_joint(joint)
        if not 2 <= len(rods) <= FEW or joint not in self._rooms:
            return False
        least = _LEAST_SPREAD * self._rooms[joint].reach
        return all(math.dist(one.point, other.point) < least for one, other in combinations(rods, 2))

    def _pins_of(self, joint: Joint) -> Points:
        return points_of(self._drilling.in_joint(joint))

    def _serve(self, joints: Iterable[Joint]) -> list[Rod]:
        turns = sorted(self._turns.keys() & set(joints), key=self._turns.__getitem__)
        return [rod for joint in turns for rod in self._fill(joint)]

    def _fill(self, joint: Joint) -> list[Rod]:
        """Gives the joint what it lacks, as far as other holes leave room."""
        if not self._lack(joint) or not len(points := self._free_points(joint)):
            return []
        walk, apart = self._walk(joint, points), distances(points, points)
        gains, comforts = self._gains(walk, points), self._comforts(joint, points)
        costs = self._costs(joint, points)
        if self._lack(joint) == 2 and apart.max() >= self._clearance.from_hole:
            scores = self._scores(joint, gains[:, None] + gains, apart, comforts[:, None] + comforts)
            scores -= self._harms(walk, points, 2) + costs[:, None] + costs
            scores[apart < self._clearance.from_hole] = -np.inf
            chosen = divmod(int(scores.argmax()), len(points))
            return [self._put(walk, points, position) for position in chosen]
        spans = distances(points, self._pins_of(joint)).max(axis=1, initial=0)
        scores = self._scores(joint, gains, spans, comforts) - self._harms(walk, points, 1).diagonal() - costs
        return [self._put(walk, points, int(scores.argmax()))]

    def _retry(self, joint: Joint) -> bool:
        """Lets the joint choose before the dowels in its two pieces. False if that is no better."""
        self._swap(pulled := self._in_the_way(joint), [])
        new = self._fill(joint) + self._serve(one for rod in pulled for one in rod.joints)
        gained = Counter(one for rod in new for one in rod.joints)
        gained.subtract(one for rod in pulled for one in rod.joints)
        if sum(self._loss(one) - self._loss(one, count) for one, count in gained.items()) < 0:
            return True
        self._swap(new, pulled)
        return False

    def _loss(self, joint: Joint, fewer: int = 0) -> int:
        """The cost of the joint's lack of pins, if it had `fewer`. A lack counts double where two fit."""
        wanted = self._wanted.get(joint, 0)
        return max(0, wanted - len(self._drilling.in_joint(joint)) + fewer) * wanted

    def _spread(self, joint: Joint) -> None:
        if not self._is_narrow(joint):
            return
        points = self._free_points(joint)
        points = points[self._costs(joint, points) == 0]
        spans = distances(points, self._pins_of(joint)).max(axis=1)
        if (is_far := spans >= _LEAST_SPREAD * self._rooms[joint].reach).any():
            walk = self._walk(joint, points := points[is_far])
            scores = self._scores(
                joint, self._gains(walk, points), spans[is_far], self._comforts(joint, points)
            )
            self._put(walk, points, int(scores.argmax()))

    def _prune(self) -> None:
        """Takes out the dowels that later ones made needless, the shortest first."""
        for rod in sorted(self._drilling.rods, key=lambda rod: len(rod.blanks)):
            self._tick()
            before = [(self._lack(joint), self._is_narrow(joint)) for joint in rod.joints]
            self._drilling.take(rod)
            if before != [(self._lack(joint), self._is_narrow(joint)) for joint in rod.joints]:
                self._drilling.put(rod)

    def _lengthen(self) -> None:
        """Extends each dowel into room that pulled ones left, and checks its walls on the true shapes."""
        for rod in sorted(self._drilling.rods, key=lambda rod: -len(rod.blanks)):
            self._tick()
            self._drilling.take(rod)
            if len(run := self._longest(rod)) > 1:
                self._drilling.put(Rod(rod.point, tuple(run)))

    def _longest(self, rod: Rod) -> Sequence[Blank]:
        return self._drilling.longest_run(rod.blanks[0], rod.point)

    def _trial_rooms(self, joint: Joint) -> list[Room]:
        return [self._rooms[joint]]

    def _costs(self, joint: Joint, points: Points) -> NDArray[np.float64]:
        """The cost of a pin at each point, whatever other pins there are. `Hider` overrides it."""
        return np.zeros(len(points))

    def _passes(self, joint: Joint, points: Points, upward: bool) -> NDArray[np.bool_]:
        """Which dowels may go on through this joint, given that they have room. `Hider` overrides it."""
        return np.ones(len(points), bool)

    def _free_points(self, joint: Joint) -> Points:
        self._tick()
        holes = {rod.point for rod in self._drilling.beside(joint, self._rooms[joint].box)}
        rooms = self._trial_rooms(joint)
        points = np.concatenate(
            [room.without(sorted(holes), self._clearance).trial_points() for room in rooms]
        )
        return points[self._takes(joint.lower, points) & self._takes(joint.upper, points)]

    def _takes(self, blank: Blank, points: Points) -> NDArray[np.bool_]:
        is_inside = shapely.contains_xy(self._blank_rooms[blank], *points.T)
        return np.asarray(is_inside & self._drilling.are_clear(blank, points))

    def _walk(self, joint: Joint, points: Points) -> Walk:
        start = joint, np.arange(len(points))
        return [start, *self._onward(start, points, True), *self._onward(start, points, False)]

    def _onward(
        self, start: tuple[Joint, NDArray[np.int64]], points: Points, upward: bool
    ) -> Iterator[tuple[Joint, NDArray[np.int64]]]:
        front, box = {start[0].upper if upward else start[0].lower: start[1]}, box_of(points)
        while front:
            self._tick()
            reached: dict[Blank, NDArray[np.int64]] = {}
            for blank, positions in front.items():
                for joint in self._near(blank.joints_near(box, upward), box, 0):
                    beyond = joint.upper if upward else joint.lower
                    through = positions[self._takes(beyond, points[positions])]
                    if len(through := through[self._passes(joint, points[through], upward)]):
                        reached[beyond] = np.append(reached.get(beyond, through[:0]), through)
                        yield joint, through
            front = reached

    def _near(self, joints: Iterable[Joint], box: Box, distance: float) -> list[Joint]:
        return [one for one in joints if one in self._rooms and self._rooms[one].is_near(box, distance)]

    def _gains(self, walk: Walk, points: Points) -> NDArray[np.float64]:
        """Mostly how many joints in need a dowel at each point would serve, and a little how long it is."""
        gains = np.zeros(len(points))
        for joint, positions in walk:
            gains[positions] += 1 if self._lack(joint) or self._is_narrow(joint) else 0.1
        return gains

    def _harms(self, walk: Walk, points: Points, count: int) -> NDArray[np.float64]:
        """(n, n): the pins that tight joints would lose to dowels at two points. The diagonal is for one."""
        spacing, served = self._clearance.from_hole, dict(walk)
        holed: defaultdict[Blank, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(points), bool))
        for joint, positions in walk:
            holed[joint.lower][positions] = holed[joint.upper][positions] = True
        harms = np.zeros((len(points), len(points)))
        box = box_of(points)
        joints = dict.fromkeys(one for blank in holed for one in blank.joints_around(grown(box, spacing)))
        for joint in self._near(joints, box, spacing):
            if not self._lack(joint) or self._rooms[joint].area.area > _TIGHT_AREA * spacing**2:
                continue
            through = np.bincount(served.get(joint, np.empty(0, int)), minlength=len(points))
            if count * through.min() >= self._lack(joint):
                continue
            self._tick()
            probes = self._rooms[joint].probes
            for blank in joint.lower, joint.upper:
                probes = probes[self._drilling.are_clear(blank, probes)]
            is_hit = holed[joint.lower] | holed[joint.upper]
            stay_free = ((distances(points, probes) >= spacing) | ~is_hit[:, None]).astype(np.float32)
            one, other = np.nonzero(np.triu(distances(probes, probes) >= spacing))
            pairs_free = stay_free[:, one] * stay_free[:, other]
            possible = through[:, None] + (count - 1) * through
            possible = possible + (stay_free @ stay_free.T > 0) + (pairs_free @ pairs_free.T > 0)
            harms += np.maximum(self._lack(joint) - possible, 0) * self._wanted[joint]
        return harms * _HARM_WEIGHT

    def _comforts(self, joint: Joint, points: Points) -> NDArray[np.float64]:
        """From 0 to 1: how much more than the least wall a hole would have."""
        spare = shapely.distance(self._rooms[joint].area.boundary, shapely.points(points))
        return np.asarray(np.minimum(spare / self._clearance.from_outline, 1))

    def _scores(
        self,
        joint: Joint,
        gains: NDArray[np.float64],
        spans: NDArray[np.float64],
        comforts: NDArray[np.float64],
    ) -> NDArray[np.float64]:
        """Length decides, unless the pins would be too close. Spread and then wall settle ties."""
        shares = spans / max(self._rooms[joint].reach, self._clearance.from_hole)
        weights = np.clip(shares / _LEAST_SPREAD, 0.1, 1)
        ties = 0.06 * np.minimum(shares / _AMPLE_SPREAD, 1) + 0.01 * comforts + 0.001 * shares
        return np.asarray(gains * weights + ties).round(5)

    def _put(self, walk: Walk, points: Points, position: int) -> Rod:
        joints = sorted(
            (one for one, through in walk if position in through), key=lambda one: one.lower.layer
        )
        x, y = points[position].tolist()
        self._drilling.put(rod := Rod((x, y), (joints[0].lower, *(one.upper for one in joints))))
        return rod
