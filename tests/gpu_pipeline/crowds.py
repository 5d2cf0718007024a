"""Layers that the GPU gives up on, each for another cause. Loops are in millimetres."""

import numpy as np

from benchmarks.soups import soup_mesh
from tests.shapes import rectangle

SPOT = np.array([13.7, -6.2])
"""Where each of them crowds."""


def mesh_of(loops):
    """The loops as walls 1 mm high, beside a plain square."""
    return soup_mesh([[*loops, rectangle(-9, 11, -4, 16)]])


def fan(count=4500, degrees=360, spot=SPOT):
    """Slivers 10 mm long that meet in one point: too many segments in one cell."""
    angles = np.radians(degrees) * np.arange(2 * count).reshape(-1, 2) / (2 * count)
    tips = spot + 10 * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    return [np.vstack([spot, pair]) for pair in tips]


def lattice(bars=400):
    """Bars that all cross within 0.6 mm: too many pair tests, when their crossings are ordered."""
    lows = 0.6 * (np.arange(bars) / bars - 0.5)
    across = [rectangle(-5, low, 5, low + 0.3 / bars) for low in lows]
    return [SPOT + bar for bar in (*across, *(bar[::-1, ::-1] for bar in across))]


def stitched(stitches=2100):
    """An edge on which short ones lie, within 0.21 mm: too many events on one segment."""
    seam = np.c_[1e-4 * (np.arange(stitches + 1) - stitches // 2), np.zeros(stitches + 1)]
    # Long edges elsewhere make the cells large enough to hold the whole seam.
    bars = [rectangle(-10, 2 + 0.1 * n, 10, 2.05 + 0.1 * n) for n in range(100)]
    return [SPOT + loop for loop in (rectangle(-4, -1, 16, 0), np.vstack([seam, (0, 1)]), *bars)]
