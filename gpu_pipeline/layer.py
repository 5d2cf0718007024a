"""A cheap view of one layer of a stack."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.findings import Fallback
from gpu_pipeline.ragged import cyclic_next

if TYPE_CHECKING:
    from gpu_pipeline.stack import LayerStack


@dataclass(frozen=True, eq=False)
class Polygon:
    """One connected piece of material."""

    outer: NDArray[np.float64]
    holes: tuple[NDArray[np.float64], ...]
    area: float
    """mm², with the holes taken away."""


@dataclass(frozen=True)
class Layer:
    stack: LayerStack
    index: int

    @property
    def z(self) -> float:
        """The height of the cut."""
        return float(self.stack.z[self.index])

    @property
    def top(self) -> float:
        return float(self.stack.boundaries[self.index + 1])

    @property
    def rings(self) -> list[NDArray[np.float64]]:
        """(n, 2) each, in millimetres: outers counter-clockwise, holes clockwise, no closing point."""
        offsets = self.stack.ring_offsets[self._ring_numbers.start : self._ring_numbers.stop + 1]
        points = self.stack.to_mm(self.stack.points[offsets[0] : offsets[-1]])
        return np.split(points, offsets[1:-1] - offsets[0]) if len(points) else []

    @property
    def polygons(self) -> list[Polygon]:
        """The rings grouped into outers with their holes. The first use computes the stack's nesting."""
        rings, numbers = self.rings, self._ring_numbers
        areas = self.stack.ring_areas[numbers]
        members: dict[int, list[int]] = {int(outer): [] for outer in np.flatnonzero(areas > 0)}
        for hole in np.flatnonzero(areas < 0):
            members[self.stack.nesting.parents[numbers.start + hole] - numbers.start].append(int(hole))
        return [
            Polygon(rings[outer], tuple(rings[hole] for hole in holes), float(areas[[outer, *holes]].sum()))
            for outer, holes in members.items()
        ]

    @property
    def area(self) -> float:
        return float(self.stack.areas[self.index])

    @property
    def perimeter(self) -> float:
        rings = self.stack._rings.layer(self.index)
        edges = rings.points.take(cyclic_next(rings.ring_offsets), axis=0) - rings.points
        return float(np.hypot(*edges.T).sum()) * self.stack.resolution

    @property
    def outers(self) -> int:
        return int(np.count_nonzero(self.stack.ring_areas[self._ring_numbers] > 0))

    @property
    def holes(self) -> int:
        return int(np.count_nonzero(self.stack.ring_areas[self._ring_numbers] < 0))

    @property
    def fallback(self) -> Fallback | None:
        """What is wrong with this layer in particular."""
        return self.stack.fallbacks.get(self.index)

    @property
    def source(self) -> str:
        """gpu or cpu."""
        return "cpu" if self.fallback or self.stack.engine == "cpu" else "gpu"

    @property
    def reason(self) -> str | None:
        """Why the layer needed the CPU, be it for its own sake or because the whole slice did."""
        return self.fallback.reason if self.fallback else self.stack.reason

    @property
    def _ring_numbers(self) -> slice:
        return slice(*self.stack.layer_offsets[self.index : self.index + 2].tolist())

    def __repr__(self) -> str:
        return f"<Layer {self.index} at z={self.z:g}: {self.area:g} mm², {self.source}>"
