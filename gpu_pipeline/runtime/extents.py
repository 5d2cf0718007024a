"""The table of all counts: what the host sends before a recording, and whether what comes back is sound.

The table is also the receipt. The host writes a new ticket into it after all its uploads, every pass ends by
stamping it, and it is the last thing to be copied back. So work that a driver drops in silence, be it an
upload, a submission, the end of a pass or a download, leaves an old ticket or too few stamps.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.runtime.plan import COUNTS, EXTENT, RECEIPT, TILE, WORKGROUP, Count, dispatch_size
from gpu_pipeline.runtime.recording import Counts, Recording

_MOST_COUNTS = 64
TABLE_BYTES = _MOST_COUNTS * EXTENT.itemsize
_ROW_WORDS = EXTENT.itemsize // 4
_SIZE_WORDS = 6
_LARGEST_CAPACITY = 0xFFFFFFFE


class _ExtentRow(NamedTuple):
    """The fields of an `Extent` that follow its dispatch sizes."""

    items: int
    echo: int
    first: int
    peak: int
    times_set: int
    spoilt: int
    capacity: int


_WORDS = _SIZE_WORDS + len(_ExtentRow._fields)
assert len(EXTENT.names or ()) == _WORDS


class Extents:
    def __init__(self, recording: Recording, held: dict[Count, int], ticket: int) -> None:
        """`held` is the number of items that the buffers of each count can hold."""
        self._recording, self._ticket = recording, ticket
        self.capacities = {
            count: min(capacity, recording.caps.get(count, _LARGEST_CAPACITY))
            for count, capacity in (recording.room | held).items()
        }

    def table(self) -> NDArray[np.uint32]:
        known, rows = self._recording.known, []
        for count in COUNTS:
            items, capacity = known.get(count, 0), self.capacities.get(count, 0)
            first = self._ticket if count is RECEIPT else items
            rows.append((*_dispatch_sizes(items), items, items, first, items, count in known, 0, capacity))
        table = np.zeros((len(COUNTS), _ROW_WORDS), np.uint32)
        table[:, :_WORDS] = rows
        return table

    def audit(self, returned: NDArray[np.uint8], stamps: int) -> Counts:
        """Raises DeviceError unless the receipt is complete."""
        table = returned.view(np.uint32).reshape(-1, _ROW_WORDS)[: len(COUNTS), :_WORDS].tolist()
        receipt = _ExtentRow(*table[RECEIPT.slot][_SIZE_WORDS:])
        if (receipt.first, receipt.times_set) != (self._ticket, stamps):
            raise DeviceError("The GPU skipped some of its work without reporting an error.")
        agreed, counts = self._recording.known | self._recording.promised, Counts()
        for count, capacity in self.capacities.items():
            row = _ExtentRow(*table[count.slot][_SIZE_WORDS:])
            counts.first[count], counts.last[count] = row.first, row.items
            if row.peak > capacity:
                counts.overflow[count] = row.peak
            counts.consistent &= (
                not row.spoilt
                and (row.echo, row.capacity, row.first) == (row.items, capacity, agreed.get(count, row.first))
                and tuple(table[count.slot][:_SIZE_WORDS]) == _dispatch_sizes(row.items)
            )
        return counts


@lru_cache(256)
def _dispatch_sizes(items: int) -> tuple[int, ...]:
    return (*dispatch_size(items, WORKGROUP), *dispatch_size(max(1, items), TILE))
