"""The cavity's outline at any height, by marching squares between two levels."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, ranges
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.operations.hollowing.depths import Depths
from gpu_pipeline.operations.hollowing.lattice import Lattice

# Outlines keep this many pitches off the nodes, so a node that two layers share joins them by an area.
_CLEARANCE = 0.02

#   3 ──2── 2     Corners and sides of a cell. Side s runs from corner s to the next, counter-clockwise.
#   3       1     With the cavity on its left, a segment starts on a side that leaves the cavity, and ends
#   0 ──0── 1     on the nearest side before it that enters. So opposite corners stay apart.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.int32)
# Neighbours must get the same point on a side, so it is always measured from its lower corner.
_LOWER, _UPPER = np.array([0, 1, 3, 0]), np.array([1, 2, 2, 3])


def _sides_by_case() -> list[list[tuple[int, int]]]:
    cases = [[bool(case >> corner & 1) for corner in range(4)] for case in range(16)]
    return [
        [
            (side, next((side - back) % 4 for back in (1, 2, 3) if not within[side - back]))
            for side in range(4)
            if within[side] and not within[(side + 1) % 4]
        ]
        for within in cases
    ]


_ARE_SLOTS_USED = np.array([(len(sides) > 0, len(sides) > 1) for sides in _sides_by_case()])
_SIDES = np.array([[*sides, (0, 0), (0, 0)][:2] for sides in _sides_by_case()], np.uint8).reshape(32, 2)


def outlines_at(depths: Depths, lattice: Lattice, levels: NDArray[np.float64]) -> tuple[Segments, Indices]:
    """The segments at these rising levels, one layer after the other, and how many each layer has."""
    below = levels.astype(np.int64)
    slab = depths[below[0] : below[-1] + 2]
    width, per_level = slab.shape[2], slab[0].size
    cells = _mixed_cells(slab > 0)
    corners = cells[:, None] + _CORNERS @ (1, width)
    lower = slab.take(corners).astype(np.float32)
    rise = slab.take(corners + per_level) - lower
    rows, columns = np.divmod(cells % per_level, width)
    places = _as_words(np.stack([columns, rows], axis=1) * lattice.step)

    # Each layer tries the mixed cells between the levels below and above it.
    offsets = np.searchsorted(cells, np.arange(len(slab)) * per_level)
    sizes = np.diff(offsets)[below - below[0]]
    tried = ranges(offsets[below - below[0]], sizes)
    values = rise.take(tried, axis=0).ravel()
    values *= np.repeat((levels - below).astype(np.float32), 4 * sizes)
    values += lower.take(tried, axis=0).ravel()
    # The product gathers the four bytes' bits in its top byte.
    cases = ((values > 0).view("<u4") * np.uint32(0x01020408) >> 24).astype(np.uint8)
    # A cell has two slots for segments, and a segment two ends.
    slots = np.flatnonzero(_ARE_SLOTS_USED.take(cases, axis=0))
    owners = slots >> 1
    choices = 2 * cases.take(owners) + (slots & 1)
    ends = np.repeat(4 * owners, 2)
    sides = _SIDES.take(choices, axis=0).ravel()
    first, second = (values.take(ends + corner.take(sides)) for corner in (_LOWER, _UPPER))
    along = np.rint((first / (first - second)).clip(_CLEARANCE, 1 - _CLEARANCE) * lattice.step)
    points = np.repeat(places.take(tried.take(owners)), 2)
    points += _as_words(_CORNERS[_LOWER] * lattice.step).take(sides)
    points += _as_words(_CORNERS[_UPPER] - _CORNERS[_LOWER]).take(sides) * along.astype(np.int64)
    coordinates = points.view(np.int32)
    for axis in range(2):
        coordinates[axis::2] += lattice.corner[axis]
    return coordinates.reshape(-1, 2, 2), np.diff(np.searchsorted(owners, sizes.cumsum()), prepend=0)


def _as_words(points: NDArray[np.integer]) -> Indices:
    """Points without negative coordinates can be added and scaled as single 64-bit words, which is faster."""
    return points.astype(np.int32).view(np.int64).ravel()


def _mixed_cells(is_cavity: NDArray[np.bool_]) -> Indices:
    """The first node of each cell that has corners both in and out of the cavity."""
    some = every = is_cavity.ravel()
    for stride in is_cavity.strides:
        some, every = some[:-stride] | some[stride:], every[:-stride] & every[stride:]
    return np.flatnonzero(some > every)
