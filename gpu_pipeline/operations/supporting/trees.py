"""Makes a site's struts from its routes: shares pillars among tips, and adds feet and braces."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.operations.supporting.routing import GROUND, THIN_RADIUS, Route, Strut
from gpu_pipeline.operations.supporting.site import Site, tree_of
from gpu_pipeline.operations.supporting.surroundings import GAP, Surroundings

_MOST_BRANCHES, _WIDEST_BRANCH, _LONGEST_BRANCH = 3, 4.0, 10.0
_WIDEST_IN_CAVITY = 6.0
_FOOT_HEIGHT, _FOOT_ON_RAFT, _FOOT_ON_PLATE = 1.0, 1.25, 1.5
# A pillar needs a neighbour above the first of these heights, and two above the second.
_BRACED_HEIGHTS = 15.0, 35.0
_BRACE_RADIUS, _BRACE_SPANS, _NEIGHBOURS_TRIED = 0.35, (1.6, 10.0), 6
# The longest stretch of a braced pillar that may be without a brace, and the distance to a prop.
_LONGEST_BARE, _PROP_SPAN = 15.0, 3.0
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(eq=False)
class _Pillar:
    top: Vectors
    bottom: float
    radius: float
    stands_on: int = GROUND
    is_confined: bool = False
    branches: int = 0
    neighbours: int = 0

    @property
    def height(self) -> float:
        return round(float(self.top[2] - self.bottom), 6)

    def has_room_for(self, route: Route) -> bool:
        """Two pillars that would fuse are better one, with a branch more."""
        is_close = round(math.dist(self.top[:2], route.top[:2]), 6) < _BRACE_SPANS[0]
        # Struts that stand on one body must not hold another.
        may_join = self.stands_on in (GROUND, route.stands_on) and not (self.is_confined or route.is_confined)
        return may_join and self.branches < _MOST_BRANCHES + is_close

    def at(self, height: float) -> Vectors:
        return np.array([self.top[0], self.top[1], height])


def struts_of(site: Site, around: Surroundings, routes: Sequence[Route]) -> tuple[list[Strut], Vectors]:
    """The struts, and (n, 2) places at which they stand on the ground."""
    struts = [strut for route in routes for strut in route.struts]
    # Tall pillars come first, so that short ones can branch from them.
    routes = sorted(routes, key=lambda route: (route.stands_on != GROUND, -round(route.neck[2], 6)))
    hosts: dict[int, _Pillar] = {}
    for number, (route, forks) in enumerate(zip(routes, _forks(around, routes), strict=True)):
        usable = (one for one in forks if one[0] in hosts and hosts[one[0]].has_room_for(route))
        host, fork = next(usable, (number, route.top))
        if host == number:
            hosts[number] = _Pillar(route.top, route.bottom, route.radius, route.stands_on, route.is_confined)
            # A foot on the part is narrower than its pillar, and carries one branch less.
            hosts[number].branches = route.stands_on != GROUND and not route.is_permanent
            struts += route.feet
        else:
            hosts[host].branches += 1
        struts.append(("branch", fork, route.radius, route.neck, route.radius))
    confined, pillars = ([one for one in hosts.values() if one.is_confined == flag] for flag in (True, False))
    struts += _braces(site, around, pillars)
    struts += [
        ("pillar", one.at(one.bottom), one.radius, one.top, one.radius) for one in (*pillars, *confined)
    ]
    standing = [pillar for pillar in (*pillars, *confined) if pillar.stands_on == GROUND]
    struts += _feet(site, around, standing)
    kept = [strut for strut in struts if strut[3][2] - strut[1][2] > 1e-6]
    return kept, np.reshape([pillar.top[:2] for pillar in standing], (-1, 2))


def _forks(around: Surroundings, routes: Sequence[Route]) -> list[list[tuple[int, Vectors]]]:
    """For each route, the earlier ones from whose pillars a branch can reach its neck, and from where."""
    found: list[list[tuple[int, Vectors]]] = [[] for _ in routes]
    if len(routes) < 2:
        return found
    necks, tops, radii, bottoms = map(
        np.array, zip(*((one.neck, one.top, one.radius, one.bottom) for one in routes), strict=True)
    )
    widest = np.array(
        [_WIDEST_IN_CAVITY if one.is_permanent else _WIDEST_BRANCH for one in routes]
    ) + np.linalg.norm((necks - tops)[:, :2], axis=1)
    longest = np.maximum(_LONGEST_BRANCH, np.linalg.norm(necks - tops, axis=1) + _WIDEST_BRANCH)
    near = tree_of(tops[:, :2]).query_ball_point(necks[:, :2], widest + 1e-6)
    guests, hosts = np.repeat(np.arange(len(routes)), list(map(len, near))), np.concatenate(near).astype(int)
    spans = np.linalg.norm((necks[guests] - tops[hosts])[:, :2], axis=1).round(6)
    forks = np.c_[tops[hosts, :2], np.minimum(necks[guests, 2] - 1.005 * spans, tops[hosts, 2] - 0.2)]
    may_do = (
        (hosts < guests)
        & (radii[hosts] >= radii[guests])
        & (forks[:, 2] >= bottoms[hosts] + _FOOT_HEIGHT / 2)
    )
    may_do &= np.hypot(spans, necks[guests, 2] - forks[:, 2]) <= longest[guests]
    order = np.lexsort((hosts, spans))
    if len(order := order[may_do[order]]):
        for at in order[around.are_clear(forks[order], necks[guests[order]], radii[guests[order]])].tolist():
            found[guests[at]].append((int(hosts[at]), forks[at]))
    return found


def _feet(site: Site, around: Surroundings, pillars: Sequence[_Pillar]) -> Iterator[Strut]:
    if not pillars:
        return
    bases = np.array([pillar.at(site.ground) for pillar in pillars])
    widest = _FOOT_ON_RAFT if site.has_raft else _FOOT_ON_PLATE
    # Feet that meet would leave dimples between them, which hold resin.
    room = tree_of(bases).query(bases, 2)[0][:, 1].round(5) / 2 - 0.1
    room = np.minimum(room, around.distances(bases, widest + GAP) - GAP)
    room = np.minimum(room, around.distances(bases + _UP * _FOOT_HEIGHT / 2, widest + GAP) - GAP)
    for pillar, base, radius in zip(pillars, bases, room.tolist(), strict=True):
        if radius > pillar.radius:
            yield "foot", base, radius, base + _UP * min(_FOOT_HEIGHT, pillar.height), pillar.radius


def _braces(site: Site, around: Surroundings, pillars: list[_Pillar]) -> list[Strut]:
    """Zigzags between tall pillars. One with no neighbour gets a prop, which is added to `pillars`."""
    struts, pairs = list[Strut](), set[tuple[int, int]]()
    places = np.reshape([one.top[:2] for one in pillars], (-1, 2))
    for number in sorted(range(len(pillars)), key=lambda number: -pillars[number].height):
        pillar = pillars[number]
        if not (wanted := sum(pillar.height > height for height in _BRACED_HEIGHTS)):
            break
        site.call.cancel.raise_if_cancelled()
        spans = np.linalg.norm(places - pillar.top[:2], axis=1).round(6)
        near = np.flatnonzero((spans >= _BRACE_SPANS[0]) & (spans <= _BRACE_SPANS[1]))
        nearest = near[np.argsort(spans[near], kind="stable")].tolist()
        for other in islice(
            (at for at in nearest if _shared_heights(pillar, pillars[at])), _NEIGHBOURS_TRIED
        ):
            if pillar.neighbours >= wanted:
                break
            if (other, number) not in pairs and (zigzag := _zigzag(around, pillar, pillars[other])):
                struts += zigzag
                pairs.add((number, other))
        for prop in (
            _props(site, around, pillar) if pillar.neighbours < wanted and pillar.stands_on == GROUND else ()
        ):
            is_apart = np.linalg.norm(places - prop.top[:2], axis=1).min() > _BRACE_SPANS[0]
            if is_apart and (zigzag := _zigzag(around, pillar, prop)):
                struts += zigzag
                pillars.append(prop)
                places = np.r_[places, prop.top[None, :2]]
                if pillar.neighbours >= wanted:
                    break
    return struts


def _shared_heights(pillar: _Pillar, other: _Pillar) -> tuple[float, float] | None:
    """The heights between which two pillars can be braced. None if too much of the first stays bare."""
    low, high = max(pillar.bottom, other.bottom) + _FOOT_HEIGHT, min(pillar.top[2], other.top[2]) - 0.5
    is_enough = (
        max(pillar.top[2] - high, low - pillar.bottom) <= _LONGEST_BARE and high - low >= _BRACE_SPANS[0]
    )
    return (low, high) if is_enough and pillar.stands_on == other.stands_on else None


def _zigzag(around: Surroundings, pillar: _Pillar, other: _Pillar) -> list[Strut]:
    """Counts the two as neighbours, if enough of it is clear of the part."""
    if (shared := _shared_heights(pillar, other)) is None:
        return []
    # Braces between close pillars are steeper, so that there are no more of them than between others.
    rise = max(1.005 * math.dist(pillar.top[:2], other.top[:2]), min(4.0, shared[1] - shared[0]))
    heights = shared[1] - rise * np.arange(int((shared[1] - shared[0]) / rise + 1e-6) + 1)
    if len(heights) < 2:
        return []
    joints = np.array([(other if turn % 2 else pillar).at(height) for turn, height in enumerate(heights)])
    radius = min(_BRACE_RADIUS, max(pillar.radius, THIN_RADIUS))
    kept = np.flatnonzero(around.are_clear(joints[1:], joints[:-1], radius))
    held = np.r_[pillar.top[2], np.c_[heights[kept], heights[kept + 1]].ravel(), pillar.bottom]
    if -np.diff(held).min() > _LONGEST_BARE:
        return []
    pillar.neighbours += 1
    other.neighbours += other.top[2] - shared[1] <= _LONGEST_BARE
    return [("brace", joints[at + 1], radius, joints[at], radius) for at in kept.tolist()]


def _props(site: Site, around: Surroundings, pillar: _Pillar) -> Iterator[_Pillar]:
    """Pillars beside this one that hold nothing but it. They end where its last brace begins."""
    angles = np.array([0, 2, 4, 6, 1, 3, 5, 7]) * math.pi / 4
    for drop in (_PROP_SPAN, _LONGEST_BARE - 2):
        tops = pillar.top + np.c_[_PROP_SPAN * np.cos(angles), _PROP_SPAN * np.sin(angles), np.full(8, -drop)]
        for top in tops[around.are_clear(tops, tops * (1, 1, 0) + _UP * site.ground, pillar.radius)]:
            yield _Pillar(top, site.ground, pillar.radius)
