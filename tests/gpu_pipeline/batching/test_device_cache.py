"""Regions stay on the device between operations, and nothing changes when they cannot."""

import gc

import numpy as np
import pytest

from gpu_pipeline import Assembly, Settings
from gpu_pipeline.batching import pipeline
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.gpu_pipeline.internals import started_devices, transfers, tuned_slicer
from tests.shapes import box, circle, loft

CONE = loft(circle(50, 400), circle(20, 400), 0, 4)
CARVED = Assembly([CONE, box((0, 0, 0), (60, 9, 4))], [box((-5, -5, 0), (5, 5, 4))])
FINISHED = Settings(layer_height=0.5, closing=0.2, offset=0.1)


def test_only_the_last_points_of_a_chain_of_operations_cross_to_the_host(slicer, monkeypatch):
    moved = transfers(monkeypatch)
    stack = made_by("gpu", slicer.slice(CARVED, FINISHED))
    assert moved["up source_points"] == moved["up points"] == 0
    assert stack.points.nbytes <= moved["down points"] < 2 * stack.points.nbytes


def test_a_stack_is_not_uploaded_for_what_is_done_with_it_next(slicer, monkeypatch):
    stack, moved = slicer.slice(CONE), transfers(monkeypatch)
    made_by("gpu", slicer.check(slicer.offset(stack, 1), "thin_walls"))
    assert (stack.nesting.engine, moved["up source_points"], moved["up points"]) == ("gpu", 0, 0)


def test_a_large_stack_from_elsewhere_is_uploaded_once(tuned, monkeypatch):
    stack = tuned().slice(CONE, Settings(layer_height=0.1))
    slicer, moved = tuned(), transfers(monkeypatch)
    added, removed = (made_by("gpu", slicer.check(stack, kind)) for kind in ("added", "removed"))
    assert (moved["up points"], moved["up source_points"]) == (stack.points.nbytes, 0)
    assert added.volume == pytest.approx(0, abs=1e-3)
    assert removed.areas.sum() == pytest.approx(stack.areas[0] - stack.areas[-1])


def test_checks_share_the_closing_of_slits_for_one_stack_only(tuned, monkeypatch):
    slicer, settings = tuned(), Settings(layer_height=1, min_wall=45, pixel=0.05)
    stack, other = (slicer.slice(one, settings) for one in (CONE, CARVED))
    moved = transfers(monkeypatch)

    def thin_walls_after(earlier, kind):
        slicer.check(earlier, kind)
        before = moved["up directions"]
        return as_bytes(made_by("gpu", slicer.check(stack, "thin_walls"))), moved["up directions"] - before

    (alone, all_offsets), (shared, fewer) = (thin_walls_after(one, "islands") for one in (other, stack))
    assert shared == alone
    assert fewer < all_offsets


def bytes_of_a_chain(slicer):
    stack = slicer.slice(CARVED, FINISHED)
    grown = slicer.offset(stack, 1)
    results = stack, grown, slicer.difference(grown, stack), slicer.check(stack, "thin_walls", min_wall=12)
    return [as_bytes(made_by("gpu", one)) for one in results]


@pytest.fixture(scope="module")
def bytes_with_the_usual_cache():
    with pytest.MonkeyPatch.context() as monkeypatch, tuned_slicer() as slicer:
        started_devices(monkeypatch)
        return bytes_of_a_chain(slicer)


@pytest.mark.parametrize("cached_bytes", [0, 10_000, 50_000, 90_000, 200_000])
@pytest.mark.parametrize("batch_segments", [None, 2000])
def test_a_cache_of_any_size_gives_the_same_bytes(
    tuned, monkeypatch, bytes_with_the_usual_cache, cached_bytes, batch_segments
):
    monkeypatch.setattr(pipeline, "_CACHE_SHARE", cached_bytes / (1 << 30))
    assert bytes_of_a_chain(tuned(batch_segments=batch_segments)) == bytes_with_the_usual_cache


def test_stacks_that_lose_their_pages_to_newer_ones_are_still_right(tuned):
    slicer = tuned(device_bytes=4 << 20)
    stacks = [slicer.slice(box((0, 0, 0), (side, 1, 1))) for side in range(1, 41)]
    for side, stack in enumerate(stacks, 1):
        assert made_by("gpu", slicer.union(stack, stack)).areas.tolist() == [side] * 5


def test_the_pages_of_stacks_that_are_gone_are_used_again(slicer):
    used = []
    for _ in range(6):
        slicer.offset(slicer.slice(CONE), 1)
        gc.collect()
        used.append(slicer.device_bytes_used)
    assert np.ptp(used[1:]) == 0
