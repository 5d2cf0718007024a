"""Where tests reach past the public interface to tune or watch a slicer."""

from functools import cache

from gpu_pipeline import Slicer, adapters
from gpu_pipeline.batching.pipeline import Tuning
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.runner import Runner

# Compiling takes seconds, so slicers share devices. Each still has buffers of its own.
shared_device = cache(Device)


def tuned_slicer(cache_bytes=0, **tuning):
    """Under WebGPU's default limits, unless `portable=False`."""
    slicer = Slicer(cache_bytes=cache_bytes)
    slicer._keeper.tuning = Tuning(**{"portable": True, **tuning})
    return slicer


def new_runner(portable=True, budget=1 << 30):
    return Runner(shared_device(adapters()[0], portable=portable), budget)


def before_each_run(monkeypatch, action):
    """Calls `action(runner, recording)` whenever work is about to go to a device."""
    run = Runner.run

    def watched(runner, recording):
        action(runner, recording)
        return run(runner, recording)

    monkeypatch.setattr(Runner, "run", watched)


def stored_sizes(monkeypatch):
    """A list that grows by the size of each array that is put on the device to stay."""
    store, sizes = Runner.store, []

    def watched(runner, resident, array, data):
        sizes.append(data.nbytes)
        return store(runner, resident, array, data)

    monkeypatch.setattr(Runner, "store", watched)
    return sizes


def started_devices(monkeypatch):
    """A list that grows whenever a slicer asks for a new device."""
    started = []

    def start(*arguments, **options):
        started.append(arguments)
        return shared_device(*arguments, **options)

    monkeypatch.setattr("gpu_pipeline.batching.pipeline.Device", start)
    return started


def remove_adapters(monkeypatch):
    monkeypatch.setattr("gpu_pipeline.runtime.adapters.native_adapters", list)
