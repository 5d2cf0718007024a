"""Sorts an assembly's meshes into sets whose boxes lie apart, so that each set can be cut as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.model.mesh import Assembly, Mesh

Meshes = tuple[Mesh, ...]

Boxes = NDArray[np.float64]
"""(n, 2, 3): the lowest and the highest corner of each."""

_FEW = 48
# A cut that leaves more than this share on one side is not worth making.
_WORST_SHARE = 0.85


@dataclass(frozen=True, eq=False)
class Grouping:
    """The union of `sets` and of `carved`, less `negative`."""

    sets: list[Meshes]
    carved: list[Grouping]
    """Assemblies within, that have something of their own taken away."""
    negative: Grouping | None

    @staticmethod
    def of(
        bodies: Sequence[Mesh | Assembly], negatives: Sequence[Mesh | Assembly] = (), gap: float = 0.0
    ) -> Grouping:
        """The boxes of the bodies in one set are at least `gap` apart."""
        parts = list(_flattened(bodies))
        return Grouping(
            _sets_apart([part for part in parts if isinstance(part, Mesh)], gap),
            [Grouping.of(part.bodies, part.negatives, gap) for part in parts if isinstance(part, Assembly)],
            Grouping.of(negatives) if negatives else None,
        )

    @property
    def parts(self) -> int:
        return len(self.sets) + len(self.carved)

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


def _sets_apart(meshes: Sequence[Mesh], gap: float) -> list[Meshes]:
    """The fill rule holds for each mesh by itself, so only those whose boxes lie apart are cut as one."""
    if len(meshes) < 2:
        return [(mesh,) for mesh in meshes]
    sets: dict[int, list[Mesh]] = {}
    boxes = np.array([one.bounds for one in meshes]) + np.array([[0], [gap]])
    for mesh, colour in zip(meshes, colours_apart(boxes).tolist(), strict=True):
        sets.setdefault(colour, []).append(mesh)
    return [tuple(one) for one in sets.values()]


def colours_apart(boxes: Boxes) -> Indices:
    """Each box gets the least number that no earlier one overlapping it has. Touching is no overlap."""
    # Each box with the clusters in which some earlier one overlaps it.
    crowded: dict[int, list[Indices]] = {}
    for cluster in _clusters(boxes, np.arange(len(boxes))):
        suspects = cluster
        if len(cluster) <= _FEW:
            suspects = cluster[np.tril(_overlap(boxes[cluster, None], boxes[cluster]), -1).any(axis=1)]
        for number in suspects.tolist():
            crowded.setdefault(number, []).append(cluster)
    colours = np.zeros(len(boxes), np.int64)
    for number in sorted(crowded):
        near = np.concatenate(crowded[number])
        near = near[near < number]
        taken = set(colours[near[_overlap(boxes[number], boxes[near])]].tolist())
        colours[number] = next(colour for colour in range(len(taken) + 1) if colour not in taken)
    return colours


def _overlap(a: Boxes, b: Boxes) -> NDArray[np.bool_]:
    return np.asarray(((a[..., 0, :] < b[..., 1, :]) & (b[..., 0, :] < a[..., 1, :])).all(axis=-1))


def _clusters(boxes: Boxes, numbers: Indices) -> Iterator[Indices]:
    """Sets of boxes, such that any two that overlap share one. A box across a cut goes to both sides."""
    if len(numbers) > _FEW:
        lows, highs = boxes[numbers, 0], boxes[numbers, 1]
        cuts = np.median(lows, axis=0)
        below, above = lows < cuts, (highs > cuts) | (lows >= cuts)
        sizes = np.maximum(below.sum(axis=0), above.sum(axis=0))
        if sizes[axis := sizes.argmin()] <= _WORST_SHARE * len(numbers):
            yield from _clusters(boxes, numbers[below[:, axis]])
            yield from _clusters(boxes, numbers[above[:, axis]])
            return
    yield numbers
