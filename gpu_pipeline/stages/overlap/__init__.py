"""Overlap: the first half of a union, which shows for most rings that they reach into another region."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.job import Job
from gpu_pipeline.outlines import ABOVE_ONE
from gpu_pipeline.rings import Rings
from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.runtime.scan import clear_plan
from gpu_pipeline.runtime.wgsl import Shader
from gpu_pipeline.stages import bins, closure, events
from gpu_pipeline.stages.batch import Batch
from gpu_pipeline.stages.common import LAYERS, array_of
from gpu_pipeline.stages.edges import RING_COUNT, SOURCE_COUNT, SOURCES, DeviceEdges

_MARKS = array_of("u32", "marks", RING_COUNT)
_CONFIRMED = Shader(["stages/overlap/mark.wgsl"]).constant("CONFIRMED")
KERNELS = (
    clear_plan(_MARKS),
    Kernel("stages/overlap/mark.wgsl", SOURCE_COUNT, [*SOURCES, events.COVERS, closure.GRIDS], [_MARKS]),
)


def surely_overlapping(job: Job, rings: Rings, other: Rings) -> NDArray[np.bool_]:
    """The rings with corners beside which both regions are filled. The rest may still overlap."""
    found = np.zeros(len(rings.ring_layers), bool)

    def attempt(batch: Batch) -> int:
        own, theirs = (one.layers(batch.layers.start, batch.layers.stop) for one in (rings, other))
        recording = batch.begin()
        batch.prepare_round(recording, 0, ABOVE_ONE)
        recording.run("closure", *closure.KERNELS)
        recording.run("bin", *bins.KERNELS)
        recording.run("overlap", events.COUNT, *KERNELS)
        recording.download(_MARKS, recording.known[RING_COUNT])
        outcome = batch.submit(recording)
        # On the device, each layer has its own rings first and then the other's.
        rows = np.arange(len(own.ring_layers)) + theirs.layer_offsets[own.ring_layers]
        sound = outcome.downloads[LAYERS]["status"][own.ring_layers] == 0
        first = rings.layer_offsets[batch.layers.start]
        found[first : first + len(rows)] = sound & (outcome.downloads[_MARKS][rows] == _CONFIRMED)
        return len(batch.layers)

    job.gpu.run_batches(job, DeviceEdges([rings, other], []), attempt)
    return found
