"""Coverage: rings become runs of equal grey. A tree of bits puts the steps in order without a sort."""

from gpu_pipeline.runtime.plan import Array, Bound, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.edges import RING_COUNT

_RECORDS = WgslSource(["stages/coverage/records.wgsl"])
_MONOID = "stages/coverage/coverage_monoid.wgsl"
LEVEL_BITS, ROOT_BITS = map(_RECORDS.constant, ("LEVEL_BITS", "ROOT_BITS"))
RASTER = Parameters("raster", _RECORDS.dtype("Raster"))

EDGE_COUNT, SPAN_COUNT, STEP_COUNT, RUN_COUNT = map(
    Count, ("edge_count", "span_count", "step_count", "run_count")
)
ROOT_COUNT, BRANCH_COUNT, TWIG_COUNT, LEAF_COUNT = map(
    Count, ("root_count", "branch_count", "twig_count", "leaf_count")
)
IMBALANCE = Count("imbalance")
"""Zero, unless some coverage is left over at the end."""

POINTS = array_of("vec2i", "points", EDGE_COUNT)
RING_STARTS = array_of("u32", "ring_starts", RING_COUNT)
RING_LAYERS = array_of("u32", "ring_layers", RING_COUNT)
_EDGES = Array("edges", _RECORDS.dtype("Edge"), EDGE_COUNT)
_SPAN_OFFSETS = array_of("u32", "span_offsets", EDGE_COUNT)
SPANS = Array("spans", _RECORDS.dtype("Span"), SPAN_COUNT)
STEP_OFFSETS = array_of("u32", "step_offsets", SPAN_COUNT)
_STEPS = Array("steps", _RECORDS.dtype("Step"), STEP_COUNT)
_FIRST_BRANCHES = array_of("u32", "first_branches", ROOT_COUNT)
_FIRST_TWIGS = array_of("u32", "first_twigs", BRANCH_COUNT)
_FIRST_LEAVES = array_of("u32", "first_leaves", TWIG_COUNT)
_LEAF_PIXELS = array_of("u32", "leaf_pixels", LEAF_COUNT, shares=STEP_OFFSETS)
_COVERAGE = array_of("i32", "coverage", LEAF_COUNT, shares=SPANS)
_RUN_OFFSETS = array_of("u32", "run_offsets", LEAF_COUNT)
RUNS = Array("runs", _RECORDS.dtype("Run"), RUN_COUNT, shares=_STEPS)
LAYER_RUNS = array_of("u32", "layer_runs", LAYER_COUNT)


def _kernel(name: str, over: Count, reads: list[Bound], writes: list[Bound]) -> Kernel:
    return Kernel(f"stages/coverage/{name}.wgsl", over, reads, writes)


def _level(height: int, first_children: Array, children: Count) -> tuple[Kernel, ...]:
    nodes = first_children.count
    level = Parameters("level", _RECORDS.dtype("Level"), {"shift": height * LEVEL_BITS})
    marks, firsts = array_of("u32", "marks", nodes, shares=SPANS), ("first_children", first_children)
    return (
        clear_plan(marks),
        _kernel("mark", STEP_COUNT, [level, STEP_COUNT, _STEPS], [marks]),
        _kernel("count_marks", nodes, [("node_count", nodes), marks], [firsts]),
        *scan_plan(first_children, children),
        _kernel("descend", STEP_COUNT, [level, STEP_COUNT, marks, firsts], [_STEPS]),
    )


STEP = (
    _kernel(
        "make_edges",
        EDGE_COUNT,
        [RASTER, EDGE_COUNT, RING_COUNT, POINTS, ("owner_offsets", RING_STARTS), RING_LAYERS],
        [_EDGES, _SPAN_OFFSETS],
    ),
    *scan_plan(_SPAN_OFFSETS, SPAN_COUNT),
    _kernel(
        "make_spans",
        SPAN_COUNT,
        [RASTER, EDGE_COUNT, SPAN_COUNT, _EDGES, ("owner_offsets", _SPAN_OFFSETS)],
        [SPANS, STEP_OFFSETS],
    ),
    *scan_plan(STEP_OFFSETS, STEP_COUNT),
    _kernel(
        "make_steps",
        STEP_COUNT,
        [RASTER, SPAN_COUNT, STEP_COUNT, SPANS, ("owner_offsets", STEP_OFFSETS)],
        [_STEPS],
    ),
)
ORDER = (
    *_level(2, _FIRST_BRANCHES, BRANCH_COUNT),
    *_level(1, _FIRST_TWIGS, TWIG_COUNT),
    *_level(0, _FIRST_LEAVES, LEAF_COUNT),
)
SUM = (
    clear_plan(_COVERAGE, _MONOID),
    _kernel("gather", STEP_COUNT, [STEP_COUNT, _STEPS], [_LEAF_PIXELS, _COVERAGE]),
    *scan_plan(_COVERAGE, IMBALANCE, _MONOID),
    _kernel("find_runs", LEAF_COUNT, [RASTER, LEAF_COUNT, _LEAF_PIXELS, _COVERAGE], [_RUN_OFFSETS]),
    *scan_plan(_RUN_OFFSETS, RUN_COUNT),
    _kernel("write_runs", LEAF_COUNT, [RASTER, LEAF_COUNT, _LEAF_PIXELS, _COVERAGE, _RUN_OFFSETS], [RUNS]),
    _kernel(
        "locate_layers",
        LAYER_COUNT,
        [RASTER, LAYER_COUNT, _FIRST_BRANCHES, _FIRST_TWIGS, _FIRST_LEAVES, _RUN_OFFSETS],
        [LAYER_RUNS],
    ),
)
