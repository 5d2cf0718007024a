"""GPU work as plain commands on named buffers, to be run by a `Runner`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters

Trim = Count | Callable[[dict[Array, NDArray[Any]]], int]
"""A count, or a function of the downloads that are not trimmed."""


@dataclass(frozen=True)
class Copy:
    source: Array
    target: Array
    items: int

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.source, self.target


@dataclass(frozen=True, eq=False)
class Download:
    array: Array
    most: int
    trim: Trim | None
    into: NDArray[Any] | None


@dataclass(eq=False)
class Resident:
    """Buffers that outlive recordings and lie outside the memory budget."""

    buffers: dict[Array, Any] = field(default_factory=dict)


class Recording:
    """Counts, parameters and uploads take effect before the first command, and downloads after the last."""

    def __init__(self) -> None:
        self.known: dict[Count, int] = {}
        self.room: dict[Count, int] = {}
        self.promised: dict[Count, int] = {}
        self.parameters: dict[Parameters, dict[str, int]] = {}
        self.uploads: list[tuple[Array, int, NDArray[Any]]] = []
        self.commands: list[tuple[str, Kernel | Copy]] = []
        self.downloads: list[Download] = []
        self.carried: set[Array] = set()
        self.resident = Resident()

    def set_count(self, count: Count, value: int) -> None:
        self.known[count] = int(value)
        self.make_room(count, value)

    def make_room(self, count: Count, items: float) -> None:
        """For a count that the device finds. Where no array depends on it, this is its limit."""
        self.room[count] = max(int(items), self.room.get(count, 0))

    def expect(self, count: Count, value: int) -> None:
        """For a count that the device finds and the host already knows."""
        self.promised[count] = int(value)
        self.make_room(count, value)

    def set_parameters(self, parameters: Parameters, **values: int) -> None:
        self.parameters.setdefault(parameters, {}).update(values)

    def upload(self, array: Array, data: NDArray[Any], first: int = 0) -> None:
        if data.dtype != array.dtype.base:
            raise TypeError(f"{array.name} holds {array.dtype}, not {data.dtype}.")
        self.uploads.append((array, first, np.ascontiguousarray(data)))

    def carry(self, *arrays: Array) -> None:
        """These hold what an earlier recording left in them."""
        self.carried.update(arrays)

    def run(self, stage: str, *commands: Kernel | Copy) -> None:
        self.commands += [(stage, command) for command in commands]

    def download(
        self, array: Array, most: int, *, trim: Trim | None = None, into: NDArray[Any] | None = None
    ) -> None:
        """The first `most` elements, or fewer if `trim` turns out smaller.

        With `into` they are not in the outcome, and arrive by `Runner.finish_downloads` at the latest.
        """
        self.downloads.append(Download(array, int(most), trim, into))

    def arrays(self) -> set[Array]:
        """The scratch arrays that it touches."""
        touched = self.carried.union(*(command.arrays for _, command in self.commands))
        return (touched | {array for array, _, _ in self.uploads}) - self.resident.buffers.keys()


@dataclass(frozen=True)
class Outcome:
    counts: dict[Count, int]
    overflow: dict[Count, int]
    """The count that did not fit, with what it came to. If there is one, the downloads mean nothing."""
    consistent: bool
    """False when a count is not what the host or the scan that made it says."""
    downloads: dict[Array, NDArray[Any]]
    device_ms: dict[str, float]
    wall_ms: dict[str, float]
