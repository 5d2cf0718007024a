"""Fits a tip to a place, and finds its way down: to the ground if it can, and else onto the part."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.model.supports import STRENGTHS
from gpu_pipeline.operations.supporting.site import Site
from gpu_pipeline.operations.supporting.surroundings import CLEARANCE, GAP, Surroundings

NO_ROOM = "No tip fits there."
TOO_LOW = "It is too near the plate for a tip."
OFF_SCREEN = "It is not on the screen."
NO_WAY = "No strut has a way down from there."
NOT_REMOVABLE = "A support there could not be removed."
WOULD_WELD = "A support there would join bodies that are apart."
MARKED = "The face is marked to stay free."
REASONS = (NO_ROOM, NO_WAY, TOO_LOW, OFF_SCREEN, WOULD_WELD, NOT_REMOVABLE, MARKED)
"""Why a place has no tip. Where several reasons apply, the latest in this list is told."""

Strut = tuple[str, Vectors, float, Vectors, float]
"""Its role, its lower end and radius, and its upper end and radius."""

GROUND = -1
THIN_RADIUS = 0.3
_HEAD_LENGTHS, _SHORTEST_HEAD, _SUNK = (3.0, 1.6), 0.4, 0.3
# Where a head is tested, as shares of its length.
_HEAD_SHARES = np.array([0.16, 0.3, 0.48, 0.65, 0.83, 1.0])
# A head may touch the part up to the first of these distances from its contact, and is clear at the second.
_LEAVING, _LEAVING_LATE = (0.35, 1.45), (0.75, 1.5)
_NEAR_CONTACT = np.array([[-_SUNK], [0.45], [0.9], [1.35]])
_STOUT_TIP, _STOUT_RADIUS = 1.0, 0.7
_LANDING_FACTOR, _LEAST_SPAN, _GRIP = 1.5, 1.0, 2.0
_RUN_STEP, _LONGEST_RUN = 0.3, 9.9
_MOST_WAYS, _HEADS_TRIED = 10, 3
_ENDS_AT_ONCE, _MOST_ENDS, _MOST_LANDINGS = 6, 36, 13
_UP = np.array([0.0, 0.0, 1.0])


def _ring(lean: float, count: int) -> Vectors:
    angles, lean = np.arange(count) * 2 * math.pi / count, math.radians(lean)
    return np.c_[
        math.sin(lean) * np.cos(angles), math.sin(lean) * np.sin(angles), np.full(count, -math.cos(lean))
    ]


_WAYS = np.r_[[-_UP], _ring(22, 6), _ring(44.9, 12)]
_LEAN_PENALTY = 1 + _WAYS[:, 2]
# (runs, directions, 3): from a neck to the lower end of each branch that is tried.
_BRANCHES = np.arange(_RUN_STEP, _LONGEST_RUN, _RUN_STEP)[:, None, None] * math.sqrt(2) * _ring(44.9, 12)


class Route(NamedTuple):
    contact: Vectors
    diameter: float
    struts: tuple[Strut, ...]
    """The struts of the tip itself."""
    neck: Vectors
    """The lower end of the tip."""
    radius: float
    """The radius of the struts below the neck."""
    top: Vectors
    """Where its pillar begins: at the neck, or at the end of a branch."""
    bottom: float
    """The height at which that pillar ends."""
    landing: Vectors | None = None
    """Where it stands on the part, if it does."""
    feet: tuple[Strut, ...] = ()
    """The struts between the landing and the pillar."""
    stands_on: int = GROUND
    """`GROUND`, or the number of the body that it lands on."""
    is_permanent: bool = False
    is_confined: bool = False
    """Whether it may have no branches or braces, which would keep it from being pulled out of an opening."""
    position: int | None = None
    """Its index in the setting `tips`."""

    def moved(self, by: Vectors) -> "Route":
        """The same route, shifted sideways."""
        struts, feet = (
            tuple((role, lower + by, low, upper + by, high) for role, lower, low, upper, high in own)
            for own in (self.struts, self.feet)
        )
        return self._replace(
            contact=self.contact + by,
            struts=struts,
            feet=feet,
            neck=self.neck + by,
            top=self.top + by,
            landing=None if self.landing is None else self.landing + by,
        )


class _Head(NamedTuple):
    way: Vectors
    neck: Vectors
    radius: float


class Router:
    """Each route has a pillar of its own, and depends on no other."""

    def __init__(self, site: Site, surroundings: Surroundings, wall: float) -> None:
        """`wall` is the thinnest of any hollowing."""
        self._site, self._around, self._wall = site, surroundings, wall
        self._strength = site.strength or STRENGTHS["medium"]

    def grounded(self, contact: Vectors, diameter: float, *, is_given: bool = False) -> Route | str:
        """A route to the ground, or why there is none. One that `is_given` by the user is refused less."""
        if refusal := None if is_given else self._refusal(contact, diameter):
            return refusal
        if self._is_in_cavity(contact):
            return NO_WAY
        ground, blocked = self._site.ground, list[_Head]()
        if contact[2] - ground < _SHORTEST_HEAD:
            return TOO_LOW
        for head in self._heads(contact, diameter, self._radius_for(diameter), contact[2] - ground):
            if self._may_reach_ground(head.neck) and self._reach_ground(head.neck[None], head.radius)[0]:
                return self._if_removable(self._route(contact, diameter, head, head.neck, ground), is_given)
            blocked.append(head)
            # No other head gets out from so far over the part.
            if len(blocked) == 1 and not self._may_reach_ground(contact + _HEAD_LENGTHS[0] * _WAYS).any():
                break
        for head in blocked[:1] + [one for one in blocked if one.radius < blocked[0].radius][:1]:
            if (top := self._branch_to_ground(head)) is not None:
                return self._if_removable(self._route(contact, diameter, head, top, ground), is_given)
        return NO_WAY if blocked else NO_ROOM

    def _if_removable(self, route: Route, is_given: bool) -> Route | str:
        """Where no tool gets at it, a straight pillar can still be pulled out through a wide opening."""
        way, base = route.top - route.neck, route.top * (1, 1, 0) + _UP * route.bottom
        length = float(np.linalg.norm(way))
        # A strut that is gripped this far from its tip snaps off there.
        grip = route.neck + way * min(1, _GRIP / length) if length else route.neck - _UP * _GRIP
        if self._around.can_be_reached(grip) or (
            length and self._around.can_be_reached((route.neck + route.top) / 2)
        ):
            return route
        is_loose = (
            not length
            and self._around.are_clear(route.top[None] - _UP * _GRIP, base[None], route.radius + 1)[0]
        )
        return route._replace(is_confined=True) if is_loose or is_given else NOT_REMOVABLE

    def landed(self, contact: Vectors, diameter: float, *, is_given: bool = False) -> Route | str:
        """A route that stands on the part, or why there is none."""
        if refusal := None if is_given else self._refusal(contact, diameter):
            return refusal
        radius = self._radius_for(diameter)
        if is_permanent := self._is_in_cavity(contact):
            # A wider contact could come through the wall.
            diameter, radius = max(diameter, min(_STOUT_TIP, self._wall)), max(radius, _STOUT_RADIUS)
        floor = self._floor_under(contact)
        span = contact[2] - (self._site.ground if floor is None else floor[2])
        if span < _LEAST_SPAN:
            return self._post(contact, diameter, floor) if is_permanent else NO_ROOM
        if not (is_permanent or is_given or self._around.can_be_reached(contact - _UP * span / 2)):
            return NOT_REMOVABLE
        reason = NO_ROOM
        for head in islice(self._heads(contact, diameter, radius, span / 2, may_be_thin=not is_permanent), 4):
            for top in self._tops_near(head):
                found = self._landed_from(contact, diameter, head, top, is_free=is_given or is_permanent)
                if isinstance(found, Route):
                    return found._replace(is_permanent=is_permanent)
                reason = max(reason, found, key=REASONS.index)
        return self._post(contact, diameter, floor) if is_permanent else reason

    def is_by_a_hole(self, contact: Vectors) -> bool:
        return bool(self._around.to_holes(contact[None])[0] < _HEAD_LENGTHS[0])

    def _radius_for(self, diameter: float) -> float:
        return max(self._strength.pillar, 1.2 * diameter) / 2

    def _refusal(self, contact: Vectors, diameter: float) -> str | None:
        if self._around.is_marked(contact, diameter / 2):
            return MARKED
        if not self._around.is_on_screen(contact):
            return OFF_SCREEN
        if self._around.to_others(contact[None], diameter / 2 + GAP)[0] < diameter / 2 + CLEARANCE:
            return NO_ROOM
        near = self._site.bodies_near
        return WOULD_WELD if near and len(near(contact[None], diameter / 2 + GAP)) > 1 else None

    def _is_in_cavity(self, contact: Vectors) -> bool:
        return bool(self._site.are_in_cavity(contact[None])[0])

    def _heads(
        self, contact: Vectors, diameter: float, radius: float, room: float, *, may_be_thin: bool = True
    ) -> Iterator[_Head]:
        """The best first: along the normal, long and thick. None falls further than `room`."""
        if room < _SHORTEST_HEAD:
            return
        probe = min(1.3, room)
        probes = contact + probe * _WAYS
        is_outside = ~self._site.are_inside(probes)
        # Under a level face no other way can beat the first, which is straight down.
        if is_outside[0] and self._around.distances(probes[:1], probe)[0] > (1 - _LEAN_PENALTY[1]) * probe:
            necks = contact + min(_HEAD_LENGTHS[0], room) * _WAYS[:1]
            if self._cones_fit(contact, necks, diameter / 2, radius, _LEAVING)[
                0
            ] and not self._touches_another(contact, necks[0]):
                yield _Head(_WAYS[0], necks[0], radius)
        freedom = self._around.distances(probes, probe) / probe * is_outside
        ways = _WAYS[
            np.argsort(_LEAN_PENALTY - freedom, kind="stable")[
                : min(np.count_nonzero(freedom > 0.5), _MOST_WAYS)
            ]
        ]
        thin = max(THIN_RADIUS, diameter / 2) if may_be_thin else radius
        long, short = _HEAD_LENGTHS
        for length, back, leaving in dict.fromkeys(
            [(long, radius, _LEAVING), (short, radius, _LEAVING), (short, thin, _LEAVING_LATE)]
        ):
            found = 0
            # The first nearly always fits, so it is tried alone.
            for some in (ways[:1], ways[1:]):
                necks = contact + some * np.minimum(length, room / -some[:, 2])[:, None]
                for at in np.flatnonzero(self._cones_fit(contact, necks, diameter / 2, back, leaving)):
                    if (found := found + 1) <= _HEADS_TRIED and not self._touches_another(contact, necks[at]):
                        yield _Head(some[at], necks[at], back)

    def _cones_fit(
        self, contact: Vectors, necks: Vectors, radius: float, back: float, leaving: tuple[float, float]
    ) -> Flags:
        along = (necks - contact)[:, None] * _HEAD_SHARES[:, None]
        depths, radii = np.sqrt((along * along).sum(axis=2)), radius + (back - radius) * _HEAD_SHARES
        gaps = GAP * ((depths - leaving[0]) / (leaving[1] - leaving[0])).clip(0, 1)
        needed = np.minimum(radii + gaps, 0.68 * depths + 9 * (depths > leaving[1]))
        return np.asarray((self._around.distances(contact + along, back + GAP + 0.01) >= needed).all(axis=1))

    def _touches_another(self, contact: Vectors, neck: Vectors) -> bool:
        """Whether a head comes too near another body, where it is allowed near its own."""
        points = contact + (neck - contact) / math.dist(neck, contact) * _NEAR_CONTACT.clip(
            None, math.dist(neck, contact)
        )
        if (self._around.to_others(points, 1.0) < THIN_RADIUS + CLEARANCE).any():
            return True
        near = self._site.bodies_near
        return bool(near and near(points[1:], THIN_RADIUS + GAP) - near(contact[None], 2 * self._site.pitch))

    def _reach_ground(self, tops: Vectors, radius: float) -> Flags:
        ground = self._site.ground
        is_down = tops[:, 2] < ground + 1e-6
        return is_down | self._around.are_clear(tops, tops * (1, 1, 0) + _UP * ground, radius)

    @cached_property
    def _headroom(self) -> Floats:
        """For each cell and a border around them, the height of the lowest material about it."""
        site = self._site
        layers, rows, columns = site.undersides
        lowest = np.full((site.raster.rows + 8, 64 * site.raster.words + 8), np.inf)
        lowest[rows[::-1] + 4, columns[::-1] + 4] = site.parts.boundaries[layers[::-1]]
        for _ in range(3):
            lowest = np.minimum(np.minimum(lowest[:-2], lowest[2:]), lowest[1:-1])
            lowest = np.minimum(np.minimum(lowest[:, :-2], lowest[:, 2:]), lowest[:, 1:-1])
        lowest[[0, -1]] = lowest[:, [0, -1]] = np.inf
        return lowest

    def _may_reach_ground(self, tops: Vectors) -> Flags:
        """False where material is surely in the way, which is quick to tell."""
        cells = (((tops - self._site.corner)[..., 1::-1] / self._site.pitch).round(6) + 1.5).astype(int)
        cells = np.minimum(np.maximum(cells, 0), np.subtract(self._headroom.shape, 1))
        return np.asarray(self._headroom[cells[..., 0], cells[..., 1]] > tops[..., 2])

    def _branch_to_ground(self, head: _Head) -> Vectors | None:
        """The end of the shortest branch from which a pillar reaches the ground."""
        site, ends = self._site, head.neck + _BRANCHES
        may_do = self._may_reach_ground(ends) & (ends[..., 2] > site.ground + 0.5)
        may_do &= ~np.logical_or.accumulate(site.are_inside(ends.reshape(-1, 3)).reshape(may_do.shape))
        if not len(ways := np.flatnonzero(may_do.any(axis=0))):
            return None
        ends = ends[:, ways][may_do[:, ways] & self._open_branches(ends[:, ways], head.radius)][:_MOST_ENDS]
        for start in range(0, len(ends), _ENDS_AT_ONCE):
            some = ends[start : start + _ENDS_AT_ONCE]
            if (is_clear := self._reach_ground(some, head.radius)).any():
                return np.asarray(some[is_clear.argmax()])
        return None

    def _open_branches(self, ends: Vectors, radius: float) -> Flags:
        """For (runs, directions) of ends, whether the branch is clear as far as each."""
        needed = math.hypot(radius + GAP, _RUN_STEP / math.sqrt(2))
        return np.logical_and.accumulate(self._around.distances(ends, needed + 0.01) >= needed)

    def _tops_near(self, head: _Head) -> Iterator[Vectors]:
        yield head.neck
        ends = head.neck + _BRANCHES[:12, ::2]
        yield from ends[3::4][self._open_branches(ends, head.radius)[3::4]][:_MOST_LANDINGS]

    def _floor_under(self, point: Vectors) -> Vectors | None:
        """The nearest point of the site's material straight below."""
        column = self._site.column_at(point, 0, int(self._site.layers_at(point[2])))
        # The point's cell may have a little of the very material that is to be held.
        under = np.flatnonzero(column[:-1] & ~column[1:])
        return np.append(point[:2], self._site.parts.boundaries[under[-1] + 1]) if len(under) else None

    def _landed_from(
        self, contact: Vectors, diameter: float, head: _Head, top: Vectors, *, is_free: bool
    ) -> Route | str:
        if (floor := self._floor_under(top)) is None or top[2] - floor[2] < _SHORTEST_HEAD:
            return NO_WAY
        foot = min(max(_LANDING_FACTOR * diameter / 2, THIN_RADIUS), head.radius, max(diameter, 0.8) / 2)
        ankle = floor + _UP * min(2.0, top[2] - floor[2])
        if not self._cones_fit(floor, ankle[None], foot, head.radius, _LEAVING_LATE)[0]:
            return NO_WAY
        if top[2] - ankle[2] > 1e-6 and not self._around.are_clear(ankle[None], top[None], head.radius)[0]:
            return NO_WAY
        if self._around.to_others(floor[None], foot + GAP)[0] < foot + CLEARANCE:
            return NO_WAY
        if not is_free:
            if (near := self._site.bodies_near) and len(near(np.array([contact, floor]), foot + GAP)) > 1:
                return WOULD_WELD
            if self._around.is_marked(floor, foot):
                return MARKED
            if not self._around.can_be_reached((floor + contact) / 2):
                return NOT_REMOVABLE
        feet: tuple[Strut, ...] = (
            ("foot", floor, foot, ankle, head.radius),
            ("foot", floor - _UP * self._depth(floor, -1), foot, floor, foot),
        )
        bodies = self._site.bodies_near(floor[None], foot + GAP) if self._site.bodies_near else ()
        route = self._route(contact, diameter, head, top, float(ankle[2]))
        return route._replace(landing=floor, feet=feet, stands_on=min(bodies, default=0))

    def _post(self, contact: Vectors, diameter: float, floor: Vectors | None) -> Route | str:
        """In the cavity, where marks do not matter, a plain post will do if nothing finer fits."""
        if floor is None:
            return NO_WAY
        radius = diameter / 2
        points = np.linspace(floor, contact, int(contact[2] - floor[2]) + 2)
        if (self._around.to_others(points, radius + GAP + 0.01) < radius + GAP).any():
            return NO_WAY
        lower, upper = floor - _UP * self._depth(floor, -1), contact + _UP * self._depth(contact, 1)
        post: Strut = "pillar", lower, radius, upper, radius
        route = Route(contact, diameter, (post,), contact, radius, contact, contact[2], floor, stands_on=0)
        return route._replace(is_permanent=True, is_confined=True)

    def _route(self, contact: Vectors, diameter: float, head: _Head, top: Vectors, bottom: float) -> Route:
        depth = self._depth(contact, 1, -head.way[2])
        struts: tuple[Strut, ...] = (
            ("tip", head.neck, head.radius, contact, diameter / 2),
            ("tip", contact, diameter / 2, contact + head.way * depth / head.way[2], diameter / 2),
        )
        return Route(contact, diameter, struts, head.neck, head.radius, top, bottom)

    def _depth(self, contact: Vectors, way: int, upright: float = 1.0) -> float:
        """How far a contact sinks in, up or down: at least through a cut, and never through a thin wall."""
        site = self._site
        height = float(site.parts.boundaries[1] - site.parts.boundaries[0])
        layer, count = (
            int(site.parts.boundaries.searchsorted(contact[2] - 1e-6)),
            math.ceil(2 * _SUNK / height),
        )
        inward = site.column_at(contact, *sorted((layer, layer + way * count)))[::way]
        thickness = height * np.append(inward, False).argmin() * upright
        return max(min(_SUNK * upright, thickness / 2), 0.9 * height)
