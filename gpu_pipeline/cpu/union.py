"""The union of one layer on the CPU. manifold3d clips; this brings its result into the shape of a region."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from manifold3d import CrossSection
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import (
    Indices,
    cycles_of,
    cyclic_next,
    offsets_of,
    owners_of,
    ranges,
    run_offsets,
)
from gpu_pipeline.cpu.chains import end_keys, has_length, keys_of, loops_of, stable_order
from gpu_pipeline.cpu.cut import UncutLayers
from gpu_pipeline.geometry.rings import ABOVE_ONE, Rings, Segments

_MOST_ROUNDS = 64
_POINTS_FOR_THREADS = 4096

_FEWEST_SEGMENTS = 256
_LEAST_GAIN = 1000
# Shearing and undoing it each magnify the clipper's floating-point error by the matrix's largest number.
# That number squared, times the largest coordinate, must stay below this.
_LARGEST_PRODUCT = 1 << 34


class United(NamedTuple):
    rings: Rings
    segments: list[int]
    crossings: int
    misdirected: bool


def unite_layers(
    given: Sequence[Segments] | UncutLayers, rule: str, speck_steps: int | None
) -> United | None:
    """None if a cut is open. With `speck_steps`, it also says whether any face may point the wrong way."""
    if (contours := given.contours() if isinstance(given, UncutLayers) else given) is None:
        return None
    layers, crossings = zip(*(unite_layer(segments, rule) for segments in contours), strict=True)
    misdirected = speck_steps is not None and any(
        _may_be_misdirected(segments, rings, speck_steps)
        for segments, rings in zip(contours, layers, strict=True)
    )
    return United(Rings.stacked(layers), list(map(len, contours)), sum(crossings), misdirected)


def warm_up() -> None:
    """Clips a loop that is long enough for manifold3d to set up its threads."""
    angles = np.linspace(0, 6, _POINTS_FOR_THREADS)
    CrossSection([np.c_[np.cos(angles), np.sin(angles)]]).to_polygons()


def unite_layer(segments: Segments, rule: str) -> tuple[Rings, int]:
    """The rings, and how many of their corners are crossings."""
    if len(segments) == 0:
        return Rings.empty(1), 0
    corners, offsets = loops_of(segments)
    rounded = corners.astype(float)
    crossings, shear = None, upright_shear(segments)
    for _ in range(_MOST_ROUNDS):
        if not (loops := _clip(rounded @ shear[0] if shear else rounded, offsets, rule)):
            return Rings.empty(1), 0
        exact, offsets = np.concatenate(loops), offsets_of(list(map(len, loops)))
        exact = exact @ shear[1] if shear else exact
        rounded = np.floor(exact + 0.5)
        points = rounded.astype(np.int32)
        if crossings is None:
            crossings = _count_new_points(points, segments)
        if np.array_equal(rounded, exact):
            break
        # Rounding can make new crossings.
        rule = "positive"
    return _rings_of(Rings(points, offsets, np.array([0, len(loops)]))), crossings or 0


def _may_be_misdirected(segments: Segments, rings: Rings, speck_steps: int) -> bool:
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


def _clip(points: NDArray[np.float64], offsets: Indices, rule: str) -> list[NDArray[np.float64]]:
    loops = [points[start:stop] for start, stop in pairwise(offsets.tolist())]
    if rule == "negative":
        loops = [loop[::-1].copy() for loop in loops]
    elif rule == ABOVE_ONE:
        (left, right), (bottom, top) = ((axis.min() - 8, axis.max() + 8) for axis in points.T)
        # A clockwise frame lowers every winding number by one.
        loops.append(np.array([(left, bottom), (left, top), (right, top), (right, bottom)]))
    fill = {"nonzero": CrossSection.non_zero, "evenodd": CrossSection.even_odd}.get(rule, CrossSection)
    return fill(loops).to_polygons()


def _count_new_points(points: NDArray[np.int32], segments: Segments) -> int:
    given, made = np.sort(end_keys(segments)[0]), np.sort(keys_of(points))
    if np.array_equal(given, made):
        return 0
    return int(np.count_nonzero(given.take(np.searchsorted(given, made), mode="clip") != made))


def _rings_of(loops: Rings) -> Rings:
    points, offsets = loops.points, loops.ring_offsets
    starts = np.sort(keys_of(points))
    if (starts[1:] == starts[:-1]).any():
        edges = loops.segments()
        edges = edges.compress(has_length(edges), axis=0)
        order, offsets = cycles_of(_sharpest_left_turns(edges))
        points = edges[:, 0].take(order, axis=0)
    following = cyclic_next(offsets)
    dx, dy = (points.take(following, axis=0) - points).T.astype(np.int64, order="C")
    turns = np.empty(len(points), bool)
    turns[following] = dx * dy[following] != dy * dx[following]
    if not turns.all():
        points, offsets = points.compress(turns, axis=0), np.unique(offsets_of(turns)[offsets])
    return Rings(points, offsets, np.array([0, len(offsets) - 1]))


def _sharpest_left_turns(edges: Segments) -> Indices:
    """Keeps bodies that touch at a corner apart, and joins a hole to the outer that it touches."""
    starts, ends = end_keys(edges)
    leaving, arriving = stable_order(starts), stable_order(ends)
    successors = np.empty(len(edges), np.int64)
    successors[arriving] = leaving
    offsets = run_offsets(starts[leaving])
    sizes = np.diff(offsets)
    firsts, sizes = offsets[:-1][sizes > 1], sizes[sizes > 1]
    shared, offsets = ranges(firsts, sizes), offsets_of(sizes)
    junctions = owners_of(offsets)

    def by_angle(numbers: Indices, way: int) -> tuple[Indices, NDArray[np.uint64]]:
        directions = way * (edges[numbers, 1] - edges[numbers, 0]).astype(np.int64)
        angles = _angles(*directions.T)
        order = np.lexsort([angles, junctions])
        return numbers[order], angles[order][offsets[:-1]]

    (outs, first_outs), (ins, first_ins) = by_angle(leaving[shared], 1), by_angle(arriving[shared], -1)
    # Going round the point, edges leave and arrive by turns. Material lies counter-clockwise from one
    # that leaves up to the next that arrives, so those two belong to one ring.
    shifted = np.where((first_ins < first_outs)[junctions], cyclic_next(offsets), np.arange(len(ins)))
    successors[ins[shifted]] = outs
    return successors


def _angles(x: Indices, y: Indices) -> NDArray[np.uint64]:
    """Exact, and in the same order as the angle counter-clockwise from +x.

    Within a quadrant, the share of |x| + |y| that lies across it rises with the angle. Two such fractions,
    with denominators up to 2³¹, are equal or differ by at least 2⁻⁶², so 62 bits after the point order them.
    """
    quadrants = np.select([(x > 0) & (y >= 0), y > 0, x < 0], [0, 1, 2], 3)
    lengths = np.abs(x) + np.abs(y)
    high, rest = np.divmod(np.abs(np.where(quadrants & 1, x, y)) << 31, lengths)
    return (quadrants << 62 | high << 31 | (rest << 31) // lengths).view(np.uint64)


def upright_shear(segments: Segments) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """A matrix for row vectors that stands long parallel edges upright, and its inverse, if that pays.

    The clipper pairs all edges whose boxes overlap, as those of slanted ones do.
    Both matrices are integer with determinant one, so grid points, areas and winding numbers are kept.
    """
    if len(segments) < _FEWEST_SEGMENTS:
        return None
    dx, dy = (segments[:, 1] - segments[:, 0]).T.astype(float, order="C")
    xx, xy, yy = (dx * dx).sum(), (dx * dy).sum(), (dy * dy).sum()
    # No two directions have a smaller product of their reaches than the determinant.
    if (xx * yy - xy * xy) * _LEAST_GAIN >= xx * yy:
        return None
    spread = np.array([[xx, xy], [xy, yy]])
    largest_factor = (_LARGEST_PRODUCT / np.abs(segments).max()) ** 0.5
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
    if reach * (long @ spread @ long) * _LEAST_GAIN >= xx * yy:
        return None
    (a, b), (c, d) = short, long
    return np.array([[a, c], [b, d]]), np.array([[d, -c], [-b, a]])
