"""The API as programs really call it, mistakes included."""

import gc
import multiprocessing
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
import wgpu

from gpu_pipeline import (
    Assembly,
    CancelledError,
    CancelToken,
    InputError,
    LayerscopeError,
    Mesh,
    Settings,
    Slicer,
)
from gpu_pipeline.runtime import adapters
from gpu_pipeline.runtime.encoding import Timestamps
from gpu_pipeline.runtime.runner import Runner
from tests.gpu_pipeline.expectations import made_by
from tests.shapes import box, circle, prism, rectangle

CUBE = box((0, 0, 0), (10, 10, 10))
COARSE = Settings(layer_height=2)


def inside_out(mesh):
    return Mesh(mesh.vertices, mesh.faces[:, ::-1])


@pytest.mark.parametrize(("fill", "turn"), [("nonzero", inside_out), ("evenodd", lambda mesh: mesh)])
def test_the_bodies_of_an_assembly_unite_and_never_cancel(slicer, engine, fill, turn):
    bodies = [CUBE, turn(box((5, 0, 0), (15, 10, 10))), box((20, 0, 0), (21, 10, 10))]
    settings = Settings(layer_height=2, engine=engine, fill=fill)
    stack = made_by(engine, slicer.slice(Assembly([bodies[0], Assembly(bodies[1:])]), settings))
    assert stack.areas.tolist() == [160] * 5
    assert slicer.slice(Mesh.joined(bodies), settings).areas.tolist() == [110] * 5


def test_stacks_are_paired_by_their_heights_in_the_meshes_or_else_with_a_warning(slicer):
    drill = box((2, 2, -5), (4, 4, 20))
    part = slicer.slice(CUBE, COARSE)
    drilled = slicer.difference(part, slicer.slice(drill, Settings(heights=part.z + 5)))
    assert (drilled.areas.tolist(), drilled.warnings) == ([96] * 5, ())
    far_above = slicer.slice(box((0, 0, 100), (10, 10, 110)), COARSE)
    assert "+100 mm" in slicer.intersection(part, far_above).warnings[0]


def test_the_result_of_an_operation_describes_itself(slicer):
    a, b = (slicer.slice(mesh, COARSE) for mesh in (CUBE, box((50, 0, 0), (60, 12, 10))))
    both = slicer.union(a, b)
    assert (both.size, both.triangles) == ((60, 12, 10), a.triangles + b.triangles)
    assert len(both.cut_segments(0)) == len(a.cut_segments(0)) + len(b.cut_segments(0))
    assert slicer.offset(a, 2).size == (14, 14, 10)
    assert slicer.intersection(a, b).size == (0, 0, 0)


@pytest.mark.parametrize("heights", [[1, 50], [5, 11], [-30, 2, 9, 10, 12]], ids=str)
def test_cuts_outside_the_model_add_no_volume(slicer, heights):
    assert slicer.slice(CUBE, Settings(heights=heights)).volume == 1000


def test_plain_polygons_follow_the_settings(slicer, engine):
    stack = slicer.region([rectangle(0, 0, 1, 2)], Settings(engine=engine, units="cm", offset=-1, check=True))
    assert made_by(engine, stack)[0].area == 8 * 18
    assert stack.checks["thin_walls"][0].area == 0


def test_a_resolution_too_coarse_for_the_layers_is_named(slicer):
    assert "resolution of 1 mm" in slicer.slice(CUBE, Settings(resolution=1)).warnings[0]
    assert slicer.slice(CUBE, Settings(resolution=0.1)).warnings == ()
    with pytest.raises(InputError, match="resolution of 50 mm"):
        slicer.slice(CUBE, Settings(resolution=50))


def test_fine_rings_that_an_offset_removes_cost_no_crossings(slicer, engine):
    settings = Settings(engine=engine)
    pins = slicer.region([circle(5, 8000), rectangle(10, 0, 30, 20)], settings)
    shrunk = made_by(engine, slicer.offset(pins, -6))
    assert (shrunk[0].area, shrunk.counts["crossings"] < 10) == (64, True)
    assert slicer.offset(pins, -4)[0].area == pytest.approx(144 + np.pi, abs=0.01)
    bore = slicer.region([rectangle(-9, -9, 9, 9), circle(5, 8000)[::-1], circle(1, 100)], settings)
    grown = made_by(engine, slicer.offset(bore, 6))
    assert (len(grown[0].rings), grown[0].area) == (1, pytest.approx(900 - 36 * (4 - np.pi), abs=0.2))


def test_a_progress_callback_cannot_use_the_slicer_but_may_read_stacks(slicer):
    frame = slicer.region([rectangle(0, 0, 9, 9), rectangle(1, 1, 2, 2)[::-1]])
    with pytest.raises(LayerscopeError, match="progress callback"):
        slicer.slice(CUBE, COARSE, lambda _: slicer.slice(CUBE))
    parents = []
    stack = slicer.slice(CUBE, COARSE, lambda _: parents.append(sorted(frame.nesting.parents)[0]))
    assert (made_by("gpu", stack).volume, parents[0], frame.nesting.engine) == (1000, -1, "cpu")


def test_a_call_that_waits_for_its_turn_can_be_cancelled(slicer):
    started, released, token = threading.Event(), threading.Event(), CancelToken()
    other = threading.Thread(
        target=slicer.slice, args=(CUBE, COARSE, lambda _: (started.set(), released.wait(60)))
    )
    other.start()
    started.wait()
    token.cancel()
    with pytest.raises(CancelledError):
        slicer.slice(CUBE, COARSE, None, token)
    assert other.is_alive()
    released.set()
    other.join()


def test_a_reused_stack_does_not_find_its_nesting_again(tuned):
    slicer = tuned(cache_bytes=1 << 20)
    nesting, again = made_by("gpu", slicer.slice(CUBE, COARSE)).nesting, slicer.slice(CUBE, COARSE)
    assert again.reused
    assert again.nesting is nesting


def test_the_cache_counts_the_rounded_meshes_that_its_stacks_hold():
    tower = prism(circle(5, 20_000), 0, 1)
    with Slicer(cache_bytes=tower.vertices.nbytes) as slicer:
        settings = [Settings(engine="cpu", heights=[99], scale=scale) for scale in range(1, 9)]
        stacks = [weakref.ref(slicer.slice(tower, one)) for one in settings]
        gc.collect()
        assert [stack() is not None for stack in stacks] == [False] * 6 + [True] * 2


@pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="This system does not fork."
)
def test_a_forked_child_gets_threads_of_its_own():
    script = """
import multiprocessing
from gpu_pipeline.arrays.threads import map_threads
def work(): return map_threads(abs, range(-50, 0))
work()
with multiprocessing.get_context("fork").Pool(1) as pool: print(sum(pool.apply_async(work).get(60)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1275"


def test_adapters_that_cannot_be_listed_leave_the_work_to_the_cpu(monkeypatch, caplog):
    def fail():
        raise RuntimeError("the loader is broken")

    monkeypatch.setattr(wgpu.gpu, "enumerate_adapters_sync", fail)
    monkeypatch.setattr(adapters, "_enumerate", adapters._enumerate.__wrapped__)
    stack = Slicer().slice(CUBE, COARSE)
    assert (stack.engine, stack.volume) == ("cpu", 1000)
    assert "the loader is broken" in caplog.text


def test_adapters_are_asked_for_again_after_a_device_is_lost(tuned, monkeypatch):
    def lose(*_):
        raise RuntimeError("The device is lost.")

    slicer, before = tuned(), adapters.native_adapters()
    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_run", lose)
        assert slicer.slice(CUBE, COARSE).engine == "cpu"
    assert adapters.native_adapters()[0] is not before[0]
    assert made_by("gpu", slicer.slice(CUBE, COARSE)).volume == 1000


def test_timestamps_that_cannot_be_true_are_left_out(slicer, monkeypatch):
    stage_times = Timestamps.stage_times

    def with_wild_ticks(self, passes, ticks, most_ms):
        wild = np.resize(np.array([0, 1 << 60, 1 << 60, 5], np.uint64), ticks.nbytes // 8)
        return stage_times(self, passes, wild.view(np.uint8), most_ms)

    monkeypatch.setattr(Timestamps, "stage_times", with_wild_ticks)
    stack = made_by("gpu", slicer.slice(CUBE, COARSE))
    assert {timing.clock for timing in stack.timings} == {"wall"}


def test_a_digit_names_an_adapter_by_its_number_only(slicer):
    for number in range(len(adapters.adapters()), 10):
        with pytest.raises(InputError, match="No adapter matches"):
            slicer.slice(CUBE, Settings(adapter=str(number)))


def test_a_stack_is_indexed_like_a_list(slicer):
    stack = slicer.slice(CUBE, COARSE)
    assert [layer.index for layer in stack[::-2]] == [4, 2, 0]
    with pytest.raises(TypeError):
        stack[2.7]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda slicer: slicer.slice("part.stl"), "A str cannot be sliced"),
        (lambda _: CUBE.transformed(np.eye(3)), "4×4"),
        (lambda _: Mesh.joined([]), "no meshes"),
        (lambda _: Assembly(CUBE), "must be a list"),
    ],
)
def test_mistakes_are_named(slicer, mistake, words):
    with pytest.raises(InputError, match=words):
        mistake(slicer)
