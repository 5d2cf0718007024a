"""Outlines made from rings: as they are, for booleans, or moved sideways, for offsets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.batching.device_edges import DeviceEdges, DeviceOffset
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.offset import moved_loops
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.segments import Segments


@dataclass(frozen=True, eq=False)
class RingOutlines:
    """The edges of several sets of rings with the same layers. Those in `reversed_` count negative."""

    forward: Sequence[RingSet]
    reversed_: Sequence[RingSet] = ()

    @property
    def layer_count(self) -> int:
        return self.forward[0].layer_count

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return _LayerByLayer(job, self._edges, layers, [*self.forward, *self.reversed_])

    def on_device(self, job: Job) -> DeviceOutlines:
        return DeviceEdges(self.forward, self.reversed_)

    def _edges(self, layer: int, sets: list[Rings]) -> Segments:
        edges, forward = [rings.segments() for rings in sets], len(self.forward)
        return np.concatenate(edges[:forward] + [backward[:, ::-1] for backward in edges[forward:]])


@dataclass(frozen=True, eq=False)
class OffsetOutlines:
    rings: RingSet
    offsetting: Offsetting

    @property
    def layer_count(self) -> int:
        return self.rings.layer_count

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return _LayerByLayer(job, self._edges, layers, [self.rings])

    def on_device(self, job: Job) -> DeviceOutlines:
        return DeviceOffset(self.rings, self.offsetting)

    def _edges(self, layer: int, sets: list[Rings]) -> Segments:
        return moved_loops(sets[0], int(self.offsetting.radii[layer]), self.offsetting).segments()


class _LayerByLayer:
    def __init__(
        self,
        job: Job,
        edges: Callable[[int, list[Rings]], Segments],
        layers: Indices,
        sets: Sequence[RingSet],
    ) -> None:
        """`edges` gets a layer's number, and that layer of each set."""
        self._job, self._edges, self._layers, self._sets = job, edges, layers, sets
        self.offsets = offsets_of(sum(np.diff(rings.layer_point_offsets)[layers] for rings in sets))

    def contours(self, layers: range) -> list[Segments]:
        edges = (
            self._edges(layer, [on_host(self._job, rings.layers(layer, layer + 1)) for rings in self._sets])
            for layer in self._layers[layers.start : layers.stop].tolist()
        )
        return [segments.compress(has_length(segments), axis=0) for segments in edges]
