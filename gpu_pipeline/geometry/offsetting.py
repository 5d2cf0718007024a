"""What an offset is, in terms that the GPU and the CPU share."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

ARC_TOLERANCE_MM = 0.005
_DIRECTION_LENGTH = 1 << 29
# Small arcs get at least sixteen directions a turn.
_MOST_TOLERANCE_BY_RADIUS = 1 / 40
# The edges of an arc all cross each other if it is shrunk again, so its number of points must be bounded.
# This stops that number growing past a radius of 5 m.
_LEAST_TOLERANCE_BY_RADIUS = 1e-6


@dataclass(frozen=True, eq=False)
class Offsetting:
    radii: NDArray[np.int32]
    """For each layer, in grid steps. Negative ones shrink."""
    directions: NDArray[np.int32]
    """Counter-clockwise from +x. An arc passes through those that lie between its two ends."""
    gentle_chord: int
    """Moved edges that part by no more than this are simply extended until they meet."""
    mitred: bool
    """Extend the edges at all but needle-like corners, in place of arcs."""

    @staticmethod
    def of(radii: NDArray[np.int32], resolution: float, *, mitred: bool = False) -> "Offsetting":
        radius = max(1, int(np.abs(radii).max()))
        tolerance = min(max(ARC_TOLERANCE_MM / resolution, 0.25), radius * _MOST_TOLERANCE_BY_RADIUS)
        tolerance = max(tolerance, radius * _LEAST_TOLERANCE_BY_RADIUS)
        count = 4 * math.ceil(math.pi / math.acos(1 - tolerance / radius) / 4)
        angles = np.arange(count) * (2 * math.pi / count)
        # Rounded well short of float64's precision, so that every machine gets the same table.
        directions = np.rint(np.c_[np.cos(angles), np.sin(angles)] * _DIRECTION_LENGTH).astype(np.int32)
        # A mitre over a chord c passes the arc by c² / 8r, which this keeps to a quarter of the tolerance.
        return Offsetting(radii, directions, int(math.sqrt(2 * radius * tolerance)), mitred)
