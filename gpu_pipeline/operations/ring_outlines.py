"""Outlines made from rings: as they are, for booleans, or moved sideways, for offsets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, offsets_of
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.contour import Contour
from gpu_pipeline.cpu.offset import moved_loops
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.stages.edges import DeviceEdges
from gpu_pipeline.stages.move_edges import DeviceOffset


@dataclass(frozen=True, eq=False)
class RingOutlines:
    """The edges of several sets of rings with the same layers. Those in `reversed_` count negative."""

    forward: Sequence[Rings]
    reversed_: Sequence[Rings] = ()

    @property
    def layer_count(self) -> int:
        return self.forward[0].layer_count

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return _LayerByLayer(self._edges, layers, [*self.forward, *self.reversed_])

    def on_device(self, job: Job) -> DeviceOutlines:
        return DeviceEdges(self.forward, self.reversed_)

    def _edges(self, layer: int) -> Segments:
        forward = [_edges_of(rings.layer(layer)) for rings in self.forward]
        return np.concatenate(forward + [_edges_of(rings.layer(layer))[:, ::-1] for rings in self.reversed_])


@dataclass(frozen=True, eq=False)
class OffsetOutlines:
    rings: Rings
    offsetting: Offsetting

    @property
    def layer_count(self) -> int:
        return self.rings.layer_count

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return _LayerByLayer(self._edges, layers, [self.rings])

    def on_device(self, job: Job) -> DeviceOutlines:
        return DeviceOffset(self.rings, self.offsetting)

    def _edges(self, layer: int) -> Segments:
        return _edges_of(
            moved_loops(self.rings.layer(layer), int(self.offsetting.radii[layer]), self.offsetting)
        )


class _LayerByLayer:
    def __init__(self, edges: Callable[[int], Segments], layers: Indices, sources: Sequence[Rings]) -> None:
        self._edges, self._layers = edges, layers
        self.offsets = offsets_of(sum(np.diff(rings.layer_point_offsets)[layers] for rings in sources))

    def contours(self, layers: range) -> list[Contour]:
        edges = (self._edges(layer) for layer in self._layers[layers.start : layers.stop].tolist())
        return [Contour(segments.compress(has_length(segments), axis=0)) for segments in edges]


def _edges_of(rings: Rings) -> NDArray[np.int32]:
    return np.stack([rings.points, rings.points.take(cyclic_next(rings.ring_offsets), axis=0)], axis=1)
