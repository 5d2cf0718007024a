"""Reach: draws layers as bitmaps, sweeps upward for what is firm, and lists new cells far from it."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.edges import SOURCE_COUNT, SOURCES

_RECORDS = WgslSource(["stages/reach/records.wgsl"])
STOOD, NEXT_TURN, STILL, SIDES, CORNERS = map(
    _RECORDS.constant, ("STOOD", "NEXT_TURN", "STILL", "SIDES", "CORNERS")
)
BITMAPS = Parameters("bitmaps", _RECORDS.dtype("Bitmaps"))

WORD_COUNT, PLANE_COUNT, STRIP_COUNT = Count("bitmap_word_count"), Count("plane_count"), Count("strip_count")
STATE_COUNT, TURN_COUNT, TIP_COUNT = Count("state_count"), Count("turn_count"), Count("tip_count")
CROSSED_COUNT, SOFT_COUNT, FAR_COUNT = Count("crossed_count"), Count("soft_count"), Count("far_count")

STATE = array_of("u32", "state", STATE_COUNT)
TURNS = Array("turns", _RECORDS.dtype("Turn"), TURN_COUNT)
ENDS_STAGE = array_of("u32", "ends_stage", LAYER_COUNT)
TIPS = Array("tips", _RECORDS.dtype("Tip"), TIP_COUNT)
FAR = Array("far", _RECORDS.dtype("Cells"), FAR_COUNT)
_COLUMNS_CROSSED = array_of("u32", "columns_crossed", SOURCE_COUNT)
_MATERIAL, _HELD, _SOFT_OFFSETS = (
    array_of("u32", name, WORD_COUNT) for name in ("material", "held", "soft_offsets")
)
_SOFT = Array("soft", FAR.dtype, SOFT_COUNT)
_FAR_OFFSETS = array_of("u32", "far_offsets", SOFT_COUNT)


def _choice(name: str, value: int) -> Parameters:
    return Parameters(name, _RECORDS.dtype("Choice"), {"value": value})


def _stamp(bitmaps: Array, margin: int) -> Kernel:
    reads = BITMAPS, _choice("margin", margin), TIP_COUNT, TIPS
    return Kernel("stages/reach/stamp_tips.wgsl", TIP_COUNT, reads, [("material", bitmaps)])


def _widen(growth: int) -> tuple[Kernel, Kernel]:
    reads = BITMAPS, _choice("choice", growth), SOFT_COUNT, _MATERIAL, _HELD
    return (
        Kernel("stages/reach/widen.wgsl", SOFT_COUNT, reads, [_SOFT]),
        Kernel("stages/reach/store.wgsl", SOFT_COUNT, [SOFT_COUNT, _SOFT], [_HELD]),
    )


DRAW = (
    clear_plan(_MATERIAL),
    Kernel("stages/reach/count_crossings.wgsl", SOURCE_COUNT, [*SOURCES, BITMAPS], [_COLUMNS_CROSSED]),
    *scan_plan(_COLUMNS_CROSSED, CROSSED_COUNT),
    Kernel("stages/reach/draw.wgsl", SOURCE_COUNT, [*SOURCES, BITMAPS, CROSSED_COUNT], [_MATERIAL]),
    Kernel("stages/reach/fill.wgsl", STRIP_COUNT, [BITMAPS, STRIP_COUNT], [_MATERIAL]),
    _stamp(_MATERIAL, 1),
    _stamp(_MATERIAL, 0),
)
SWEEP = Kernel(
    "stages/reach/sweep.wgsl",
    PLANE_COUNT,
    [BITMAPS, PLANE_COUNT, TURNS, ENDS_STAGE, _MATERIAL],
    [STATE, _HELD],
)
LIST_SOFT = (
    Kernel(
        "stages/reach/count_soft.wgsl", WORD_COUNT, [BITMAPS, WORD_COUNT, _MATERIAL, _HELD], [_SOFT_OFFSETS]
    ),
    *scan_plan(_SOFT_OFFSETS, SOFT_COUNT),
    Kernel("stages/reach/list_soft.wgsl", WORD_COUNT, [WORD_COUNT, SOFT_COUNT, _SOFT_OFFSETS], [_SOFT]),
)
WIDEN_BY_SIDES, WIDEN_BY_CORNERS = _widen(SIDES), _widen(CORNERS)
LIST_FAR = (
    _stamp(_HELD, 0),
    Kernel(
        "stages/reach/count_far.wgsl",
        SOFT_COUNT,
        [BITMAPS, SOFT_COUNT, _MATERIAL, _HELD],
        [_SOFT, _FAR_OFFSETS],
    ),
    *scan_plan(_FAR_OFFSETS, FAR_COUNT),
    Kernel("stages/reach/list_far.wgsl", SOFT_COUNT, [SOFT_COUNT, FAR_COUNT, _SOFT, _FAR_OFFSETS], [FAR]),
)
