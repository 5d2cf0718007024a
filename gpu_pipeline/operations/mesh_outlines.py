"""The outlines in which planes cut a mesh."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.cut import PlaneRanges, cut_segments
from gpu_pipeline.cpu.mesh_contours import MeshContours
from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.geometry.segments import Segments


@dataclass(frozen=True, eq=False)
class MeshOutlines:
    mesh: GridMesh
    planes: NDArray[np.int32]

    @property
    def layer_count(self) -> int:
        return len(self.planes)

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return MeshContours(self.mesh, self.planes[layers], job.settings.max_gap, job.cancel)

    def on_device(self, job: Job) -> DeviceOutlines:
        return DeviceCut(job, self.mesh, self.planes)

    def raw_cut(self, layer: int) -> Segments:
        plane = self.planes[[layer]]
        segments = cut_segments(self.mesh, PlaneRanges.of(self.mesh, plane).triangles, plane)
        return segments[has_length(segments)]
