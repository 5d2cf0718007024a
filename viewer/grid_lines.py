"""The ruled lines behind a picture."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from viewer.paths import Paths
from viewer.sketch import Sketch


def decade_above(length: float) -> float:
    return 10.0 ** math.ceil(math.log10(length))


def draw_grid(
    sketch: Sketch, low: NDArray[np.float64], high: NDArray[np.float64], step: float, major: int
) -> None:
    """Lines at each multiple of `step` in the box, every `major`th of them stronger."""
    for colour, spacing in (("grid", step), ("grid_major", step * major)):
        sketch.lines(_lines(*low.tolist(), *high.tolist(), spacing), colour, 1)


@lru_cache(maxsize=4)
def _lines(left: float, bottom: float, right: float, top: float, spacing: float) -> Paths:
    xs, ys = (
        np.arange(math.ceil(start / spacing - 1e-6), math.floor(stop / spacing + 1e-6) + 1) * spacing
        for start, stop in ((left, right), (bottom, top))
    )
    lines = np.tile([(left, bottom), (right, top)], (len(xs) + len(ys), 1, 1))
    lines[: len(xs), :, 0], lines[len(xs) :, :, 1] = xs[:, None], ys[:, None]
    return Paths.of_rows(lines)
