"""Rings: links pieces end to start, ranks them along each ring, and writes the turning points in order."""

import math

from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages import bin, events
from gpu_pipeline.stages.common import LAYERS, PIECE_COUNT, PIECES, RECORDS, array_of

_PIECES_PER_RUN, _HOPS = map(WgslSource(["stages/rings/runs.wgsl"]).constant, ("PIECES_PER_RUN", "HOPS"))
LEAST_RING_POINTS = 3

POINT_COUNT = Count("point_count")
RUN_COUNT = Count("run_count")

RING_STARTS = Array("ring_starts", RECORDS.dtype("u32"), POINT_COUNT, LEAST_RING_POINTS)
# Once the rounds are over, their larger buffers are idle.
POINTS = array_of("vec2i", "points", POINT_COUNT, shares=bin.CELLS)
_BUCKETS = array_of("u32", "buckets", PIECE_COUNT, shares=bin.SPAN_OFFSETS)
_CHAINS = array_of("u32", "chains", PIECE_COUNT, shares=bin.ENTRY_OFFSETS)
_SUCCESSORS = array_of("u32", "successors", PIECE_COUNT, shares=bin.RANKS)
_ARRIVALS = array_of("u32", "arrivals", PIECE_COUNT, shares=bin.MEMBERS)
_PLACES = array_of("RingPlace", "places", PIECE_COUNT, shares=bin.ENTRIES)
RING_SIZES = array_of("RingSize", "ring_sizes", PIECE_COUNT, shares=events.COVERS)
_RUNS, _LAPS, _SPARE_LAPS = (array_of("Run", name, RUN_COUNT) for name in ("runs", "laps", "spare_laps"))

_FIRST_JUMP = Kernel(
    "stages/rings/jump.wgsl", RUN_COUNT, [RUN_COUNT, ("shorter", _RUNS)], [("longer", _LAPS)]
)
_TWO_JUMPS = (
    _FIRST_JUMP.rebound(shorter=_LAPS, longer=_SPARE_LAPS),
    _FIRST_JUMP.rebound(shorter=_SPARE_LAPS),
)
_BEFORE_JUMPING = (
    clear_plan(_BUCKETS),
    Kernel(
        "stages/rings/index_starts.wgsl",
        PIECE_COUNT,
        reads=[PIECE_COUNT, PIECES],
        writes=[_BUCKETS, _CHAINS, _ARRIVALS, ("run_places", _PLACES), LAYERS],
    ),
    Kernel(
        "stages/rings/link.wgsl",
        PIECE_COUNT,
        reads=[PIECE_COUNT, PIECES, _BUCKETS, _CHAINS],
        writes=[_SUCCESSORS, _ARRIVALS, LAYERS],
    ),
    Kernel(
        "stages/rings/walk_runs.wgsl",
        RUN_COUNT,
        reads=[RUN_COUNT, PIECE_COUNT, PIECES, _SUCCESSORS, _ARRIVALS],
        writes=[_RUNS, ("run_places", _PLACES), LAYERS],
    ),
    _FIRST_JUMP,
)
_AFTER_JUMPING = (
    Kernel(
        "stages/rings/place.wgsl",
        PIECE_COUNT,
        reads=[PIECE_COUNT, PIECES, _SUCCESSORS, _ARRIVALS, _RUNS, _LAPS],
        writes=[_PLACES, RING_SIZES, LAYERS],
    ),
    *scan_plan(RING_SIZES, POINT_COUNT, "stages/rings/ring_monoid.wgsl"),
    Kernel(
        "stages/rings/write_rings.wgsl",
        PIECE_COUNT,
        reads=[PIECE_COUNT, PIECES, _PLACES, RING_SIZES],
        writes=[POINTS, RING_STARTS, LAYERS],
    ),
)
KERNELS = (*_BEFORE_JUMPING, *_TWO_JUMPS, *_AFTER_JUMPING)


def runs_of(pieces: int) -> int:
    return -(-pieces // _PIECES_PER_RUN)


def kernels_for(most_runs: int) -> tuple[Kernel, ...]:
    """The stage's kernels, with enough jumps for a ring that takes in all the runs."""
    jumps = math.ceil((most_runs + 2).bit_length() / math.log2(_HOPS))
    return (*_BEFORE_JUMPING, *_TWO_JUMPS * (jumps // 2), *_AFTER_JUMPING)
