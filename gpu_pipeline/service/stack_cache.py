"""Remembers recent slices, within a bound on memory."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.model.mesh import Assembly, Mesh
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import LayerStack

_MOST_STACKS = 16

Key = tuple[Assembly, Settings]
Sizes = dict[int, int]
"""The bytes of arrays, by their identity."""


class StackCache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._entries: OrderedDict[Key, tuple[LayerStack, Sizes]] = OrderedDict()

    def get(self, key: Key) -> LayerStack | None:
        if (entry := self._entries.pop(key, None)) is None:
            return None
        self._entries[key] = entry
        return entry[0]

    def put(self, key: Key, stack: LayerStack, rounded: Sequence[GridMesh]) -> None:
        """A stack keeps its meshes alive, rounded ones too, for the sake of its raw cut."""
        meshes: list[Mesh | GridMesh] = [*key[0].meshes(negatives=True), *rounded]
        arrays: list[NDArray[Any]] = [array for mesh in meshes for array in (mesh.vertices, mesh.faces)]
        in_use = {id(array): array.nbytes for array in arrays}
        self._entries[key] = stack, in_use
        while self._entries and (len(self._entries) > _MOST_STACKS or self._bytes(in_use) > self._most_bytes):
            self._entries.popitem(last=False)

    def clear(self) -> None:
        self._entries.clear()

    def _bytes(self, in_use: Sizes) -> int:
        """Of the stacks, and of the meshes that would be freed but for the cache."""
        held = {
            key: size
            for _, sizes in self._entries.values()
            for key, size in sizes.items()
            if key not in in_use
        }
        stacks = [part for stack, _ in self._entries.values() for part in (stack, *stack.checks.values())]
        return sum(held.values()) + sum(
            stack.points.nbytes + stack.ring_offsets.nbytes + stack.layer_offsets.nbytes for stack in stacks
        )
