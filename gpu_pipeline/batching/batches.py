"""The GPU union of any number of layers, in batches."""

from collections.abc import Callable

import numpy as np

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.batch import Batch
from gpu_pipeline.batching.collector import Collector, ShelfFullError
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.union import Union
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.stages.common import RECORDS

_MOST_BATCH_LAYERS = RECORDS.constant("MOST_TURNS")


def unite_on_device(
    job: Job, outlines: DeviceOutlines, rule: str, *, fetch: bool
) -> tuple[RingSet, dict[int, Failure]]:
    """Layers that failed are the caller's to redo. Without `fetch`, points that fit stay on the device."""
    offsets = outlines.offsets
    collector = Collector(job, len(offsets) - 1, int(offsets[-1]) * 5 // 4 + 1024, fetch=fetch)
    try:
        given_up = run_batches(job, outlines, Union(rule, collector).unite)
    except ShelfFullError:
        return unite_on_device(job, outlines, rule, fetch=True)
    job.counts.update(collector.counts)
    return collector.rings(), collector.failures | given_up


def run_batches(job: Job, outlines: DeviceOutlines, attempt: Callable[[Batch], int]) -> dict[int, Failure]:
    """Returns the layers of the batches that had to be given up whole."""
    pace, given_up = job.gpu.pace, {}
    room: dict[Count, int] = {}
    start, most_layers = 0, _MOST_BATCH_LAYERS
    while start < len(offsets := outlines.offsets) - 1:
        count = min(
            _layers_within(offsets[start:], pace.segments), outlines.most_layers(pace.segments), most_layers
        )
        batch = Batch(job, outlines, range(start, start + count), room)
        job.cancel.raise_if_cancelled()
        try:
            finished = batch.run(attempt)
        except CorruptError:
            given_up.update(dict.fromkeys(batch.layers, Failure("self-check")))
            room.clear()
        except TooLargeError:
            room.clear()
            if count > 1:
                most_layers = count // 2
                continue
            given_up[start] = Failure("capacity")
        else:
            pace.observe(batch.segments, batch.longest_ms)
            job.finish_layers(finished)
        start += count
        # Growing slowly keeps a run of heavy layers from failing at every other try.
        most_layers = min(most_layers + most_layers // 8 + 1, _MOST_BATCH_LAYERS)
    return given_up


def _layers_within(offsets: Indices, most_segments: int) -> int:
    """At least one. What is left is shared evenly, since batches of one size use the kept buffers best."""
    left = int(offsets[-1] - offsets[0])
    batches = max(1, -(-left // most_segments))
    share = min(most_segments, left * 17 // (16 * batches) + 1)
    return max(1, int(np.searchsorted(offsets, offsets[0] + share, "right")) - 1)
