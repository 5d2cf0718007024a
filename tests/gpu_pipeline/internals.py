"""Where tests reach past the public interface to tune or watch a slicer."""

from collections import Counter
from functools import cache

from gpu_pipeline import Slicer, adapters
from gpu_pipeline.batching.batch_sizer import Tuning
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.service.device_trial import try_out
from gpu_pipeline.surface.shells import Shells


@cache
def shared_device(adapter, portable):
    """Compiling takes seconds, so slicers share devices. Each still has buffers of its own."""
    return Device(adapter, portable=portable)


def share_default_devices(monkeypatch):
    """For every plain `Slicer()`. A tuned one has a device of its own, except under `started_devices`."""

    def start(adapter, portable):
        return Device(adapter, portable=True) if portable else shared_device(adapter, portable=False)

    monkeypatch.setattr("gpu_pipeline.service.device_keeper.Device", start)


@cache
def try_shared_device():
    """Ahead of any test, so that none counts or spoils the trial's work for its own."""
    try_out(shared_device(adapters()[0], portable=True))


def tuned_slicer(cache_bytes=0, **tuning):
    """Under WebGPU's default limits, unless `portable=False`."""
    slicer = Slicer(cache_bytes=cache_bytes)
    slicer._keeper.tuning = Tuning(**{"portable": True, "device_bytes": 1 << 30, **tuning})
    return slicer


def sizer_of(slicer):
    return slicer._keeper.pipeline.sizer


def new_runner(portable=True, budget=1 << 30):
    return Runner(shared_device(adapters()[0], portable=portable), budget)


def before_each_run(monkeypatch, action):
    """Calls `action(runner, recording)` whenever work is about to go to a device."""
    run = Runner.run

    def watched(runner, recording):
        action(runner, recording)
        return run(runner, recording)

    monkeypatch.setattr(Runner, "run", watched)


def transfers(monkeypatch):
    """Counts the bytes that cross to and from any device, by the name of their array, and its round trips."""
    load, moved = Runner.load, Counter()

    def watch_load(runner, loads):
        for one in loads:
            moved[f"up {one.target.buffer.label}"] += one.size
        return load(runner, loads)

    def watch_run(_, recording):
        moved["trips"] += 1
        for array, _, data in recording.uploads:
            moved[f"up {array.name}"] += data.nbytes
        for one in recording.downloads:
            name = getattr(one.source, "name", None) or one.source.buffer.label
            moved[f"down {name}"] += one.most * one.source.dtype.itemsize

    monkeypatch.setattr(Runner, "load", watch_load)
    before_each_run(monkeypatch, watch_run)
    return moved


def started_devices(monkeypatch):
    """A list that grows whenever a slicer asks for a new device."""
    started = []
    try_shared_device()

    def start(*arguments, **options):
        started.append(arguments)
        return shared_device(*arguments, **options)

    monkeypatch.setattr("gpu_pipeline.service.device_keeper.Device", start)
    return started


def remember_shells(monkeypatch):
    """The host's verdict on which way a mesh faces depends on its arrays alone, and is slow for a soup."""
    known = {}

    def shells_of(triangles, *others):
        key = triangles.vertices.tobytes(), triangles.faces.tobytes()
        if key not in known:
            known[key] = shells = Shells(triangles, *others)
            shells.verdict = cache(shells.verdict)
        return known[key]

    monkeypatch.setattr("gpu_pipeline.surface.directions.Shells", shells_of)


def remove_adapters(monkeypatch):
    monkeypatch.setattr("gpu_pipeline.runtime.adapters.native_adapters", list)
