"""Marks a box without hiding what is in it."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from viewer.paths import Paths


def corner_brackets(box: NDArray[np.float64], part_of_edge: float = 0.15) -> Paths:
    corners = np.array(list(product(*box.T)))[:, None]
    ends = corners + np.eye(3) * 2 * part_of_edge * (box.mean(axis=0) - corners)
    return Paths.of_rows(np.stack(np.broadcast_arrays(corners, ends), axis=2).reshape(-1, 2, 3))
