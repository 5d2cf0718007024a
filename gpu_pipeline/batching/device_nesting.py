"""Takes one batch of layers through the nesting stage."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.geometry.ring_tree import Probes, RingShapes, RingTree
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import nesting
from gpu_pipeline.stages.common import LAYER_COUNT
from gpu_pipeline.stages.edges import SOURCE_POINTS

_MOST_CROSSINGS_PER_BATCH_SEGMENT = 16


def nest_on_device(call: Call, rings: RingSet) -> tuple[RingTree, NDArray[np.bool_]]:
    """The nesting, and which rings passed the self-check."""
    sent, shapes = measure_on_device(call, rings, "nesting")
    tree = RingTree.flat(*shapes)
    probes = Probes.of(rings, tree)
    if len(probes.heights) == 0:
        return tree, np.ones(len(tree.parents), bool)
    nests = _match(call, sent, probes, _count_crossings(call, sent, probes))
    tree.parents[:], tree.depths[:] = nests["parent"], nests["depth"]
    return tree, nests["sound"] == 1


def measure_on_device(call: Call, rings: RingSet, stage: str) -> tuple[SentRings, RingShapes]:
    recording = Recording()
    sent = SentRings(recording, [rings])
    sent.send_table(recording, [-1])
    recording.run(stage, *nesting.MEASURE)
    recording.download(nesting.SHAPES, rings.ring_count)
    return sent, shapes_in(_submit(call, recording).downloads[nesting.SHAPES])


def shapes_in(records: NDArray[Any]) -> RingShapes:
    # A record begins with the box and then the area, which are quickest to copy as whole runs of words.
    parts = records.view({"names": ["box", "area"], "formats": ["V16", "V8"], "itemsize": records.itemsize})
    return RingShapes(
        parts["box"].copy().view(np.int32).reshape(-1, 2, 2), parts["area"].copy().view(np.int64)
    )


def _count_crossings(call: Call, sent: SentRings, probes: Probes) -> NDArray[np.uint32]:
    """How many edges cross each probe line."""
    recording = _with_probes(sent, probes)
    recording.set_count(LAYER_COUNT, len(probes.layer_offsets) - 1)
    recording.upload(nesting.LAYER_LINES, probes.layer_offsets.astype(np.uint32))
    recording.make_room(
        nesting.BRACKET_COUNT, _MOST_CROSSINGS_PER_BATCH_SEGMENT * call.gpu.sizer.most_segments
    )
    recording.run("nesting", *nesting.COUNT)
    recording.download(nesting.LINE_TALLIES, len(probes.heights))
    outcome = _submit(call, recording)
    sizes = np.cumsum(outcome.downloads[nesting.LINE_TALLIES], dtype=np.uint32)
    if sizes.sum(dtype=np.int64) != outcome.counts.last[nesting.BRACKET_COUNT]:
        raise CorruptError
    return sizes


def _match(call: Call, sent: SentRings, probes: Probes, line_sizes: NDArray[np.uint32]) -> NDArray[Any]:
    recording = _with_probes(sent, probes)
    recording.carry(nesting.FIRST_LINES, nesting.CROSSING_OFFSETS)
    offsets = offsets_of(line_sizes)
    recording.upload(nesting.LINE_OFFSETS, offsets.astype(np.uint32))
    for level, count in enumerate((nesting.BRACKET_COUNT, nesting.PARTITION_COUNT, nesting.GROUP_COUNT)):
        recording.set_count(count, -(-offsets[-1] // nesting.PARTITION**level))
    # An even number of merges ends in the array where they began.
    merges = (int(line_sizes.max()) - 1).bit_length()
    recording.run("nesting", *nesting.CROSS, *map(nesting.merge, range(merges + merges % 2)), *nesting.MATCH)
    recording.download(nesting.NESTS, len(probes.of_rings))
    return _submit(call, recording).downloads[nesting.NESTS]


def _with_probes(sent: SentRings, probes: Probes) -> Recording:
    recording = Recording()
    recording.carry(SOURCE_POINTS, nesting.SHAPES)
    sent.send_table(recording, [probes.of_rings])
    recording.set_count(nesting.LINE_COUNT, len(probes.heights))
    recording.upload(nesting.LINE_HEIGHTS, probes.heights)
    return recording


def _submit(call: Call, recording: Recording) -> Outcome:
    outcome = call.gpu.submit(call, recording)
    if not outcome.counts.consistent:
        raise CorruptError
    if outcome.counts.overflow:
        raise TooLargeError
    return outcome
