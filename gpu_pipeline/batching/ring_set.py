"""Rings whose points may lie on the host, on the device, or both. Their table is always on the host."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings, RingTable
from gpu_pipeline.runtime.recording import Resident


@dataclass(eq=False)
class RingStore:
    """The rings that one union made. Without `points` it has `pages`."""

    ring_offsets: Indices
    points: NDArray[np.int32] | None = None
    pages: list[Resident] = field(default_factory=list)
    """Buffers of one size, lent by the device cache, that hold all the points one after the other."""
    shapes: RingShapes | None = None

    def page_parts(self, start: int, stop: int) -> Iterator[tuple[Resident, int, slice]]:
        """Each page that holds some of these points, where they begin in it, and their rows from `start`."""
        size = self.pages[0].items
        for number in range(start // size, -(-stop // size)):
            first, last = max(start, number * size), min(stop, (number + 1) * size)
            yield self.pages[number], first - number * size, slice(first - start, last - start)


@dataclass(frozen=True, eq=False)
class RingSet(RingTable):
    """Some of a store's rings, in layers. Choosing among them touches no point."""

    store: RingStore
    numbers: Indices
    """The rings' numbers in the store, rising."""
    ring_offsets: Indices
    layer_offsets: Indices

    @staticmethod
    def whole(store: RingStore, layer_offsets: Indices) -> RingSet:
        return RingSet(store, np.arange(len(store.ring_offsets) - 1), store.ring_offsets, layer_offsets)

    @staticmethod
    def of(rings: Rings) -> RingSet:
        return RingSet.whole(RingStore(rings.ring_offsets, rings.points), rings.layer_offsets)

    @property
    def is_whole(self) -> bool:
        return len(self.numbers) == len(self.store.ring_offsets) - 1

    @property
    def stored_range(self) -> range:
        """The store's points from the first of these rings to the last, with any others between them."""
        if len(self.numbers) == 0:
            return range(0)
        return range(self.store.ring_offsets[self.numbers[0]], self.store.ring_offsets[self.numbers[-1] + 1])

    def layers(self, start: int, stop: int) -> RingSet:
        layer_offsets = self.layer_offsets[start : stop + 1]
        first, last = layer_offsets[0], layer_offsets[-1]
        ring_offsets = self.ring_offsets[first : last + 1]
        return RingSet(
            self.store, self.numbers[first:last], ring_offsets - ring_offsets[0], layer_offsets - first
        )

    def as_one_layer(self, rings: range) -> RingSet:
        """A run of the rings, for work to which layers mean nothing, and whose batches can end at any."""
        offsets = self.ring_offsets[rings.start : rings.stop + 1]
        numbers = self.numbers[rings.start : rings.stop]
        return RingSet(self.store, numbers, offsets - offsets[0], np.array([0, len(rings)]))

    def selected(self, keep: NDArray[np.bool_]) -> RingSet:
        """The same layers with only some of their rings."""
        if len(kept := np.flatnonzero(keep)) == self.ring_count:
            return self
        sizes = self.ring_offsets[1:][kept] - self.ring_offsets[kept]
        return RingSet(
            self.store, self.numbers[kept], offsets_of(sizes), kept.searchsorted(self.layer_offsets)
        )

    def in_layers(self, kept: NDArray[np.bool_]) -> RingSet:
        """The rings of the kept layers. The other layers are left empty."""
        return self if kept.all() else self.selected(np.repeat(kept, np.diff(self.layer_offsets)))

    def packed(self, kept: NDArray[np.bool_]) -> RingSet:
        """The kept layers alone, one after the other."""
        some = self.in_layers(kept)
        return replace(some, layer_offsets=some.layer_offsets[np.append(True, kept)])

    def unpacked(self, kept: NDArray[np.bool_]) -> RingSet:
        """Puts packed layers back in their places, among empty ones."""
        return replace(self, layer_offsets=self.layer_offsets[offsets_of(kept)])

    def above_empty_layer(self) -> RingSet:
        return replace(self, layer_offsets=np.concatenate([[0], self.layer_offsets]))

    def gathered(self) -> Rings:
        """These rings with their points, which the store must have on the host."""
        assert self.store.points is not None
        span = self.stored_range
        if len(span) == self.ring_offsets[-1]:
            return Rings(self.store.points[span.start : span.stop], self.ring_offsets, self.layer_offsets)
        starts = self.store.ring_offsets[self.numbers]
        return Rings.gathered(self.store.points, starts, self.ring_offsets, self.layer_offsets)
