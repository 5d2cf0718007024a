"""The GPU union of any number of layers, in batches sized for the adapter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gpu_pipeline.job import Job
from gpu_pipeline.outlines import DeviceOutlines
from gpu_pipeline.rings import Rings
from gpu_pipeline.runtime.adapters import Adapter
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages import cut, union
from gpu_pipeline.stages.batch import Batch
from gpu_pipeline.stages.collector import Collector
from gpu_pipeline.stages.common import RECORDS
from gpu_pipeline.stages.failures import Failure
from gpu_pipeline.stages.resident_meshes import ResidentMeshes

# A batch is the unit of cancellation, and must stay far below the two seconds after which drivers reset.
_BATCH_SEGMENTS = {"discrete": 1 << 22, "integrated": 1 << 20, "other": 1 << 20, "software": 1 << 17}
_BATCH_TESTS = {"discrete": 1 << 30, "integrated": 1 << 28, "other": 1 << 28, "software": 1 << 26}
_SCRATCH_BYTES_PER_SEGMENT = 330
_LARGEST_BINDING_BYTES_PER_SEGMENT = 64
_MOST_BATCH_LAYERS = RECORDS.constant("MOST_TURNS")


@dataclass(frozen=True)
class Tuning:
    """None leaves a choice to the adapter. None of these changes the bytes of a layer made on the GPU."""

    device_bytes: int = 1 << 30
    batch_segments: int | None = None
    most_tests: int | None = None
    """Of one segment against another, in one batch."""
    settling_rounds: int = 16
    """Nearly all layers need one or two. Slivers a grid step wide can need twelve."""
    portable: bool = False


class Pipeline:
    def __init__(self, adapter: Adapter, tuning: Tuning) -> None:
        self.adapter, self.tuning = adapter, tuning
        self.runner = Runner(Device(adapter, portable=tuning.portable), tuning.device_bytes)
        self.meshes = ResidentMeshes()
        self.most_tests = tuning.most_tests or _BATCH_TESTS[adapter.kind]
        self.batch_segments = tuning.batch_segments or min(
            _BATCH_SEGMENTS[adapter.kind],
            max(1, tuning.device_bytes // _SCRATCH_BYTES_PER_SEGMENT),
            self.runner.device.most_binding_bytes // _LARGEST_BINDING_BYTES_PER_SEGMENT,
        )

    @property
    def bytes_used(self) -> int:
        return self.runner.bytes_used + self.meshes.bytes_used

    def compile(self) -> None:
        self.runner.device.prepare([*cut.SURVEY, *cut.KERNELS, *union.KERNELS])

    def close(self) -> None:
        self.meshes.keep_only([])
        self.runner.close()

    def submit(self, job: Job, recording: Recording) -> Outcome:
        outcome = self.runner.run(recording)
        job.add_times(outcome.wall_ms, outcome.device_ms)
        return outcome

    def unite(self, job: Job, outlines: DeviceOutlines, rule: str) -> tuple[Rings, dict[int, Failure]]:
        """The layers that failed are the caller's to redo."""
        offsets = outlines.offsets
        collector = Collector(len(offsets) - 1, int(offsets[-1]) * 17 // 16, self.runner.finish_downloads)
        given_up = self.run_batches(job, outlines, partial(union.unite_batch, rule=rule, collector=collector))
        with job.timed("read-back"):
            return collector.rings(), collector.failures | given_up

    def run_batches(
        self, job: Job, outlines: DeviceOutlines, attempt: Callable[[Batch], int]
    ) -> dict[int, Failure]:
        """Returns the layers of the batches that had to be given up whole."""
        offsets, given_up = outlines.offsets, {}
        most_layers = layer_limit = min(outlines.most_layers(self.batch_segments), _MOST_BATCH_LAYERS)
        # Batches of even size use the kept buffers best.
        batches = max(1, -(-int(offsets[-1]) // self.batch_segments))
        most_segments = min(self.batch_segments, int(offsets[-1]) * 17 // (16 * batches) + 1)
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
