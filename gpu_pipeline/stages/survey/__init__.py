"""The survey: a mesh in; its welded faces, the sides near its faults, and what the others connect, out."""

from collections.abc import Sequence
from typing import NamedTuple

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import array_of
from gpu_pipeline.stages.cut import TRIANGLE_COUNT

_RECORDS = WgslSource(["stages/survey/records.wgsl"])
GAVE_UP, MOST_TURNS = map(_RECORDS.constant, ("GAVE_UP", "MOST_TURNS"))
STEP = Parameters("survey_step", _RECORDS.dtype("Step"))

STEP_COUNT, SLOT_COUNT = Count("step_count"), Count("survey_slot_count")
VERTEX_COUNT, FACE_COUNT, SIDE_COUNT = Count("vertex_count"), TRIANGLE_COUNT, Count("side_count")
FOUND_COUNT = Count("found_count")
"""The cores after the first scan, and the near sides after the second."""

KEYS = array_of("vec2i", "vertex_keys", VERTEX_COUNT)
CORNERS = array_of("u32", "survey_corners", SIDE_COUNT)
CORES = array_of("u32", "face_cores", FACE_COUNT)
STATUS = Array("survey_status", CORES.dtype, FACE_COUNT, items_per_element=1 << 32)
_TABLE = array_of("u32", "survey_table", SLOT_COUNT)
_EDGES = array_of("u32", "edge_of_side", SIDE_COUNT)
_TALLIES = array_of("u32", "edge_tallies", SIDE_COUNT)
_PARENTS = array_of("u32", "face_parents", FACE_COUNT)
_ODD = array_of("u32", "odd_vertices", VERTEX_COUNT, shares=KEYS)
_NEAR_OFFSETS = array_of("u32", "near_offsets", SIDE_COUNT, shares=_TALLIES)
_FIRSTS = array_of("u32", "first_faces", FACE_COUNT, shares=_TABLE)
_CORE_OFFSETS = array_of("u32", "core_offsets", FACE_COUNT, shares=_PARENTS)
NEAR_SIDES = array_of("u32", "near_sides", SIDE_COUNT, shares=_TABLE)
ARRAYS = (KEYS, CORNERS, CORES, STATUS, _TABLE, _EDGES, _TALLIES, _PARENTS)
"""Those that own a buffer."""


class Sweep(NamedTuple):
    """A kernel that takes the items of a count in batches."""

    over: Count
    kernel: Kernel
    before: Sequence[Kernel]
    """Clears and scans, which go with the first batch."""


def _sweep(name: str, over: Count, reads: list[Array], writes: list[Array], *before: Kernel) -> Sweep:
    kernel = Kernel(f"stages/survey/{name}.wgsl", STEP_COUNT, [STEP, STEP_COUNT, *reads], writes)
    return Sweep(over, kernel, before)


# Each group goes over one count, so a quick device can take it in one trip.
FIND_CORES = (
    [_sweep("enter_vertices", VERTEX_COUNT, [KEYS], [_TABLE, STATUS], clear_plan(_TABLE))],
    [
        _sweep("weld", SIDE_COUNT, [KEYS], [_TABLE, STATUS, CORNERS]),
        _sweep("enter_sides", SIDE_COUNT, [CORNERS], [_TABLE, STATUS], clear_plan(_TABLE)),
        _sweep("tally", SIDE_COUNT, [CORNERS], [_TABLE, STATUS, _EDGES, _TALLIES], clear_plan(_TALLIES)),
        _sweep("mark_odd", SIDE_COUNT, [CORNERS, _EDGES, _TALLIES], [_ODD], clear_plan(_ODD)),
        _sweep(
            "connect",
            SIDE_COUNT,
            [CORNERS, _EDGES, _ODD],
            [_PARENTS, STATUS, _NEAR_OFFSETS],
            clear_plan(_PARENTS),
        ),
    ],
)
NUMBER_CORES = [
    _sweep("find_roots", FACE_COUNT, [], [_PARENTS, STATUS, CORES, _FIRSTS], clear_plan(_FIRSTS)),
    _sweep("mark_firsts", FACE_COUNT, [_FIRSTS], [CORES, _CORE_OFFSETS]),
    _sweep("number_cores", FACE_COUNT, [_CORE_OFFSETS], [CORES], *scan_plan(_CORE_OFFSETS, FOUND_COUNT)),
]
LIST_NEAR = [
    _sweep(
        "list_near",
        SIDE_COUNT,
        [_NEAR_OFFSETS, _EDGES, CORES],
        [NEAR_SIDES, STATUS],
        *scan_plan(_NEAR_OFFSETS, FOUND_COUNT),
    )
]
