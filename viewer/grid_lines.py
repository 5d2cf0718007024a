"""The ruled lines behind a picture."""

import math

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
        xs, ys = (
            np.arange(math.ceil(start / spacing - 1e-6), math.floor(stop / spacing + 1e-6) + 1) * spacing
            for start, stop in zip(low, high, strict=True)
        )
        lines = np.tile([low, high], (len(xs) + len(ys), 1, 1))
        lines[: len(xs), :, 0], lines[len(xs) :, :, 1] = xs[:, None], ys[:, None]
        sketch.lines(Paths.of_rows(lines), colour, 1)
