"""Nesting: the crossings of probe lines, in order, are one balanced sequence of brackets."""

from functools import cache

from gpu_pipeline.runtime.plan import Array, Bound, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.edges import (
    RING_COUNT,
    SOURCE_COUNT,
    SOURCE_RINGS,
    SOURCES,
)

_RECORDS = WgslSource(["stages/nesting/records.wgsl"])
PARTITION = _RECORDS.constant("PARTITION")

LINE_COUNT, BRACKET_COUNT, PARTITION_COUNT, GROUP_COUNT = map(
    Count, ("line_count", "bracket_count", "partition_count", "group_count")
)
SHAPES = Array("shapes", _RECORDS.dtype("RingShape"), RING_COUNT)
NESTS = Array("nests", _RECORDS.dtype("Nest"), RING_COUNT)
LINE_HEIGHTS = array_of("i32", "line_heights", LINE_COUNT)
LINE_TALLIES = array_of("u32", "line_tallies", LINE_COUNT)
LINE_OFFSETS = array_of("u32", "line_offsets", LINE_COUNT)
LAYER_LINES = array_of("u32", "layer_lines", LAYER_COUNT)
FIRST_LINES = array_of("u32", "first_lines", SOURCE_COUNT)
CROSSING_OFFSETS = array_of("u32", "crossing_offsets", SOURCE_COUNT)
_CROSSINGS = Array("crossings", _RECORDS.dtype("Crossing"), BRACKET_COUNT)
_SPARE_CROSSINGS = Array("spare_crossings", _CROSSINGS.dtype, BRACKET_COUNT)
_BRACKETS = Array("brackets", _RECORDS.dtype("Brackets"), BRACKET_COUNT)
_PARTITIONS = Array("partitions", _BRACKETS.dtype, PARTITION_COUNT)
_GROUPS = Array("groups", _BRACKETS.dtype, GROUP_COUNT)

MEASURE = (
    Kernel("stages/nesting/begin.wgsl", RING_COUNT, [RING_COUNT], [SHAPES]),
    Kernel("stages/nesting/measure.wgsl", SOURCE_COUNT, SOURCES, [SHAPES], by_tile=True),
)
COUNT = (
    clear_plan(LINE_TALLIES),
    Kernel(
        "stages/nesting/count_crossings.wgsl",
        SOURCE_COUNT,
        reads=[*SOURCES, LINE_HEIGHTS, LAYER_LINES],
        writes=[FIRST_LINES, CROSSING_OFFSETS, LINE_TALLIES],
    ),
    *scan_plan(CROSSING_OFFSETS, BRACKET_COUNT),
)
CROSS = (
    clear_plan(LINE_TALLIES),
    Kernel(
        "stages/nesting/deal_crossings.wgsl",
        BRACKET_COUNT,
        reads=[
            BRACKET_COUNT,
            SOURCE_COUNT,
            ("owner_offsets", CROSSING_OFFSETS),
            FIRST_LINES,
            LINE_OFFSETS,
        ],
        writes=[LINE_TALLIES, _CROSSINGS],
    ),
    Kernel(
        "stages/nesting/locate_crossings.wgsl",
        BRACKET_COUNT,
        [*SOURCES, BRACKET_COUNT, LINE_HEIGHTS],
        [_CROSSINGS],
    ),
)


def _reduce(parts: Array, sums: Array) -> Kernel:
    reads: list[Bound] = [("part_count", parts.count), ("sum_count", sums.count), ("parts", parts)]
    return Kernel("stages/nesting/reduce.wgsl", sums.count, reads, [("sums", sums)])


@cache
def merge(level: int) -> Kernel:
    shorter, longer = (_SPARE_CROSSINGS, _CROSSINGS) if level % 2 else (_CROSSINGS, _SPARE_CROSSINGS)
    width = Parameters("merge", _RECORDS.dtype("Merge"), {"width": 1 << level})
    reads: list[Bound] = [width, BRACKET_COUNT, LINE_OFFSETS, ("shorter", shorter)]
    return Kernel("stages/nesting/merge.wgsl", BRACKET_COUNT, reads, [("longer", longer)])


MATCH = (
    Kernel(
        "stages/nesting/brackets.wgsl",
        BRACKET_COUNT,
        [BRACKET_COUNT, _CROSSINGS, SOURCE_RINGS],
        [SHAPES, _BRACKETS],
    ),
    _reduce(_BRACKETS, _PARTITIONS),
    _reduce(_PARTITIONS, _GROUPS),
    Kernel(
        "stages/nesting/match.wgsl",
        RING_COUNT,
        reads=[RING_COUNT, BRACKET_COUNT, SOURCE_RINGS, _CROSSINGS, _BRACKETS, _PARTITIONS, _GROUPS],
        writes=[SHAPES, NESTS],
    ),
)
