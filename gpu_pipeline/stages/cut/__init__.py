"""The cut: a mesh and planes in, each layer's segments out."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, LAYERS, SEGMENT_COUNT, SEGMENTS, array_of

_RECORDS = WgslSource(["stages/cut/records.wgsl"])
BUNDLE, FINISHED, REVERSED, DROPPED = map(_RECORDS.constant, ("BUNDLE", "FINISHED", "REVERSED", "DROPPED"))

CUT = Parameters("cut", _RECORDS.dtype("Cut"))
TRIANGLE_COUNT = Count("triangle_count")
TALLY_COUNT = Count("tally_count")
LAYER_BUNDLE_COUNT = Count("layer_bundle_count")
AMENDMENT_COUNT = Count("amendment_count")

# These are resident, so no count sizes them.
VERTICES = Array("vertices", _RECORDS.dtype("Vertex"), TRIANGLE_COUNT)
FACES = Array("faces", _RECORDS.dtype("Face"), TRIANGLE_COUNT)
MESH_PLACES = Array("mesh_places", _RECORDS.dtype("MeshPlace"), TRIANGLE_COUNT)
MESH_OFFSETS = array_of("u32", "owner_offsets", TRIANGLE_COUNT)
PLANES = array_of("i32", "planes", TRIANGLE_COUNT)
RANGES = Array("plane_ranges", _RECORDS.dtype("PlaneRange"), TRIANGLE_COUNT)
TALLIES = array_of("i32", "tallies", TALLY_COUNT)
AMENDMENTS = Array("amendments", _RECORDS.dtype("Amendment"), AMENDMENT_COUNT)
_BUNDLE_OFFSETS = array_of("u32", "bundle_offsets", LAYER_BUNDLE_COUNT)
_TRIANGLES = (CUT, VERTICES, FACES, MESH_PLACES, MESH_OFFSETS, PLANES)

SURVEY = (
    clear_plan(TALLIES),
    Kernel(
        "stages/cut/find_ranges.wgsl",
        TRIANGLE_COUNT,
        reads=[*_TRIANGLES, TRIANGLE_COUNT],
        writes=[RANGES, TALLIES],
    ),
)
_COUNT = (
    clear_plan(_BUNDLE_OFFSETS),
    Kernel(
        "stages/cut/count.wgsl",
        TRIANGLE_COUNT,
        [CUT, TRIANGLE_COUNT, LAYER_COUNT, RANGES],
        [_BUNDLE_OFFSETS],
    ),
)
_COUNT_BRIDGES = Kernel(
    "stages/cut/count_bridges.wgsl", AMENDMENT_COUNT, [CUT, AMENDMENT_COUNT, AMENDMENTS], [_BUNDLE_OFFSETS]
)
_ASSIGN = (
    *scan_plan(_BUNDLE_OFFSETS, SEGMENT_COUNT),
    Kernel(
        "stages/cut/assign.wgsl",
        LAYER_BUNDLE_COUNT,
        reads=[CUT, LAYER_BUNDLE_COUNT, LAYER_COUNT, SEGMENT_COUNT, RANGES, _BUNDLE_OFFSETS],
        writes=[SEGMENTS, LAYERS],
    ),
)
_AMEND = Kernel(
    "stages/cut/amend.wgsl",
    AMENDMENT_COUNT,
    reads=[CUT, AMENDMENT_COUNT, SEGMENT_COUNT, AMENDMENTS, _BUNDLE_OFFSETS],
    writes=[SEGMENTS, LAYERS],
)
_INTERPOLATE = Kernel("stages/cut/interpolate.wgsl", SEGMENT_COUNT, [*_TRIANGLES, SEGMENT_COUNT], [SEGMENTS])

KERNELS = (*_COUNT, *_ASSIGN, _INTERPOLATE)
AMENDED_KERNELS = (*_COUNT, _COUNT_BRIDGES, *_ASSIGN, _AMEND, _INTERPOLATE)
