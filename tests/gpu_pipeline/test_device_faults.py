"""A slice never depends on the GPU."""

import gc
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
import wgpu
from wgpu.backends.wgpu_native import GPUAdapter, GPUDevice
from wgpu.backends.wgpu_native._helpers import generate_report

from benchmarks.soups import random_soups
from gpu_pipeline import Assembly, InputError, Mesh, Settings, adapters
from gpu_pipeline.runtime.commands import Mapping, Queue
from tests.gpu_pipeline.expectations import as_bytes, made_by, shapes_of
from tests.gpu_pipeline.internals import before_each_run, remove_adapters, tuned_slicer
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import box, rectangle

pytestmark = pytest.mark.usefixtures("repeated_soups")

# Nothing in these is rounded, so every engine gives the same rings.
SOUPS = random_soups(1, 6, ["voxels", "spread_lattice"])
RING = [rectangle(0, 0, 9, 9), rectangle(2, 2, 5, 5)[::-1]]
CUBE = box((0, 0, 0), (2, 2, 2))
LOST = wgpu.GPUValidationError("Parent device is lost")
NO_MEMORY = wgpu.GPUValidationError("Not enough memory left.")


class Failing:
    """Makes one call of a wgpu method fail."""

    def __init__(self, monkeypatch, owner, name, error):
        self.calls, self._failing_call = 0, None
        method = getattr(owner, name)

        def call(*arguments, **options):
            self.calls += 1
            if self.calls == self._failing_call:
                raise error
            return method(*arguments, **options)

        monkeypatch.setattr(owner, name, call)

    def at(self, call):
        self.calls, self._failing_call = 0, call


@pytest.mark.parametrize("asked", ["gpu", "hybrid"])
def test_with_no_adapter_the_cpu_does_everything_and_says_why(slicer, monkeypatch, asked):
    remove_adapters(monkeypatch)
    slicer.warm_up()
    stack = slicer.slice(CUBE, Settings(engine=asked, layer_height=1, check=True))
    ring = slicer.region(RING, Settings(engine=asked))
    assert adapters() == []
    for result in (stack, ring, slicer.union(stack, stack), stack.checks["islands"]):
        assert (result.engine, result.adapter, result[0].source) == ("cpu", None, "cpu")
        assert "No Vulkan, Metal or DirectX 12 adapter" in result[0].reason
    assert (stack.areas.tolist(), ring[0].polygons[0].area, ring.nesting.engine) == ([4, 4], 72, "cpu")


def test_the_cpu_engine_starts_no_device(slicer, devices):
    stack = made_by("cpu", slicer.slice(CUBE, Settings(engine="cpu", offset=1, check=True)))
    assert (stack.nesting.engine, stack.adapter, devices, slicer.device_bytes_used) == ("cpu", None, [], 0)


def test_an_adapter_is_chosen_by_number_or_name(slicer):
    first = adapters()[0]
    for wanted in ("0", first.name.upper()):
        assert made_by("gpu", slicer.slice(CUBE, Settings(adapter=wanted))).adapter == str(first)
    assert ("software" in str(first)) == (first.kind == "software")
    with pytest.raises(InputError, match="No adapter matches 'abacus'") as refusal:
        slicer.slice(CUBE, Settings(adapter="abacus"))
    assert first.name in str(refusal.value)


@pytest.mark.parametrize(
    ("owner", "method", "error", "words", "engine"),
    [
        (Queue, "send", LOST, "lost", "gpu"),
        (Queue, "send", LOST, "lost", "hybrid"),
        (Mapping, "__init__", RuntimeError("Could not map buffer"), "lost", "gpu"),
        (Queue, "write", NO_MEMORY, "out of memory", "gpu"),
    ],
)
def test_after_a_failure_in_any_batch_the_next_slice_gets_a_new_device(
    tuned, devices, monkeypatch, owner, method, error, words, engine
):
    def new_slicer():
        return tuned(batch_segments=120, cache_bytes=1 << 20)

    new_slicer().warm_up()
    failing = Failing(monkeypatch, owner, method, error)
    expected = made_by(engine, slice_soups(new_slicer(), SOUPS, engine=engine))
    calls = failing.calls
    assert calls >= 4
    for call in {*range(1, calls, 1 + calls // 10), calls}:
        slicer = new_slicer()
        failing.at(call)
        devices.clear()
        stack = slice_soups(slicer, SOUPS, engine=engine)
        assert (stack.engine, stack.adapter, shapes_of(stack)) == ("cpu", None, shapes_of(expected))
        assert words in stack.reason
        assert (stack.counts["points"], slicer.device_bytes_used) == (expected.counts["points"], 0)
        assert as_bytes(made_by(engine, slice_soups(slicer, SOUPS, engine=engine))) == as_bytes(expected)
        assert len(devices) == 2
        slicer.close()


def test_a_device_that_is_really_destroyed_between_batches(monkeypatch):
    runs = count()
    before_each_run(monkeypatch, lambda runner, _: next(runs) == 3 and runner.device.native.destroy())
    with tuned_slicer(batch_segments=120) as slicer:
        rescued = slice_soups(slicer, SOUPS)
        assert (rescued.engine, "lost" in rescued.reason) == ("cpu", True)
        assert shapes_of(made_by("gpu", slice_soups(slicer, SOUPS))) == shapes_of(rescued)


@pytest.mark.parametrize(
    ("owner", "method"), [(GPUAdapter, "request_device_sync"), (GPUDevice, "create_shader_module")]
)
def test_a_device_that_cannot_start(monkeypatch, owner, method):
    def refuse(*_, **__):
        raise RuntimeError("The driver said no")

    monkeypatch.setattr(owner, method, refuse)
    with tuned_slicer() as slicer:
        stack = slicer.slice(CUBE, Settings(layer_height=1))
    assert (stack.engine, stack.areas.tolist()) == ("cpu", [4, 4])
    assert "The driver said no" in stack.reason


def test_operations_and_nesting_survive_a_lost_device(slicer, monkeypatch):
    ring = made_by("gpu", slicer.region(RING))
    failing = Failing(monkeypatch, Queue, "send", LOST)
    failing.at(2)
    shrunk = slicer.intersection(ring, ring)
    assert (shrunk.engine, shrunk[0].area, "lost" in shrunk.reason) == ("cpu", 72, True)
    failing.at(2)
    assert (ring.nesting.engine, sorted(ring.nesting.depths)) == ("cpu", [0, 1])
    assert made_by("gpu", slicer.union(shrunk, ring))[0].area == 72


def test_progress_never_runs_backwards_when_the_cpu_takes_over(tuned, monkeypatch):
    Failing(monkeypatch, Queue, "send", LOST).at(8)
    fractions = []
    stack = tuned(batch_segments=16).slice(CUBE, Settings(), fractions.append)
    assert (stack.engine, stack.counts["segments"]) == ("cpu", 80)
    assert fractions == sorted(set(fractions))
    assert (fractions[0] < 0.5, fractions[-1]) == (True, 1)


def test_an_interrupt_leaves_the_slicer_usable(slicer, monkeypatch):
    Failing(monkeypatch, Mapping, "wait", KeyboardInterrupt()).at(1)
    with pytest.raises(KeyboardInterrupt):
        slicer.slice(CUBE)
    assert made_by("gpu", slicer.slice(CUBE)).volume == pytest.approx(8)


@pytest.mark.parametrize(("engine", "error"), [("gpu", NO_MEMORY), ("hybrid", wgpu.GPUOutOfMemoryError(""))])
def test_whichever_buffer_there_is_no_memory_for(tuned, monkeypatch, engine, error):
    """Only the device cache can be done without."""
    failing = Failing(monkeypatch, GPUDevice, "create_buffer", error)
    expected, outcomes = made_by(engine, slice_soups(tuned(), SOUPS, engine=engine)), set()
    for call in range(1, failing.calls + 1):
        slicer = tuned(cache_bytes=1 << 20)
        failing.at(call)
        stack = slice_soups(slicer, SOUPS, engine=engine)
        assert shapes_of(stack) == shapes_of(expected)
        assert stack.engine == engine or "out of memory" in stack.reason
        failing.at(None)
        outcomes.add(stack.engine)
        assert as_bytes(made_by(engine, slice_soups(slicer, SOUPS, engine=engine))) == as_bytes(expected)
        slicer.close()
    assert outcomes == {"cpu", engine}


def test_a_budget_too_small_for_anything(tuned, devices):
    slicer = tuned(device_bytes=1000)
    for mesh in (CUBE, box((1, 1, 1), (3, 3, 3)), Assembly([box((0, 0, 0), (1, 1, 1)), CUBE])):
        stack = slicer.slice(mesh, Settings(layer_height=1))
        assert stack.areas.tolist() == [4, 4]
        assert all(layer.source == "cpu" and "memory" in layer.reason for layer in stack)
    assert len(devices) == 1


def test_a_mesh_larger_than_the_adapter_binds_costs_no_device(tuned, devices):
    faces = np.zeros(((128 << 20) // 12 + 1, 3), np.uint8)
    faces[-12:] = CUBE.faces
    slicer, mesh = tuned(cache_bytes=1 << 20), Mesh(CUBE.vertices, faces)
    stack = slicer.slice(mesh, Settings(layer_height=1))
    assert (stack.engine, stack.areas.tolist()) == ("cpu", [4, 4])
    assert "binds at most 128 MiB" in stack.reason
    assert slicer.slice(mesh, Settings(layer_height=1)).reused
    made_by("gpu", slicer.slice(CUBE))
    assert len(devices) == 1


def test_a_mesh_that_the_device_has_no_memory_for_costs_no_device(slicer, devices, monkeypatch):
    slicer.warm_up()
    Failing(monkeypatch, GPUDevice, "create_buffer", NO_MEMORY).at(1)
    assert "out of memory" in slicer.slice(CUBE).reason
    assert (made_by("gpu", slicer.slice(CUBE)).volume, len(devices)) == (pytest.approx(8), 1)


@pytest.mark.parametrize(
    ("owner", "method"),
    [(Mapping, "unmap"), (Mapping, "wait"), (Mapping, "__init__"), (Queue, "send")],
)
def test_a_time_out_from_a_signal_leaves_nothing_stale(slicer, monkeypatch, owner, method):
    failing = Failing(monkeypatch, owner, method, TimeoutError())
    made_by("gpu", slicer.slice(CUBE))
    wide = box((0, 0, 0), (3, 3, 2))
    for call in range(1, failing.calls + 1):
        slicer.slice(CUBE)
        failing.at(call)
        with suppress(TimeoutError):
            slicer.slice(wide)
        failing.at(None)
        assert made_by("gpu", slicer.slice(wide)).areas.tolist() == [9] * 10


def test_no_command_buffer_outlives_its_slicer(tuned):
    """wgpu would keep it for ever, with every buffer that it binds."""
    gc.collect()
    before = generate_report()["hub"]["commandBuffers"]["allocated"]
    with tuned() as slicer:
        for _ in range(3):
            made_by("gpu", slicer.offset(slicer.slice(CUBE), 1))
    gc.collect()
    assert generate_report()["hub"]["commandBuffers"]["allocated"] == before
