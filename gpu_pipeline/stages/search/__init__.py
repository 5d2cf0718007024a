"""Search: a tree of boxes over rings' edges, and the questions about what lies near that it answers.

Answers are decided in integers, so a layer that is left to the CPU's twin gets the same, and is not flagged.
"""

from gpu_pipeline.runtime.plan import Array, Bound, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.edges import RING_COUNT, RING_OFFSETS, SOURCE_COUNT, SOURCES

RECORDS = WgslSource(["stages/search/records.wgsl"])
SEARCH = Parameters("search", RECORDS.dtype("Search"))

NODE_COUNT, BOX_COUNT, SLOT_COUNT = Count("node_count"), Count("box_count"), Count("slot_count")
QUERY_COUNT = Count("query_count")
"""The threads of a search."""
ANSWER_COUNT, PAIR_COUNT = Count("answer_count"), Count("pair_count")


def _array(record: str, name: str, count: Count) -> Array:
    return Array(name, RECORDS.dtype(record), count)


_EDGES, _BOXES = _array("RingEdge", "ring_edges", SOURCE_COUNT), _array("Box", "boxes", BOX_COUNT)
SLOT_OFFSETS, TALLIES = _array("u32", "slot_offsets", SLOT_COUNT), _array("u32", "tallies", SLOT_COUNT)
REACHES = _array("i32", "reaches", SLOT_COUNT)
AREAS, RUNS = _array("Wide", "doubled_areas", RING_COUNT), _array("Runs", "runs", RING_COUNT)
SPOTS, LOOKS = _array("Spot", "spots", ANSWER_COUNT), _array("Look", "looks", ANSWER_COUNT)
ANSWERS, PAIRS = _array("u32", "answers", ANSWER_COUNT), _array("Pair", "pairs", PAIR_COUNT)


def _merge(level: int) -> Kernel:
    number = Parameters("level", RECORDS.dtype("Level"), {"number": level})
    reads: list[Bound] = [SEARCH, number, SOURCE_COUNT, NODE_COUNT, _EDGES]
    return Kernel("stages/search/merge.wgsl", NODE_COUNT, reads, [_BOXES])


def _walking(name: str, reads: list[Bound], writes: list[Bound]) -> Kernel:
    tree = SEARCH, QUERY_COUNT, _EDGES, _BOXES, SLOT_OFFSETS
    return Kernel(f"stages/search/{name}.wgsl", QUERY_COUNT, [*tree, *reads], [TALLIES, *writes])


BUILD = (
    Kernel("stages/search/gather.wgsl", SOURCE_COUNT, SOURCES, [_EDGES]),
    *(_merge(level + 1) for level in range(RECORDS.constant("LEVELS"))),
    clear_plan(TALLIES),
)
_CLEAR = clear_plan(ANSWERS)
LOCATE = (_walking("locate", [AREAS, SPOTS], [ANSWERS]),)
PROBE = _CLEAR, _walking("probe", [AREAS, RING_OFFSETS], [("marks", ANSWERS)])
SIDES = (
    _walking("sides", [], [ANSWERS]),
    Kernel("stages/search/runs.wgsl", QUERY_COUNT, [QUERY_COUNT, _EDGES, RING_OFFSETS, ANSWERS], [RUNS]),
)
NEAR = _CLEAR, _walking("near", [RING_OFFSETS, REACHES], [PAIRS, ("seen", ANSWERS)])
CROWDED = _CLEAR, _walking("crowded", [RING_OFFSETS], [("marks", ANSWERS)])
CHORDS = (_walking("chords", [RING_OFFSETS], [PAIRS]),)
SIGHT = _CLEAR, _walking("sight", [LOOKS], [("sightings", ANSWERS)])
