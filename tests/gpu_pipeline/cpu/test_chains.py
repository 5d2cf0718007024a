from itertools import product

import numpy as np
import pytest

from gpu_pipeline.cpu import chains


@pytest.mark.parametrize("most_assigned", [0, 1000], ids=["linear program", "assignment"])
def test_the_cheapest_removal_is_that_of_brute_force(monkeypatch, most_assigned):
    monkeypatch.setattr(chains, "_MOST_EDGES_ASSIGNED", most_assigned)
    random, choices = np.random.default_rng(0), np.array(list(product([False, True], repeat=9)))
    for _ in range(50):
        (tails, heads), costs = random.integers(4, size=(2, 9)), random.integers(-5, 20, 9)
        arriving = np.eye(4)[heads] - np.eye(4)[tails]
        removed = chains._cheapest_removal(tails, heads, costs)
        assert not (~removed @ arriving).any()
        assert removed @ costs == (choices[~(~choices @ arriving).any(axis=1)] @ costs).min()


@pytest.mark.parametrize("spread", [3, 1000, 1 << 62])
def test_equal_keys_keep_their_order(spread):
    keys = np.random.default_rng(0).integers(-spread, spread, 2000)
    assert chains.stable_order(keys).tolist() == sorted(range(len(keys)), key=keys.__getitem__)
