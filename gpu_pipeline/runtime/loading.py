"""Large uploads, made in place in a staging buffer that is kept.

`queue.write_buffer` would copy them once more, into memory that it takes from the driver anew each time.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import ROWS_AS_ONE, chunks, map_threads, threads_for
from gpu_pipeline.runtime.commands import Mapping
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.recording import Copy, Resident

# Few and large tasks queue least for the GIL, but each may need this much memory to work in.
_MOST_TASK_BYTES = 4 << 20
_BYTE = np.dtype(np.uint8)


Fill = Callable[[NDArray[Any], NDArray[np.uint8]], None]


class Load(NamedTuple):
    """Elements for a resident buffer. `fill` writes their bytes, on any thread."""

    target: Resident
    first: int
    items: int
    fill: Callable[[NDArray[np.uint8]], None]

    @property
    def size(self) -> int:
        return self.items * self.target.dtype.itemsize


def copy_into(rows: NDArray[Any], target: NDArray[np.uint8]) -> None:
    target.view(rows.dtype)[:] = rows.ravel()


def loads_of(target: Resident, first: int, table: NDArray[Any], fill: Fill = copy_into) -> list[Load]:
    """One row for each element, in tasks of a good size. `fill` turns some rows into their bytes."""
    row_bytes = max(1, table[:1].nbytes)
    task_bytes = min(table.nbytes // threads_for(table.nbytes), _MOST_TASK_BYTES)
    return [
        Load(target, first + rows.start, rows.stop - rows.start, partial(fill, table[rows]))
        for rows in chunks(len(table), (task_bytes // row_bytes // ROWS_AS_ONE + 1) * ROWS_AS_ONE)
    ]


class Loader:
    """Used in a cycle: `fill`, a submission of the copies that `take` returns, and `rearm`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._buffer: Any = None
        self._mapping: Mapping | None = None
        self._copies: list[Copy] = []

    @property
    def bytes_used(self) -> int:
        return self._buffer.size if self._buffer else 0

    @property
    def is_busy(self) -> bool:
        return bool(self._copies)

    def fill(self, loads: Sequence[Load]) -> None:
        *offsets, total = accumulate((load.size for load in loads), initial=0)
        if self.bytes_used < total or self._buffer is None:
            self._buffer = self._device.create_buffer("write staging", total * 9 // 8, "MAP_WRITE|COPY_SRC")
            self._mapping = None
        self.rearm()
        mapping, self._mapping = self._mapping, None
        assert mapping is not None
        mapped, places = mapping.wait(), list(zip(loads, offsets, strict=True))
        # Making the bytes takes several passes.
        map_threads(lambda at: at[0].fill(mapped[at[1] :][: at[0].size]), places, threads_for(4 * total))
        mapping.unmap()
        source = Resident(self._buffer, _BYTE)
        for load, offset in places:
            first, last = load.first * load.target.dtype.itemsize, self._copies[-1] if self._copies else None
            if last and last.target is load.target and last.first_written + last.items == first:
                self._copies[-1] = replace(last, items=last.items + load.size)
            else:
                self._copies.append(Copy(source, load.target, load.size, offset, first))

    def take(self) -> list[Copy]:
        copies, self._copies = self._copies, []
        return copies

    def rearm(self) -> None:
        """Maps the buffer for the next loads as soon as the device has read it, which saves them a wait."""
        if self._buffer is not None and self._mapping is None:
            self._mapping = Mapping(self._device.native, self._buffer, self._buffer.size, to_write=True)
