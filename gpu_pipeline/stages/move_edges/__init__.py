"""The outline of an offset: every edge moved along its normal, and joined to the next."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages import bin
from gpu_pipeline.stages.common import LAYERS, SEGMENT_COUNT, SEGMENTS, array_of
from gpu_pipeline.stages.edges import (
    RING_OFFSETS,
    SOURCE_COUNT,
    SOURCE_POINTS,
    SOURCE_RINGS,
    SOURCES,
)

_RECORDS = WgslSource(["stages/move_edges/records.wgsl"])

OFFSET = Parameters("offset", _RECORDS.dtype("Offset"))
REVERSED = _RECORDS.constant("REVERSED")
DIRECTION_COUNT = Count("direction_count")
DIRECTIONS = array_of("vec2i", "directions", DIRECTION_COUNT)
# Joins are done with before the first round begins.
_JOINS = Array("joins", _RECORDS.dtype("Join"), SOURCE_COUNT, shares=bin.ENTRIES)
_JOIN_OFFSETS = array_of("u32", "join_offsets", SOURCE_COUNT)

KERNELS = (
    Kernel(
        "stages/move_edges/join.wgsl", SOURCE_COUNT, [*SOURCES, OFFSET, DIRECTIONS], [_JOINS, _JOIN_OFFSETS]
    ),
    *scan_plan(_JOIN_OFFSETS, SEGMENT_COUNT),
    Kernel("stages/move_edges/verify.wgsl", SOURCE_COUNT, [SOURCE_COUNT, _JOINS, _JOIN_OFFSETS], [LAYERS]),
    Kernel(
        "stages/move_edges/emit.wgsl",
        SEGMENT_COUNT,
        reads=[
            *(OFFSET, SEGMENT_COUNT, SOURCE_COUNT, SOURCE_POINTS, SOURCE_RINGS, DIRECTIONS, _JOINS),
            ("ring_offsets", RING_OFFSETS),
            ("owner_offsets", _JOIN_OFFSETS),
        ],
        writes=[SEGMENTS],
    ),
)
