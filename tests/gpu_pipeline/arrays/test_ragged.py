from itertools import pairwise

import numpy as np
import pytest

from gpu_pipeline.arrays.ragged import cycles_of, cyclic_next


def walked(successors):
    cycles, seen = [], set()
    for item in range(len(successors)):
        cycle = []
        while item not in seen:
            seen.add(item)
            cycle.append(item)
            item = successors[item]
        cycles += [cycle] * bool(cycle)
    return cycles


@pytest.mark.parametrize("swaps", [0, 3, 300])
def test_cycles_are_those_of_a_walk(swaps):
    random = np.random.default_rng(swaps)
    for size in range(130):
        successors = cyclic_next(np.unique([0, size, *random.integers(size + 1, size=3)]))
        moved = random.permutation(size)[:swaps]
        successors[moved] = successors[random.permutation(moved)]
        order, offsets = cycles_of(successors)
        assert [order[start:stop].tolist() for start, stop in pairwise(offsets)] == walked(successors)
