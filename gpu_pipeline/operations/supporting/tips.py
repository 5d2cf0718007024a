"""The automatic tips of one site, as they are chosen."""

import numpy as np

from gpu_pipeline.arrays.ragged import Floats
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.operations.supporting.routing import NO_WAY, REASONS, Route, Router
from gpu_pipeline.operations.supporting.site import Site

NOT_ENOUGH = "The tips about it do not hold it, and it has room for no more."
LEAST_SPACING = 0.9
"""Closer tips would leave one long scar. Only an island's tip may be closer."""

FLECK_TIP, _SUNK_ENOUGH = 0.25, 0.11
# Once a place has failed, no other is tried in its cube of this side. A room is so many cubes wide.
_FAILURE_MM, _ROOM_CUBES = 0.6, 4
_MOST_TRIES = 4


class Tips:
    def __init__(self, site: Site, router: Router, at_rims: Router | None) -> None:
        """`at_rims` is the last resort, where there are drain holes."""
        self.site, self.routers = site, [router, *filter(None, [at_rims])]
        self.routes: list[Route] = []
        self._contacts = np.empty((0, 3))
        self._failures: dict[tuple[object, ...], tuple[Vectors, str]] = {}
        self._rooms: set[tuple[int, ...]] = set()

    def keep(self, route: Route) -> None:
        self.routes.append(route)
        self._contacts = np.r_[self._contacts, route.contact[None]]

    def spacings(self, points: Vectors, limit: float) -> Floats:
        """From each point to the nearest tip, up to the limit."""
        low, high = points.min(axis=0, initial=np.inf) - limit, points.max(axis=0, initial=-np.inf) + limit
        near = self._contacts[((self._contacts > low) & (self._contacts < high)).all(axis=1)]
        apart = points[:, None] - near
        return np.asarray(np.sqrt((apart * apart).sum(axis=2).min(axis=1, initial=limit * limit)).round(5))

    def is_at(self, point: Vectors) -> bool:
        """Whether a tip's sunk end holds the point already."""
        x, y, rise = (point - self._contacts).round(6).T
        return bool(((rise >= 0) & (rise < _SUNK_ENOUGH) & (np.hypot(x, y) < FLECK_TIP / 3)).any())

    def has_one_near(self, point: Vectors, distance: float, since: int) -> bool:
        """Only the tips from number `since` on count, and only if they are no higher than the point."""
        apart = (point - self._contacts[since:]).round(6)
        return bool(((apart[:, 2] >= 0) & (np.linalg.norm(apart, axis=1) < distance)).any())

    def add(self, places: Vectors, *, on_part: bool = True) -> Route | None:
        """Puts a tip at the first of the places that has a route. One to the ground wins."""
        assert self.site.strength
        places = places[self.spacings(places, LEAST_SPACING) >= LEAST_SPACING]
        return self._first_routed(places, self.site.strength.tip, remember=True, on_part=on_part)

    def add_under_island(self, places: Vectors) -> None:
        """Flecks may lie closer together than tips should, and then get finer ones."""
        assert self.site.strength
        usual = self.site.strength.tip
        diameter = FLECK_TIP if self.spacings(places[:1], LEAST_SPACING)[0] < LEAST_SPACING else usual
        for width in dict.fromkeys([diameter, FLECK_TIP]):
            if self._first_routed(places, width, remember=False):
                return

    def reason_at(self, point: Vectors) -> str:
        """Why the places that were tried about here got no tip."""
        near = (why for place, why in self._failures.values() if np.abs(place - point).max() < 1.5)
        return max(near, key=REASONS.index, default=NOT_ENOUGH)

    def _first_routed(
        self, places: Vectors, diameter: float, *, remember: bool, on_part: bool = True
    ) -> Route | None:
        every = enumerate(way for one in self.routers for way in (one.grounded, one.landed))
        ways = [(number, way) for number, way in every if on_part or number % 2 == 0]
        cubes = (((places - self.site.corner).round(6)) // _FAILURE_MM).astype(int).tolist()
        for number, way in ways:
            tries = 0
            for place, cube in zip(places, cubes, strict=True):
                # What has no way to the ground is in a room of the part, which is wider than one cube.
                room = tuple(one // _ROOM_CUBES for one in cube)
                if remember and ((number, *cube) in self._failures or (not number and room in self._rooms)):
                    continue
                if number > 1 and not self.routers[1].is_by_a_hole(place):
                    continue
                self.site.call.cancel.raise_if_cancelled()
                if isinstance(found := way(place, diameter), Route):
                    self.keep(found)
                    return found
                self._failures[number, *cube] = place, found
                if not number and found == NO_WAY:
                    self._rooms.add(room)
                if (tries := tries + 1) == _MOST_TRIES:
                    break
        return None
