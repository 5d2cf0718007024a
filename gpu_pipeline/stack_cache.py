"""Remembers recent slices, within a bound on memory."""

from collections import OrderedDict

from gpu_pipeline.mesh import Assembly
from gpu_pipeline.settings import Settings
from gpu_pipeline.stack import LayerStack

_MOST_STACKS = 16

Key = tuple[Assembly, Settings]


class StackCache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._stacks: OrderedDict[Key, LayerStack] = OrderedDict()

    def get(self, key: Key) -> LayerStack | None:
        if (stack := self._stacks.pop(key, None)) is not None:
            self._stacks[key] = stack
        return stack

    def put(self, key: Key, stack: LayerStack) -> None:
        self._stacks[key] = stack
        while self._stacks and (len(self._stacks) > _MOST_STACKS or self._bytes() > self._most_bytes):
            self._stacks.popitem(last=False)

    def clear(self) -> None:
        self._stacks.clear()

    def _bytes(self) -> int:
        """Of the stacks, and of the meshes that would be freed but for the cache."""
        *older, newest = (
            {id(mesh): mesh for mesh in model.meshes(negatives=True)} for model, _ in self._stacks
        )
        held = {key: mesh for meshes in older for key, mesh in meshes.items() if key not in newest}
        stacks = [part for stack in self._stacks.values() for part in (stack, *stack.checks.values())]
        return sum(2 * mesh.vertices.nbytes + mesh.faces.nbytes for mesh in held.values()) + sum(
            stack.points.nbytes + stack.ring_offsets.nbytes + stack.layer_offsets.nbytes for stack in stacks
        )
