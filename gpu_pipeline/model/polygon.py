"""A layer's rings, grouped."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Polygon:
    """One connected piece of material."""

    outer: NDArray[np.float64]
    holes: tuple[NDArray[np.float64], ...]
    area: float
    """mm², with the holes taken away."""
