"""The slicer's cache, progress, cancelling and the life of its results."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from gpu_pipeline import Assembly, CancelledError, CancelToken, LayerscopeError, Mesh, Settings, Slicer
from gpu_pipeline.arrays.host_memory import bytes_held, pooled_empty
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.gpu_pipeline.internals import before_each_run, transfers
from tests.shapes import box, circle, inside_out, loft, prism, without_faces

CONE = loft(circle(5, 64), circle(2, 64), 0, 4)
TUBE = Mesh.joined([box((0, 0, 0), (6, 6, 2)), inside_out(box((2, 2, 0), (4, 4, 2)))])
EVERYTHING = Settings(layer_height=0.5, closing=0.2, offset=0.1, check=True)


@pytest.fixture
def caching(tuned):
    return tuned(cache_bytes=1 << 20)


def test_the_default_slicer_needs_no_settings(devices):
    with Slicer() as slicer:
        stack = made_by("gpu", slicer.slice(TUBE))
    assert (len(stack), stack[-1].index, stack[-1].area) == (10, 9, 32)
    with pytest.raises(IndexError, match="no layer 10"):
        stack[10]


def test_an_equal_mesh_and_settings_are_reused_without_any_work(caching, monkeypatch):
    first = made_by("gpu", caching.slice(CONE, Settings(heights=[1, 2])))
    before_each_run(monkeypatch, lambda *_: pytest.fail("The GPU was used."))
    fractions = []
    again = caching.slice(
        Mesh(CONE.vertices, CONE.faces), Settings(heights=np.array([1.0, 2])), fractions.append
    )
    assert (first.reused, again.reused, fractions) == (False, True, [1])
    assert as_bytes(made_by("gpu", again)) == as_bytes(first)


def test_a_change_of_mesh_or_settings_is_not_reused(caching):
    vertices = TUBE.vertices.copy()
    mesh = Mesh(vertices, TUBE.faces)
    caching.slice(mesh)
    vertices[vertices == 4] = 5
    changed = made_by("gpu", caching.slice(Mesh(vertices, TUBE.faces)))
    assert (changed.reused, changed[0].area) == (False, 27)
    assert not caching.slice(mesh, Settings(fill="evenodd")).reused
    assert (caching.slice(mesh).reused, caching.slice(mesh)[0].area) == (True, 32)
    caching.clear_cache()
    assert not caching.slice(mesh).reused


def bytes_kept_by(stack):
    """Of all the arrays that it can show, with the whole blocks that they lie in."""
    nesting = stack.nesting
    arrays = [stack.points, stack.ring_offsets, stack.layer_offsets, stack.z, stack.boundaries, stack.areas]
    arrays += [stack.ring_areas, nesting.parents, nesting.depths, nesting.boxes]
    return sum(map(bytes_held, arrays))


def test_the_cache_counts_what_a_stack_works_out_later(tuned):
    posts = Mesh.joined([box((x, y, 0), (x + 0.5, y + 0.5, 2)) for x in range(20) for y in range(20)])
    stack = tuned().slice(posts)
    assert bytes_kept_by(stack) > 2 * (stack.points.nbytes + stack.ring_offsets.nbytes)
    for share, is_kept in ((0.99, False), (2, True)):
        slicer = tuned(cache_bytes=int(share * bytes_kept_by(stack)))
        assert [slicer.slice(posts).reused for _ in range(2)] == [False, is_kept]


def test_the_bytes_held_by_a_view_are_those_of_its_block():
    assert bytes_held(np.zeros(1000)[:3]) == 8000
    assert bytes_held(pooled_empty((1 << 20,), np.uint8)[:3]) == 1 << 20


def test_the_cache_forgets_the_least_recently_used(tuned):
    a, b, c = (Settings(max_gap=gap) for gap in (1, 2, 3))
    slicer = tuned(cache_bytes=int(2.5 * bytes_kept_by(tuned().slice(CONE))))
    reused = [slicer.slice(CONE, settings).reused for settings in (a, b, a, c, a, b)]
    assert reused == [False, False, True, False, True, False]


def test_the_cache_counts_the_original_that_a_moved_mesh_keeps_alive(tuned):
    vertices = np.pad(CONE.vertices.astype(float), ((0, 20_000), (0, 0)))
    still = Mesh(vertices, CONE.faces)
    for mesh, is_kept in ((still, True), (still.transformed(np.diag([2, 1, 1, 1])), False)):
        # Room for the vertices and their rounded copy, but not for the original's too.
        slicer = tuned(cache_bytes=2 * vertices.nbytes)
        assert [slicer.slice(one).reused for one in (mesh, TUBE, mesh)][-1] == is_kept


def test_a_cache_of_no_bytes_reuses_nothing(slicer):
    assert [slicer.slice(CONE).reused for _ in range(2)] == [False, False]


@pytest.mark.parametrize(
    ("change", "uploads"),
    [
        ({"layer_height": 1}, False),
        ({"first_layer_height": 0.3}, False),
        ({"heights": [1]}, False),
        ({"fill": "evenodd", "max_gap": 1}, False),
        ({"offset": 0.5, "closing": 0.1, "check": True}, False),
        ({"resolution": 0.001}, True),
        ({"scale": 2}, True),
        ({"axis": "x"}, True),
    ],
    ids=str,
)
def test_only_a_new_grid_uploads_the_vertices_again(tuned, monkeypatch, change, uploads):
    slicer, moved = tuned(), transfers(monkeypatch)
    slicer.slice(CONE, Settings(layer_height=2))
    assert moved["up faces"] == CONE.faces.nbytes
    moved.clear()
    settings = replace(Settings(layer_height=2), **change)
    stack = made_by("gpu", slicer.slice(Mesh(CONE.vertices, CONE.faces), settings))
    assert (moved["up vertices"] > 0, moved["up faces"]) == (uploads, 0)
    assert as_bytes(stack) == as_bytes(tuned().slice(CONE, settings))


def test_meshes_that_take_turns_never_get_each_others_layers(slicer):
    for side, engine in [
        (1, "gpu"),
        (2, "cpu"),
        (1, "gpu"),
        (3, "hybrid"),
        (2, "gpu"),
        (2, "cpu"),
        (2, "gpu"),
    ]:
        stack = slicer.slice(box((0, 0, 0), (side, side, 1)), Settings(engine=engine))
        assert made_by(engine, stack).areas.tolist() == [side**2] * 5


@pytest.mark.parametrize(
    "model",
    [CONE, without_faces(CONE, 0), Assembly([Assembly([TUBE], [CONE]), CONE], [box((0, 0, 0), (1, 1, 9))])],
    ids=["closed", "open", "assembly"],
)
@pytest.mark.parametrize("settings", [Settings(), EVERYTHING], ids=["plain", "everything"])
def test_progress_rises_in_steps_to_one(tuned, engine, model, settings):
    fractions = []
    tuned(batch_segments=600).slice(model, replace(settings, engine=engine), fractions.append)
    assert fractions == sorted(set(fractions))
    assert fractions[-1] == 1
    assert np.diff([0, *fractions]).max() <= 0.35


def test_cancelling_at_any_step_leaves_the_slicer_usable(tuned, devices, engine):
    settings, steps = replace(EVERYTHING, engine=engine, layer_height=1), []
    expected = as_bytes(tuned(batch_segments=60).slice(TUBE, settings, steps.append))
    slicer = tuned(batch_segments=60, cache_bytes=1 << 20)
    for last_step in steps[:-1]:
        token, seen = CancelToken(), []

        def progress(fraction, token=token, seen=seen, last_step=last_step):
            seen.append(fraction)
            if fraction >= last_step:
                token.cancel()

        with pytest.raises(CancelledError):
            slicer.slice(TUBE, settings, progress, token)
        assert seen[-1] == last_step
    stack = made_by(engine, slicer.slice(TUBE, settings))
    assert (len(steps) > 5, stack.reused, as_bytes(stack)) == (True, False, expected)
    assert len(devices) == (0 if engine == "cpu" else 2)


def test_a_cancelled_token_stops_work_before_it_starts(caching):
    stack, token = caching.slice(TUBE), CancelToken()
    token.cancel()
    for work in (caching.slice, TUBE), (caching.union, stack, stack), (caching.check, stack, "islands"):
        with pytest.raises(CancelledError):
            work[0](*work[1:], cancel=token)


def test_an_error_in_the_callback_is_the_callers_and_not_the_devices(slicer, devices):
    calls = count()

    def progress(_):
        if next(calls) == 0:
            raise RuntimeError("mine")

    with pytest.raises(RuntimeError, match="mine"):
        slicer.slice(TUBE, progress=progress)
    assert (made_by("gpu", slicer.slice(TUBE))[0].area, len(devices)) == (32, 1)


def test_results_stay_valid_after_later_slices_and_after_closing(slicer):
    """These are large enough for their memory to be pooled."""
    pipes = [prism(circle(radius, 2000), 0, 16) for radius in (500, 600)]
    stack = made_by("gpu", slicer.slice(pipes[0]))
    view, copy = stack.points[1000:], stack.points[1000:].copy()
    assert view.nbytes > 1 << 20
    del stack
    gc.collect()
    later = made_by("gpu", slicer.slice(pipes[1]))
    kept = as_bytes(later)
    slicer.slice(pipes[0])
    slicer.close()
    assert np.array_equal(view, copy)
    assert as_bytes(later) == kept
    assert len(later.cut_segments(0)) == 4000


def test_results_are_read_only(slicer):
    stack = slicer.slice(TUBE)
    arrays = (
        stack.points,
        stack.ring_offsets,
        stack.layer_offsets,
        stack.z,
        stack.areas,
        stack.nesting.parents,
    )
    assert not any(array.flags.writeable for array in arrays)


def test_a_closed_slicer_says_so(caching):
    caching.slice(TUBE)
    caching.close()
    assert caching.device_bytes_used == 0
    with pytest.raises(LayerscopeError, match="closed"):
        caching.slice(TUBE)


def test_threads_take_turns(slicer):
    def area(side):
        return made_by("gpu", slicer.slice(box((0, 0, 0), (side, side, 1))))[0].polygons[0].area

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(area, range(1, 13))) == [side**2 for side in range(1, 13)]


def test_device_memory_stays_within_its_budget(tuned):
    slicer, used = tuned(device_bytes=2 << 20), []
    stack = slicer.slice(CONE, Settings(layer_height=0.02), lambda _: used.append(slicer.device_bytes_used))
    made_by("gpu", stack)
    assert len(used) > 3
    assert 0 < max(used) <= (2 << 20) + 4 * (CONE.vertices.nbytes + CONE.faces.nbytes)


def test_timings_name_the_stages_and_end_with_the_whole(slicer, engine):
    *stages, whole = slicer.slice(CONE, Settings(engine=engine)).timings
    wall = {timing.stage: timing.ms for timing in stages if timing.clock == "wall"}
    assert (whole.stage, "gpu" in wall, "cpu cut" in wall) == ("slice", engine != "cpu", engine != "gpu")
    assert 0 < sum(wall.values()) <= whole.ms


def test_the_engine_imports_no_qt_or_pictures(pytestconfig):
    script = "import sys, gpu_pipeline; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath, text=True)
    assert "gpu_pipeline.slicer" in modules.split()
    assert not {"PySide6", "pygfx", "trimesh"} & set(modules.split())
