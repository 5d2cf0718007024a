"""The cut: a mesh and planes in, each layer's segments out."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.cpu.cut import segment_offsets
from gpu_pipeline.grid_mesh import GridMesh
from gpu_pipeline.job import Job
from gpu_pipeline.runtime.errors import DeviceError, TooLargeError
from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import Shader
from gpu_pipeline.stages.common import LAYER_COUNT, LAYERS, SEGMENT_COUNT, SEGMENTS, array_of

_RECORDS = Shader(["stages/cut/records.wgsl"])
_BUNDLE = _RECORDS.constant("BUNDLE")
_TALLY_WORDS = 1 << 14
_MOST_TALLY_COPIES = 32
_MOST_BUNDLES_PER_SEGMENT = 4

_CUT = Parameters("cut", _RECORDS.dtype("Cut"))
_TRIANGLE_COUNT = Count("triangle_count")
_TALLY_COUNT = Count("tally_count")
_LAYER_BUNDLE_COUNT = Count("layer_bundle_count")

# These four are resident, so no count sizes them.
_VERTICES = Array("vertices", _RECORDS.dtype("Vertex"), _TRIANGLE_COUNT)
_FACES = Array("faces", _RECORDS.dtype("Face"), _TRIANGLE_COUNT)
_PLANES = array_of("i32", "planes", _TRIANGLE_COUNT)
_RANGES = Array("plane_ranges", _RECORDS.dtype("PlaneRange"), _TRIANGLE_COUNT)
_TALLIES = array_of("i32", "tallies", _TALLY_COUNT)
_BUNDLE_OFFSETS = array_of("u32", "bundle_offsets", _LAYER_BUNDLE_COUNT)

SURVEY = (
    clear_plan(_TALLIES),
    Kernel(
        "stages/cut/find_ranges.wgsl",
        _TRIANGLE_COUNT,
        reads=[_CUT, _TRIANGLE_COUNT, _VERTICES, _FACES, _PLANES],
        writes=[_RANGES, _TALLIES],
    ),
)
KERNELS = (
    clear_plan(_BUNDLE_OFFSETS),
    Kernel(
        "stages/cut/count.wgsl",
        _TRIANGLE_COUNT,
        [_CUT, _TRIANGLE_COUNT, LAYER_COUNT, _RANGES],
        [_BUNDLE_OFFSETS],
    ),
    *scan_plan(_BUNDLE_OFFSETS, SEGMENT_COUNT),
    Kernel(
        "stages/cut/assign.wgsl",
        _LAYER_BUNDLE_COUNT,
        reads=[_CUT, _LAYER_BUNDLE_COUNT, LAYER_COUNT, SEGMENT_COUNT, _RANGES, _BUNDLE_OFFSETS],
        writes=[SEGMENTS, LAYERS],
    ),
    Kernel(
        "stages/cut/interpolate.wgsl",
        SEGMENT_COUNT,
        [_CUT, SEGMENT_COUNT, _VERTICES, _FACES, _PLANES],
        [SEGMENTS],
    ),
)


class DeviceCut:
    def __init__(self, job: Job, mesh: GridMesh, planes: NDArray[np.int32]) -> None:
        self._triangles = len(mesh.faces)
        self._bundles = -(-self._triangles // _BUNDLE)
        runner = job.gpu.runner
        self._resident, is_new = job.gpu.meshes.place_for(mesh)
        if is_new:
            with job.timed("upload"):
                runner.store(self._resident, _VERTICES, mesh.vertices)
                runner.store(self._resident, _FACES, mesh.faces)
                runner.reserve(self._resident, _RANGES, self._triangles * _RANGES.dtype.itemsize)
        runner.store(self._resident, _PLANES, planes)
        self.offsets = segment_offsets(self._survey(job, len(planes)))

    def most_layers(self, batch_segments: int) -> int:
        return max(1, _MOST_BUNDLES_PER_SEGMENT * batch_segments // self._bundles)

    def record(self, recording: Recording, layers: range) -> None:
        recording.resident = self._resident
        recording.set_parameters(_CUT, first_plane=layers.start, bundle_count=self._bundles)
        recording.set_count(_TRIANGLE_COUNT, self._triangles)
        recording.set_count(_LAYER_BUNDLE_COUNT, len(layers) * self._bundles)
        recording.expect(SEGMENT_COUNT, self.offsets[layers.stop] - self.offsets[layers.start])
        recording.run("cut", *KERNELS)

    def _survey(self, job: Job, plane_count: int) -> NDArray[np.int64]:
        """How many more triangles each plane cuts than the one below."""
        copies = max(1, min(_TALLY_WORDS // plane_count, _MOST_TALLY_COPIES))
        recording = Recording()
        recording.resident = self._resident
        recording.set_parameters(_CUT, plane_count=plane_count, tally_copies=copies)
        recording.set_count(_TRIANGLE_COUNT, self._triangles)
        recording.set_count(_TALLY_COUNT, copies * (plane_count + 1))
        recording.run("cut", *SURVEY)
        recording.download(_TALLIES, copies * (plane_count + 1))
        try:
            outcome = job.gpu.submit(job, recording)
        except TooLargeError as error:
            raise DeviceError("The budget for device memory is too small to slice with.") from error
        changes = outcome.downloads[_TALLIES].reshape(copies, -1).sum(axis=0, dtype=np.int64)
        counts = np.cumsum(changes)
        if not outcome.consistent or counts[-1] != 0 or counts.min() < 0 or counts.max() > self._triangles:
            raise DeviceError("The GPU failed a self-check while counting the cut's segments.")
        return changes
