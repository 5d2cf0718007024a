"""Random degenerate layers, and a mesh that has them as its cuts. The tests use these too.

A soup is a list of closed loops of integer points. They may cross, overlap and run either way.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gpu_pipeline import Mesh

Loop = NDArray[np.int64]
Soup = list[Loop]

WIDEST = (1 << 30) - 16
# Edges between points of a 4 × 4 lattice cross at fractions whose denominators all divide this.
_WHOLE_CROSSINGS = math.lcm(*range(1, 19))
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def _loops(random: Generator, span: int) -> Soup:
    return [random.integers(0, span, (random.integers(3, 7), 2)) for _ in range(random.integers(1, 5))]


def _either_way(random: Generator, loop: Loop) -> Loop:
    return loop[::-1] if random.random() < 0.3 else loop


def lattice(random: Generator) -> Soup:
    """Full of ties, and so small that rounding makes new ones."""
    return _loops(random, random.choice([3, 5, 8, 20]))


def spread_lattice(random: Generator) -> Soup:
    """Full of ties, with every crossing on the grid."""
    return [loop * _WHOLE_CROSSINGS for loop in _loops(random, 4)]


def near_ties(random: Generator) -> Soup:
    """A lattice as wide as the grid, with some points one step off."""
    nudged = [
        loop * (WIDEST // 3) + random.integers(-1, 2, loop.shape) * (random.random(loop.shape) < 0.3)
        for loop in _loops(random, 4)
    ]
    return [loop.clip(0, WIDEST) for loop in nudged]


def thirty_bits(random: Generator) -> Soup:
    return _loops(random, WIDEST + 1)


def voxels(random: Generator) -> Soup:
    """Squares and bars that abut, repeat, cancel and touch at corners."""
    corners = random.integers(0, 5, (random.integers(2, 16), 2))
    sizes = random.choice([1, 1, 1, 2, 3], corners.shape)
    step = random.choice([1, 7, 1 << 27])
    return [
        _either_way(random, (corner + _SQUARE * size) * step)
        for corner, size in zip(corners, sizes, strict=True)
    ]


def pencil(random: Generator) -> Soup:
    """Triangles that each have an edge through one point, which may lie between grid points."""
    reach = random.choice([4, 50, WIDEST // 4])
    doubled_centre = 4 * reach + random.integers(-2, 1, 2)
    ends, apexes = random.integers(reach, 3 * reach, (2, random.integers(3, 9), 2))
    return [np.array([end, doubled_centre - end, apex]) for end, apex in zip(ends, apexes, strict=True)]


def slivers(random: Generator) -> Soup:
    """Long triangles a few steps wide, nearly on top of each other."""
    ends = random.integers(0, random.choice([30, 1000, WIDEST - 4]), (2, 2))[[0, 1, 1]]
    return [ends + random.integers(0, 4, (3, 2)) for _ in range(random.integers(2, 6))]


def nudged_copies(random: Generator) -> Soup:
    """Edges that cross at the flattest angles there are."""
    loop = random.integers(2, random.choice([1000, 1 << 20, WIDEST - 2]), (random.integers(3, 6), 2))
    return [_either_way(random, loop + random.integers(-2, 3, loop.shape)) for _ in range(3)]


KINDS = {
    kind.__name__: kind
    for kind in (lattice, spread_lattice, near_ties, thirty_bits, voxels, pencil, slivers, nudged_copies)
}


def random_soups(seed: int, count: int, kinds: Sequence[str] = tuple(KINDS)) -> list[Soup]:
    """The kinds take turns. A longer run of one seed begins with the shorter one."""
    random = np.random.default_rng(seed)
    return [KINDS[kinds[number % len(kinds)]](random) for number in range(count)]


def soup_mesh(soups: Sequence[Soup]) -> Mesh:
    """Soup k as walls from z = k to k + 1. The plane at their foot cuts exactly its edges."""
    loops = [np.asarray(loop) for soup in soups for loop in soup]
    sizes = np.array([len(loop) for loop in loops])
    floors = np.repeat(np.repeat(np.arange(len(soups)), [len(soup) for soup in soups]), sizes)
    feet = np.c_[np.concatenate(loops), floors].astype(float)
    here, count = np.arange(len(feet)), len(feet)
    after = here + 1
    after[np.cumsum(sizes) - 1] -= sizes
    walls = np.r_[np.c_[here, after, after + count], np.c_[here, after + count, here + count]]
    return Mesh(np.r_[feet, np.add(feet, (0, 0, 1))], walls)
