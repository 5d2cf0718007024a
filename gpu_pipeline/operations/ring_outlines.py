"""Outlines made from rings: as they are, for booleans, or moved sideways, for offsets."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings, on_host
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.offset import moved_loops
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings, Segments
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import edges, move_edges
from gpu_pipeline.stages.common import SEGMENT_COUNT

# A first guess. Smooth outlines make about one, and sharp corners three or more.
_MOVED_SEGMENTS_PER_POINT = 1.4


class _FromRings(DeviceOutlines):
    sets: Sequence[RingSet]

    @property
    def layer_count(self) -> int:
        return self.sets[0].layer_count

    def on_host(self, call: Call, layers: Indices) -> HostOutlines:
        return _LayerByLayer(call, self, layers)

    def on_device(self, call: Call) -> DeviceOutlines:
        return self

    @abstractmethod
    def segments(self, layer: int, sets: list[Rings]) -> Segments:
        """The CPU's twin of `record`. `sets` holds that one layer of each set."""


class RingOutlines(_FromRings):
    """The edges of several sets of rings with the same layers. Those in `reversed_` count negative."""

    def __init__(self, forward: Sequence[RingSet], reversed_: Sequence[RingSet] = ()) -> None:
        self.sets, self._directions = [*forward, *reversed_], [1] * len(forward) + [-1] * len(reversed_)
        self.offsets = np.sum([rings.layer_point_offsets for rings in self.sets], axis=0)

    def segments(self, layer: int, sets: list[Rings]) -> Segments:
        ways = zip(sets, self._directions, strict=True)
        return np.concatenate([rings.segments()[:, ::way] for rings, way in ways])

    def record(self, recording: Recording, layers: range) -> None:
        sent = SentRings(recording, [rings.layers(layers.start, layers.stop) for rings in self.sets])
        sent.send_table(recording, self._directions)
        recording.set_count(SEGMENT_COUNT, recording.known[edges.SOURCE_COUNT])
        recording.run("edges", *edges.KERNELS)


class OffsetOutlines(_FromRings):
    """The moved edges of some rings, and those of `reversed_` as they are, which count negative."""

    def __init__(self, rings: RingSet, offsetting: Offsetting, reversed_: Sequence[RingSet] = ()) -> None:
        self.sets, self.offsetting = [rings, *reversed_], offsetting
        self.offsets = (rings.layer_point_offsets * _MOVED_SEGMENTS_PER_POINT).astype(int)
        self.offsets += sum(one.layer_point_offsets for one in reversed_)

    def segments(self, layer: int, sets: list[Rings]) -> Segments:
        moved = moved_loops(sets[0], int(self.offsetting.radii[layer]), self.offsetting)
        return np.concatenate([moved.segments(), *(rings.segments()[:, ::-1] for rings in sets[1:])])

    def record(self, recording: Recording, layers: range) -> None:
        sets, offsetting = [rings.layers(layers.start, layers.stop) for rings in self.sets], self.offsetting
        radii = offsetting.radii[layers.start + sets[0].ring_layers]
        SentRings(recording, sets).send_table(recording, [radii, *[move_edges.REVERSED] * len(sets[1:])])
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


class _LayerByLayer:
    def __init__(self, call: Call, source: _FromRings, layers: Indices) -> None:
        self._call, self._source, self._layers = call, source, layers
        self.offsets = offsets_of(sum(np.diff(rings.layer_point_offsets)[layers] for rings in source.sets))

    def contours(self, layers: range) -> list[Segments]:
        call, source = self._call, self._source
        made = (
            source.segments(layer, [on_host(call, rings.layers(layer, layer + 1)) for rings in source.sets])
            for layer in self._layers[layers.start : layers.stop].tolist()
        )
        return [segments.compress(has_length(segments), axis=0) for segments in made]
