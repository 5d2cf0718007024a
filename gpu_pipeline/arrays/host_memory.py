"""Recycles large arrays, because first touching fresh memory costs more than filling it."""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_SMALLEST_POOLED_BYTES = 1 << 19
_MOST_IDLE_BYTES = 384 << 20
# Finalizers run at any moment on any thread, so this is only touched through atomic deque operations.
_idle: deque[NDArray[np.uint8]] = deque()


def pooled_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.empty`. The memory goes back to the pool when the last view of it is gone."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _SMALLEST_POOLED_BYTES:
        return np.empty(shape, dtype)
    block = _take_block(size)
    # The memoryview stops numpy from pointing views past `lease`, straight at the block.
    lease = np.frombuffer(block.data[:size], dtype)
    weakref.finalize(lease, _give_back, block).atexit = False
    return lease.reshape(shape)


def bytes_held(array: NDArray[Any]) -> int:
    """Of the whole block that the array keeps alive, which may be far more than it shows."""
    owner: Any = array
    while (
        beneath := owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
    ) is not None:
        owner = beneath
    return max(array.nbytes, getattr(owner, "nbytes", 0))


def snug(array: NDArray[Any]) -> NDArray[Any]:
    """A copy if the array is a small part of its block, which it would keep from other use."""
    return array.copy() if 4 * array.nbytes < bytes_held(array) else array


def release_idle_memory() -> None:
    _idle.clear()


def _take_block(size: int) -> NDArray[np.uint8]:
    for _ in range(len(_idle)):
        if (block := _pop_oldest()) is None:
            break
        if size <= block.size <= size + size // 4:
            return block
        _idle.append(block)
    return np.empty(size, np.uint8)


def _give_back(block: NDArray[np.uint8]) -> None:
    _idle.append(block)
    while sum(idle.size for idle in _idle.copy()) > _MOST_IDLE_BYTES:
        _pop_oldest()


def _pop_oldest() -> NDArray[np.uint8] | None:
    try:
        return _idle.popleft()
    except IndexError:
        return None
