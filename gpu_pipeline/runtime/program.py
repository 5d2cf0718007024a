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
    times_set: int
    """How often earlier kernels set that count, up to two. At 0 and 1 the host may know its value."""


class Pass(NamedTuple):
    number: int
    stage: str
    dispatches: list[tuple[Kernel, DispatchSize]]


class Program:
    def __init__(self, commands: Sequence[tuple[str, Kernel]]) -> None:
        self.passes = list(_passes(commands))
        self.kernels = {STAMP} | {kernel for one in self.passes for kernel, _ in one.dispatches}
        self.sizes = list({size: None for one in self.passes for _, size in one.dispatches})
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
        room -= len(one.dispatches)
    return groups


def _passes(commands: Sequence[tuple[str, Kernel]]) -> Iterator[Pass]:
    times_set: Counter[Count | None] = Counter()
    number = 0
    for stage, run in groupby(commands, key=lambda command: command[0]):
        dispatches = []
        for _, kernel in run:
            dispatches.append(
                (kernel, DispatchSize(kernel.over, kernel.by_tile, min(times_set[kernel.over], 2)))
            )
            times_set.update(kernel.publishes)
        for start in range(0, len(dispatches), _LONGEST_PASS):
            yield Pass(number, stage, dispatches[start : start + _LONGEST_PASS])
            number += 1
