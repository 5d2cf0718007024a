import numpy as np
import pytest

from gpu_pipeline.arrays.envelope import Intervals, greatest_within, upper_envelope


@pytest.mark.parametrize(("count", "longest"), [(0, 1), (1, 9), (40, 30), (9000, 3), (9000, 200)])
def test_the_envelope_is_that_of_painting_every_interval(count, longest):
    random = np.random.default_rng(count)
    lows, values = random.integers(0, 3000, count), random.integers(1, 50, count).astype(float)
    highs = lows + random.integers(1, longest + 1, count)
    painted = np.zeros(3300)
    for low, high, value in zip(lows, highs, values, strict=True):
        painted[low:high] = np.maximum(painted[low:high], value)
    envelope, cells = upper_envelope(Intervals(lows / 7, highs / 7, values)), np.arange(3301) / 7
    assert np.array_equal(greatest_within(envelope, cells[:-1], cells[1:]), painted)
    assert np.array_equal(
        greatest_within(envelope, cells[:-1:10], cells[10::10]), painted.reshape(-1, 10).max(axis=1)
    )
