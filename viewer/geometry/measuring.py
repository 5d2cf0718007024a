"""Measures a layer: between two points, across a wall, or across a hole."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, toolkit
from viewer.geometry.paths import DrawnRings, Point
from viewer.geometry.picking import encloses, nearest_on_segments, region_at

Array = NDArray[np.float64]

# A gentler turn is a facet of a curve, and snaps as an edge does.
_SHARP_COSINE = math.cos(math.radians(30))
# An edge faces another if they are this nearly parallel, and it lies this nearly straight across.
_PARALLEL_COSINE, _ACROSS_COSINE = math.cos(math.radians(15)), math.cos(math.radians(45))
# Flats over corners. An octagon counts as round, and a nut's hexagon does not.
_ROUND = 0.91
_MOST_DIRECTIONS = 48
# Each end is rounded to the grid along both axes.
_DOUBT_IN_STEPS = 2


@dataclass(frozen=True)
class Measure:
    kind: Literal["distance", "square", "wall", "gap", "diameter"]
    """`square` is a distance that was set at right angles to the edge where it starts."""
    ends: tuple[Point, Point]
    doubt: float
    """How many millimetres it may be off: by the grid, or by a pixel where an end has not snapped."""
    across_flats: float | None = None
    """The least width of a round hole, whose ends are on the circle through its corners."""
    probed_at: Point | None = None
    """The click in a wall or a hole."""

    @property
    def length(self) -> float:
        return math.dist(*self.ends)

    def text_of(self, mm: float) -> str:
        """A length with no more digits than `doubt` allows."""
        decimals = max(0, math.floor(-math.log10(self.doubt)))
        return f"{round(mm, decimals) + 0.0:.{decimals}f} mm"

    def __str__(self) -> str:
        return ("Ø " if self.kind == "diameter" else "") + self.text_of(self.length)


class End(NamedTuple):
    point: Point
    doubt: float
    along: Array | None = None
    """The direction of the edge that it has snapped to. None at a corner, or where it is free."""


class Ruler:
    """For one layer. `pixel` is the view's, and `reach` how far a point snaps; both in millimetres."""

    def __init__(self, layer: Layer) -> None:
        stack, rings, self.layer = layer.stack, DrawnRings.of_layer(layer), layer
        self._starts, following = stack.to_mm(rings.points), toolkit.cyclic_next(rings.offsets)
        self._ends, self._doubt = self._starts[following], _DOUBT_IN_STEPS * stack.resolution
        steps = self._ends - self._starts
        self._along = steps / np.hypot(*steps.T)[:, None]
        is_sharp = (self._along * self._along[following]).sum(axis=1) < _SHARP_COSINE
        marked = layer.fallback.places if layer.fallback else np.empty((0, 2))
        self._corners = np.concatenate([self._ends[is_sharp], marked])

    def snapped(self, point: Point, pixel: float, reach: float) -> End:
        """The nearest corner or open end within reach, or else the nearest edge, or else the point."""
        distances = np.hypot(*(self._corners - point).T)
        if distances.min(initial=np.inf) <= reach:
            return End(_as_point(self._corners[distances.argmin()]), self._doubt)
        distances, shares = nearest_on_segments(np.array(point), self._starts, self._ends)
        if distances.min(initial=np.inf) > reach:
            return End(point, pixel)
        edge = distances.argmin()
        foot = self._starts[edge] + shares[edge] * (self._ends[edge] - self._starts[edge])
        # Where it lies along the edge is only as true as the click.
        return End(_as_point(foot), pixel, self._along[edge])

    def between(self, first: End, second: End) -> Measure:
        """Two ends on edges that face each other are set square across."""
        if first.along is not None and second.along is not None:
            way, normal = np.subtract(second.point, first.point), first.along[::-1] * [1, -1]
            is_facing = abs(first.along @ second.along) > _PARALLEL_COSINE
            if is_facing and abs(way @ normal) > max(_ACROSS_COSINE * np.hypot(*way), self._doubt):
                distances, edges = self._crossings(np.array(first.point), normal)
                at = np.abs(distances - way @ normal).argmin() if len(edges) else None
                is_same_face = at is not None and self._along[edges[at]] @ second.along > _PARALLEL_COSINE
                if is_same_face and abs(distances[at] - way @ normal) < abs(way @ normal) / 4:
                    end = _as_point(first.point + distances[at] * normal)
                    return Measure("square", (first.point, end), self._doubt)
        way = np.subtract(second.point, first.point)
        doubt = max(_doubt_along(first, way), _doubt_along(second, way), self._doubt)
        return Measure("distance", (first.point, second.point), doubt)

    def probe(self, point: Point) -> Measure | None:
        """The wall's thickness there, or the hole's diameter or width. None outside the part."""
        if region_at(self.layer, point):
            return self._shortest_chord(point, "wall")
        holes = [hole for one in self.layer.polygons for hole in one.holes if encloses(hole, point)]
        if not holes:
            return None
        hole = min(holes, key=lambda ring: np.ptp(ring, axis=0).prod())
        return self._diameter(hole, point) or self._shortest_chord(point, "gap")

    def distance_to_edge(self, point: Point) -> float:
        return float(nearest_on_segments(np.array(point), self._starts, self._ends)[0].min(initial=np.inf))

    def _diameter(self, hole: Array, point: Point) -> Measure | None:
        starts = hole - hole[0]
        ends = np.roll(starts, -1, axis=0)
        weights = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
        centre = hole[0] + weights @ (starts + ends) / (3 * weights.sum())
        radii = np.hypot(*(hole - centre).T)
        # To any edge of the layer, so that a hole with a pin in it is not taken for an empty one.
        least = self.distance_to_edge(_as_point(centre))
        if least < _ROUND * radii.max() or region_at(self.layer, _as_point(centre)):
            return None
        corner = hole[radii.argmax()]
        ends_of_line = _as_point(corner), _as_point(2 * centre - corner)
        return Measure("diameter", ends_of_line, self._doubt, 2 * least, point)

    def _shortest_chord(self, point: Point, kind: Literal["wall", "gap"]) -> Measure | None:
        """Through the point, and square to one of the edges near it."""
        origin = np.array(point)
        distances, shares = nearest_on_segments(origin, self._starts, self._ends)
        faced = np.flatnonzero((shares > 0) & (shares < 1))
        # Beside a corner the point may face no edge near it, so the nearest is tried in any case.
        edges = [distances.argmin(), *faced[np.argsort(distances[faced])][:_MOST_DIRECTIONS]]
        chords = []
        for edge in edges:
            normal = self._along[edge, ::-1] * [1, -1]
            along, _ = self._crossings(origin, normal)
            if (along > 0).any() and (along <= 0).any():
                chords.append(origin + np.outer([along[along <= 0].max(), along[along > 0].min()], normal))
        if not chords:
            return None
        start, end = min(chords, key=lambda chord: math.dist(*chord))
        return Measure(kind, (_as_point(start), _as_point(end)), self._doubt, probed_at=point)

    def _crossings(self, origin: Array, direction: Array) -> tuple[Array, NDArray[np.intp]]:
        """How far along the whole line each crossing lies, and on which edge."""
        starts, ends, side = self._starts - origin, self._ends - origin, direction[::-1] * [1, -1]
        before, after = starts @ side, ends @ side
        edges = np.flatnonzero((before > 0) != (after > 0))
        shares = (before[edges] / (before[edges] - after[edges]))[:, None]
        return (starts[edges] + shares * (ends[edges] - starts[edges])) @ direction, edges


def _doubt_along(end: End, way: Array) -> float:
    """How much the length of `way` changes if the end slips. One on an edge can slip only along that."""
    if end.along is None:
        return end.doubt
    return max(
        abs(math.hypot(*(way + slip * end.along)) - math.hypot(*way)) for slip in (-end.doubt, end.doubt)
    )


def _as_point(point: Array) -> Point:
    x, y = point.tolist()
    return x, y
