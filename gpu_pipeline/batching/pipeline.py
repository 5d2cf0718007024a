"""A started device, with what stays on it and the size of its batches."""

from dataclasses import dataclass

from gpu_pipeline.batching.resident_meshes import ResidentMeshes
from gpu_pipeline.model.tracker import Tracker
from gpu_pipeline.runtime.adapters import Adapter
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages import bin, closure, cut, events, pieces, rings

# A batch is the unit of cancellation, and must stay far below the two seconds after which drivers reset.
_BATCH_SEGMENTS = {"discrete": 1 << 22, "integrated": 1 << 20, "other": 1 << 20, "software": 1 << 17}
_BATCH_TESTS = {"discrete": 1 << 30, "integrated": 1 << 28, "other": 1 << 28, "software": 1 << 26}
_SCRATCH_BYTES_PER_SEGMENT = 330
_LARGEST_BINDING_BYTES_PER_SEGMENT = 64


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
        self.runner.device.prepare(
            [
                *cut.SURVEY,
                *(kernel for stage in (cut, closure, bin, events, pieces, rings) for kernel in stage.KERNELS),
            ]
        )

    def close(self) -> None:
        self.meshes.keep_only([])
        self.runner.close()

    def submit(self, tracker: Tracker, recording: Recording) -> Outcome:
        outcome = self.runner.run(recording)
        tracker.add_times(outcome.wall_ms, outcome.device_ms)
        return outcome
