"""Finds on the device the rings that surely reach into another region."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.batching.batch import Batch, run_batches
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import bin, closure, events, overlap
from gpu_pipeline.stages.common import LAYERS, SEGMENT_COUNT
from gpu_pipeline.stages.edges import RING_COUNT, SOURCE_COUNT

# A ring is tried at this many edges, and at one more for every so many that it has.
_LEAST_SAMPLES, _EDGES_PER_SAMPLE = 8, 16


def surely_overlapping(call: Call, rings: RingSet, other: RingSet) -> NDArray[np.bool_]:
    """The rings whose probes, a hairline inside them, lie in the other region. The rest may overlap too."""
    sizes = rings.ring_sizes
    return _Probing(rings, np.minimum(sizes, _LEAST_SAMPLES + sizes // _EDGES_PER_SAMPLE), other).run(call)


class _Probing(DeviceOutlines):
    """Half a union of a region's edges and of so many `samples` of each probing ring's."""

    def __init__(self, probes: RingSet, samples: Indices, region: RingSet) -> None:
        self._probes, self._segments, self._region = probes, 2 * samples, region
        self._found = np.zeros(probes.ring_count, bool)
        self.offsets = region.layer_point_offsets + offsets_of(self._segments)[probes.layer_offsets]

    def run(self, call: Call) -> NDArray[np.bool_]:
        run_batches(call, self, self._attempt)
        return self._found

    def record(self, recording: Recording, layers: range) -> None:
        probes, region = (one.layers(layers.start, layers.stop) for one in (self._probes, self._region))
        sizes = [self._segments[self._rings_in(layers)], region.ring_sizes]
        SentRings(recording, [probes, region]).send_table(recording, [probes.ring_sizes, 0], sizes)
        recording.set_count(SEGMENT_COUNT, recording.known[SOURCE_COUNT])
        recording.run("edges", overlap.EMIT)

    def _attempt(self, batch: Batch) -> int:
        recording = batch.begin()
        batch.prepare_rounds(recording, "positive")
        recording.run("closure", closure.BEGIN, *closure.KERNELS)
        recording.run("bin", *bin.KERNELS)
        recording.run("overlap", events.COUNT, *overlap.KERNELS)
        recording.download(overlap.MARKS, recording.known[RING_COUNT])
        downloads = batch.submit(recording).downloads
        rings, start = self._rings_in(batch.layers), batch.layers.start
        layers = self._probes.ring_layers[rings]
        # On the device, each layer has its probing rings first and then the region's.
        rows = np.arange(len(layers)) + self._region.layer_offsets[layers] - self._region.layer_offsets[start]
        sound = downloads[LAYERS]["status"][layers - start] == 0
        self._found[rings] = sound & (downloads[overlap.MARKS][rows] == overlap.CONFIRMED)
        return len(batch.layers)

    def _rings_in(self, layers: range) -> slice:
        return slice(self._probes.layer_offsets[layers.start], self._probes.layer_offsets[layers.stop])
