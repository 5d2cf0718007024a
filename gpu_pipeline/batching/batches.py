"""The GPU union of any number of layers, in batches."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gpu_pipeline.batching import union
from gpu_pipeline.batching.batch import Batch
from gpu_pipeline.batching.collector import Collector
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.stages.common import RECORDS

_MOST_BATCH_LAYERS = RECORDS.constant("MOST_TURNS")


def unite_on_device(job: Job, outlines: DeviceOutlines, rule: str) -> tuple[Rings, dict[int, Failure]]:
    """The layers that failed are the caller's to redo."""
    offsets = outlines.offsets
    collector = Collector(len(offsets) - 1, int(offsets[-1]) * 17 // 16, job.gpu.runner.finish_downloads)
    given_up = run_batches(job, outlines, partial(union.unite_batch, rule=rule, collector=collector))
    with job.timed("read-back"):
        return collector.rings(), collector.failures | given_up


def run_batches(job: Job, outlines: DeviceOutlines, attempt: Callable[[Batch], int]) -> dict[int, Failure]:
    """Returns the layers of the batches that had to be given up whole."""
    offsets, given_up = outlines.offsets, {}
    most_layers = layer_limit = min(outlines.most_layers(job.gpu.batch_segments), _MOST_BATCH_LAYERS)
    # Batches of even size use the kept buffers best.
    batches = max(1, -(-int(offsets[-1]) // job.gpu.batch_segments))
    most_segments = min(job.gpu.batch_segments, int(offsets[-1]) * 17 // (16 * batches) + 1)
    start = 0
    while start < len(offsets) - 1:
        fitting = int(np.searchsorted(offsets, offsets[start] + most_segments, "right")) - 1 - start
        layers = range(start, start + max(1, min(fitting, most_layers)))
        job.cancel.raise_if_cancelled()
        try:
            job.finish_layers(Batch(job, outlines, layers).run(attempt))
        except CorruptError:
            given_up.update(dict.fromkeys(layers, Failure("self-check")))
        except TooLargeError:
            if len(layers) > 1:
                most_layers = len(layers) // 2
                continue
            given_up[start] = Failure("capacity")
        start = layers.stop
        # Growing slowly keeps a run of heavy layers from failing at every other try.
        most_layers = min(most_layers + most_layers // 8 + 1, layer_limit)
    return given_up
