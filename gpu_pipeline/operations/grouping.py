"""Sorts an assembly's meshes into groups that can be cut as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gpu_pipeline.geometry.boxes import colours_apart
from gpu_pipeline.model.mesh import Assembly, Mesh

Meshes = tuple[Mesh, ...]


@dataclass(frozen=True, eq=False)
class Grouping:
    """The union of `groups` and of `carved`, less `negative`."""

    groups: list[Meshes]
    carved: list[Grouping]
    """Assemblies within, that have something of their own taken away."""
    negative: Grouping | None

    @staticmethod
    def of(bodies: Sequence[Mesh | Assembly], negatives: Sequence[Mesh | Assembly] = ()) -> Grouping:
        parts = list(_flattened(bodies))
        return Grouping(
            _groups_apart([part for part in parts if isinstance(part, Mesh)]),
            [Grouping.of(part.bodies, part.negatives) for part in parts if isinstance(part, Assembly)],
            Grouping.of(negatives) if negatives else None,
        )

    @property
    def parts(self) -> int:
        return len(self.groups) + len(self.carved)

    def walk(self) -> Iterator[Grouping]:
        yield self
        for inner in (*self.carved, *([self.negative] if self.negative else [])):
            yield from inner.walk()


def _flattened(parts: Sequence[Mesh | Assembly]) -> Iterator[Mesh | Assembly]:
    for part in parts:
        if isinstance(part, Mesh) or part.negatives:
            yield part
        else:
            yield from _flattened(part.bodies)


def _groups_apart(meshes: Sequence[Mesh]) -> list[Meshes]:
    """The fill rule holds for each mesh by itself, so only those whose boxes lie apart are cut as one."""
    if len(meshes) < 2:
        return [(mesh,) for mesh in meshes]
    groups: dict[int, list[Mesh]] = {}
    for mesh, colour in zip(
        meshes, colours_apart(np.array([one.bounds for one in meshes])).tolist(), strict=True
    ):
        groups.setdefault(colour, []).append(mesh)
    return [tuple(group) for group in groups.values()]
