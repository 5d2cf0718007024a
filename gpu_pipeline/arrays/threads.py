"""Spreads numpy work, which releases the GIL, over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(_CORES, 16)
_FEWEST_ROWS, _MOST_ROWS = 1 << 15, 1 << 17
# Waking a thread and passing it the GIL takes as long as copying a good part of this.
_BYTES_PER_THREAD = 5 << 19
# More threads than this only queue for memory.
_COPYING_THREADS = min(WORKERS, 8)
# numpy is slow on rows of two or three numbers, so this many are taken as one.
ROWS_AS_ONE = 256


def map_threads(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int = WORKERS,
    meanwhile: Callable[[], None] | None = None,
) -> list[Result]:
    """The calling thread is one of the `threads`, once it has done what it is to do `meanwhile`."""
    waiting = deque(enumerate(items))
    threads = min(threads, len(waiting)) + bool(meanwhile)
    if threads < 2 and not meanwhile:
        return [work(item) for _, item in waiting]
    results: list[Any] = [None] * len(waiting)
    errors: dict[int, Exception] = {}

    def take_items() -> None:
        with suppress(IndexError):
            while not errors:
                number, item = waiting.popleft()
                try:
                    results[number] = work(item)
                except Exception as error:
                    errors[number] = error

    helpers = [_pool(os.getpid()).submit(take_items) for _ in range(threads - 1)]
    try:
        if meanwhile:
            meanwhile()
        take_items()
    finally:
        # The caller may free what the work reads, so none may outlive this call.
        waiting.clear()
        for helper in [helper for helper in helpers if not helper.cancel()]:
            helper.result()
    if errors:
        raise errors[min(errors)]
    return results


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a caller's forked child has none of its parent's threads."""
    return ThreadPoolExecutor(WORKERS, thread_name_prefix="layerscope")


def chunks(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def threads_for(size: int) -> int:
    """For work that is little more than copying so many bytes."""
    return max(1, min(size // _BYTES_PER_THREAD, _COPYING_THREADS))


def row_chunks(length: int, threads: int = WORKERS) -> list[slice]:
    """Few and large, since every numpy call in a thread queues for the GIL."""
    share = -(-length // (threads * ROWS_AS_ONE)) * ROWS_AS_ONE
    return chunks(length, min(max(share, _FEWEST_ROWS), _MOST_ROWS))


def widened(table: NDArray[Any]) -> list[NDArray[Any]]:
    """A contiguous table as views with longer rows, in which its columns repeat."""
    whole = len(table) - len(table) % ROWS_AS_ONE
    views = table[:whole].reshape(-1, ROWS_AS_ONE * table.shape[1]), table[whole:].reshape(1, -1)
    return [view for view in views if view.size]


def copy_all(
    pairs: Sequence[tuple[NDArray[Any], NDArray[Any]]], meanwhile: Callable[[], None] | None = None
) -> None:
    """Fills each target, which comes first, from its source."""
    threads = threads_for(sum(source.nbytes for _, source in pairs))
    parts = [
        (target[rows], source[rows])
        for target, source in pairs
        for rows in chunks(len(source), len(source) // min(threads, threads_for(source.nbytes)) + 1)
    ]
    map_threads(lambda part: np.copyto(*part), parts, threads, meanwhile)


def column_bounds(table: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest value of each column, as two rows."""

    def extremes(rows: slice) -> NDArray[Any]:
        return np.concatenate([end for view in widened(table[rows]) for end in (view.min(0), view.max(0))])

    columns = (
        np.concatenate(map_threads(extremes, row_chunks(len(table)))).reshape(-1, table.shape[1]).T.copy()
    )
    return np.array([columns.min(axis=1), columns.max(axis=1)])
