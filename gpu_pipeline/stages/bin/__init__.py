"""Binning: which segments meet each cell, and the winding number at each cell's corner.

Each row gets as many cells as its load needs. Unlike a uniform grid, that stays linear for one huge ring, and
for fine parts far apart.
"""

from gpu_pipeline.runtime.plan import Count, Kernel
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.stages.closure import GRIDS, ROW_OFFSETS
from gpu_pipeline.stages.common import (
    BATCH,
    LAYER_COUNT,
    LAYERS,
    SEGMENT_COUNT,
    SEGMENTS,
    array_of,
    publisher,
)

ROW_COUNT = Count("row_count")
SPAN_COUNT = Count("span_count")
CELL_COUNT = Count("cell_count")
ENTRY_COUNT = Count("entry_count")
MEMBER_COUNT = Count("member_count")
PAIR_WORK = Count("pair_work")

SPAN_OFFSETS = array_of("u32", "span_offsets", SEGMENT_COUNT)
ROWS = array_of("Row", "rows", ROW_COUNT)
ENTRY_OFFSETS = array_of("u32", "entry_offsets", SPAN_COUNT)
ENTRIES = array_of("Entry", "entries", ENTRY_COUNT)
CELLS = array_of("Cell", "cells", CELL_COUNT)
MEMBERS = array_of("u32", "members", MEMBER_COUNT)
RANKS = array_of("u32", "ranks", ENTRY_COUNT)
_SPANS = array_of("Span", "spans", SPAN_COUNT)
_CELL_OFFSETS = array_of("u32", "cell_offsets", ROW_COUNT)
_CELL_MONOID = "stages/bin/cell_monoid.wgsl"


def work_check(total: Count) -> Kernel:
    """Stops the batch if the work charged so far to all its layers is past the capacity of `total`."""
    reads = (BATCH, ("owner_offsets", _CELL_OFFSETS), ROWS, CELLS)
    return publisher(
        "stages/common/sum_work.wgsl",
        (total,),
        reads,
        [LAYERS],
        layers=LAYER_COUNT,
        rows=ROW_COUNT,
        total=total,
    )


KERNELS = (
    *scan_plan(ROW_OFFSETS, ROW_COUNT, short=True),
    Kernel(
        "stages/bin/count_spans.wgsl",
        SEGMENT_COUNT,
        reads=[SEGMENT_COUNT, ROW_COUNT, SEGMENTS, GRIDS, ROW_OFFSETS],
        writes=[SPAN_OFFSETS, LAYERS, ("row_loads", _CELL_OFFSETS)],
    ),
    *scan_plan(SPAN_OFFSETS, SPAN_COUNT),
    Kernel(
        "stages/bin/make_spans.wgsl",
        SPAN_COUNT,
        reads=[SPAN_COUNT, SEGMENT_COUNT, ("owner_offsets", SPAN_OFFSETS), SEGMENTS, GRIDS, ROW_OFFSETS],
        writes=[_SPANS, ("row_loads", _CELL_OFFSETS)],
    ),
    Kernel(
        "stages/bin/plan_rows.wgsl",
        ROW_COUNT,
        reads=[ROW_COUNT, LAYER_COUNT, ("owner_offsets", ROW_OFFSETS), GRIDS],
        writes=[ROWS, _CELL_OFFSETS],
    ),
    *scan_plan(_CELL_OFFSETS, CELL_COUNT),
    Kernel(
        "stages/bin/count_entries.wgsl",
        SPAN_COUNT,
        reads=[SPAN_COUNT, CELL_COUNT, _SPANS, ROWS, _CELL_OFFSETS],
        writes=[ENTRY_OFFSETS, LAYERS, CELLS],
    ),
    *scan_plan(ENTRY_OFFSETS, ENTRY_COUNT),
    Kernel(
        "stages/bin/make_entries.wgsl",
        ENTRY_COUNT,
        reads=[ENTRY_COUNT, SPAN_COUNT, ("owner_offsets", ENTRY_OFFSETS), _SPANS, ROWS, _CELL_OFFSETS],
        writes=[ENTRIES, RANKS, CELLS, LAYERS],
    ),
    *scan_plan(CELLS, MEMBER_COUNT, _CELL_MONOID),
    Kernel(
        "stages/bin/fill_cells.wgsl",
        ENTRY_COUNT,
        reads=[BATCH, ENTRY_COUNT, CELL_COUNT, ENTRIES, RANKS, ROWS, CELLS],
        writes=[MEMBERS, LAYERS],
    ),
    work_check(PAIR_WORK),
)
