"""A started device, with what stays on it and the size of its batches."""

from gpu_pipeline.batching.batch_sizer import BatchSizer, Tuning
from gpu_pipeline.batching.device_cache import DeviceCache
from gpu_pipeline.batching.resident_meshes import ResidentMeshes
from gpu_pipeline.model.control import Tracker
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.runtime.runner import Runner

USUAL_BUDGET = 1 << 30
# A quick GPU finishes a batch sooner than the host can prepare one, so it does better with fewer and larger
# ones. WebGPU does not tell how much memory a card has, but one this quick can be expected to have 4 GB.
_QUICK_BUDGET, _QUICK_TESTS_PER_MS = 2 << 30, 2e7
_CACHE_SHARE = 1 / 5
_SCRATCH_BYTES_PER_SEGMENT = 340
_LARGEST_BINDING_BYTES_PER_SEGMENT = 64


class Pipeline:
    def __init__(self, device: Device, tuning: Tuning, tests_per_ms: float) -> None:
        self.adapter, self.tuning = device.adapter, tuning
        budget = tuning.device_bytes
        if budget is None:
            is_quick = self.adapter.kind == "discrete" and tests_per_ms >= _QUICK_TESTS_PER_MS
            budget = _QUICK_BUDGET if is_quick else USUAL_BUDGET
        cached_bytes = int(budget * _CACHE_SHARE)
        scratch_bytes = budget - cached_bytes
        self.runner = Runner(device, scratch_bytes)
        self.meshes = ResidentMeshes(self.runner)
        self.cache = DeviceCache(self.runner, cached_bytes)
        fitting_segments = min(
            scratch_bytes // _SCRATCH_BYTES_PER_SEGMENT,
            device.most_binding_bytes // _LARGEST_BINDING_BYTES_PER_SEGMENT,
        )
        self.sizer = BatchSizer(self.adapter.kind, tuning, fitting_segments, tests_per_ms)
        self.expected_rounds: dict[tuple[type, str], int] = {}
        """By the kind of outlines and the fill rule: the rounds of settling that the last batch took."""

    @property
    def bytes_used(self) -> int:
        return self.runner.bytes_used + self.meshes.bytes_used + self.cache.bytes_used

    def close(self) -> None:
        self.meshes.close()
        self.cache.close()
        self.runner.close()

    def submit(self, tracker: Tracker, recording: Recording) -> Outcome:
        outcome = self.runner.run(recording)
        tracker.add_times(outcome.wall_ms, outcome.device_ms)
        for read in recording.readers:
            read(outcome)
        return outcome
