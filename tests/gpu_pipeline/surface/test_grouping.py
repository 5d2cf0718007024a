import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gpu_pipeline import CancelToken
from gpu_pipeline.surface import grouping


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(grouping, "ROWS_PER_CHUNK", 64)


@pytest.mark.parametrize("bits", [2, 14, 64])
def test_first_equal_even_when_keys_differ_only_in_their_low_bits(bits):
    random = np.random.default_rng(bits)
    keys = random.choice(random.integers(0, 2**bits, 300, np.uint64), 2000)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    assert np.array_equal(grouping.first_equal(keys, CancelToken()), firsts[groups])


@pytest.mark.parametrize("links", [0, 400, 1000, 3000])
def test_components_agree_with_scipy(links):
    ends = np.random.default_rng(links).integers(0, 1000, (2, links))
    _, labels = connected_components(coo_array((np.ones(links), tuple(ends)), (1000, 1000)), directed=False)
    lowest = np.unique(labels, return_index=True)[1]
    assert np.array_equal(grouping.components(1000, *ends, CancelToken()), lowest[labels])
