"""The buffers that the slab shaders work on. Making one is slow on some GPUs, so a scrub step makes none."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import wgpu
from numpy.typing import NDArray

from gpu_pipeline import toolkit
from viewer.rendering.renderer import PYGFX
from viewer.slabs.outlines import Slabs

STORAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_DST
# How much of one set of slabs stays on the device. Its other chunks are sent again for each picture.
RESIDENT_BYTES = 256 << 20
_LARGEST_BINDING = 128 << 20


@dataclass(frozen=True, eq=False)
class Chunk:
    table: Any
    points: Any
    stretches: Any
    slab_of_stretch: NDArray[np.uint32]
    run_offsets: NDArray[np.uint32]
    """Each stretch's first run, and then the number of runs."""
    most_edges: int
    is_resident: bool
    bind_groups: dict[Any, tuple[tuple[Any, ...], Any]]
    """By pipeline and depth map: the buffers that were bound last, and their bind group."""


class Store:
    def __init__(self, device: Any, queue: toolkit.DrawingQueue) -> None:
        self._device, self._queue = device, queue
        self._rooms: dict[str, Any] = {}
        self._resident: WeakKeyDictionary[Slabs, dict[int, Chunk]] = WeakKeyDictionary()
        self._transient_groups: dict[Any, tuple[tuple[Any, ...], Any]] = {}

    def chunk(self, slabs: Slabs, number: int) -> Chunk:
        """A chunk that is not resident is overwritten when the next one is asked for."""
        kept = self._resident.setdefault(slabs, {})
        if number in kept:
            return kept[number]
        points, stretches = slabs.chunk(number)
        kept_bytes = sum(one.table.size + one.points.size + one.stretches.size for one in kept.values())
        stays = not slabs.is_transient and kept_bytes < RESIDENT_BYTES
        arrays = {"table": slabs.table, "points": points, "stretches": stretches}
        with PYGFX:
            buffers = {name: self.sent(array, None if stays else name) for name, array in arrays.items()}
        run_count = stretches["first_run"][-1] + stretches["runs"][-1]
        chunk = Chunk(
            **buffers,
            slab_of_stretch=stretches["slab"].copy(),
            run_offsets=np.append(stretches["first_run"], run_count),
            most_edges=len(points) + int(run_count),
            is_resident=stays,
            bind_groups={} if stays else self._transient_groups,
        )
        if stays:
            kept[number] = chunk
        return chunk

    def sent(self, array: NDArray[Any], room: str | None = None) -> Any:
        """Uploads the array into the reused buffer named `room`, or else into a new one."""
        buffer = self.room(room, array.nbytes) if room else self._new(array.nbytes)
        self._queue.write(buffer, 0, array.reshape(-1).view(np.uint8))
        return buffer

    def room(self, name: str, size: int) -> Any:
        """The reused buffer of this name. One that is too small is replaced by one full of zeros."""
        if name not in self._rooms or self._rooms[name].size < size:
            self._rooms[name] = self._new(max(size, min(size // 8 * 12, _LARGEST_BINDING)))
        return self._rooms[name]

    def discard(self, name: str) -> None:
        self._rooms.pop(name, None)

    def _new(self, size: int) -> Any:
        return self._device.create_buffer(size=size, usage=STORAGE)
