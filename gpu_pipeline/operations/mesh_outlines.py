"""The outlines in which planes cut a mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.cut import PlaneRanges, cut_segments
from gpu_pipeline.cpu.mesh_contours import MeshContours
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.geometry.rounding import Rounding, Triple
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.operations.grouping import Group

_SAMPLES = 1024
_GENEROSITY = 1.2


@dataclass(frozen=True, eq=False)
class PlacedMeshes:
    """Meshes that are cut as one, and their way onto the grid."""

    meshes: Group
    grid: Grid
    rounding: Rounding
    shift: Triple

    @cached_property
    def rounded(self) -> GridMesh:
        """Made only when the CPU needs it. The device gets its copy directly."""
        mesh = Mesh.joined(self.meshes)
        return GridMesh(self.rounding.rounded(mesh.vertices, self.shift), mesh.faces, self.grid)


@dataclass(frozen=True, eq=False)
class MeshOutlines:
    placed: PlacedMeshes
    planes: NDArray[np.int32]

    @property
    def layer_count(self) -> int:
        return len(self.planes)

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return MeshContours(self.placed.rounded, self.planes[layers], job.settings.max_gap, job.cancel)

    def on_device(self, job: Job) -> DeviceOutlines:
        return DeviceCut(job, self.placed.meshes, self.placed.shift, self.planes, self._guess_segments())

    def _guess_segments(self) -> int | None:
        """From the heights of a sample of triangles, on the generous side. Only for a single mesh."""
        mesh, *others = self.placed.meshes
        up = self.placed.grid.orientation[2]
        axis = next(axis for axis, factor in enumerate(up) if factor)
        if others or (height := mesh.bounds[1, axis] - mesh.bounds[0, axis]) == 0:
            return None
        corners = mesh.faces[:: len(mesh.faces) // _SAMPLES | 1].T.astype(np.intp, order="C")
        levels = mesh.vertices.ravel().take(3 * corners + axis)
        rise = (
            float(np.subtract(levels.max(axis=0), levels.min(axis=0), dtype=float).sum()) / corners.shape[1]
        )
        return int(_GENEROSITY * len(mesh.faces) * len(self.planes) * rise / height)

    def raw_cut(self, layer: int) -> NDArray[np.float64]:
        """In millimetres."""
        mesh, plane = self.placed.rounded, self.planes[[layer]]
        segments = cut_segments(mesh, PlaneRanges.of(mesh, plane).triangles, plane)
        return mesh.grid.to_mm(segments[has_length(segments)])
