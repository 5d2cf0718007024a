import numpy as np
import pytest

from viewer.geometry.paths import Paths


def crossings_are_odd(loops, probes):
    odd = np.zeros(len(probes), bool)
    for loop in loops:
        for (x0, y0), (x1, y1) in zip(loop, np.roll(loop, -1, axis=0), strict=True):
            if y0 != y1:
                spans = (y0 > probes[:, 1]) != (y1 > probes[:, 1])
                odd ^= spans & (x0 + (probes[:, 1] - y0) * (x1 - x0) / (y1 - y0) > probes[:, 0])
    return odd


def random_loops(random):
    return [random.uniform(0, 10, (random.integers(3, 20), 2)) for _ in range(3)]


@pytest.mark.parametrize("seed", range(10))
def test_clamping_changes_nothing_inside_the_box(seed):
    random = np.random.default_rng(seed)
    loops, probes = random_loops(random), random.uniform(4, 6, (300, 2))
    clamped = Paths.open(loops).closed().clamped(np.array([4.0, 4]), np.array([6.0, 6]))
    assert np.abs(clamped.points - 5).max() <= 1
    pieces = np.split(clamped.points, clamped.offsets[1:-1])
    assert (crossings_are_odd(pieces, probes) == crossings_are_odd(loops, probes)).all()
