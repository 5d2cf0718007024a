"""Feeds the GPU union with the cut of meshes that stay on the device."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.job import Job
from gpu_pipeline.cpu.cut import segment_offsets
from gpu_pipeline.geometry.rounding import Triple
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.runtime.errors import DeviceError, TooLargeError, UnfitError
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import cut
from gpu_pipeline.stages.common import SEGMENT_COUNT

_TALLY_WORDS = 1 << 14
_MOST_TALLY_COPIES = 32
_MOST_BUNDLES_PER_SEGMENT = 4


class DeviceCut:
    def __init__(self, job: Job, meshes: Sequence[Mesh], shift: Triple, planes: NDArray[np.int32]) -> None:
        """The device must hold the meshes, and can serve only the newest cut."""
        self._triangles = job.gpu.meshes.choose(meshes, planes)
        self._bundles = -(-self._triangles // cut.BUNDLE)
        self._resident = job.gpu.meshes.bindings
        self._parameters = dict(
            zip(("shift_x", "shift_y", "shift_z"), shift, strict=True), mesh_count=len(meshes)
        )
        self.offsets = segment_offsets(self._survey(job, len(planes)))

    def most_layers(self, batch_segments: int) -> int:
        return max(1, _MOST_BUNDLES_PER_SEGMENT * batch_segments // self._bundles)

    def record(self, recording: Recording, layers: range) -> None:
        recording.resident = self._resident
        recording.set_parameters(
            cut.CUT, first_plane=layers.start, bundle_count=self._bundles, **self._parameters
        )
        recording.set_count(cut.TRIANGLE_COUNT, self._triangles)
        recording.set_count(cut.LAYER_BUNDLE_COUNT, len(layers) * self._bundles)
        recording.expect(SEGMENT_COUNT, self.offsets[layers.stop] - self.offsets[layers.start])
        recording.run("cut", *cut.KERNELS)

    def _survey(self, job: Job, plane_count: int) -> NDArray[np.int64]:
        """How many more triangles each plane cuts than the one below."""
        copies = max(1, min(_TALLY_WORDS // plane_count, _MOST_TALLY_COPIES))
        recording = Recording()
        recording.resident = self._resident
        recording.set_parameters(cut.CUT, plane_count=plane_count, tally_copies=copies, **self._parameters)
        recording.set_count(cut.TRIANGLE_COUNT, self._triangles)
        recording.set_count(cut.TALLY_COUNT, copies * (plane_count + 1))
        recording.run("cut", *cut.SURVEY)
        recording.download(cut.TALLIES, copies * (plane_count + 1))
        try:
            outcome = job.gpu.submit(job, recording)
        except TooLargeError as error:
            raise UnfitError("The budget for device memory is too small to slice with.") from error
        changes = outcome.downloads[cut.TALLIES].reshape(copies, -1).sum(axis=0, dtype=np.int64)
        counts = np.cumsum(changes)
        if (
            not outcome.counts.consistent
            or counts[-1] != 0
            or counts.min() < 0
            or counts.max() > self._triangles
        ):
            raise DeviceError("The GPU failed a self-check while counting the cut's segments.")
        return changes
