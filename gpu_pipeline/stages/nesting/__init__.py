"""Nesting: the crossings of probe lines, in order, are one balanced sequence of brackets."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.job import Job
from gpu_pipeline.ragged import offsets_of
from gpu_pipeline.ring_tree import Probes, RingTree
from gpu_pipeline.rings import Rings
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Array, Bound, Count, Kernel, Parameters
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import Shader
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.edges import (
    RING_COUNT,
    SOURCE_COUNT,
    SOURCE_POINTS,
    SOURCE_RINGS,
    SOURCES,
    send_points,
    send_ring_table,
)

_RECORDS = Shader(["stages/nesting/records.wgsl"])
_PARTITION = _RECORDS.constant("PARTITION")
_MOST_CROSSINGS_PER_BATCH_SEGMENT = 16

_LINE_COUNT, _BRACKET_COUNT, _PARTITION_COUNT, _GROUP_COUNT = map(
    Count, ("line_count", "bracket_count", "partition_count", "group_count")
)
_SHAPES = Array("shapes", _RECORDS.dtype("RingShape"), RING_COUNT)
_NESTS = Array("nests", _RECORDS.dtype("Nest"), RING_COUNT)
_LINE_HEIGHTS = array_of("i32", "line_heights", _LINE_COUNT)
_LINE_TALLIES = array_of("u32", "line_tallies", _LINE_COUNT)
_LINE_OFFSETS = array_of("u32", "line_offsets", _LINE_COUNT)
_LAYER_LINES = array_of("u32", "layer_lines", LAYER_COUNT)
_FIRST_LINES = array_of("u32", "first_lines", SOURCE_COUNT)
_CROSSING_OFFSETS = array_of("u32", "crossing_offsets", SOURCE_COUNT)
_CROSSINGS = Array("crossings", _RECORDS.dtype("Crossing"), _BRACKET_COUNT)
_SPARE_CROSSINGS = Array("spare_crossings", _CROSSINGS.dtype, _BRACKET_COUNT)
_BRACKETS = Array("brackets", _RECORDS.dtype("Brackets"), _BRACKET_COUNT)
_PARTITIONS = Array("partitions", _BRACKETS.dtype, _PARTITION_COUNT)
_GROUPS = Array("groups", _BRACKETS.dtype, _GROUP_COUNT)

_MEASURE = (
    Kernel("stages/nesting/begin.wgsl", RING_COUNT, [RING_COUNT], [_SHAPES]),
    Kernel("stages/nesting/measure.wgsl", SOURCE_COUNT, SOURCES, [_SHAPES], by_tile=True),
)
_COUNT = (
    clear_plan(_LINE_TALLIES),
    Kernel(
        "stages/nesting/count_crossings.wgsl",
        SOURCE_COUNT,
        reads=[*SOURCES, _LINE_HEIGHTS, _LAYER_LINES],
        writes=[_FIRST_LINES, _CROSSING_OFFSETS, _LINE_TALLIES],
    ),
    *scan_plan(_CROSSING_OFFSETS, _BRACKET_COUNT),
)
_CROSS = (
    clear_plan(_LINE_TALLIES),
    Kernel(
        "stages/nesting/deal_crossings.wgsl",
        _BRACKET_COUNT,
        reads=[
            _BRACKET_COUNT,
            SOURCE_COUNT,
            ("owner_offsets", _CROSSING_OFFSETS),
            _FIRST_LINES,
            _LINE_OFFSETS,
        ],
        writes=[_LINE_TALLIES, _CROSSINGS],
    ),
    Kernel(
        "stages/nesting/locate_crossings.wgsl",
        _BRACKET_COUNT,
        [*SOURCES, _BRACKET_COUNT, _LINE_HEIGHTS],
        [_CROSSINGS],
    ),
)


def _reduce(parts: Array, sums: Array) -> Kernel:
    reads: list[Bound] = [("part_count", parts.count), ("sum_count", sums.count), ("parts", parts)]
    return Kernel("stages/nesting/reduce.wgsl", sums.count, reads, [("sums", sums)])


@cache
def _merge(level: int) -> Kernel:
    shorter, longer = (_SPARE_CROSSINGS, _CROSSINGS) if level % 2 else (_CROSSINGS, _SPARE_CROSSINGS)
    width = Parameters("merge", _RECORDS.dtype("Merge"), {"width": 1 << level})
    reads: list[Bound] = [width, _BRACKET_COUNT, _LINE_OFFSETS, ("shorter", shorter)]
    return Kernel("stages/nesting/merge.wgsl", _BRACKET_COUNT, reads, [("longer", longer)])


_MATCH = (
    Kernel(
        "stages/nesting/brackets.wgsl",
        _BRACKET_COUNT,
        [_BRACKET_COUNT, _CROSSINGS, SOURCE_RINGS],
        [_SHAPES, _BRACKETS],
    ),
    _reduce(_BRACKETS, _PARTITIONS),
    _reduce(_PARTITIONS, _GROUPS),
    Kernel(
        "stages/nesting/match.wgsl",
        RING_COUNT,
        reads=[RING_COUNT, _BRACKET_COUNT, SOURCE_RINGS, _CROSSINGS, _BRACKETS, _PARTITIONS, _GROUPS],
        writes=[_SHAPES, _NESTS],
    ),
)
KERNELS = (*_MEASURE, *_COUNT, *_CROSS, _merge(0), *_MATCH)


def nest_on_device(job: Job, rings: Rings) -> tuple[RingTree, NDArray[np.bool_]]:
    """Also says which rings passed the self-check."""
    tree = _measure(job, rings)
    probes = Probes.of(rings, tree)
    if len(probes.heights) == 0:
        return tree, np.ones(len(tree.parents), bool)
    nests = _match(job, rings, probes, _count_crossings(job, rings, probes))
    tree.parents[:], tree.depths[:] = nests["parent"], nests["depth"]
    return tree, nests["sound"] == 1


def _measure(job: Job, rings: Rings) -> RingTree:
    recording = Recording()
    send_points(recording, [rings])
    send_ring_table(recording, [rings], [-1])
    recording.run("nesting", *_MEASURE)
    recording.download(_SHAPES, len(rings.ring_layers))
    shapes = _submit(job, recording).downloads[_SHAPES]
    boxes = np.column_stack([shapes[name] for name in ("min_x", "min_y", "max_x", "max_y")]).reshape(-1, 2, 2)
    return RingTree.flat(boxes, shapes["area_high"].astype(np.int64) << 32 | shapes["area_low"])


def _count_crossings(job: Job, rings: Rings, probes: Probes) -> NDArray[np.uint32]:
    """For each line."""
    recording = _with_probes(rings, probes)
    recording.set_count(LAYER_COUNT, rings.layer_count)
    recording.upload(_LAYER_LINES, probes.layer_offsets.astype(np.uint32))
    recording.make_room(_BRACKET_COUNT, _MOST_CROSSINGS_PER_BATCH_SEGMENT * job.gpu.batch_segments)
    recording.run("nesting", *_COUNT)
    recording.download(_LINE_TALLIES, len(probes.heights))
    outcome = _submit(job, recording)
    sizes = np.cumsum(outcome.downloads[_LINE_TALLIES], dtype=np.uint32)
    if sizes.sum(dtype=np.int64) != outcome.counts[_BRACKET_COUNT]:
        raise CorruptError
    return sizes


def _match(job: Job, rings: Rings, probes: Probes, line_sizes: NDArray[np.uint32]) -> NDArray[Any]:
    recording = _with_probes(rings, probes)
    recording.carry(_FIRST_LINES, _CROSSING_OFFSETS)
    offsets = offsets_of(line_sizes)
    recording.upload(_LINE_OFFSETS, offsets.astype(np.uint32))
    for level, count in enumerate((_BRACKET_COUNT, _PARTITION_COUNT, _GROUP_COUNT)):
        recording.set_count(count, -(-offsets[-1] // _PARTITION**level))
    # An even number of merges ends in the array where they began.
    merges = (int(line_sizes.max()) - 1).bit_length()
    recording.run("nesting", *_CROSS, *map(_merge, range(merges + merges % 2)), *_MATCH)
    recording.download(_NESTS, len(rings.ring_layers))
    return _submit(job, recording).downloads[_NESTS]


def _with_probes(rings: Rings, probes: Probes) -> Recording:
    recording = Recording()
    recording.carry(SOURCE_POINTS, _SHAPES)
    send_ring_table(recording, [rings], [probes.of_rings])
    recording.set_count(_LINE_COUNT, len(probes.heights))
    recording.upload(_LINE_HEIGHTS, probes.heights)
    return recording


def _submit(job: Job, recording: Recording) -> Outcome:
    outcome = job.gpu.submit(job, recording)
    if not outcome.consistent:
        raise CorruptError
    if outcome.overflow:
        raise TooLargeError
    return outcome
