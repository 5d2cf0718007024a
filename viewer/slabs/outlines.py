"""Slabs on the host, and the chunks in which the device gets them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit

Indices = NDArray[np.int64]

# These two records, the flags and the length of a run are those of common.wgsl and trace.wgsl.
SLAB = np.dtype([("low", "f4"), ("high", "f4"), ("tag", "u4"), ("flags", "u4")])
STRETCH = np.dtype(
    [("end", "i4", 2), *((name, "u4") for name in ("first", "count", "slab", "row", "first_run", "runs"))]
)
EXACT, CUT_ON_TOP, CUT_BELOW, SEAMED, MARKED = 1, 2, 4, 8, 16

POINTS_PER_RUN = 32
POINTS_PER_CHUNK = 1 << 20


@dataclass(frozen=True, eq=False)
class Stretches:
    """Parts of rings. Each has `sizes` edges: through its own points, and on to the point `ends`."""

    starts: Indices
    sizes: Indices
    ends: Indices
    rings: Indices

    def __getitem__(self, chosen: slice) -> Stretches:
        return Stretches(self.starts[chosen], self.sizes[chosen], self.ends[chosen], self.rings[chosen])

    def split(self, most: int) -> Stretches:
        if self.sizes.max(initial=0) <= most:
            return self
        counts = -(-self.sizes // most)
        offsets = toolkit.offsets_of(counts)
        owners = toolkit.owners_of(offsets)
        before = (np.arange(len(owners)) - offsets[owners]) * most
        starts, left = self.starts[owners] + before, self.sizes[owners] - before
        ends = np.where(left > most, starts + most, self.ends[owners])
        return Stretches(starts, np.minimum(left, most), ends, self.rings[owners])


class Slabs:
    """A slab is some rings that do not overlap, between two heights. Slabs and rings are in rising order.

    Making one copies no points, so it is quick even for a huge stack.
    """

    def __init__(
        self,
        grid: LayerStack,
        table: NDArray[np.void],
        points: NDArray[np.int32],
        starts: Indices,
        sizes: Indices,
        slab_of_ring: Indices,
        row_of_ring: Indices | None = None,
    ) -> None:
        """`points` are in the steps of the stack `grid`. A ring's row is that of its problem."""
        self.table = table
        self.is_transient = False
        """Whether they are made for one picture, and so are not worth keeping on the device."""
        self.zero, self.resolution = grid.to_mm(np.zeros(2)), grid.resolution
        self._points, self._slab_of_ring, self._row_of_ring = points, slab_of_ring, row_of_ring
        self._stretches = Stretches(starts, sizes, starts, np.arange(len(starts))).split(
            POINTS_PER_CHUNK // 16
        )
        # A chunk has the stretches that begin in its share of the points.
        firsts = toolkit.offsets_of(self._stretches.sizes)[:-1]
        shares = np.arange(0, firsts[-1] + 1 if len(firsts) else 0, POINTS_PER_CHUNK)
        self._chunk_offsets = np.append(firsts.searchsorted(shares), len(firsts))
        self._first_slabs = slab_of_ring[self._stretches.rings[self._chunk_offsets[:-1]]]
        self._last_slabs = slab_of_ring[self._stretches.rings[self._chunk_offsets[1:] - 1]]

    @staticmethod
    def of_layers(stack: LayerStack, layers: Indices, table: NDArray[np.void]) -> Slabs:
        firsts = stack.layer_offsets[layers]
        counts = stack.layer_offsets[layers + 1] - firsts
        rings = toolkit.ranges(firsts, counts)
        starts = stack.ring_offsets[rings]
        slab_of_ring = np.repeat(np.arange(len(layers)), counts)
        return Slabs(stack, table, stack.points, starts, stack.ring_offsets[rings + 1] - starts, slab_of_ring)

    def __len__(self) -> int:
        return len(self.table)

    def chunks_of(self, slabs: range) -> range:
        return range(
            int(np.searchsorted(self._last_slabs, slabs.start)),
            int(np.searchsorted(self._first_slabs, slabs.stop)),
        )

    def chunk(self, number: int) -> tuple[NDArray[np.int32], NDArray[np.void]]:
        """About a million points, and their stretches. The device gives each run of a stretch a thread."""
        stretches = self._stretches[slice(*self._chunk_offsets[number : number + 2])]
        sizes, table = stretches.sizes, np.empty(len(stretches.sizes), STRETCH)
        runs = (sizes + (POINTS_PER_RUN - 1)) // POINTS_PER_RUN
        table["end"] = self._points.take(stretches.ends, axis=0)
        table["first"], table["count"] = toolkit.offsets_of(sizes)[:-1], sizes
        table["first_run"], table["runs"] = toolkit.offsets_of(runs)[:-1], runs
        table["slab"] = self._slab_of_ring[stretches.rings]
        table["row"] = 0 if self._row_of_ring is None else self._row_of_ring[stretches.rings]
        return self._points_of(stretches), table

    def _points_of(self, stretches: Stretches) -> NDArray[np.int32]:
        starts, stops = stretches.starts, stretches.starts + stretches.sizes
        if np.array_equal(starts[1:], stops[:-1]):
            return np.ascontiguousarray(self._points[starts[0] : stops[-1]])
        # In one call: joining hundreds of blocks would queue for the GIL after each.
        return self._points.take(toolkit.ranges(starts, stretches.sizes), axis=0)


def slab_table(
    lows: NDArray[np.float64], highs: NDArray[np.float64], tags: Indices, flags: Indices | int
) -> NDArray[np.void]:
    table = np.empty(len(lows), SLAB)
    table["low"], table["high"], table["tag"], table["flags"] = lows, highs, tags, flags
    return table
