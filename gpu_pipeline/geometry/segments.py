"""Directed segments on the grid, and which of their winding numbers are material."""

import numpy as np
from numpy.typing import NDArray

Segments = NDArray[np.int32]
"""(n, 2, 2): the start and the end of each, on the grid."""

# The fill rule of an intersection, beside those that users choose from.
ABOVE_ONE = "above_one"
