"""All that follows from a recording's list of kernels alone, worked out once for each such list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from gpu_pipeline.runtime.plan import AllExtents, Count, Kernel

STAMP = Kernel("runtime/stamp.wgsl", None, writes=[AllExtents()])
"""Ends every pass, and so proves that the pass ran."""

# The device starts on a small submission while the host encodes the others.
_FIRST_SUBMISSION, _LATER_SUBMISSIONS = 6, 32
# A pass has at most about one round's dispatches. Drivers time each submission, and a round can be slow.
_LONGEST_PASS = 40


class DispatchSize(NamedTuple):
    """What a dispatch covers."""

    over: Count | None
    by_tile: bool
    most_groups: int | None
    times_set: int
    """How often earlier kernels set that count, up to two. At 0 and 1 the host may know its value."""


class Pass(NamedTuple):
    number: int
    stage: str
    kernels: list[Kernel]
    sizes: list[int]
    """For each kernel, an index into the program's sizes."""


class Program:
    def __init__(self, commands: Sequence[tuple[str, Kernel]]) -> None:
        numbers: dict[DispatchSize, int] = {}
        self.passes = list(_passes(commands, numbers))
        self.sizes = list(numbers)
        self.kernels = {kernel for one in self.passes for kernel in one.kernels}
        self.arrays = {array for kernel in self.kernels for array in kernel.arrays}
        self.submissions = _submissions(self.passes)


program_of = lru_cache(64)(Program)


def _submissions(passes: list[Pass]) -> list[list[Pass]]:
    """Divides passes into submissions. Each ends with the pass that fills its quota of dispatches."""
    groups: list[list[Pass]] = []
    room = 0
    for one in passes:
        if room <= 0:
            room = _LATER_SUBMISSIONS if groups else _FIRST_SUBMISSION
            groups.append([])
        groups[-1].append(one)
        room -= len(one.kernels) - 1
    return groups


def _passes(commands: Sequence[tuple[str, Kernel]], numbers: dict[DispatchSize, int]) -> Iterator[Pass]:
    """`numbers` gains each size that is new."""
    times_set: Counter[Count | None] = Counter()

    def size_of(kernel: Kernel) -> int:
        size = DispatchSize(kernel.over, kernel.by_tile, kernel.most_groups, min(times_set[kernel.over], 2))
        times_set.update(kernel.publishes)
        return numbers.setdefault(size, len(numbers))

    number = 0
    for stage, run in groupby(commands, key=lambda command: command[0]):
        kernels = [kernel for _, kernel in run]
        for start in range(0, len(kernels), _LONGEST_PASS):
            stamped = [*kernels[start : start + _LONGEST_PASS], STAMP]
            yield Pass(number, stage, stamped, list(map(size_of, stamped)))
            number += 1
