"""The table of all counts: what the host sends before a recording, and whether what comes back is sound.

The table is also the receipt. The host writes a new ticket into it after all its uploads, every pass ends by
stamping it, and it is the last thing to be copied back. So work that a driver drops in silence, be it an
upload, a submission, the end of a pass or a download, leaves an old ticket or too few stamps.
"""

from functools import lru_cache
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.runtime.plan import COUNTS, EXTENT, RECEIPT, TILE, WORKGROUP, Count, dispatch_size
from gpu_pipeline.runtime.recording import Counts, Recording

_MOST_COUNTS = 128
TABLE_BYTES = _MOST_COUNTS * EXTENT.itemsize
_LARGEST_CAPACITY = 0xFFFFFFFE
_ROW = Struct(f"<{len(EXTENT.names or ())}I")


class Extents:
    def __init__(self, recording: Recording, held: dict[Count, int], ticket: int) -> None:
        """`held` is the number of items that the buffers of each count can hold."""
        self._recording, self._ticket = recording, ticket
        self.capacities = {
            count: min(capacity, recording.caps.get(count, _LARGEST_CAPACITY))
            for count, capacity in (recording.room | held).items()
        }

    def table(self) -> NDArray[np.uint8]:
        table, known = _blank_table(len(COUNTS)).copy(), self._recording.known
        for count, capacity in self.capacities.items():
            items = known.get(count, 0)
            _put(table, count, items, items, count in known, capacity)
        _put(table, RECEIPT, 0, self._ticket, False, 0)
        return np.frombuffer(table, np.uint8)

    def audit(self, returned: NDArray[np.uint8], stamps: int) -> Counts:
        """Raises DeviceError unless the receipt is complete."""
        table = returned.data
        *_, ticket, _, times_set, _, _ = _ROW.unpack_from(table, RECEIPT.slot * EXTENT.itemsize)
        if (ticket, times_set) != (self._ticket, stamps):
            raise DeviceError("The GPU skipped some of its work without reporting an error.")
        agreed, counts = self._recording.known | self._recording.promised, Counts()
        for count, capacity in self.capacities.items():
            row = _ROW.unpack_from(table, count.slot * EXTENT.itemsize)
            items, echo, first, peak, _, spoilt, room = row[6:]
            counts.first[count], counts.last[count] = first, items
            if peak > capacity:
                counts.overflow[count] = peak
            expected = _dispatch_sizes(items), items, agreed.get(count, first), 0, capacity
            counts.consistent &= (row[:6], echo, first, spoilt, room) == expected
        return counts


def _put(table: bytearray, count: Count, items: int, first: int, is_set: bool, capacity: int) -> None:
    fields = *_dispatch_sizes(items), items, items, first, items, is_set, 0, capacity
    _ROW.pack_into(table, count.slot * EXTENT.itemsize, *fields)


@lru_cache(1)
def _blank_table(rows: int) -> bytearray:
    table = bytearray(rows * EXTENT.itemsize)
    for count in COUNTS[:rows]:
        _put(table, count, 0, 0, False, 0)
    return table


@lru_cache(256)
def _dispatch_sizes(items: int) -> tuple[int, ...]:
    return (*dispatch_size(items, WORKGROUP), *dispatch_size(max(1, items), TILE))
