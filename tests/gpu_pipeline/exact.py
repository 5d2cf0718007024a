"""The union by brute force in unbounded integers: every edge against every other, with no cells."""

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
            stops.update(u for u in (u0, u1) if 0 < u < length)
        elif v0 * v1 <= 0:
            top, bottom = u1 * v0 - u0 * v1, v0 - v1
            if 0 < top * bottom < length * bottom * bottom:
                stops.add(_quotient(top, bottom))
    ratios = [stop.as_integer_ratio() for stop in sorted(stops)]
    points = [
        (_between(x0, x1, top, bottom * length), _between(y0, y1, top, bottom * length))
        for top, bottom in ratios
    ]
    for ((a, b), (c, d)), (start, end) in zip(pairwise(ratios), pairwise(points), strict=True):
        yield start, end, *_windings_beside(a * d + c * b, 2 * b * d, others)


def _windings_beside(top, bottom, others):
    """Counts what a ray crosses that leaves the edge at `top / bottom`, at a right angle to its left."""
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


def _between(start, end, top, bottom):
    return _quotient(start * bottom + top * (end - start), bottom)


def _quotient(top, bottom):
    """An int where it can be, since fractions are slow."""
    return Fraction(top, bottom) if top % bottom else top // bottom


def _nearest(point):
    return tuple((2 * value.numerator + value.denominator) // (2 * value.denominator) for value in point)
