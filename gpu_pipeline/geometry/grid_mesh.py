"""A mesh after its one rounding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.grid import Grid


@dataclass(frozen=True, eq=False)
class GridMesh:
    vertices: NDArray[np.int32]
    faces: NDArray[np.uint32]
    grid: Grid
