"""Where tests reach past the public interface to tune or watch a slicer."""

from functools import cache

from gpu_pipeline import Slicer, adapters
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages.pipeline import Tuning

# Compiling takes seconds, so slicers share devices. Each still has buffers of its own.
shared_device = cache(Device)


def tuned_slicer(cache_bytes=0, **tuning):
    """Under WebGPU's default limits, unless `portable=False`."""
    slicer = Slicer(cache_bytes=cache_bytes)
    slicer._keeper.tuning = Tuning(**{"portable": True, **tuning})
    return slicer


def new_runner(portable=True, budget=1 << 30):
    return Runner(shared_device(adapters()[0], portable=portable), budget)
