import numpy as np
import pytest

from gpu_pipeline.runtime.errors import DeviceError, TooLargeError
from gpu_pipeline.runtime.plan import PORTABLE_LIMITS, WORKGROUP
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from tests.gpu_pipeline.internals import new_runner
from tests.gpu_pipeline.runtime.plans import ITEMS, LENGTH, NUMBER, SIZES, TOTAL


def numbering(count, *, indirect=False, room=None):
    """With `indirect`, only the device knows the count."""
    recording = Recording()
    if indirect:
        recording.set_count(LENGTH, 1)
        recording.make_room(TOTAL, room or count)
        recording.upload(SIZES, np.array([count], np.uint32))
        recording.run("count", *scan_plan(SIZES, TOTAL, short=True))
    else:
        recording.set_count(TOTAL, count)
    recording.run("number", clear_plan(ITEMS), NUMBER)
    recording.download(ITEMS, room or count, trim=TOTAL)
    return recording


def test_the_tests_device_has_webgpus_default_limits(runner):
    assert {name: runner.device.limits[name] for name in PORTABLE_LIMITS} == PORTABLE_LIMITS
    assert "shader-int64" not in runner.device.native.features


@pytest.mark.parametrize("indirect", [False, True])
@pytest.mark.parametrize("count", [0, 1, WORKGROUP, WORKGROUP + 1, 65_536 * WORKGROUP + 7])
def test_every_item_is_visited_once_even_past_65535_workgroups(runner, count, indirect):
    outcome = runner.run(numbering(count, indirect=indirect))
    assert outcome.counts.consistent
    assert np.array_equal(outcome.downloads[ITEMS], np.arange(1, count + 1, dtype=np.uint32))


def test_a_download_is_trimmed_to_the_count(runner):
    assert runner.run(numbering(3, indirect=True, room=100)).downloads[ITEMS].tolist() == [1, 2, 3]


def test_a_count_that_does_not_fit_is_reported_and_stops_the_work(runner):
    outcome = runner.run(numbering(5000, indirect=True, room=100))
    assert (outcome.counts.overflow, outcome.counts.last[TOTAL]) == ({TOTAL: 5000}, 0)


def test_a_count_that_is_not_the_expected_one_is_inconsistent(runner):
    recording = numbering(99, indirect=True)
    recording.expect(TOTAL, 100)
    assert not runner.run(recording).counts.consistent


def test_a_carried_array_keeps_its_contents(runner):
    runner.run(numbering(3))
    recording = Recording()
    recording.carry(ITEMS)
    recording.set_count(TOTAL, 3)
    recording.run("number", NUMBER)
    recording.download(ITEMS, 3)
    assert runner.run(recording).downloads[ITEMS].tolist() == [2, 4, 6]


def test_a_download_outlives_the_next_run(runner):
    first = runner.run(numbering(1000)).downloads[ITEMS]
    recording = Recording()
    recording.set_count(TOTAL, 1000)
    recording.run("clear", clear_plan(ITEMS))
    recording.download(ITEMS, 1000)
    assert not runner.run(recording).downloads[ITEMS].any()
    assert first.tolist() == list(range(1, 1001))


@pytest.mark.parametrize(("budget", "count"), [(4 << 20, 2 << 20), (1 << 30, 33 << 20)])
def test_work_past_the_budget_or_a_binding_is_refused_and_harms_nothing(budget, count):
    runner = new_runner(budget=budget)
    with pytest.raises(TooLargeError):
        runner.run(numbering(count))
    assert runner.run(numbering(2)).downloads[ITEMS].tolist() == [1, 2]
    assert runner.bytes_used <= budget


def test_downloads_into_arrays_all_arrive_whatever_runs_in_between(runner):
    targets = []
    for count in (3, 50_000, 7):
        recording = numbering(count)
        recording.downloads.clear()
        targets.append(np.zeros(count + 1, np.uint32))
        recording.download(ITEMS, count, into=targets[-1])
        runner.run(recording)
        if count > 3:
            runner.run(numbering(2))
    runner.finish_downloads()
    assert [target.tolist() for target in targets] == [[*range(1, len(target)), 0] for target in targets]


def test_a_large_upload_arrives_whole_and_in_place(runner):
    items = np.random.default_rng(1).integers(0, 1 << 32, 3_000_001, np.uint32)
    recording = Recording()
    recording.set_count(TOTAL, len(items))
    recording.upload(ITEMS, items[5:], 5)
    recording.upload(ITEMS, items[:5])
    recording.download(ITEMS, len(items))
    assert np.array_equal(runner.run(recording).downloads[ITEMS], items)


def test_a_closed_runner_submits_nothing(runner):
    runner.close()
    with pytest.raises(DeviceError):
        runner.run(numbering(2))
