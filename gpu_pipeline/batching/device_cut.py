"""Feeds the GPU union with the cut of a mesh that stays on the device."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.job import Job
from gpu_pipeline.cpu.cut import segment_offsets
from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.runtime.errors import DeviceError, TooLargeError
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import cut
from gpu_pipeline.stages.common import SEGMENT_COUNT


class DeviceCut:
    def __init__(self, job: Job, mesh: GridMesh, planes: NDArray[np.int32]) -> None:
        self._triangles = len(mesh.faces)
        self._bundles = -(-self._triangles // cut.BUNDLE)
        runner = job.gpu.runner
        self._resident, is_new = job.gpu.meshes.place_for(mesh)
        if is_new:
            with job.timed("upload"):
                runner.store(self._resident, cut.VERTICES, mesh.vertices)
                runner.store(self._resident, cut.FACES, mesh.faces)
                runner.reserve(self._resident, cut.RANGES, self._triangles * cut.RANGES.dtype.itemsize)
        runner.store(self._resident, cut.PLANES, planes)
        self.offsets = segment_offsets(self._survey(job, len(planes)))

    def most_layers(self, batch_segments: int) -> int:
        return max(1, cut.MOST_BUNDLES_PER_SEGMENT * batch_segments // self._bundles)

    def record(self, recording: Recording, layers: range) -> None:
        recording.resident = self._resident
        recording.set_parameters(cut.CUT, first_plane=layers.start, bundle_count=self._bundles)
        recording.set_count(cut.TRIANGLE_COUNT, self._triangles)
        recording.set_count(cut.LAYER_BUNDLE_COUNT, len(layers) * self._bundles)
        recording.expect(SEGMENT_COUNT, self.offsets[layers.stop] - self.offsets[layers.start])
        recording.run("cut", *cut.KERNELS)

    def _survey(self, job: Job, plane_count: int) -> NDArray[np.int64]:
        """How many more triangles each plane cuts than the one below."""
        copies = max(1, min(cut.TALLY_WORDS // plane_count, cut.MOST_TALLY_COPIES))
        recording = Recording()
        recording.resident = self._resident
        recording.set_parameters(cut.CUT, plane_count=plane_count, tally_copies=copies)
        recording.set_count(cut.TRIANGLE_COUNT, self._triangles)
        recording.set_count(cut.TALLY_COUNT, copies * (plane_count + 1))
        recording.run("cut", *cut.SURVEY)
        recording.download(cut.TALLIES, copies * (plane_count + 1))
        try:
            outcome = job.gpu.submit(job, recording)
        except TooLargeError as error:
            raise DeviceError("The budget for device memory is too small to slice with.") from error
        changes = outcome.downloads[cut.TALLIES].reshape(copies, -1).sum(axis=0, dtype=np.int64)
        counts = np.cumsum(changes)
        if not outcome.consistent or counts[-1] != 0 or counts.min() < 0 or counts.max() > self._triangles:
            raise DeviceError("The GPU failed a self-check while counting the cut's segments.")
        return changes
