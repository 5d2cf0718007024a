"""Recycles large arrays, because first touching fresh memory costs more than filling it."""

import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_SMALLEST_POOLED_BYTES = 1 << 19
_MOST_IDLE_BYTES = 384 << 20
# Sizes are rounded up to this many leading bits, so that a block serves arrays of nearly its size.
_SIZE_BITS = 4
# By size, those used longest ago first. Finalizers run at any moment on any thread, so a lock could deadlock.
# Each step on this is atomic instead, and the worst that a race can do is to free a block.
_idle: dict[int, list[NDArray[np.uint8]]] = {}


def pooled_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.empty`. The memory goes back to the pool when the last view of it is gone."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _SMALLEST_POOLED_BYTES:
        return np.empty(shape, dtype)
    block = _take_block(size)
    # Views of a view refer to the first array, so `lease` would die early. A memoryview breaks that chain.
    lease = np.frombuffer(block.data[:size], dtype)
    weakref.finalize(lease, _give_back, block).atexit = False
    return lease.reshape(shape)


def bytes_held(array: NDArray[Any]) -> int:
    """The size of the whole block that the array keeps alive, which may be far more than it shows."""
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
    size = rounded_up(size, _SIZE_BITS)
    try:
        # The newest block is the likeliest to be still in the processor's cache.
        return _idle[size].pop()
    except (KeyError, IndexError):
        return np.empty(size, np.uint8)


def _give_back(block: NDArray[np.uint8]) -> None:
    blocks = _idle[block.size] = _idle.pop(block.size, [])
    blocks.append(block)
    by_size = _idle.copy()
    excess = sum(size * len(blocks) for size, blocks in by_size.items()) - _MOST_IDLE_BYTES
    for size, blocks in by_size.items():
        if excess <= 0:
            break
        count = min(len(blocks), -(-excess // size))
        excess -= size * count
        del blocks[:count]


def rounded_up(size: int, leading_bits: int) -> int:
    size = int(size)
    step = 1 << max(0, size.bit_length() - leading_bits)
    return size + -size % step
