"""The union of one layer on the CPU. manifold3d clips; this brings its result into the shape of a region."""

from fractions import Fraction

import numpy as np
from manifold3d import CrossSection
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, offsets_of
from gpu_pipeline.cpu.chains import closed_loops, end_keys, has_length, loops_of
from gpu_pipeline.geometry.rings import ABOVE_ONE, Rings, Segments

_MOST_ROUNDS = 64

_FEWEST_SEGMENTS = 256
_LEAST_GAIN = 1000
# Shearing and undoing it each magnify the clipper's floating-point error by the matrix's largest number.
# That number squared, times the largest coordinate, must stay below this.
_LARGEST_PRODUCT = 1 << 34


def unite_layer(segments: Segments, rule: str) -> tuple[Rings, int]:
    """The rings, and how many of their corners are crossings."""
    loops = [loop.astype(float) for loop in closed_loops(segments)]
    crossings, shear = None, upright_shear(segments)
    for _ in range(_MOST_ROUNDS):
        if not (loops := _clip([loop @ shear[0] for loop in loops] if shear else loops, rule)):
            return Rings.empty(1), 0
        exact, offsets = np.concatenate(loops), offsets_of([len(loop) for loop in loops])
        exact = exact @ shear[1] if shear else exact
        rounded = np.floor(exact + 0.5)
        edges = np.stack([rounded, rounded[cyclic_next(offsets)]], axis=1).astype(np.int32)
        if crossings is None:
            crossings = _count_new_points(edges, segments)
        if np.array_equal(rounded, exact):
            break
        # Rounding can make new crossings.
        loops, rule = np.split(rounded, offsets[1:-1]), "positive"
    return _rings_of(edges, offsets), crossings or 0


def may_be_misdirected(segments: Segments, rings: Rings, speck_steps: int) -> bool:
    """Whether faces may point the wrong way. Unlike the device, it has no winding numbers, so errs to yes.

    Where winding numbers are all 0 or 1, the rings have the area and the length of the segments.
    """
    if len(segments) == 0:
        return False
    (area, length), (ring_area, ring_length) = map(_area_and_length, (segments, rings.segments()))
    return abs(length - ring_length) >= speck_steps or ring_area - area > 2 * length + speck_steps**2 // 8


def _area_and_length(segments: Segments) -> tuple[int, int]:
    """The enclosed area, exact even if its sum wraps around, and the length as |dx| + |dy|."""
    x, y, next_x, next_y = segments.reshape(-1, 4).T.astype(np.int64, order="C")
    return int((x * next_y - y * next_x).sum()) // 2, int(np.abs(next_x - x).sum() + np.abs(next_y - y).sum())


def _clip(loops: list[NDArray[np.float64]], rule: str) -> list[NDArray[np.float64]]:
    if not loops:
        return []
    if rule == "negative":
        loops = [loop[::-1].copy() for loop in loops]
    elif rule == ABOVE_ONE:
        points = np.concatenate(loops)
        (left, bottom), (right, top) = points.min(axis=0) - 8, points.max(axis=0) + 8
        # A clockwise frame lowers every winding number by one.
        loops = [*loops, np.array([(left, bottom), (left, top), (right, top), (right, bottom)])]
    fill = {"nonzero": CrossSection.non_zero, "evenodd": CrossSection.even_odd}.get(rule, CrossSection)
    return fill(loops).to_polygons()


def _count_new_points(edges: Segments, segments: Segments) -> int:
    given, made = np.sort(end_keys(segments)[0]), np.sort(end_keys(edges)[0])
    return int(np.count_nonzero(given.take(np.searchsorted(given, made), mode="clip") != made))


def _rings_of(edges: Segments, offsets: Indices) -> Rings:
    starts = np.sort(end_keys(edges)[0])
    if (starts[1:] == starts[:-1]).any():
        edges = edges[has_length(edges)]
        rings = Rings.of_loops(loops_of(edges[:, 0], _sharpest_left_turns(edges)))
        points, offsets = rings.points, rings.ring_offsets
    else:
        points = edges[:, 0]
    following = cyclic_next(offsets)
    dx, dy = (points[following] - points).T.astype(np.int64)
    turns = np.empty(len(points), bool)
    turns[following] = dx * dy[following] != dy * dx[following]
    offsets = np.unique(offsets_of(turns)[offsets])
    return Rings(points.compress(turns, axis=0), offsets, np.array([0, len(offsets) - 1]))


def _sharpest_left_turns(edges: Segments) -> Indices:
    """Keeps bodies that touch at a corner apart, and joins a hole to the outer that it touches."""
    starts, ends = end_keys(edges)
    leaving, arriving = np.argsort(starts, kind="stable"), np.argsort(ends, kind="stable")
    _, firsts, sizes = np.unique(starts[leaving], return_index=True, return_counts=True)
    directions = edges[:, 1] - edges[:, 0]
    successors = np.empty(len(edges), np.int64)
    successors[arriving] = leaving
    for first, size in zip(firsts[sizes > 1], sizes[sizes > 1], strict=True):
        outs = sorted((_angle(*directions[edge].tolist()), edge) for edge in leaving[first : first + size])
        ins = sorted((_angle(*(-directions[edge]).tolist()), edge) for edge in arriving[first : first + size])
        # Going round the point, edges leave and arrive by turns. Material lies counter-clockwise from one
        # that leaves up to the next that arrives, so those two belong to one ring.
        shift = int(ins[0][0] < outs[0][0])
        for position, (_, edge) in enumerate(ins):
            successors[edge] = outs[position - shift][1]
    return successors


def _angle(x: int, y: int) -> Fraction:
    """Exact, and in the same order as the angle counter-clockwise from +x."""
    across = Fraction(x, abs(x) + abs(y))
    return 1 - across if y >= 0 else 3 + across


def upright_shear(segments: Segments) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """A matrix for row vectors that stands long parallel edges upright, and its inverse, if that pays.

    The clipper pairs all edges whose boxes overlap, as those of slanted ones do.
    Both matrices are integer with determinant one, so grid points, areas and winding numbers are kept.
    """
    if len(segments) < _FEWEST_SEGMENTS:
        return None
    largest_factor = (_LARGEST_PRODUCT / np.abs(segments).max()) ** 0.5
    dx, dy = (segments[:, 1] - segments[:, 0]).T.astype(float, order="C")
    mixed = (dx * dy).sum()
    spread = np.array([[(dx * dx).sum(), mixed], [mixed, (dy * dy).sum()]])
    # Lagrange's reduction finds the two lattice directions in which the edges reach least.
    short, long = np.eye(2)
    while True:
        if short @ spread @ short > long @ spread @ long:
            short, long = long, -short
        reach = short @ spread @ short
        reduced = long - round(short @ spread @ long / reach) * short if reach > 0 else long
        if reduced @ spread @ reduced >= long @ spread @ long or np.abs(reduced).max() > largest_factor:
            break
        long = reduced
    if reach * (long @ spread @ long) * _LEAST_GAIN >= spread[0, 0] * spread[1, 1]:
        return None
    (a, b), (c, d) = short, long
    return np.array([[a, c], [b, d]]), np.array([[d, -c], [-b, a]])
