"""Where tests reach past the public interface to tune or watch a slicer."""

from functools import cache

from gpu_pipeline import Slicer, adapters
from gpu_pipeline.batching.tuning import Tuning
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.service.device_trial import try_out


@cache
def shared_device(adapter, portable):
    """Compiling takes seconds, so slicers share devices. Each still has buffers of its own."""
    return Device(adapter, portable=portable)


@cache
def try_shared_device():
    """Ahead of any test, so that none counts or spoils the trial's work for its own."""
    try_out(shared_device(adapters()[0], portable=True))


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

    def watched(runner, resident, data, first=0):
        sizes.append(data.nbytes)
        return store(runner, resident, data, first)

    monkeypatch.setattr(Runner, "store", watched)
    return sizes


def started_devices(monkeypatch):
    """A list that grows whenever a slicer asks for a new device."""
    started = []
    try_shared_device()

    def start(*arguments, **options):
        started.append(arguments)
        return shared_device(*arguments, **options)

    monkeypatch.setattr("gpu_pipeline.service.device_keeper.Device", start)
    return started


def remove_adapters(monkeypatch):
    monkeypatch.setattr("gpu_pipeline.runtime.adapters.native_adapters", list)
