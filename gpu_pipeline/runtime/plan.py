"""Names for buffers, and the frozen plan that says which of them a kernel binds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gpu_pipeline.runtime.errors import PlanError
from gpu_pipeline.runtime.wgsl import WgslSource

EXTENT_SOURCE = WgslSource(["runtime/extent.wgsl"])
EXTENT = EXTENT_SOURCE.dtype("Extent")
WORKGROUP, TILE, GROUPS_PER_ROW = map(EXTENT_SOURCE.constant, ("WORKGROUP", "TILE", "GROUPS_PER_ROW"))

# What every WebGPU adapter offers, and so all that a kernel may ask for.
PORTABLE_LIMITS = {
    "max-storage-buffers-per-shader-stage": 8,
    "max-uniform-buffers-per-shader-stage": 12,
    "max-compute-invocations-per-workgroup": 256,
    "max-compute-workgroup-storage-size": 16384,
    "max-compute-workgroups-per-dimension": 65535,
    "max-storage-buffer-binding-size": 128 << 20,
    "max-buffer-size": 256 << 20,
}


@dataclass(frozen=True, eq=False)
class Count:
    """A number of items, set by the host or by a scan. Kernels bind it as a uniform `Extent`."""

    name: str
    slot: int = field(default_factory=lambda: len(COUNTS), init=False)
    dtype = EXTENT

    def __post_init__(self) -> None:
        COUNTS.append(self)


COUNTS: list[Count] = []
RECEIPT = Count("receipt")
"""Counts nothing. It is the first row of the table, in which the device proves that it did the work."""


@dataclass(frozen=True, eq=False)
class Array:
    """A storage buffer with one element for every `items_per_element` of its count, and one to spare."""

    name: str
    dtype: np.dtype[Any]
    count: Count
    items_per_element: int = 1
    shares: Array | None = None
    """An array whose buffer this one uses. No kernel may bind one while the other's contents matter."""

    @cached_property
    def owner(self) -> Array:
        return self.shares or self

    def bytes_for(self, items: int) -> int:
        return (-(-items // self.items_per_element) + 1) * self.dtype.itemsize

    def items_in(self, size: int) -> int:
        return (size // self.dtype.itemsize - 1) * self.items_per_element


@dataclass(frozen=True, eq=False)
class Parameters:
    """A uniform record, with fixed values or else with values that each recording gives."""

    name: str
    dtype: np.dtype[Any]
    fixed: Mapping[str, int] | None = None


@dataclass(frozen=True, eq=False)
class AllExtents:
    """Every count at once, for the kernels that set them."""

    name: str = "extents"
    dtype = EXTENT


Resource = Count | Array | Parameters | AllExtents
Bound = Resource | tuple[str, Resource]
"""A resource under its own name, or under the name that the shader has for it."""


@dataclass(frozen=True, eq=False)
class Kernel:
    path: str
    over: Count | None
    """One thread for each item, or with `by_tile` one workgroup for each tile. None is a single workgroup."""
    reads: Sequence[Bound] = ()
    writes: Sequence[Bound] = ()
    by_tile: bool = False
    prelude: str | None = None
    """A file that goes before the kernel's own, to make a generic kernel specific."""
    publishes: tuple[Count, ...] = ()
    """The counts that it sets."""
    most_groups: int | None = None
    """For a kernel that shares its tiles among however many workgroups it gets."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "reads", tuple(map(_named, self.reads)))
        object.__setattr__(self, "writes", tuple(map(_named, self.writes)))

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return (self.prelude, self.path) if self.prelude else (self.path,)

    @cached_property
    def resources(self) -> dict[str, Resource]:
        return dict(map(_named, (*self.reads, *self.writes)))

    @cached_property
    def arrays(self) -> tuple[Array, ...]:
        return tuple(one for one in self.resources.values() if isinstance(one, Array))

    def rebound(self, **resources: Resource) -> Kernel:
        def swap(bounds: Sequence[Bound]) -> list[Bound]:
            return [(name, resources.get(name, resource)) for name, resource in map(_named, bounds)]

        return replace(self, reads=swap(self.reads), writes=swap(self.writes))


def check_plan(kernel: Kernel, shader: WgslSource, limits: Mapping[str, int]) -> None:
    def refuse(problem: str) -> None:
        raise PlanError(f"Kernel {kernel.path}: {problem}.")

    planned = [
        (name, one, "read" if isinstance(one, Array) else "uniform")
        for name, one in map(_named, kernel.reads)
    ]
    planned += [(name, one, "read_write") for name, one in map(_named, kernel.writes)]
    declared = {binding.name: binding for binding in shader.bindings}
    uses = Counter(name for name, _, _ in planned)
    for name in sorted(declared.keys() | uses.keys()):
        if name not in declared:
            refuse(f"binding {name} is planned but not in the shader")
        if uses[name] != 1:
            refuse(f"binding {name} is planned {uses[name]} times")
        if [other.number for other in declared.values()].count(declared[name].number) > 1:
            refuse(f"binding {name} shares its number with another")
    for name, resource, access in planned:
        binding, size = declared[name], resource.dtype.itemsize
        if binding.access != access:
            refuse(f"binding {name} is {binding.access} in the shader but {access} in the plan")
        if binding.element_size != size:
            refuse(
                f"binding {name} has elements of {binding.element_size} bytes in the shader "
                f"but {size} in the plan"
            )
        if access == "read_write" and sum(other is resource for _, other, _ in planned) > 1:
            refuse(f"binding {name} writes a buffer that is bound twice")
    if kernel.over is not None and not kernel.by_tile and shader.workgroup_size != WORKGROUP:
        refuse(f"its workgroup has {shader.workgroup_size} threads but its dispatch assumes {WORKGROUP}")
    uniforms = sum(access == "uniform" for _, _, access in planned)
    needs = {
        "max-storage-buffers-per-shader-stage": len(planned) - uniforms,
        "max-uniform-buffers-per-shader-stage": uniforms,
        "max-compute-invocations-per-workgroup": shader.workgroup_size,
        "max-compute-workgroup-storage-size": shader.workgroup_bytes,
    }
    for limit, need in needs.items():
        if need > limits[limit]:
            refuse(f"it needs {need} for {limit}, where the limit is {limits[limit]}")


def dispatch_size(count: int, items_per_group: int) -> tuple[int, int, int]:
    groups = -(-count // items_per_group)
    return min(groups, GROUPS_PER_ROW), -(-groups // GROUPS_PER_ROW), 1


def _named(bound: Bound) -> tuple[str, Resource]:
    return bound if isinstance(bound, tuple) else (bound.name, bound)
