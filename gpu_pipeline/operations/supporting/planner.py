"""Plans one site's supports: the user's tips, the automatic ones, and mending after a check."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.geometry.struts import Struts
from gpu_pipeline.model.supports import ROLES, PlacedTip, SupportTree, Tip, Unsupportable
from gpu_pipeline.operations.loads import MOST_LOAD, Overload
from gpu_pipeline.operations.supporting.balancing import Balancer
from gpu_pipeline.operations.supporting.covering import cover
from gpu_pipeline.operations.supporting.proof import Spots
from gpu_pipeline.operations.supporting.raft import raft_under
from gpu_pipeline.operations.supporting.routing import REASONS, Route, Router, Strut
from gpu_pipeline.operations.supporting.site import Site
from gpu_pipeline.operations.supporting.surroundings import Surroundings
from gpu_pipeline.operations.supporting.tips import Tips
from gpu_pipeline.operations.supporting.trees import struts_of

EDIT_RADIUS = 0.8
"""An edit replaces or removes the nearest automatic tip within this distance."""

_MOST_NEARBY = 12
# A strut's least radius: this share of its shift from layer to layer, and these millimetres.
_RADIUS_PER_SHIFT, _SPARE_RADIUS = 0.6, 0.05
# Mending aims this far under the load that the check allows.
_SAFE_LOAD = 0.8 * MOST_LOAD


class Findings(NamedTuple):
    islands: Spots
    overhangs: Spots
    """What lies beyond the reach."""
    overloads: Sequence[tuple[int, Overload]]
    """Each with its body."""


class Planner:
    def __init__(self, site: Site, surroundings: Surroundings, wall: float) -> None:
        self.site, self._around = site, surroundings
        at_rims = Router(site, surroundings.at_rims(), wall) if site.parts.drilled else None
        self._tips = Tips(site, Router(site, surroundings, wall), at_rims)
        self.refused: list[Unsupportable] = []
        """The user's tips that have no route."""
        self.plugs: Struts = np.empty((0, 2, 4))
        self._tree: SupportTree | None = None

    def keep_planned(self, given: Sequence[tuple[int, Tip]]) -> None:
        """The given tips are in the coordinates of the layers, each with its position in the setting."""
        for position, tip in given:
            if tip.action == "plan" and (route := self._route_of(position, tip)):
                self._tips.keep(route)

    def plan(self) -> None:
        """Adds the automatic tips for reach, load and stance. The islands must have theirs already."""
        if self.site.strength:
            cover(self._tips)
            self._balancer.share_load()
            self._balancer.steady()
            self._tree = None

    @property
    def routes(self) -> list[Route]:
        return self._tips.routes

    def mend_overhangs(self, spots: Spots) -> bool:
        """Says whether a tip was added."""
        self._hold_overhangs(spots, since=(count := len(self.routes)))
        return self._changed_since(count)

    def mend(self, findings: Findings) -> bool:
        """Adds tips for the islands and overloads. Says whether any was added."""
        if not (strength := self.site.strength):
            return False
        count = len(self._tips.routes)
        self.hold_islands(findings.islands)
        for body, load in findings.overloads:
            lacking = (load.area / _SAFE_LOAD - load.cut_area) / (math.pi * strength.tip**2 / 4)
            self._balancer.relieve(body, range(load.cut_layer, load.layer + 1), math.ceil(lacking))
        return self._changed_since(count)

    def edit(self, given: Sequence[tuple[int, Tip]]) -> bool:
        """Adds and removes the user's tips. It comes last, so that no other moves. Says if there were any."""
        edits, routes = [one for one in given if one[1].action != "plan"], self._tips.routes
        # A tip that was moved a little has left a mark, which must be the one that takes it away.
        for position, tip in sorted(edits, key=lambda one: one[1].action != "remove"):
            route = self._route_of(position, tip) if tip.action == "add" else None
            if route is None and tip.action == "add":
                continue
            apart = [math.dist(one.contact, tip.point) if one.position is None else np.inf for one in routes]
            if apart and min(apart) <= EDIT_RADIUS:
                del routes[int(np.argmin(apart))]
            routes += [route] if route else []
        if edits:
            self._tree, self.plugs = None, self.plugs[:0]
        return bool(edits)

    def hold_islands(self, islands: Spots, edges: Spots | None = None) -> None:
        """`edges` lie along slender islands, which the cells of the sweep may miss."""
        for point, layer in zip(islands.points, islands.layers.tolist(), strict=True):
            if not self._tips.is_at(point):
                self._tips.add_under_island(self._places_about(point, layer, 0.6, same_layer=True))
        if edges is not None:
            self._hold_overhangs(edges, since=0)

    def _hold_overhangs(self, spots: Spots, since: int) -> None:
        """Passes over the spots that are near a tip whose number is `since` or more."""
        _, firsts = np.unique((spots.points - self.site.corner).round(6) // 0.5, axis=0, return_index=True)
        for at in np.sort(firsts).tolist():
            assert self.site.strength
            point, near = spots.points[at], 0.8 * self.site.strength.reach
            if not self._tips.has_one_near(point, near, since):
                self._tips.add(self._places_about(point, int(spots.layers[at]), near, same_layer=False))

    def reason_at(self, point: Vectors) -> str:
        return self._tips.reason_at(point)

    @property
    def tree(self) -> SupportTree:
        if self._tree is None:
            routes = self._tips.routes
            struts, feet = struts_of(self.site, self._around, routes)
            self._tree = SupportTree(
                self.site.bounds,
                tuple(map(_placed, routes)),
                _as_array(struts, self.site.call.settings.layer_height),
                np.array([ROLES.index(strut[0]) for strut in struts], np.uint8),
                raft_under(self.site, feet),
            )
        roles = np.append(self._tree.roles, np.full(len(self.plugs), ROLES.index("plug"), np.uint8))
        return replace(self._tree, struts=np.r_[self._tree.struts, self.plugs], roles=roles)

    @cached_property
    def _balancer(self) -> Balancer:
        return Balancer(self._tips)

    def _changed_since(self, count: int) -> bool:
        if is_changed := len(self._tips.routes) > count:
            self._tree, self.plugs = None, self.plugs[:0]
        return is_changed

    def _places_about(self, point: Vectors, layer: int, distance: float, *, same_layer: bool) -> Vectors:
        """The point, and then the nearest cells of the underside that are no higher."""
        layers = self.site.undersides[0]
        run = slice(*layers.searchsorted([layer if same_layer else layer - 10, layer + 1]))
        row = (point[1] - self.site.corner[1]) / self.site.pitch
        near = run.start + np.flatnonzero(
            np.abs(self.site.undersides[1][run] - row) <= distance / self.site.pitch
        )
        cells = self.site.points_of(*(one[near] for one in self.site.undersides))
        apart = np.linalg.norm(cells - point, axis=1).round(5)
        near = np.flatnonzero(apart < distance)
        near = near[np.argsort(apart[near], kind="stable")]
        return np.r_[point[None], cells[near[:: 1 + len(near) // _MOST_NEARBY]]]

    def _route_of(self, position: int, tip: Tip) -> Route | None:
        parts = self.site.parts
        contact = np.array([*tip.point[:2], parts.boundaries[parts.z.searchsorted(tip.point[2] - 1e-6)]])
        reasons = []
        for way in (way for router in self._tips.routers for way in (router.grounded, router.landed)):
            if isinstance(found := way(contact, tip.diameter, is_given=True), Route):
                return found._replace(position=position)
            reasons.append(found)
        self.refused.append(
            Unsupportable(tip.point, math.pi * tip.diameter**2 / 4, max(reasons, key=REASONS.index), position)
        )
        return None


def _as_array(struts: Sequence[Strut], layer_height: float) -> Struts:
    """In thick layers a leaning strut is widened, so that each section still overlaps the last."""
    ends = [(*lower.tolist(), low, *upper.tolist(), high) for _, lower, low, upper, high in struts]
    array: Struts = np.reshape(ends, (-1, 2, 4))
    x, y, z, _ = (array[:, 1] - array[:, 0]).T
    least = (_RADIUS_PER_SHIFT * layer_height * np.hypot(x, y) / z + _SPARE_RADIUS).round(4)
    array[:, :, 3] = np.maximum(array[:, :, 3], least[:, None])
    return array


def _placed(route: Route) -> PlacedTip:
    x, y, z = route.contact.round(9).tolist()
    return PlacedTip((x, y, z), route.diameter, route.position, route.is_permanent)
