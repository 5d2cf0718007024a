"""Triangles that close a hole. They use only the corners of its rims."""

import heapq
import math
from collections.abc import Sequence

import numpy as np
from manifold3d import triangulate

from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array
from gpu_pipeline.surface.measures import crossed, dotted
from gpu_pipeline.surface.rim_pairs import plane_axes
from gpu_pipeline.surface.rims import unit
from gpu_pipeline.surface.sides import edge_keys

# The least area takes a time that grows with the cube of the corners.
MOST_FOR_LEAST_AREA = 80
# Splicing takes a time that grows with the square of the loops.
MOST_SPLICED = 64
_TRIALS_AT_ONCE = 1 << 17
# Among patches of one area, as all flat ones are, the one with short edges and no flat triangle wins.
_PER_SQUARED_EDGE, _FLAT_PENALTY, _FLAT = 1e-6, 100, 1e-9


def least_area(vertices: Array, loops: Array, taken: Array, cancel: CancelToken) -> Array:
    """(n, size - 2, 3) for (n, size) loops. `taken` holds the sorted keys of edges that are better avoided.

    best[i, j] is the least cost of the polygon from corner i to corner j, closed by the edge between them.
    That edge's triangle has its third corner at some k between them, and leaves two smaller polygons.
    """
    count, size = loops.shape
    if count > (most := max(1, _TRIALS_AT_ONCE // size**2)):
        return np.concatenate(
            [least_area(vertices, loops[rows], taken, cancel) for rows in chunks(count, most)]
        )
    points = np.ascontiguousarray(vertices[loops].transpose(2, 0, 1), float)
    steps = points[:, :, None] - points[:, :, :, None]
    spans = dotted(steps, steps)
    keys = edge_keys(loops[:, :, None], loops[:, None])
    is_taken = np.searchsorted(taken, keys) < np.searchsorted(taken, keys, "right")
    tolls = is_taken * spans.max(axis=(1, 2), keepdims=True) * size
    best, third = np.zeros((count, size, size)), np.zeros((count, size, size), np.int64)
    for gap in range(2, size):
        cancel.raise_if_cancelled()
        i = np.arange(size - gap)[:, None]
        j, k = i + gap, i + np.arange(1, gap)
        normals = crossed(steps[:, :, i, k], steps[:, :, i, j])
        areas = np.sqrt(dotted(normals, normals)) / 2
        squares = spans[:, i, k] + spans[:, k, j] + spans[:, i, j]
        costs = areas + _PER_SQUARED_EDGE * squares * (1 + _FLAT_PENALTY * (areas <= _FLAT * squares))
        costs += best[:, i, k] + best[:, k, j]
        best[:, i, j] = costs.min(axis=2, keepdims=True) + tolls[:, i, j]
        third[:, i, j] = i + 1 + costs.argmin(axis=2, keepdims=True)

    loop, low, high = np.arange(count), np.zeros(count, np.int64), np.full(count, size - 1)
    found = []
    while len(loop):
        middle = third[loop, low, high]
        found.append(np.stack([loop, low, middle, high], axis=1))
        loop, low, high = np.tile(loop, 2), np.append(low, middle), np.append(middle, high)
        loop, low, high = (one[high - low > 1] for one in (loop, low, high))
    rows = np.concatenate(found)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return loops[rows[:, :1], rows[:, 1:]].reshape(count, -1, 3)


def patch(vertices: Array, loops: Sequence[Array], taken: Array, cancel: CancelToken) -> Array:
    """Triangles for a hole with several rims, or a long one. Its loops run as the patch's edges will."""
    if (flat := _projected(vertices, loops)) is not None:
        return flat
    if len(loops) > MOST_SPLICED:
        return np.concatenate([patch(vertices, [loop], taken, cancel) for loop in loops])
    ears, rest = _clipped(vertices, _spliced(vertices, loops), cancel)
    return np.concatenate([ears, least_area(vertices, rest[None], taken, cancel)[0]])


def band(vertices: Array, one: Array, other: Array) -> Array:
    """Joins two loops of much the same shape, which run as the patch's edges will.

    Both are walked round together. Each side makes a triangle with the corner that the other walk has
    reached, which is that triangle's last.
    """
    import shapely  # Slow to import, and few meshes need it.

    outline, others = superposed(vertices[one].astype(float), vertices[other].astype(float))
    other, others = other[::-1], others[::-1]
    first = np.linalg.norm(others - outline[0], axis=1).argmin()
    other, others = np.roll(other, -first), np.roll(others, -first, axis=0)
    outline = np.concatenate([outline, outline[:1]])
    walked = np.append(0, np.cumsum(np.linalg.norm(np.diff(outline, axis=0), axis=1)))
    length = walked[-1]
    beside = shapely.line_locate_point(shapely.linestrings(outline), shapely.points(others))
    beside = np.unwrap(np.append(0, beside), period=length)[1:]
    beside = np.maximum.accumulate(np.append(beside, beside[0] + length))
    middles = np.concatenate([walked[1:] + walked[:-1], beside[1:] + beside[:-1]])
    is_own = np.argsort(middles, kind="stable") < len(one)
    here: Array = np.cumsum(is_own) - is_own
    there = np.arange(len(here)) - here
    a, next_a = one.take([here, here + 1], mode="wrap")
    b, next_b = other.take([there, there + 1], mode="wrap")
    return np.where(is_own, [a, next_a, b], [next_b, b, a]).T


def superposed(one: Array, other: Array) -> tuple[Array, Array]:
    """The points of two loops that run opposite ways, seen along their axis, with one centre and one area."""
    one, other = one - centroid(one), other - centroid(other)
    own, others = (_fan(loop).sum(axis=0) for loop in (one, other))
    axes = plane_axes(unit(unit(own) - unit(others)))
    return one @ axes, other @ axes * np.sqrt(np.linalg.norm(own) / np.linalg.norm(others))


def centroid(loop: Array) -> Array:
    """The centre of the area within a loop, which a zigzag hardly moves."""
    middle = loop.mean(axis=0)
    arms = loop - middle
    fan = _fan(arms)
    weights = fan @ fan.sum(axis=0)
    return middle + (weights @ arms + weights[:-1] @ arms[1:] + weights[-1] * arms[0]) / (3 * weights.sum())


def _fan(loop: Array) -> Array:
    """Twice the area vector of each side's triangle with the origin."""
    return crossed(loop.T, np.concatenate([loop[1:], loop[:1]]).T).T


def _projected(vertices: Array, loops: Sequence[Array]) -> Array | None:
    """Triangulates the loops as a polygon with holes. None if they cross, seen along their normal."""
    rings = [vertices[loop].astype(float) - vertices[loops[0][0]] for loop in loops]
    normals = [_fan(ring).sum(axis=0) for ring in rings]
    normal = max(normals, key=np.linalg.norm)
    if not normal.any():
        return None
    axes = plane_axes(unit(normal))
    triangles = triangulate([ring @ axes for ring in rings], allow_convex=False)
    a, b, c = np.concatenate(rings)[triangles.T]
    faced = np.cross(b - a, c - a)
    seen = faced @ unit(normal)
    # Seen end on, a crack round a shaft is a polygon too, but its triangles would cut across the shaft.
    if seen.min(initial=0) < -_FLAT * seen.sum() or np.linalg.norm(faced, axis=1).sum() >= 2 * seen.sum():
        return None
    return np.concatenate(loops)[triangles]


def _spliced(vertices: Array, loops: Sequence[Array]) -> Array:
    """One loop, which goes over to each of the others and back where they are nearest."""
    from scipy.spatial import KDTree  # Slow to import, and few meshes need it.

    joined, *others = loops
    while others:
        gaps, nearest = KDTree(vertices[joined]).query(vertices[np.concatenate(others)])
        there = int(gaps.argmin())
        here, number = nearest[there], 0
        while there >= len(others[number]):
            there, number = there - len(others[number]), number + 1
        detour = np.roll(others.pop(number), -there)
        joined = np.concatenate([joined[: here + 1], detour, detour[:1], joined[here:]])
    return joined


def _clipped(vertices: Array, loop: Array, cancel: CancelToken) -> tuple[Array, Array]:
    """Cuts corners off by the shortest edge until the loop is short. That zips a crack up from its ends."""
    size, points = len(loop), vertices[loop].tolist()
    before, after = np.roll(range(size), 1).tolist(), np.roll(range(size), -1).tolist()

    def ear(corner: int) -> tuple[float, int, int, int]:
        return math.dist(points[before[corner]], points[after[corner]]), before[corner], corner, after[corner]

    waiting, kept = sorted(map(ear, range(size))), np.ones(size, bool)
    ears: list[tuple[int, int, int]] = []
    while size - len(ears) > MOST_FOR_LEAST_AREA:
        _, a, b, c = heapq.heappop(waiting)
        if kept[b] and (before[b], after[b]) == (a, c):
            cancel.raise_if_cancelled()
            ears.append((a, b, c))
            kept[b], after[a], before[c] = False, c, a
            heapq.heappush(waiting, ear(a))
            heapq.heappush(waiting, ear(c))
    return loop[np.array(ears, np.int64).reshape(-1, 3)], loop[kept]
