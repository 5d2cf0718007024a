"""GPU work as plain commands on named buffers, to be run by a `Runner`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters

Downloads = dict["Array | Resident", NDArray[Any]]
Trim = Count | Callable[[Downloads], int]
"""A count, or a function of the downloads that are not trimmed."""


@dataclass(frozen=True, eq=False)
class Resident:
    """A buffer that outlives recordings, and is no part of their budget."""

    buffer: Any
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return self.buffer.size

    @property
    def items(self) -> int:
        return self.size // self.dtype.itemsize


@dataclass(frozen=True, eq=False)
class Copy:
    """All three numbers count elements of the source."""

    source: Array | Resident
    target: Array | Resident
    items: int
    first_read: int = 0
    first_written: int = 0

    @property
    def arrays(self) -> tuple[Array, ...]:
        return tuple(end for end in (self.source, self.target) if isinstance(end, Array))


@dataclass(frozen=True, eq=False)
class Download:
    source: Array | Resident
    most: int
    trim: Trim | None
    into: NDArray[Any] | None


class Recording:
    """Counts, parameters, uploads and copies in come before the commands; copies out and downloads last."""

    def __init__(self) -> None:
        self.known: dict[Count, int] = {}
        self.room: dict[Count, int] = {}
        self.caps: dict[Count, int] = {}
        self.promised: dict[Count, int] = {}
        self.parameters: dict[Parameters, dict[str, int]] = {}
        self.uploads: list[tuple[Array, int, NDArray[Any]]] = []
        self.commands: list[tuple[str, Kernel]] = []
        self.copies_in: list[Copy] = []
        self.copies_out: list[Copy] = []
        self.downloads: list[Download] = []
        self.readers: list[Callable[[Outcome], None]] = []
        """Callbacks that get the outcome, for code that adds to a recording but does not run it."""
        self.carried: set[Array] = set()
        self.resident: dict[Array, Resident] = {}

    def set_count(self, count: Count, value: int) -> None:
        self.known[count] = int(value)
        self.make_room(count, value)

    def make_room(self, count: Count, items: float) -> None:
        """Sizes the arrays of a count that the device finds. For a count with no array, this is its limit."""
        self.room[count] = max(int(items), self.room.get(count, 0))

    def cap(self, count: Count, items: float) -> None:
        """Makes the count overflow past `items`, however large its buffers are."""
        self.caps[count] = int(items)

    def expect(self, count: Count, value: int) -> None:
        """Makes room for a count that the device finds, and has its first value checked against this one."""
        self.promised[count] = int(value)
        self.make_room(count, value)

    def set_parameters(self, parameters: Parameters, **values: int) -> None:
        self.parameters.setdefault(parameters, {}).update(values)

    def upload(self, array: Array, data: NDArray[Any], first: int = 0) -> None:
        if data.dtype != array.dtype.base:
            raise TypeError(f"{array.name} holds {array.dtype}, not {data.dtype}.")
        self.uploads.append((array, first, np.ascontiguousarray(data)))

    def carry(self, *arrays: Array) -> None:
        """Keeps what an earlier recording left in these arrays."""
        self.carried.update(arrays)

    def run(self, stage: str, *kernels: Kernel) -> None:
        self.commands += zip(repeat(stage), kernels)

    def download(
        self,
        source: Array | Resident,
        most: int,
        *,
        trim: Trim | None = None,
        into: NDArray[Any] | None = None,
    ) -> None:
        """The first `most` elements, or fewer if `trim` turns out smaller.

        With `into` they are not in the outcome, and arrive by `Runner.finish_downloads` at the latest.
        """
        self.downloads.append(Download(source, int(most), trim, into))

    def transferred(self) -> frozenset[Array]:
        """The arrays that it carries, copies, uploads or downloads."""
        touched = self.carried.union(*(copy.arrays for copy in (*self.copies_in, *self.copies_out)))
        touched.update(one.source for one in self.downloads if isinstance(one.source, Array))
        return frozenset(touched.union(array for array, _, _ in self.uploads))


@dataclass
class Counts:
    first: dict[Count, int] = field(default_factory=dict)
    last: dict[Count, int] = field(default_factory=dict)
    overflow: dict[Count, int] = field(default_factory=dict)
    """The count that did not fit, with what it came to. The commands after that did nothing."""
    consistent: bool = True
    """False when a count is not what the host or the kernel that made it says."""


@dataclass(frozen=True)
class Outcome:
    counts: Counts
    downloads: Downloads
    device_ms: dict[str, float]
    wall_ms: dict[str, float]
