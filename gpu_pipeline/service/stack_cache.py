"""Remembers recent slices, within a bound on memory."""

from collections.abc import Sequence
from typing import NamedTuple

from gpu_pipeline.arrays.host_memory import bytes_held
from gpu_pipeline.model.findings import size_of
from gpu_pipeline.model.plate import Plate
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.mesh_outlines import PlacedMeshes
from gpu_pipeline.surface.survey import Survey

_MOST_STACKS = 16
# A ring has an offset, a layer, an area in steps and in mm², its shape as measured, and its nesting.
_RING_BYTES = 8 + 8 + 16 + 24 + 40
# A layer has two offsets, a cut height in steps and in mm, a boundary, an area, three costs and a state.
_LAYER_BYTES = 16 + 12 + 8 + 8 + 24 + 1
# What Python spends on the objects of one fallback, beside their arrays.
_FALLBACK_BYTES = 1024

Sizes = dict[int, int]
"""The bytes of objects, by their identity."""


class _CachedStack(NamedTuple):
    stack: LayerStack
    stack_bytes: int
    meshes: Sizes


class StackCache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._entries: dict[Plate, _CachedStack] = {}
        """The oldest first. An `OrderedDict` would hash every key again in each pass over it."""
        self.memo = Memo(most_bytes // 2)

    def get(self, key: Plate) -> LayerStack | None:
        if (entry := self._entries.pop(key, None)) is None:
            return None
        self._entries[key] = entry
        return entry.stack

    def put(self, key: Plate, stack: LayerStack, placements: Sequence[PlacedMeshes]) -> None:
        if not self._most_bytes:
            return
        in_use = _mesh_sizes(placements)
        stacks = filter(None, (stack, stack.part_layers, stack.support_layers, *stack.checks.values()))
        self._entries[key] = _CachedStack(stack, sum(map(_stack_bytes, stacks)), in_use)
        while self._entries and (len(self._entries) > _MOST_STACKS or self._bytes(in_use) > self._most_bytes):
            del self._entries[next(iter(self._entries))]

    def clear(self) -> None:
        self._entries.clear()
        self.memo.clear()

    def _bytes(self, in_use: Sizes) -> int:
        """The size of the stacks, and of the meshes that would be freed but for the cache."""
        entries = self._entries.values()
        held = {key: size for entry in entries for key, size in entry.meshes.items() if key not in in_use}
        return sum(held.values()) + sum(entry.stack_bytes for entry in entries)


def _stack_bytes(stack: LayerStack) -> int:
    """A stack's size, including what it works out on first use, after it is cached."""
    flagged = sum(_FALLBACK_BYTES + size_of(one) for one in stack.fallbacks.values())
    return (
        bytes_held(stack.points) + _RING_BYTES * len(stack.ring_offsets) + _LAYER_BYTES * len(stack) + flagged
    )


def _mesh_sizes(placements: Sequence[PlacedMeshes]) -> Sizes:
    """A stack keeps its meshes alive for its raw cut, which makes a rounded copy of each set."""
    sizes: Sizes = {}
    for mesh in (mesh for one in placements for mesh in one.meshes):
        # Moved copies share their faces, their original's vertices and its survey.
        surveyed = (
            part
            for one in mesh._lineage.found.copy().values()
            if isinstance(one, Survey)
            for part in one[:-1]
        )
        arrays = mesh.vertices, mesh.faces, mesh._lineage.original_vertices, *surveyed
        sizes |= {id(array): array.nbytes for array in arrays}
    for one in placements:
        joined_faces = sum(mesh.faces.nbytes for mesh in one.meshes) if one.meshes[1:] else 0
        sizes[id(one)] = sum(4 * mesh.vertices.size for mesh in one.meshes) + joined_faces
    return sizes
