import numpy as np
import pytest

from gpu_pipeline.operations import grouping as boxes
from gpu_pipeline.operations.grouping import colours_apart


def by_comparing_all(corners):
    colours = []
    for number, (low, high) in enumerate(corners):
        overlapping = ((corners[:number, 0] < high) & (low < corners[:number, 1])).all(axis=1)
        colours.append(
            min(set(range(number + 1)) - {colours[other] for other in np.flatnonzero(overlapping)})
        )
    return colours


@pytest.mark.parametrize("sizes", [(1, 1, 1), (3, 3, 30), (30, 0, 2), (30, 30, 30)], ids=str)
def test_against_comparing_every_pair(sizes):
    """On whole numbers, so that many touch, and some are flat."""
    random = np.random.default_rng(sum(sizes))
    lows = random.integers(0, 20, (500, 3))
    corners = np.stack([lows, lows + random.integers(0, np.add(sizes, 2), lows.shape)], axis=1).astype(float)
    expected = by_comparing_all(corners)
    assert (colours_apart(corners).tolist(), max(expected) > 0) == (expected, True)


def test_the_comparisons_grow_only_as_the_boxes_do(monkeypatch):
    overlap, compared = boxes._overlap, []
    monkeypatch.setattr(
        boxes, "_overlap", lambda a, b: compared.append((found := overlap(a, b)).size) or found
    )
    lows = np.c_[*np.divmod(np.arange(10_000), 100), np.zeros(10_000)]
    assert not colours_apart(np.stack([lows, lows + 1], axis=1)).any()
    assert sum(compared) < 100 * len(lows)
