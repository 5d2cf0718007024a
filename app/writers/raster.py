"""Rings to pixels. Drawing libraries also paint the pixels that an outline touches, which fattens a print."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.writers.content import Points
from gpu_pipeline import support

# Anti-aliased coverage is exact along a scan line, and averaged over this many lines in each row of pixels.
_LINES_PER_ROW = 16


def rasterise(rings: Sequence[Points], width: int, height: int, *, antialias: bool) -> NDArray[np.uint8]:
    """255 where there is material. `rings` are a region within the image, in pixels, with y down."""
    if not rings:
        return np.zeros((height, width), np.uint8)
    lines_per_row = _LINES_PER_ROW if antialias else 1
    lines, x, steps = _crossings(rings, lines_per_row)
    x = np.clip(x, 0, width)
    row_starts = lines // lines_per_row * width
    if antialias:
        columns, beyond = np.divmod(x, 1)
        first = row_starts + columns.astype(np.int64)
        positions = np.concatenate([first, first + 1])
        steps = np.concatenate([steps * (1 - beyond), steps * beyond]) / lines_per_row
    else:
        positions = row_starts + np.ceil(x - 0.5).astype(np.int64)
    # Coverage is back at zero by the end of each row, so one running sum serves the whole image.
    starts, run_of_step = np.unique(np.minimum(positions, width * height), return_inverse=True)
    coverage = np.concatenate([[0], np.cumsum(np.bincount(run_of_step, steps))])
    greys = np.rint(255 * np.clip(coverage, 0, 1)).astype(np.uint8)
    return np.repeat(greys, np.diff(starts, prepend=0, append=width * height)).reshape(height, width)


def _crossings(rings: Sequence[Points], lines_per_row: int) -> tuple[NDArray[np.int64], Points, Points]:
    """Where edges cross scan lines: the line, x, and +1 where material begins or -1 where it ends."""
    x0, y0 = np.concatenate(rings).T
    x1, y1 = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]).T
    y0, y1 = y0 * lines_per_row - 0.5, y1 * lines_per_row - 0.5
    first = np.ceil(np.minimum(y0, y1)).astype(np.int64)
    counts = np.ceil(np.maximum(y0, y1)).astype(np.int64) - first
    edges = np.repeat(np.arange(len(counts)), counts)
    lines = support.ranges(first, counts)
    rise = (y1 - y0)[edges]
    return lines, x0[edges] + (lines - y0[edges]) / rise * (x1 - x0)[edges], np.sign(rise)
