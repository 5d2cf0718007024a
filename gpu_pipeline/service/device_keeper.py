"""Keeps the slicer's device, lends it to one call at a time, and redoes on the CPU what it cannot do."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from gpu_pipeline.batching.batch_sizer import Tuning
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.pipeline import USUAL_BUDGET, Pipeline
from gpu_pipeline.model.control import CancelToken, holding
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
        """The `adapter` setting by which the device was chosen."""

    def run(self, call: Call, work: Callable[[], Result]) -> Result:
        """What the device cannot do is all redone on the CPU. If it failed, the next call gets a new one."""
        call.cancel.raise_if_cancelled()
        if call.engine != "cpu":
            try:
                call.pipeline = self._pipeline_for(call)
                return work()
            except UnfitError as error:
                call.continue_on_cpu(str(error))
                call.is_worth_retrying = isinstance(error.__cause__, NoMemoryError)
            except DeviceError as error:
                self.release()
                forget_adapters()
                if isinstance(error, NoMemoryError) and self.tuning.device_bytes is None:
                    self.tuning = replace(self.tuning, device_bytes=USUAL_BUDGET)
                call.continue_on_cpu(str(error))
                call.is_worth_retrying = True
            except BaseException as error:
                # A signal can strike anywhere, and leave a buffer mapped or a mesh half uploaded.
                if not isinstance(error, LayerscopeError) and error is not call.callback_error:
                    self.release()
                raise
        return work()

    def release(self) -> None:
        if (pipeline := self.pipeline) is not None:
            self.pipeline = None
            pipeline.close()

    def _pipeline_for(self, call: Call) -> Pipeline:
        # The variable is set for the process that takes over from one whose device was lost.
        if reason := os.environ.get("LAYERSCOPE_NO_GPU"):
            raise UnfitError(reason)
        wanted = call.settings.adapter
        if self.pipeline and (wanted == self._wanted or self.pipeline.adapter == choose_adapter(wanted)):
            return self.pipeline
        self.release()
        with call.timed("device start"):
            if (adapter := choose_adapter(wanted)) is None:
                raise UnfitError("No Vulkan, Metal or DirectX 12 adapter was found.")
            device = Device(adapter, portable=self.tuning.portable)
            self.pipeline = Pipeline(device, self.tuning, try_out(device))
            self._wanted = wanted
        return self.pipeline


class CallLock:
    """Lets one call at a time use the slicer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None

    @property
    def is_mine(self) -> bool:
        return self._holder == threading.get_ident()

    @contextmanager
    def take(self, cancel: CancelToken | None = None) -> Iterator[None]:
        # A call from within another would overwrite that one's buffers.
        if self.is_mine:
            raise LayerscopeError("A slicer cannot be used from within its own progress callback.")
        with holding(self._lock, cancel or CancelToken()):
            try:
                self._holder = threading.get_ident()
                yield
            finally:
                self._holder = None
