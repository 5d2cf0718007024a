"""Finds on the device the rings that surely reach into another region."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.batch import Batch
from gpu_pipeline.batching.batches import run_batches
from gpu_pipeline.batching.device_edges import DeviceEdges
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.segments import ABOVE_ONE
from gpu_pipeline.stages import bin, closure, events, overlap
from gpu_pipeline.stages.common import LAYERS
from gpu_pipeline.stages.edges import RING_COUNT


def surely_overlapping(job: Job, rings: RingSet, other: RingSet) -> NDArray[np.bool_]:
    """The rings with corners beside which both regions are filled. The rest may still overlap."""
    found = np.zeros(len(rings.ring_layers), bool)

    def attempt(batch: Batch) -> int:
        own, theirs = (one.layers(batch.layers.start, batch.layers.stop) for one in (rings, other))
        recording = batch.begin()
        batch.prepare_rounds(recording, ABOVE_ONE)
        recording.run("closure", closure.BEGIN, *closure.KERNELS)
        recording.run("bin", *bin.KERNELS)
        recording.run("overlap", events.COUNT, *overlap.KERNELS)
        recording.download(overlap.MARKS, recording.known[RING_COUNT])
        outcome = batch.submit(recording)
        # On the device, each layer has its own rings first and then the other's.
        rows = np.arange(len(own.ring_layers)) + theirs.layer_offsets[own.ring_layers]
        sound = outcome.downloads[LAYERS]["status"][own.ring_layers] == 0
        first = rings.layer_offsets[batch.layers.start]
        found[first : first + len(rows)] = sound & (
            outcome.downloads[overlap.MARKS][rows] == overlap.CONFIRMED
        )
        return len(batch.layers)

    run_batches(job, DeviceEdges([rings, other], []), attempt)
    return found
