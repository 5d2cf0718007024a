"""Marks a box without hiding what is in it."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from viewer.paths import Paths

_PART_OF_EDGE = 0.15


def corner_brackets(box: NDArray[np.float64]) -> Paths:
    corners = np.array(list(product(*box.T)))[:, None]
    ends = corners + np.eye(3) * 2 * _PART_OF_EDGE * (box.mean(axis=0) - corners)
    return Paths.of_rows(np.stack(np.broadcast_arrays(corners, ends), axis=2).reshape(-1, 2, 3))
