"""Remembers the depths of recent parts, which stay the same when a part is moved, copied or drilled."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.cpu.cavity.depths import Depths
from gpu_pipeline.cpu.cavity.lattice import Lattice
from gpu_pipeline.geometry.rings import Rings

_MOST_PARTS = 256


class KeptFields:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._fields: OrderedDict[bytes, Depths] = OrderedDict()

    def of(
        self,
        rings: Rings,
        heights: NDArray[np.float64],
        lattice: Lattice,
        recipe: object,
        make: Callable[[], Depths],
    ) -> Depths:
        """`heights` are those of the layers' cuts and boundaries. `recipe` is all else that counts."""
        if lattice.size * np.dtype(np.int16).itemsize > self._most_bytes:
            return make()
        key = hashlib.sha256(
            repr((recipe, lattice.pitch, lattice.step, lattice.floor, lattice.shape)).encode()
        )
        x, y = (rings.points[:, axis] - lattice.corner[axis] for axis in range(2))
        for array in (x, y, rings.ring_offsets, rings.layer_offsets, heights):
            key.update(np.ascontiguousarray(array).data)
        kept = self._fields.pop(key.digest(), None)
        field = self._fields[key.digest()] = make() if kept is None else kept
        while len(self._fields) > _MOST_PARTS or self._bytes > self._most_bytes:
            self._fields.popitem(last=False)
        return field

    def clear(self) -> None:
        self._fields.clear()

    @property
    def _bytes(self) -> int:
        return sum(field.nbytes for field in self._fields.values())
