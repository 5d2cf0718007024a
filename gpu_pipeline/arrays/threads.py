"""Spreads numpy work, which releases the GIL, over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(_CORES, 16)
_FEWEST_ROWS, _MOST_ROWS = 1 << 15, 1 << 17
_COPY_CHUNK_BYTES = 2 << 20
# numpy is slow on rows of two or three numbers, so this many are taken as one.
_ROWS_AS_ONE = 256


def map_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` must not call this itself: it would wait for its own pool."""
    items = list(items)
    if len(items) < 2 or WORKERS == 1:
        return [work(item) for item in items]
    futures = [_pool(os.getpid()).submit(work, item) for item in items]
    try:
        return [future.result() for future in futures]
    except BaseException:
        # The caller may free what the work reads, so none may outlive this call.
        wait([future for future in futures if not future.cancel()])
        raise


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a caller's forked child has none of its parent's threads."""
    return ThreadPoolExecutor(WORKERS, thread_name_prefix="layerscope")


def chunks(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_chunks(length: int) -> list[slice]:
    """Few and large, since every numpy call in a thread queues for the GIL."""
    return chunks(length, min(max(-(-length // WORKERS), _FEWEST_ROWS), _MOST_ROWS))


def widened(table: NDArray[Any]) -> list[NDArray[Any]]:
    """A contiguous table as views with longer rows, in which its columns repeat."""
    whole = len(table) - len(table) % _ROWS_AS_ONE
    views = table[:whole].reshape(-1, _ROWS_AS_ONE * table.shape[1]), table[whole:].reshape(1, -1)
    return [view for view in views if view.size]


def copy_into(target: NDArray[Any], source: NDArray[Any]) -> None:
    parts = min(WORKERS, max(1, source.nbytes // _COPY_CHUNK_BYTES))
    size = max(1, -(-len(source) // parts))
    map_threads(lambda rows: np.copyto(target[rows], source[rows]), chunks(len(source), size))


def column_bounds(table: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest value of each column, as two rows."""

    def extremes(rows: slice) -> NDArray[Any]:
        return np.concatenate([end for view in widened(table[rows]) for end in (view.min(0), view.max(0))])

    columns = (
        np.concatenate(map_threads(extremes, row_chunks(len(table)))).reshape(-1, table.shape[1]).T.copy()
    )
    return np.array([columns.min(axis=1), columns.max(axis=1)])
