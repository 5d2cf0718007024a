"""Outlines made from rings: as they are, for booleans, or moved sideways, for offsets."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of, run_offsets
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
_POINTS_AT_ONCE = 1 << 13


class _FromRings(DeviceOutlines):
    sets: Sequence[RingSet]

    @property
    def layer_count(self) -> int:
        return self.sets[0].layer_count

    def on_host(self, call: Call, layers: Indices) -> HostOutlines:
        return _OnHost(call, self, layers)

    def on_device(self, call: Call) -> DeviceOutlines:
        return self

    @abstractmethod
    def loops(self, layer: int, sets: list[Rings]) -> list[tuple[Rings, int]]:
        """The CPU's twin of `record`: loops and their direction, for a run of layers from this one."""

    @property
    def kinds(self) -> Indices:
        """A number for each layer. Those of a run have the same."""
        return np.zeros(self.layer_count, np.int64)


class RingOutlines(_FromRings):
    """The edges of several sets of rings with the same layers. Those in `reversed_` count negative."""

    def __init__(self, forward: Sequence[RingSet], reversed_: Sequence[RingSet] = ()) -> None:
        self.sets, self._directions = [*forward, *reversed_], [1] * len(forward) + [-1] * len(reversed_)
        self.offsets = np.sum([rings.layer_point_offsets for rings in self.sets], axis=0)

    def loops(self, layer: int, sets: list[Rings]) -> list[tuple[Rings, int]]:
        return list(zip(sets, self._directions, strict=True))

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

    def loops(self, layer: int, sets: list[Rings]) -> list[tuple[Rings, int]]:
        moved = moved_loops(sets[0], int(self.offsetting.radii[layer]), self.offsetting)
        return [(moved, 1), *((rings, -1) for rings in sets[1:])]

    @property
    def kinds(self) -> Indices:
        return self.offsetting.radii.astype(np.int64)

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


class _OnHost:
    def __init__(self, call: Call, source: _FromRings, layers: Indices) -> None:
        self._call, self._source, self._layers = call, source, layers
        self.offsets = offsets_of(sum(np.diff(rings.layer_point_offsets)[layers] for rings in source.sets))

    def contours(self, layers: range) -> list[Segments]:
        """Neighbouring layers are made together, since most of one layer's time goes on calling numpy."""
        own, made = self._layers[layers.start : layers.stop], list[Segments]()
        chunks = self.offsets[layers.start : layers.stop] // _POINTS_AT_ONCE
        keys = own - np.arange(len(own)), self._source.kinds[own], chunks
        for start, stop in pairwise(reduce(np.union1d, map(run_offsets, keys)).tolist()):
            made += self._contours_of(int(own[start]), stop - start)
        return made

    def _contours_of(self, first: int, count: int) -> list[Segments]:
        sets = [on_host(self._call, rings.layers(first, first + count)) for rings in self._source.sets]
        pieces = []
        for loops, way in self._source.loops(first, sets):
            segments = loops.segments()
            is_kept = has_length(segments)
            segments = segments.compress(is_kept, axis=0)
            ends = offsets_of(is_kept)[loops.layer_point_offsets]
            pieces.append([segments[start:stop][::way, ::way] for start, stop in pairwise(ends.tolist())])
        return [np.concatenate(own) for own in zip(*pieces, strict=True)]
