"""Keeps the slicer's device, and sees to it that no work depends on one."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.pipeline import USUAL_BUDGET, Pipeline
from gpu_pipeline.batching.tuning import Tuning
from gpu_pipeline.model.errors import LayerscopeError
from gpu_pipeline.runtime.adapters import choose_adapter, forget_adapters
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import DeviceError, NoMemoryError, UnfitError
from gpu_pipeline.service.device_trial import try_out

Result = TypeVar("Result")


class DeviceKeeper:
    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning
        self.pipeline: Pipeline | None = None
        self._wanted: str | None = None
        """The setting by which its adapter was chosen."""

    def run(self, job: Job, work: Callable[[], Result]) -> Result:
        """What the device cannot do is all redone on the CPU. If it failed, the next job gets a new one."""
        job.cancel.raise_if_cancelled()
        if job.engine != "cpu":
            try:
                job.pipeline = self._pipeline_for(job)
                return work()
            except UnfitError as error:
                job.continue_on_cpu(str(error))
                job.is_worth_retrying = isinstance(error.__cause__, NoMemoryError)
            except DeviceError as error:
                self.release()
                forget_adapters()
                if isinstance(error, NoMemoryError) and self.tuning.device_bytes is None:
                    self.tuning = replace(self.tuning, device_bytes=USUAL_BUDGET)
                job.continue_on_cpu(str(error))
                job.is_worth_retrying = True
            except BaseException as error:
                # A signal can strike anywhere, and leave a buffer mapped or a mesh half uploaded.
                if not isinstance(error, LayerscopeError) and error is not job.callback_error:
                    self.release()
                raise
        return work()

    def release(self) -> None:
        if (pipeline := self.pipeline) is not None:
            self.pipeline = None
            pipeline.close()

    def _pipeline_for(self, job: Job) -> Pipeline:
        # Set for the process that takes over from one whose device was lost.
        if reason := os.environ.get("LAYERSCOPE_NO_GPU"):
            raise UnfitError(reason)
        wanted = job.settings.adapter
        if self.pipeline and (wanted == self._wanted or self.pipeline.adapter == choose_adapter(wanted)):
            return self.pipeline
        self.release()
        with job.timed("device start"):
            if (adapter := choose_adapter(wanted)) is None:
                raise UnfitError("No Vulkan, Metal or DirectX 12 adapter was found.")
            device = Device(adapter, portable=self.tuning.portable)
            self.pipeline = Pipeline(device, self.tuning, try_out(device))
            self._wanted = wanted
        return self.pipeline
