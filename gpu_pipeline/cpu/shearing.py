"""Stands long parallel edges upright. The clipper pairs edges whose boxes overlap, as slanted ones do."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.segments import Segments

_FEWEST_SEGMENTS = 256
_LEAST_GAIN = 1000
# Shearing and undoing it each magnify the clipper's floating-point error by the matrix's largest number.
# That number squared, times the largest coordinate, must stay below this.
_LARGEST_PRODUCT = 1 << 34


def upright_shear(segments: Segments) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """A matrix for row vectors and its inverse, if one shrinks the boxes a great deal.

    Both are of integers and have determinant one, so grid points, areas and winding numbers are kept.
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
