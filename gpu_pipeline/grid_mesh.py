"""A mesh after its one rounding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.grid import Grid
from gpu_pipeline.mesh import Mesh


@dataclass(frozen=True, eq=False)
class GridMesh:
    vertices: NDArray[np.int32]
    faces: NDArray[np.uint32]
    grid: Grid

    @staticmethod
    def of(meshes: Sequence[Mesh], grid: Grid) -> "GridMesh":
        mesh = Mesh.joined(meshes)
        return GridMesh(grid.round_vertices(mesh.vertices), mesh.faces, grid)
