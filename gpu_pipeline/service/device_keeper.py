"""Keeps the slicer's device, and sees to it that no work depends on one."""

from collections.abc import Callable
from typing import TypeVar

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.pipeline import Pipeline, Tuning
from gpu_pipeline.runtime.adapters import adapters, choose_adapter, forget_adapters
from gpu_pipeline.runtime.errors import DeviceError

Result = TypeVar("Result")


class DeviceKeeper:
    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning
        self.pipeline: Pipeline | None = None

    @property
    def lacks_adapter(self) -> bool:
        return not adapters()

    def run(self, job: Job, work: Callable[[], Result]) -> Result:
        """If the device fails, all the work is done again on the CPU, and the next job gets a new device."""
        job.cancel.raise_if_cancelled()
        if job.engine != "cpu":
            try:
                job.pipeline = self._pipeline_for(job)
                return work()
            except DeviceError as error:
                self.release()
                if not self.lacks_adapter:
                    forget_adapters()
                job.continue_on_cpu(str(error))
            except KeyboardInterrupt:
                # It may have struck between mapping a buffer and unmapping it.
                self.release()
                raise
        return work()

    def release(self) -> None:
        if (pipeline := self.pipeline) is not None:
            self.pipeline = None
            pipeline.close()

    def _pipeline_for(self, job: Job) -> Pipeline:
        if self.pipeline is not None and self.pipeline.adapter == choose_adapter(job.settings.adapter):
            return self.pipeline
        self.release()
        with job.timed("device start"):
            if (adapter := choose_adapter(job.settings.adapter)) is None:
                raise DeviceError("No Vulkan, Metal or DirectX 12 adapter was found.")
            self.pipeline = Pipeline(adapter, self.tuning)
        return self.pipeline
