"""Pieces: the stretches between events across which the fill rule changes, rounded to the grid."""

from gpu_pipeline.runtime.plan import Count, Kernel
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.stages.bin import ENTRY_OFFSETS, SPAN_OFFSETS
from gpu_pipeline.stages.closure import GRIDS
from gpu_pipeline.stages.common import (
    BATCH,
    LAYER_COUNT,
    LAYERS,
    PIECE_COUNT,
    PIECES,
    ROUND,
    SEGMENT_COUNT,
    SEGMENTS,
    array_of,
    publisher,
)
from gpu_pipeline.stages.events import CHANGES, COVERS, EVENT_COUNT, EVENT_OFFSETS, STOPS

STRETCH_COUNT = Count("stretch_count")

_STRETCH_OFFSETS = array_of("u32", "stretch_offsets", SEGMENT_COUNT)
_PIECE_OFFSETS = array_of("u32", "piece_offsets", STRETCH_COUNT)
_STRETCHES = (BATCH, ROUND, STRETCH_COUNT, SEGMENT_COUNT, SEGMENTS, _STRETCH_OFFSETS, COVERS, STOPS, CHANGES)

KERNELS = (
    Kernel(
        "stages/pieces/locate_stretches.wgsl",
        SEGMENT_COUNT,
        reads=[SEGMENT_COUNT, SEGMENTS, GRIDS, SPAN_OFFSETS, ENTRY_OFFSETS, EVENT_OFFSETS],
        writes=[_STRETCH_OFFSETS, LAYERS],
    ),
    publisher(
        "stages/pieces/count_stretches.wgsl",
        (STRETCH_COUNT,),
        segments=SEGMENT_COUNT,
        events=EVENT_COUNT,
        stretches=STRETCH_COUNT,
    ),
    Kernel("stages/pieces/choose.wgsl", STRETCH_COUNT, _STRETCHES, [LAYERS, _PIECE_OFFSETS]),
    *scan_plan(_PIECE_OFFSETS, PIECE_COUNT),
    Kernel("stages/pieces/emit.wgsl", STRETCH_COUNT, [*_STRETCHES, _PIECE_OFFSETS], [LAYERS, PIECES]),
    Kernel(
        "stages/pieces/locate_layers.wgsl",
        LAYER_COUNT,
        reads=[LAYER_COUNT, SEGMENT_COUNT, PIECE_COUNT, PIECES, ROUND, EVENT_COUNT, SEGMENTS, STOPS, CHANGES],
        writes=[LAYERS],
    ),
)
