"""Keeps the points of finished rings on the device, for the operations that come next."""

import weakref

from gpu_pipeline.batching.ring_set import RingSet, RingStore
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.runtime.errors import UnfitError
from gpu_pipeline.runtime.recording import Resident
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages.rings import POINTS

# Pages of one size can serve any store, so none is ever freed. Allocating can take longer than a slice.
_PAGES = 32
_MOST_PAGE_POINTS = 1 << 20


class DeviceCache:
    """Lends pages. They come back when their store is gone, or are taken back if the host has its points."""

    def __init__(self, runner: Runner, most_bytes: int) -> None:
        self._runner = runner
        most_points = most_bytes // POINTS.dtype.itemsize
        self._page_points = min(most_points // _PAGES // 2 * 2, _MOST_PAGE_POINTS)
        self._most_pages = most_points // self._page_points if self._page_points else 0
        self._made = 0
        self._idle: list[Resident] = []
        self._loans: dict[weakref.ref[RingStore], list[Resident]] = {}
        """The pages lent to each store. The store used longest ago comes first."""
        self._stores: weakref.WeakKeyDictionary[Rings, RingStore] = weakref.WeakKeyDictionary()
        self._spare: tuple[object, RingSet] | None = None

    @property
    def bytes_used(self) -> int:
        return self._made * self._page_points * POINTS.dtype.itemsize

    def remember(self, rings: Rings, store: RingStore) -> None:
        """The store lives as long as the rings, which are its copy on the host."""
        self._stores[rings] = store

    def store_of(self, rings: Rings) -> RingStore:
        store = self._stores.setdefault(rings, RingStore(rings.ring_offsets, rings.points))
        if (key := weakref.ref(store)) in self._loans:
            self._loans[key] = self._loans.pop(key)
        return store

    def keep_spare(self, key: object, rings: RingSet) -> None:
        """Keeps one result for reuse, until another store needs its pages."""
        self._spare = key, rings

    def spare(self, key: object) -> RingSet | None:
        return self._spare[1] if self._spare and self._spare[0] == key else None

    def resize(self, store: RingStore, points: int) -> bool:
        """Gives the store just the pages for so many points. If they cannot be had, it is left with none."""
        wanted = -(-points // max(1, self._page_points))
        self._loans[weakref.ref(store)] = store.pages
        while len(store.pages) < wanted <= self._most_pages and (page := self._free_page(store)):
            store.pages.append(page)
        fits = len(store.pages) >= wanted
        self._take_back(store.pages, wanted if fits else 0)
        if not store.pages:
            del self._loans[weakref.ref(store)]
        return fits

    def close(self) -> None:
        self._spare = None
        for pages in (self._idle, *self._loans.values()):
            pages.clear()

    def _free_page(self, borrower: RingStore) -> Resident | None:
        if not self._idle and self._made == self._most_pages:
            self._spare = None
        for gone in [key for key in self._loans if key() is None]:
            self._take_back(self._loans.pop(gone))
        if not self._idle and self._made < self._most_pages:
            try:
                self._idle.append(self._runner.allocate(POINTS, self._page_points))
                self._made += 1
            except UnfitError:
                self._most_pages = self._made
        for key in list(self._loans):
            if self._idle:
                break
            if (store := key()) is not borrower and (store is None or store.points is not None):
                self._take_back(self._loans.pop(key))
        return self._idle.pop() if self._idle else None

    def _take_back(self, pages: list[Resident], left: int = 0) -> None:
        self._idle += pages[left:]
        del pages[left:]
