"""The cavity's outline at any height, by marching squares between two levels."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, ranges
from gpu_pipeline.cpu.cavity.depths import Depths
from gpu_pipeline.cpu.cavity.lattice import Lattice
from gpu_pipeline.geometry.segments import Segments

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


_SEGMENT_COUNTS = np.array([len(sides) for sides in _sides_by_case()])
_SIDES = np.array([[*sides, (0, 0), (0, 0)][:2] for sides in _sides_by_case()]).reshape(32, 2).T.copy()


def outlines_at(depths: Depths, lattice: Lattice, levels: NDArray[np.float64]) -> tuple[Segments, Indices]:
    """The segments at these rising levels, one layer after the other, and how many each layer has."""
    below = levels.astype(np.int64)
    slab = depths[below[0] : below[-1] + 2]
    width, per_level = slab.shape[2], slab[0].size
    cells = _mixed_cells(slab > 0)
    corners = cells[:, None] + _CORNERS @ (1, width)
    lower = slab.ravel()[corners].astype(np.float32)
    rise = slab.ravel()[corners + per_level] - lower
    rows, columns = np.divmod(cells % per_level, width)
    places = (np.stack([columns, rows], axis=1) * lattice.step + lattice.corner).astype(np.int32)

    offsets = np.searchsorted(cells, np.arange(len(slab)) * per_level)
    sizes = np.diff(offsets)[below - below[0]]
    tried = ranges(offsets[below - below[0]], sizes)
    shares = np.repeat((levels - below).astype(np.float32), sizes)
    values = lower.take(tried, axis=0) + rise.take(tried, axis=0) * shares[:, None]
    # The product gathers the four bytes' bits in its top byte.
    cases = ((values > 0).view("<u4").ravel() * np.uint32(0x01020408) >> 24).astype(np.intp)
    counts = _SEGMENT_COUNTS[cases]
    owners = np.repeat(np.arange(len(counts)), counts)
    choices = 2 * cases[owners]
    choices[1:] += owners[1:] == owners[:-1]

    segments, origins = np.empty((len(owners), 2, 2), np.int32), places.take(tried[owners], axis=0)
    for end in range(2):
        sides = _SIDES[end][choices]
        first, second = (values.ravel()[4 * owners + corner[sides]] for corner in (_LOWER, _UPPER))
        along = np.rint((first / (first - second)).clip(_CLEARANCE, 1 - _CLEARANCE) * lattice.step)
        for axis in range(2):
            start = (_CORNERS[_LOWER, axis] * lattice.step).astype(np.int32)
            segments[:, end, axis] = (
                origins[:, axis] + start[sides] + along.astype(np.int32) * (sides & 1 == axis)
            )
    return segments, np.diff(np.searchsorted(owners, sizes.cumsum()), prepend=0)


def _mixed_cells(is_cavity: NDArray[np.bool_]) -> Indices:
    """By their first nodes: the cells that have corners on both sides."""
    some = every = is_cavity.ravel()
    for stride in is_cavity.strides:
        some, every = some[:-stride] | some[stride:], every[:-stride] & every[stride:]
    return np.flatnonzero(some > every)
