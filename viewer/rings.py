"""Closed, level outlines to be filled or stroked."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, Polygon
from viewer.paths import Paths


@dataclass(frozen=True, eq=False)
class Rings:
    points: NDArray[Any]
    """(n, 2). A point is at `zero + step × point` millimetres, so a stack's own array will do."""
    offsets: NDArray[np.int64]
    zero: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    step: float = 1.0

    @staticmethod
    def of_layer(layer: Layer) -> Rings:
        stack = layer.stack
        first, stop = stack.layer_offsets[layer.index : layer.index + 2].tolist()
        offsets = stack.ring_offsets[first : stop + 1]
        points = stack.points[offsets[0] : offsets[-1]]
        return Rings(points, offsets - offsets[0], stack.to_mm(np.zeros(2)), stack.resolution)

    @staticmethod
    def of_polygon(polygon: Polygon) -> Rings:
        paths = Paths.open([polygon.outer, *polygon.holes])
        return Rings(paths.points, paths.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def in_mm(self) -> NDArray[np.float64]:
        return self.zero + self.step * self.points

    def only(self, wanted: NDArray[np.bool_]) -> Rings:
        if wanted.all():
            return self
        sizes = np.diff(self.offsets)
        points = self.points.compress(np.repeat(wanted, sizes), axis=0)
        return replace(self, points=points, offsets=np.append(0, np.cumsum(sizes[wanted])))

    def clamped(self, low: NDArray[np.float64], high: NDArray[np.float64]) -> Rings:
        paths = Paths(self.in_mm(), self.offsets).closed().clamped(low, high)
        return Rings(paths.points, paths.offsets)
