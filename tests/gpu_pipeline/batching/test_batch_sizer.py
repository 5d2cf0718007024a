"""Batches are sized by time. The times here are made up, so nothing depends on the machine."""

from dataclasses import replace

import pytest

from gpu_pipeline import Settings, adapters
from gpu_pipeline.batching.batch_sizer import MOST_TESTS, BatchSizer, Tuning
from gpu_pipeline.batching.pipeline import Pipeline
from gpu_pipeline.runtime.errors import NoMemoryError
from gpu_pipeline.runtime.runner import Runner
from tests.gpu_pipeline.expectations import made_by
from tests.gpu_pipeline.internals import shared_device, sizer_of, transfers
from tests.shapes import circle, prism

FITTING = 2_500_000


def new_sizer(kind="integrated", tests_per_ms=1e6):
    return BatchSizer(kind, Tuning(), FITTING, tests_per_ms)


@pytest.mark.parametrize("kind", ["discrete", "integrated", "other"])
@pytest.mark.parametrize("segments_per_ms", [200, 3000, 20_000])
def test_batches_come_to_take_a_tenth_of_a_second(kind, segments_per_ms):
    sizer = new_sizer(kind)
    for _ in range(6):
        sizer.observe(sizer.segments, ms := 5 + sizer.segments / segments_per_ms)
    assert ms == pytest.approx(100, rel=0.05)


def test_a_quick_device_is_held_only_by_its_memory():
    sizer = new_sizer("discrete")
    sizer.observe(sizer.segments, 3)
    assert sizer.segments == FITTING


@pytest.mark.parametrize(("segments", "ms"), [(50, 20), (50, 5000), (100_000, 90)])
def test_a_small_batch_does_not_slow_the_next(segments, ms):
    sizer = new_sizer()
    before = sizer.segments
    sizer.observe(segments, ms)
    assert sizer.segments == before


def test_one_stall_is_soon_forgotten():
    sizer = new_sizer()
    before = sizer.segments
    sizer.observe(before, 60_000)
    assert sizer.segments < before
    sizer.observe(sizer.segments, 20)
    assert sizer.segments >= before


@pytest.mark.parametrize("tests_per_ms", [3e4, 3e5, 3e6])
def test_pair_tests_stay_far_from_a_drivers_reset(tests_per_ms):
    sizer = new_sizer(tests_per_ms=tests_per_ms)
    # Each pair is tested twice.
    assert 2 * sizer.batch_tests / tests_per_ms == pytest.approx(100)
    assert 2 * sizer.layer_tests / tests_per_ms == pytest.approx(500)
    assert new_sizer(tests_per_ms=1e12).layer_tests == MOST_TESTS


def test_a_slicer_follows_the_sizer_and_reports_every_batch_to_it(slicer, monkeypatch):
    slicer.warm_up()
    sizer, seen, moved = sizer_of(slicer), [], transfers(monkeypatch)

    def halve(segments, ms):
        seen.append((segments, ms > 0))
        sizer.segments //= 2

    sizer.segments = 8000
    monkeypatch.setattr(sizer, "observe", halve)
    made_by("gpu", slicer.slice(prism(circle(5, 500), 0, 15), Settings(layer_height=1)))
    assert seen == [(7000, True), (4000, True), (2000, True), (1000, True), (1000, True)]
    assert moved["trips"] == 6


@pytest.fixture
def discrete(monkeypatch):
    device = shared_device(adapters()[0], portable=True)
    monkeypatch.setattr(device, "adapter", replace(device.adapter, kind="discrete"))
    monkeypatch.setattr(device, "most_binding_bytes", 1 << 31)
    return device


def test_only_a_quick_gpu_with_no_budget_given_gets_larger_batches(discrete):
    def most_segments(tests_per_ms, **tuning):
        return Pipeline(discrete, Tuning(**tuning), tests_per_ms).sizer.most_segments

    usual = most_segments(1e6)
    assert (most_segments(1e8) // usual, most_segments(1e8, device_bytes=1 << 30)) == (2, usual)


def test_a_quick_gpu_that_runs_out_of_memory_gets_the_usual_budget(tuned, discrete, monkeypatch):
    monkeypatch.setattr("gpu_pipeline.service.device_keeper.try_out", lambda _: 1e8)
    slicer, post = tuned(device_bytes=None), prism(circle(5, 8), 0, 1)
    slicer.warm_up()
    large = sizer_of(slicer).most_segments

    def run_out(*_):
        raise NoMemoryError("The GPU ran out of memory.")

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_run", run_out)
        assert slicer.slice(post).engine == "cpu"
    made_by("gpu", slicer.slice(post))
    assert large // sizer_of(slicer).most_segments == 2
