import numpy as np
import pytest

from gpu_pipeline.runtime.plan import TILE, Array
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.scan import SUM, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from tests.gpu_pipeline.runtime.plans import HERE, LENGTH, SIZES, TOTAL

MONOID = str(HERE / "brackets_monoid.wgsl")
BRACKETS = Array("brackets", WgslSource([MONOID]).dtype("Item"), LENGTH)
# The last gives each workgroup several tiles, and some none.
LENGTHS = [0, 1, 255, TILE - 1, TILE, TILE + 1, 7 * TILE + 3, TILE * TILE + TILE + 1]


def scanned(runner, array, items, monoid=SUM, short=False):
    recording = Recording()
    recording.set_count(LENGTH, len(items))
    recording.make_room(TOTAL, 1 << 31)
    recording.upload(array, items)
    recording.run("scan", *scan_plan(array, TOTAL, monoid, short=short))
    recording.download(array, len(items) + 1)
    return runner.run(recording)


def running(values):
    return np.r_[0, np.cumsum(values, dtype=np.int64)]


@pytest.mark.parametrize(
    ("length", "short"), [(length, False) for length in LENGTHS] + [(length, True) for length in LENGTHS[:-1]]
)
def test_sums(runner, length, short):
    sizes = np.random.default_rng(length).integers(0, 500, length, np.uint32)
    outcome = scanned(runner, SIZES, sizes, short=short)
    assert np.array_equal(outcome.downloads[SIZES], running(sizes))
    assert (outcome.counts.last[TOTAL], outcome.counts.overflow, outcome.counts.consistent) == (
        sizes.sum(),
        {},
        True,
    )


@pytest.mark.parametrize("length", [3, TILE + 1, LENGTHS[-1]])
def test_a_monoid_of_several_fields_that_does_not_commute(runner, length):
    random = np.random.default_rng(length)
    steps, items = random.choice([-1, 1], length), np.zeros(length, BRACKETS.dtype)
    items["closes"], items["opens"], items["sum"] = steps < 0, steps > 0, random.integers(-99, 99, length)
    outcome = scanned(runner, BRACKETS, items, MONOID)
    found, depths = outcome.downloads[BRACKETS], running(steps)
    lowest = np.minimum.accumulate(depths)
    assert np.array_equal(found["closes"], -lowest)
    assert np.array_equal(found["opens"], depths - lowest)
    assert np.array_equal(found["sum"], running(items["sum"]))
    assert outcome.counts.last[TOTAL] == depths[-1] - lowest[-1]


def test_a_shorter_scan_ignores_what_a_longer_one_left(runner):
    scanned(runner, SIZES, np.full(5 * TILE, 9, np.uint32))
    assert scanned(runner, SIZES, np.array([1, 2], np.uint32)).downloads[SIZES].tolist() == [0, 1, 3]


def test_a_total_past_32_bits_is_an_overflow_and_not_a_small_number(runner):
    outcome = scanned(runner, SIZES, np.full(2 * TILE + 1, (1 << 32) // (2 * TILE), np.uint32))
    assert outcome.counts.overflow == {TOTAL: 0xFFFFFFFF}
