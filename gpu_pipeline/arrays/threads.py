"""Spreads numpy work, which releases the GIL, over the cores."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.helper_threads import WORKERS as WORKERS
from gpu_pipeline.arrays.helper_threads import Errand

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST_ROWS, _MOST_ROWS = 1 << 15, 1 << 17
# Waking a thread and passing it the GIL takes as long as copying this many bytes.
_WAKING_BYTES = 320 << 10
# numpy is slow on rows of two or three numbers, so this many are taken as one.
ROWS_AS_ONE = 256


class Spread(Generic[Item, Result]):
    """Work that `helpers` other threads begin at once, and that the caller joins in `finish`."""

    def __init__(self, work: Callable[[Item], Result], items: Iterable[Item], helpers: int) -> None:
        self._work, self._waiting = work, deque(enumerate(items))
        self._results: list[Any] = [None] * len(self._waiting)
        self._errors: dict[int, BaseException] = {}
        self._helpers = [Errand(self._take_items) for _ in range(min(helpers, len(self._results)))]

    @property
    def is_done(self) -> bool:
        """Whether the helpers have nothing more to do."""
        return all(helper.is_done for helper in self._helpers)

    def finish(self) -> list[Result]:
        try:
            self._take_items()
        finally:
            self.stop()
        if self._errors:
            raise self._errors[min(self._errors)]
        return self._results

    def stop(self) -> None:
        """Returns once no thread is at work, so that what the work reads may be freed."""
        self._waiting.clear()
        for helper in self._helpers:
            helper.cancel()
        for helper in self._helpers:
            helper.wait()

    def _take_items(self) -> None:
        with suppress(IndexError):
            while not self._errors:
                number, item = self._waiting.popleft()
                try:
                    self._results[number] = self._work(item)
                except BaseException as error:
                    self._errors[number] = error


def map_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = WORKERS
) -> list[Result]:
    """The calling thread is one of the `threads`, so a small job need not wait for the others to wake."""
    items = list(items)
    if (threads := min(threads, len(items))) < 2:
        return [work(item) for item in items]
    return Spread(work, items, threads - 1).finish()


def chunks(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def threads_for(size: int) -> int:
    """How many threads pay for work that is little more than copying `size` bytes.

    Threads wake in turn, so n of them take as long as n · waking + size / n bytes. That is least at the root.
    """
    return max(1, min(math.isqrt(size // _WAKING_BYTES), WORKERS))


def row_chunks(length: int, threads: int = WORKERS) -> list[slice]:
    """A table's rows in few and large chunks, since every numpy call in a thread queues for the GIL."""
    share = -(-length // (threads * ROWS_AS_ONE)) * ROWS_AS_ONE
    return chunks(length, min(max(share, _FEWEST_ROWS), _MOST_ROWS))


def widened(table: NDArray[Any]) -> list[NDArray[Any]]:
    """A contiguous table as views with longer rows, in which its columns repeat."""
    whole = len(table) - len(table) % ROWS_AS_ONE
    views = table[:whole].reshape(-1, ROWS_AS_ONE * table.shape[1]), table[whole:].reshape(1, -1)
    return [view for view in views if view.size]


def start_copying(pairs: Sequence[tuple[NDArray[Any], NDArray[Any]]]) -> Spread[Any, None]:
    """Fills each target, which comes first, from its source."""
    threads = threads_for(size := sum(source.nbytes for _, source in pairs))
    parts = [
        (target[rows], source[rows])
        for target, source in pairs
        if source.size
        for rows in chunks(len(source), size // threads // source[:1].nbytes + 1)
    ]
    return Spread(lambda part: np.copyto(*part), parts, threads - 1)


def column_bounds(table: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest value of each column, as two rows."""
    if len(table) <= ROWS_AS_ONE:
        return np.array([table.min(axis=0), table.max(axis=0)])

    def extremes(rows: slice) -> NDArray[Any]:
        return np.concatenate([end for view in widened(table[rows]) for end in (view.min(0), view.max(0))])

    threads = threads_for(table.nbytes // 4)
    ends = np.concatenate(map_threads(extremes, row_chunks(len(table), threads), threads))
    columns = ends.reshape(-1, table.shape[1]).T.copy()
    return np.array([columns.min(axis=1), columns.max(axis=1)])
