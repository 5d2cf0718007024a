"""The outlines of masks at half grey, found from their runs without visiting their pixels.

A pixel is *solid* from half grey up. An outline has a point between each solid pixel and each neighbour that
is not, where the grey falls to half on the line between their middles. Pixels that meet at a corner join.

A *key* numbers the pixels of all layers, with a black one after each row and a black row after each layer. It
also names its pixel's top left corner. A *side* is the left or the right edge of a row's stretch of solid
pixels. The ends of all sides, in the order of their keys, pair up: between two rows, the border of the solid
runs from the first to the second, from the third to the fourth, and so on. Such a pair is a *link*, and may
have no length. Going down the left sides and up the right ones, sides and links form closed loops.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Floats, Indices, cycles_of, distinct, offsets_of, ranges
from gpu_pipeline.model.stored_masks import Runs

TOLERANCE = 1 / 8
"""In pixels: a point that is nearer than this to the line between those that are kept is dropped."""
_HALF = 127.5
_JUMPS = 5
# Loops are cut into walks at every so many rows, so that those jumps reach the end of any walk.
_ROWS_WALKED = 2**_JUMPS
# Douglas and Peucker's method takes quadratic time on a staircase, so it is given short pieces.
_PIECE = 128


@dataclass(frozen=True)
class Loops:
    """Outers are counter-clockwise in the picture."""

    points: Floats
    """(n, 2): pixels across and down from the top left corner."""
    offsets: Indices
    layers: Indices
    """Of each loop, rising."""


class _Pixels:
    """The greys of all layers, as runs that start at rising keys."""

    def __init__(self, runs: Runs, width: int, height: int) -> None:
        lit = np.flatnonzero(runs.greys)
        ends, greys = runs.lengths.cumsum().take(lit), runs.greys.take(lit)
        starts = ends - runs.lengths.take(lit)
        rows = starts // width
        if (counts := (ends - 1) // width - rows + 1).max(initial=1) > 1:
            rows, greys = ranges(rows, counts), greys.repeat(counts)
            starts = np.maximum(starts.repeat(counts), rows * width)
            ends = np.minimum(ends.repeat(counts), (rows + 1) * width)
        self.stride, self.rows_per_layer = width + 1, height + 1
        padding = rows + rows // height * self.stride
        starts, ends = starts + padding, ends + padding
        # A black run follows each that does not end where the next starts, and one comes before them all.
        has_gap = np.append(ends[:-1] != starts[1:], True)[: len(lit) and None]
        places = offsets_of(1 + has_gap) + 1
        self.keys = np.full(places[-1], -2 * self.stride)
        self.greys = np.zeros(places[-1], np.uint8)
        self.keys[places[1:] - 1] = ends
        self.keys[places[:-1]], self.greys[places[:-1]] = starts, greys

    def runs_at(self, keys: Indices) -> Indices:
        return self.keys.searchsorted(keys, "right") - 1


def half_grey_loops(runs: Runs, width: int, height: int) -> Loops:
    pixels = _Pixels(runs, width, height)
    stride, is_solid = pixels.stride, pixels.greys > _HALF
    before = np.flatnonzero(is_solid[:-1] != is_solid[1:])
    if (count := len(before)) == 0:
        return Loops(np.empty((0, 2)), np.zeros(1, np.int64), np.empty(0, np.int64))
    # Left sides have even numbers, and right ones odd.
    sides = pixels.keys.take(before + 1)
    rows = sides // stride
    across = sides - rows * stride + _crossing(pixels.greys.take(before), pixels.greys.take(before + 1))
    layers, rows = np.divmod(rows, pixels.rows_per_layer)

    # Tops come first, then bottoms. Where two sides meet at a corner, the left one's end sorts first.
    tops = 2 * sides + (np.arange(count) & 1)
    corners = np.concatenate([tops, tops + 2 * stride])
    order = corners.argsort(kind="stable")
    link_keys = corners.take(order) >> 1
    is_bottom = order >= count
    order -= count * is_bottom
    # A left side is left by its bottom, and a right one by its top.
    goes_left = is_bottom[::2] == (order[::2] & 1)
    sources, successors = np.where(goes_left, order[1::2], order[::2]), np.empty(count, np.int64)
    successors[sources] = order[::2] + order[1::2] - sources
    ranked, side_offsets = _loops_of(successors, rows)

    long = np.flatnonzero(link_keys[::2] != link_keys[1::2])
    link_across, link_down, link_offsets = _link_points(pixels, link_keys[::2][long], link_keys[1::2][long])
    link_sizes, sources = np.diff(link_offsets), sources.take(long)
    sizes = np.ones(count, np.int64)
    sizes[sources] += link_sizes
    offsets, places = offsets_of(sizes.take(ranked)), np.empty(count, np.int64)
    places[ranked] = offsets[:-1]
    steps, is_back = ranges(np.zeros_like(long), link_sizes), goes_left.take(long)
    link_places = (places.take(sources) + np.where(is_back, link_sizes, 1)).repeat(link_sizes)
    link_places += np.where(is_back.repeat(link_sizes), -steps, steps)
    points = np.empty((offsets[-1], 2))
    points[places, 0], points[places, 1] = across, rows + 0.5
    points[link_places, 0], points[link_places, 1] = link_across, link_down
    return Loops(*_simplified(points, offsets[side_offsets]), layers.take(ranked[side_offsets[:-1]]))


def _crossing(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> Floats:
    """How far past the border of two pixels the grey passes half."""
    start = first.astype(np.float64)
    return (_HALF - start) / (second - start) - 0.5


def _link_points(pixels: _Pixels, lefts: Indices, rights: Indices) -> tuple[Floats, Floats, Indices]:
    """The points of links from left to right, across and down, and their offsets.

    While neither the grey above a link nor that below changes, only the first and the last point are needed.
    """
    stride, changes = pixels.stride, [lefts]
    wide = np.flatnonzero(rights - lefts > 1)
    for up in (0, stride):
        firsts = pixels.runs_at(lefts.take(wide) - up) + 1
        changes.append(
            pixels.keys.take(ranges(firsts, pixels.runs_at(rights.take(wide) - 1 - up) + 1 - firsts)) + up
        )
    starts = distinct(np.concatenate(changes))
    pieces = np.append(starts.searchsorted(lefts), len(starts))
    ends = np.roll(starts, -1)
    ends[pieces[1:] - 1] = rights
    rows = starts // stride
    above, below = (pixels.greys.take(pixels.runs_at(starts - up)) for up in (stride, 0))
    counts = 1 + (ends - starts > 1)
    offsets = offsets_of(counts)
    across = np.empty(offsets[-1])
    across[offsets[1:] - 1] = ends - rows * stride - 0.5
    across[offsets[:-1]] = starts - rows * stride + 0.5
    return across, (rows % pixels.rows_per_layer + _crossing(above, below)).repeat(counts), offsets[pieces]


def _loops_of(successors: Indices, rows: Indices) -> tuple[Indices, Indices]:
    """As `cycles_of`, in linear time. A side leads to the next row or turns back, so walks are short."""
    is_head = rows % _ROWS_WALKED == 0
    is_head[successors[rows.take(successors) == rows]] = True
    # Each side finds the last of its walk by pointer jumping.
    sides, goes_on = np.arange(len(rows)), ~is_head.take(successors)
    lasts, steps = np.where(goes_on, successors, sides), goes_on.astype(np.uint8)
    for _ in range(_JUMPS):
        lasts, steps = lasts.take(lasts), steps + steps.take(lasts)
    heads = np.flatnonzero(is_head)
    order, loop_offsets = cycles_of(heads.searchsorted(successors.take(lasts.take(heads))))
    heads, places, ranked = heads.take(order), np.empty_like(sides), np.empty_like(sides)
    offsets = offsets_of(steps.take(heads) + 1)
    places[lasts.take(heads)] = offsets[1:] - 1
    ranked[places.take(lasts) - steps] = sides
    return ranked, offsets[loop_offsets]


def _simplified(points: Floats, offsets: Indices) -> tuple[Floats, Indices]:
    import shapely  # Slow to import.

    sizes = np.diff(offsets)
    # With three pieces or more, the smallest loop keeps an area.
    counts = np.maximum(-(-sizes // _PIECE), 3)
    pieces = offsets_of(counts)
    starts = offsets[:-1].repeat(counts) + ranges(0 * counts, counts) * sizes.repeat(counts) // counts.repeat(
        counts
    )
    lengths = np.diff(starts, append=len(points)) + 1
    numbers, line_offsets = ranges(starts, lengths), offsets_of(lengths)
    numbers[line_offsets[pieces[1:]] - 1] = offsets[:-1]
    lines = shapely.from_ragged_array(
        shapely.GeometryType.LINESTRING, points.take(numbers, axis=0), (line_offsets,)
    )
    lines = shapely.simplify(lines, TOLERANCE, preserve_topology=False)
    kept = offsets_of(shapely.get_num_points(lines))
    return np.delete(shapely.get_coordinates(lines), kept[1:] - 1, axis=0), (kept - np.arange(len(kept)))[
        pieces
    ]
