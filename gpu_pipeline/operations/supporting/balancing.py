"""Adds tips until none carries too much, and until each body has three that are not in line."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, run_offsets
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.operations.supporting.routing import Route
from gpu_pipeline.operations.supporting.site import tree_of
from gpu_pipeline.operations.supporting.tips import FLECK_TIP, LEAST_SPACING, Tips

# A tip of 0.4 mm carries 11 mm² of layer.
_LOAD_PER_SQUARED_DIAMETER = 11 / 0.4**2
# Places are tried in every so many rows and columns of cells, and on walls in every so many levels.
_CELLS_APART, _LEVELS_APART = 2, 5
# Beyond this distance from all tips, one place is as good as another.
_WIDE_ENOUGH = 5.0
# What a millimetre of height, and a place at an edge or on a wall, count for in millimetres of that distance.
_HEIGHT_PENALTY, _EDGE_PENALTY, _WALL_PENALTY = 0.2, 0.7, 1.5
_MOST_FAILURES = 24
_JUST_BELOW = np.array([0, 0, 1e-4])
_WIDEST_STANCE, _STANCE_SHARE, _LEAST_SIZE = 2.0, 0.15, 1.5


class _Candidates(NamedTuple):
    points: Vectors
    layers: Indices
    polygons: Indices
    penalties: Floats


class Balancer:
    """A *stem* is a run of polygons that began with an island. A growing body is one or more joined stems."""

    def __init__(self, tips: Tips) -> None:
        self._tips, self._site = tips, tips.site

    @cached_property
    def _places(self) -> _Candidates:
        site = self._site
        layers, rows, columns = site.undersides
        chosen = (rows % _CELLS_APART == 0) & (columns % _CELLS_APART == 0)
        under = site.points_of(layers[chosen], rows[chosen], columns[chosen])
        walls, owners = site.walls
        cells = ((walls - site.corner) / site.pitch).round(3)
        thinned = (cells[:, 2].astype(int) % _LEVELS_APART == 0) & (cells[:, :2] % _LEVELS_APART == 0).any(
            axis=1
        )
        walls, owners = site.corner + cells[thinned].round(1) * site.pitch, owners[thinned]
        walls[:, 2] = site.parts.boundaries[site.parts.region.rings.ring_layers[owners]]
        order = np.lexsort(walls.T)
        points = np.r_[under, walls[order]]
        polygons = np.append(site.polygons_at(under, layers[chosen]), owners[order])
        at_edge = site.are_at_edge(layers[chosen], rows[chosen], columns[chosen])
        penalties = _HEIGHT_PENALTY * points[:, 2] + np.append(
            _EDGE_PENALTY * at_edge, np.full(len(walls), _WALL_PENALTY)
        )
        is_open = (polygons >= 0) & ~site.are_in_cavity(points)
        return _Candidates(
            points[is_open], site.layers_at(points[is_open, 2]), polygons[is_open], penalties[is_open]
        )

    @cached_property
    def _spacings(self) -> Floats:
        contacts = np.reshape([route.contact for route in self._tips.routes], (-1, 3))
        found = tree_of(contacts).query(self._places.points, distance_upper_bound=_WIDE_ENOUGH)[0]
        return np.asarray(np.minimum(found, _WIDE_ENOUGH).round(5))

    def _polygons_at(self, points: Vectors) -> Indices:
        """The polygon of each point. A point that misses the material takes that of the nearest wall."""
        site = self._site
        found = site.polygons_at(points, site.layers_at(points[:, 2]))
        if len(missed := np.flatnonzero(found < 0)):
            walls, owners = site.walls
            for at in missed.tolist():
                low, high = walls[:, 2].searchsorted(points[at, 2] + np.array([-2, 2]) * site.pitch)
                low, high = (low, high) if low < high else (0, len(walls))
                found[at] = owners[low + np.square(walls[low:high] - points[at]).sum(axis=1).argmin()]
        return found

    def share_load(self) -> None:
        site, routes = self._site, self._tips.routes
        ring_layers, (lowers, uppers) = site.parts.region.rings.ring_layers, site.pieces.links
        polygons = site.members[site.pieces.outer_of[site.members] == site.members]
        is_own = np.isin(uppers, polygons)
        below = defaultdict[int, list[int]](list)
        for lower, upper in zip(lowers[is_own].tolist(), uppers[is_own].tolist(), strict=True):
            below[upper].append(lower)
        held = defaultdict[int, list[tuple[Route, int]]](list)
        feet = [route.contact if route.landing is None else route.landing - _JUST_BELOW for route in routes]
        found = self._polygons_at(np.reshape([*(route.contact for route in routes), *feet], (-1, 3)))
        for route, polygon, foot in zip(routes, *found.reshape(2, -1).tolist(), strict=True):
            held[polygon].append((route, foot))

        stems = _Stems(len(ring_layers))
        numbers, areas = polygons.tolist(), site.pieces.areas[polygons].tolist()
        for start, stop in pairwise(run_offsets(ring_layers[polygons]).tolist()):
            site.call.cancel.raise_if_cancelled()
            layer = int(ring_layers[numbers[start]])
            for polygon in numbers[start:stop]:
                stems.enter(polygon, below.get(polygon, ()), is_on_plate=layer == 0)
                for route, foot in held.get(polygon, ()):
                    stems.hold(polygon, route, foot)
            loads = defaultdict[int, float](float)
            for polygon, area in zip(numbers[start:stop], areas[start:stop], strict=True):
                loads[stems.body_of(polygon)] += area
            for body, load in loads.items():
                if load > stems.strength_of(body) and load > stems.given_up.get(body, 0.1):
                    self._strengthen(stems, body, layer, load)

    def _strengthen(self, stems: "_Stems", body: int, layer: int, load: float) -> None:
        places = self._places
        is_own, failures = (places.layers <= layer) & stems.are_in(places.polygons, body), 0
        while load > stems.strength_of(body):
            scores = self._spacings - places.penalties
            at, route = self._add_best(is_own, scores, on_part=failures > _MOST_FAILURES // 2)
            if route:
                foot = (
                    -1 if route.landing is None else self._polygons_at(route.landing[None] - _JUST_BELOW)[0]
                )
                stems.hold(int(places.polygons[at]), route, int(foot))
            # A support that lands on this very body takes no load off it, so landings count as failures.
            if (route is None or route.landing is not None) and (
                (failures := failures + 1) > _MOST_FAILURES or at < 0
            ):
                stems.given_up[body] = 1.2 * load
                return

    def _add_best(self, is_own: Flags, scores: Floats, *, on_part: bool) -> tuple[int, Route | None]:
        """Tries the best place. Gives its number, or -1 if none is left."""
        places, spacings = self._places, self._spacings
        if not len(open_ := np.flatnonzero(is_own & (spacings >= LEAST_SPACING))):
            return -1, None
        at = int(open_[scores[open_].round(5).argmax()])
        route = self._tips.add(places.points[at][None], on_part=on_part)
        apart = places.points - places.points[at]
        distances = np.sqrt(np.einsum("ij,ij->i", apart, apart)).round(5)
        if route:
            np.minimum(spacings, distances, out=spacings)
        else:
            is_own &= distances > LEAST_SPACING
        return at, route

    def steady(self) -> None:
        site, bodies = self._site, self._site.pieces.bodies
        grounded = [route.contact for route in self._tips.routes if route.landing is None]
        contacts = np.reshape(grounded, (-1, 3))
        owners, on_plate = bodies[self._polygons_at(contacts)], site.parts.region.rings.ring_layers == 0
        for body in np.unique(owners).tolist():
            own = contacts[owners == body]
            if on_plate[body] or _stance(own) >= _WIDEST_STANCE:
                continue
            is_own = bodies[self._places.polygons] == body
            if not is_own.any() or (size := np.ptp(self._places.points[is_own], axis=0).max()) < _LEAST_SIZE:
                continue
            wanted = min(_WIDEST_STANCE, max(_STANCE_SHARE * size, LEAST_SPACING / 2))
            for _ in range(_MOST_FAILURES):
                off_line = _distances_from_line(self._places.points, own)
                scores = np.minimum(off_line, 2 * wanted) - self._places.penalties / 2
                at, route = self._add_best(is_own_now := is_own & (off_line >= wanted), scores, on_part=False)
                is_own &= is_own_now | (off_line < wanted)
                own = np.r_[own, route.contact[None]] if route else own
                if at < 0 or _stance(own) >= wanted:
                    break

    def relieve(self, body: int, layers: range, count: int) -> None:
        """Adds tips to a body within these layers."""
        places = self._places
        is_own = (
            (self._site.pieces.bodies[places.polygons] == body)
            & (layers.start <= places.layers)
            & (places.layers < layers.stop)
        )
        for _ in range(count + _MOST_FAILURES):
            at, route = self._add_best(is_own, self._spacings - places.penalties, on_part=False)
            if at < 0 or not (count := count - bool(route)):
                break


class _Stems:
    def __init__(self, ring_count: int) -> None:
        self._stem_of = np.full(ring_count, -1)
        self._parents: list[int] = []
        self._strengths: list[float] = []
        self._props = defaultdict[int, list[tuple[int, float]]](list)
        """By body: the polygon on which each of its supports stands on the part, and what that carries."""
        self.given_up: dict[int, float] = {}

    def body_of(self, polygon: int) -> int:
        stem = int(self._stem_of[polygon])
        while (parent := self._parents[stem]) != stem:
            self._parents[stem], stem = self._parents[parent], parent
        return stem

    def are_in(self, polygons: Indices, body: int) -> Flags:
        roots = np.append(self._parents, -1)
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        return np.asarray(roots[self._stem_of[polygons]] == body)

    def enter(self, polygon: int, below: "list[int] | tuple[()]", *, is_on_plate: bool) -> None:
        if not below:
            self._stem_of[polygon] = len(self._parents)
            self._parents.append(len(self._parents))
            self._strengths.append(np.inf if is_on_plate else 0.0)
            return
        first, *others = sorted({self.body_of(one) for one in below})
        self._stem_of[polygon] = first
        for other in others:
            self._parents[other] = first
            self._strengths[first] += self._strengths[other]
            self._props[first] += self._props.pop(other, [])

    def hold(self, polygon: int, route: Route, foot: int) -> None:
        """`foot` is the polygon on which it stands, if it stands on the part."""
        # A fleck's tip mostly overlaps its neighbour, and adds nothing.
        if route.diameter == FLECK_TIP and route.position is None:
            return
        strength = _LOAD_PER_SQUARED_DIAMETER * route.diameter**2
        if route.landing is None:
            self._strengths[self.body_of(polygon)] += strength
        elif self._stem_of[foot] >= 0:
            self._props[self.body_of(polygon)].append((foot, strength))

    def strength_of(self, body: int) -> float:
        """The mm² of layer that its tips can carry."""
        if props := self._props.get(body):
            props[:] = [(foot, strength) for foot, strength in props if self.body_of(foot) != body]
        return self._strengths[body] + sum(strength for _, strength in props or ())


def _distances_from_line(points: Vectors, contacts: Vectors) -> Floats:
    """Each point's distance from the line through two contacts that lie far apart, or from the only one."""
    first = contacts[np.linalg.norm(contacts - contacts[0], axis=1).round(5).argmax()]
    along = contacts[np.linalg.norm(contacts - first, axis=1).round(5).argmax()] - first
    if not (length := np.linalg.norm(along)):
        return np.asarray(np.linalg.norm(points - first, axis=1).round(5))
    return np.asarray((np.linalg.norm(np.cross(points - first, along), axis=1) / length).round(5))


def _stance(contacts: Vectors) -> float:
    """How far these are from lying in a line."""
    return float(_distances_from_line(contacts, contacts).max())
