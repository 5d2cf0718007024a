"""The table of all counts: what the host sends before a recording, and whether what comes back is sound."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.runtime.plan import COUNTS, EXTENT, Count, extent_of
from gpu_pipeline.runtime.recording import Recording

_MOST_COUNTS = 64
TABLE_BYTES = _MOST_COUNTS * EXTENT.itemsize
_FIELDS = list(EXTENT.names or ())
_COUNT, _WANTED = _FIELDS.index("count"), _FIELDS.index("wanted")
_LARGEST_CAPACITY = 0xFFFFFFFE


class Extents:
    def __init__(self, recording: Recording, capacities: dict[Count, int]) -> None:
        self._recording = recording
        self._capacities = {
            count: min(capacity, _LARGEST_CAPACITY)
            for count, capacity in (recording.room | capacities).items()
        }

    def table(self) -> NDArray[np.uint32]:
        table = np.zeros((len(COUNTS), EXTENT.itemsize // 4), np.uint32)
        table[:, : len(_FIELDS)] = extent_of(0, 0)
        for count, capacity in self._capacities.items():
            table[count.slot, : len(_FIELDS)] = extent_of(self._recording.known.get(count, 0), capacity)
        return table

    def audit(self, returned: NDArray[np.uint8]) -> tuple[dict[Count, int], dict[Count, int], bool]:
        """The counts, those that overflowed with what they came to, and whether all are as they should be."""
        words = returned.view(np.uint32).reshape(-1, EXTENT.itemsize // 4)
        rows = dict(zip(COUNTS, words[: len(COUNTS), : len(_FIELDS)].tolist(), strict=True))
        counts = {count: row[_COUNT] for count, row in rows.items()}
        overflow = {
            count: row[_WANTED]
            for count, row in rows.items()
            if row[_WANTED] > self._capacities.get(count, 0)
        }
        agreed = self._recording.known | self._recording.promised
        consistent = bool(overflow) or all(
            tuple(rows[count]) == extent_of(agreed.get(count, rows[count][_WANTED]), self._capacities[count])
            for count in self._recording.room
        )
        return counts, overflow, consistent
