"""A mesh after its one rounding, and its way there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rounding import Rounding, Triple


@dataclass(frozen=True, eq=False)
class GridMesh:
    vertices: NDArray[np.int32]
    faces: NDArray[np.uint32]
    grid: Grid


@dataclass(frozen=True)
class Placing:
    grid: Grid
    rounding: Rounding
    shift: Triple

    def rounded(self, vertices: NDArray[Any]) -> NDArray[np.int32]:
        return self.rounding.rounded(vertices, self.shift)
