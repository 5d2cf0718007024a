"""The book-keeping of scratch buffers, which needs no real device."""

import random
from dataclasses import dataclass

import pytest

from gpu_pipeline.runtime.errors import TooLargeError
from gpu_pipeline.runtime.plan import Array
from gpu_pipeline.runtime.scratch import Scratch
from tests.gpu_pipeline.runtime.plans import ITEMS, TOTAL

ARRAYS = [Array(f"array {number}", ITEMS.dtype, TOTAL) for number in range(10)]


@dataclass(eq=False)
class Buffer:
    label: str
    size: int
    live: set

    def destroy(self):
        self.live.remove(self)


class Ledger:
    most_binding_bytes = 4096

    def __init__(self):
        self.live, self.peak = set(), 0

    def create_buffer(self, label, size, usage):
        self.live.add(buffer := Buffer(label, size, self.live))
        self.peak = max(self.peak, sum(one.size for one in self.live))
        return buffer


@pytest.mark.parametrize("budget", [6000, 12_000, 1 << 30])
def test_random_recordings_get_live_buffers_of_their_own_within_the_budget(budget):
    chance, device, last = random.Random(budget), Ledger(), {}
    scratch = Scratch(device, budget)
    for _ in range(2000):
        carried = {array for array in last if chance.random() < 0.2}
        needs = {
            array: 16 * chance.randint(1, 2 ** chance.randint(1, 8)) for array in chance.sample(ARRAYS, 5)
        }
        fresh = {array: size for array, size in needs.items() if array not in carried}
        before = set(device.live)
        if sum(fresh.values()) + sum(last[array].size for array in carried) + 100 > budget:
            with pytest.raises(TooLargeError):
                scratch.provide(needs, carried, 100)
            assert device.live == before
            continue
        scratch.provide(needs, carried, 100)
        given = {array: scratch.buffers[array] for array in [*needs, *carried]}
        assert len(set(given.values())) == len(given)
        assert all(size <= given[array].size <= device.most_binding_bytes for array, size in fresh.items())
        assert all(given[array] is last[array] for array in carried)
        assert set(scratch.buffers.values()) == device.live
        assert scratch.bytes_used == sum(buffer.size for buffer in device.live)
        last = given
    assert device.peak <= budget - 100


def test_recordings_that_take_turns_share_their_buffers():
    device = Ledger()
    scratch = Scratch(device, 1 << 16)
    for arrays in (ARRAYS[:3], ARRAYS[3:6], ARRAYS[:3], ARRAYS[6:9]):
        scratch.provide(dict.fromkeys(arrays, 1000), set(), 0)
        assert {buffer.label for buffer in device.live} == {array.name for array in ARRAYS[:3]}


def test_small_arrays_keep_buffers_of_their_own():
    scratch = Scratch(Ledger(), 1 << 30)
    for arrays in (ARRAYS[:3], ARRAYS[3:6], ARRAYS[2:4]):
        scratch.provide(dict.fromkeys(arrays, 1000), set(), 0)
        assert all(buffer.label == array.name for array, buffer in scratch.buffers.items())
