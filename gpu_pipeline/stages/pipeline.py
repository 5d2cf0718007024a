"""The GPU union of any number of layers, in batches sized for the adapter."""

from dataclasses import dataclass

from gpu_pipeline.job import Job
from gpu_pipeline.outlines import DeviceOutlines
from gpu_pipeline.ragged import split_by_weight
from gpu_pipeline.rings import Rings
from gpu_pipeline.runtime.adapters import Adapter
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages import cut, linking
from gpu_pipeline.stages.batch import UNION_STAGES, BatchRun
from gpu_pipeline.stages.collector import Collector
from gpu_pipeline.stages.common import RECORDS
from gpu_pipeline.stages.failures import Failure
from gpu_pipeline.stages.resident_meshes import ResidentMeshes

# A batch is the unit of cancellation, and must stay far below the two seconds after which drivers reset.
_BATCH_SEGMENTS = {"discrete": 1 << 22, "integrated": 1 << 20, "other": 1 << 20, "software": 1 << 17}
_BATCH_TESTS = {"discrete": 1 << 31, "integrated": 1 << 29, "other": 1 << 29, "software": 1 << 26}
_SCRATCH_BYTES_PER_SEGMENT = 420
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
        union = [kernel for kernels in UNION_STAGES.values() for kernel in kernels]
        self.runner.device.prepare([*cut.SURVEY, *cut.KERNELS, *union, *linking.KERNELS])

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
        collector = Collector(len(offsets) - 1, int(offsets[-1]) + int(offsets[-1]) // 16)
        most_layers = min(outlines.most_layers(self.batch_segments), _MOST_BATCH_LAYERS)
        # Batches of even size use the kept buffers best.
        batches = max(1, -(-int(offsets[-1]) // self.batch_segments))
        most_segments = min(self.batch_segments, int(offsets[-1]) * 17 // (16 * batches) + 1)
        start = 0
        while start < len(offsets) - 1:
            length = len(
                split_by_weight(offsets[start : start + most_layers + 1], most_segments, most_layers)[0]
            )
            layers = range(start, start + length)
            job.cancel.raise_if_cancelled()
            try:
                job.finish_layers(BatchRun(job, outlines, layers, rule).into(collector))
            except CorruptError:
                collector.give_up(layers, "self-check")
            except TooLargeError:
                if length > 1:
                    most_layers = length // 2
                    continue
                collector.give_up(layers, "capacity")
            start = layers.stop
            # Growing slowly keeps a run of heavy layers from failing at every other try.
            most_layers = min(
                most_layers + most_layers // 8 + 1,
                outlines.most_layers(self.batch_segments),
                _MOST_BATCH_LAYERS,
            )
        return collector.rings(), collector.failures
