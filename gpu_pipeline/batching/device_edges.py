"""Feeds the GPU union with the edges of rings: as they are, for booleans, or moved sideways, for offsets."""

from collections.abc import Sequence

import numpy as np

from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import edges, move_edges
from gpu_pipeline.stages.common import SEGMENT_COUNT

# A first guess. Smooth outlines make about one, and sharp corners three or more.
_MOVED_SEGMENTS_PER_POINT = 1.4


class DeviceEdges:
    def __init__(self, forward: Sequence[RingSet], reversed_: Sequence[RingSet]) -> None:
        self._sets = [*forward, *reversed_]
        self._directions = [1] * len(forward) + [-1] * len(reversed_)
        self.offsets = np.sum([rings.layer_point_offsets for rings in self._sets], axis=0)

    def most_layers(self, batch_segments: int) -> int:
        return len(self.offsets)

    def record(self, recording: Recording, layers: range) -> None:
        sent = SentRings(recording, [rings.layers(layers.start, layers.stop) for rings in self._sets])
        sent.send_table(recording, self._directions)
        recording.set_count(SEGMENT_COUNT, recording.known[edges.SOURCE_COUNT])
        recording.run("edges", *edges.KERNELS)


class DeviceOffset:
    def __init__(self, rings: RingSet, offsetting: Offsetting) -> None:
        self._rings, self._offsetting = rings, offsetting
        self.offsets = (rings.layer_point_offsets * _MOVED_SEGMENTS_PER_POINT).astype(int)

    def most_layers(self, batch_segments: int) -> int:
        return len(self.offsets)

    def record(self, recording: Recording, layers: range) -> None:
        batch, offsetting = self._rings.layers(layers.start, layers.stop), self._offsetting
        SentRings(recording, [batch]).send_table(
            recording, [offsetting.radii[layers.start + batch.ring_layers]]
        )
        recording.set_count(move_edges.DIRECTION_COUNT, len(offsetting.directions))
        recording.upload(move_edges.DIRECTIONS, offsetting.directions)
        recording.set_parameters(
            move_edges.OFFSET,
            direction_count=len(offsetting.directions),
            gentle_chord=offsetting.gentle_chord,
            mitred=offsetting.mitred,
        )
        recording.make_room(SEGMENT_COUNT, self.offsets[layers.stop] - self.offsets[layers.start])
        recording.run("move edges", *move_edges.KERNELS)
