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
from gpu_pipeline.cpu.gaps.bridging import Bridging, bridge
from gpu_pipeline.cpu.mesh_contours import MeshContours
from gpu_pipeline.geometry.grid_mesh import GridMesh, Placing
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.operations.grouping import Meshes
from gpu_pipeline.surface.openings import is_known_to_be_open

_SAMPLES = 1024
_GENEROSITY = 1.2


@dataclass(frozen=True, eq=False)
class PlacedMeshes:
    """Meshes that are cut as one, and their way onto the grid."""

    meshes: Meshes
    placing: Placing

    @cached_property
    def rounded(self) -> GridMesh:
        """Made only when the CPU needs it. The device gets its copy directly."""
        mesh = Mesh.joined(self.meshes)
        return GridMesh(self.placing.rounded(mesh.vertices), mesh.faces, self.placing.grid)

    def raw_cut(self, planes: NDArray[np.int32], layer: int) -> NDArray[np.float64]:
        """In millimetres."""
        mesh, plane = self.rounded, planes[[layer]]
        segments = cut_segments(mesh, PlaneRanges.of(mesh, plane).triangles, plane)
        return mesh.grid.to_mm(segments[has_length(segments)])


class MeshOutlines:
    """They are closed by amendments, which are worked out only once a layer is known to be open."""

    def __init__(self, placed: PlacedMeshes, planes: NDArray[np.int32]) -> None:
        self.placed, self.planes = placed, planes
        self.bridging: Bridging | None = None

    @property
    def layer_count(self) -> int:
        return len(self.planes)

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return MeshContours(
            self.placed.rounded, self.planes, layers, lambda: self._bridged(job).amendments, job.cancel
        )

    def on_device(self, job: Job) -> DeviceOutlines:
        meshes = self.placed.meshes
        amendments = self._bridged(job).amendments if any(map(is_known_to_be_open, meshes)) else None
        return DeviceCut(
            job, meshes, self.placed.placing.shift, self.planes, self._guess_segments(), amendments
        )

    def close_gaps(self, job: Job) -> bool:
        return self.bridging is None and bool(self._bridged(job).amendments)

    def _bridged(self, job: Job) -> Bridging:
        if self.bridging is None:
            with job.timed("fallback"):
                self.bridging = bridge(
                    self.placed.meshes, self.placed.placing, self.planes, job.settings, job.cancel
                )
        return self.bridging

    def _guess_segments(self) -> int | None:
        """From the heights of a sample of triangles, on the generous side. Only for a single mesh."""
        mesh, *others = self.placed.meshes
        up = self.placed.placing.grid.orientation[2]
        axis = next(axis for axis, factor in enumerate(up) if factor)
        if others or (height := mesh.bounds[1, axis] - mesh.bounds[0, axis]) == 0:
            return None
        corners = mesh.faces[:: len(mesh.faces) // _SAMPLES | 1].T.astype(np.intp, order="C")
        levels = mesh.vertices.ravel().take(3 * corners + axis)
        rise = (
            float(np.subtract(levels.max(axis=0), levels.min(axis=0), dtype=float).sum()) / corners.shape[1]
        )
        return int(_GENEROSITY * len(mesh.faces) * len(self.planes) * rise / height)
