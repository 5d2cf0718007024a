from fractions import Fraction
from itertools import product

import numpy as np

from gpu_pipeline.cpu.union import _angles
from gpu_pipeline.geometry.grid import MAX_GRID_STEPS


def test_the_closest_directions_on_the_grid_are_ordered_as_by_fractions():
    sizes = [0, 1, 2, 3, *range(MAX_GRID_STEPS - 3, MAX_GRID_STEPS + 1)]
    directions = [(x, y) for x, y in product({*sizes, *(-size for size in sizes)}, repeat=2) if x or y]
    across = [(Fraction(x, abs(x) + abs(y)), y) for x, y in directions]
    exact = np.array([1 - share if y >= 0 else 3 + share for share, y in across])
    ranks = (np.unique(one, return_inverse=True)[1] for one in (exact, _angles(*np.array(directions).T)))
    assert np.array_equal(*ranks)
