"""Makes segments of a cavity's outline in each layer, by marching squares."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYERS, SEGMENT_COUNT, SEGMENTS, array_of

_RECORDS = WgslSource(["stages/contours/records.wgsl"])
SHARES = _RECORDS.constant("SHARES")

CELL_COUNT = Count("lattice_cell_count")
SECTION_COUNT, SQUARE_COUNT = Count("section_count"), Count("square_count")
CELL_NODES = array_of("i32", "cell_nodes", CELL_COUNT)
CELL_DEPTHS = Array("cell_depths", _RECORDS.dtype("CellDepths"), CELL_COUNT)
SECTIONS = Array("sections", _RECORDS.dtype("Section"), SECTION_COUNT)
SECTION_OFFSETS = array_of("u32", "owner_offsets", SECTION_COUNT)
_SQUARE_OFFSETS = array_of("u32", "square_offsets", SQUARE_COUNT)
_SQUARES = (SQUARE_COUNT, SECTION_COUNT, SECTIONS, SECTION_OFFSETS, CELL_DEPTHS)

KERNELS = (
    Kernel("stages/contours/count.wgsl", SQUARE_COUNT, _SQUARES, [_SQUARE_OFFSETS]),
    *scan_plan(_SQUARE_OFFSETS, SEGMENT_COUNT),
    Kernel(
        "stages/contours/emit.wgsl",
        SQUARE_COUNT,
        [*_SQUARES, CELL_NODES, _SQUARE_OFFSETS],
        [SEGMENTS, LAYERS],
    ),
)
