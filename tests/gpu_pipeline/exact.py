"""The union by brute force in unbounded integers: every edge against every other, with no cells."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import count, pairwise

FILLS = {
    "nonzero": lambda winding: winding != 0,
    "evenodd": lambda winding: winding % 2 == 1,
    "positive": lambda winding: winding > 0,
    "negative": lambda winding: winding < 0,
}


def edges_of(loops):
    closed = ([(int(x), int(y)) for x, y in [*loop, loop[0]]] for loop in loops)
    return [(start, end) for loop in closed for start, end in pairwise(loop) if start != end]


def canonical(rings):
    """Equal for the same rings, in whatever order they come and wherever each begins."""
    loops = ([(int(x), int(y)) for x, y in ring] for ring in rings)
    return sorted(
        min(loop[at:] + loop[:at] for at, point in enumerate(loop) if point == lowest)
        for loop in loops
        for lowest in [min(loop)]
    )


def doubled_area(loops):
    return sum(x0 * y1 - y0 * x1 for (x0, y0), (x1, y1) in edges_of(loops))


class Arrangement:
    """Loops cut at every point where they meet, with the winding number on both sides of each part."""

    def __init__(self, edges):
        self.parts = {}
        for edge in edges:
            for start, end, left, right in _parts_of(edge, edges):
                if (end, start) not in self.parts:
                    self.parts[start, end] = left, right

    def boundary(self, filled):
        return [
            (start, end) if filled(left) else (end, start)
            for (start, end), (left, right) in self.parts.items()
            if filled(left) != filled(right)
        ]

    def settled(self, filled):
        """The rings after rounding until nothing moves, and how many more unions that took."""
        boundary = self.boundary(filled)
        for rounds in count():
            rounded = [tuple(map(_nearest, edge)) for edge in boundary]
            if rounded == boundary:
                return linked(rounded), rounds
            boundary = Arrangement([(a, b) for a, b in rounded if a != b]).boundary(FILLS["positive"])


def exact_rings(loops, filled=FILLS["nonzero"]):
    return Arrangement(edges_of(loops)).settled(filled)[0]


def linked(edges):
    """Canonical rings of edges that meet only at their ends. Each goes on by the sharpest left turn."""
    leaving = defaultdict(list)
    for start, end in edges:
        leaving[start].append(end)
    unused, rings = set(edges), []
    while unused:
        ring, (start, end) = [], next(iter(unused))
        while (start, end) in unused:
            unused.remove((start, end))
            ways = leaving[end]
            onward = ways[0] if len(ways) == 1 else max(ways, key=lambda way: _leftness(start, end, way))
            if _seen_from(start, end, onward)[1]:
                ring.append(end)
            start, end = end, onward
        rings.append(ring)
    return canonical(rings)


def _parts_of(edge, edges):
    (x0, y0), (x1, y1) = edge
    length = _seen_from(*edge, edge[1])[0]
    others = [(*_seen_from(*edge, start), *_seen_from(*edge, end)) for start, end in edges]
    stops = {0, length}
    for u0, v0, u1, v1 in others:
        if v0 == v1 == 0:
            stops.update((u0, u1))
        elif v0 * v1 <= 0:
            stops.add(Fraction(u1 * v0 - u0 * v1, v0 - v1))
    stops = sorted(stop for stop in stops if 0 <= stop <= length)
    points = [
        (_plain(x0 + Fraction(stop * (x1 - x0), length)), _plain(y0 + Fraction(stop * (y1 - y0), length)))
        for stop in stops
    ]
    for (low, high), (start, end) in zip(pairwise(stops), pairwise(points), strict=True):
        yield start, end, *_windings_beside(Fraction(low + high, 2), others)


def _windings_beside(middle, others):
    """Counts what a ray crosses that leaves the edge at a right angle to its left."""
    top, bottom = middle.as_integer_ratio()
    left = right = 0
    for u0, v0, u1, v1 in others:
        before, after = u0 * bottom - top, u1 * bottom - top
        if (before > 0) != (after > 0):
            way = 1 if before > 0 else -1
            height = (before * v1 - after * v0) * way
            left += way * (height > 0)
            right += way * (height >= 0)
    return left, right


def _seen_from(start, end, point):
    """How far along the edge the point is, and how far to its left, both times the edge's length."""
    dx, dy, x, y = end[0] - start[0], end[1] - start[1], point[0] - start[0], point[1] - start[1]
    return dx * x + dy * y, dx * y - dy * x


def _leftness(start, corner, onward):
    """Rises with the angle turned to the left, from a reversal on the right to one on the left."""
    behind, right = _seen_from(corner, start, onward)
    bend = 1 + Fraction(behind, abs(behind) + abs(right))
    return -bend if right > 0 else bend


def _plain(fraction):
    return fraction.numerator if fraction.denominator == 1 else fraction


def _nearest(point):
    return tuple(math.floor(value + Fraction(1, 2)) for value in point)
