"""Nesting on the grid, and the probe lines from which both engines find it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.arrays.threads import column_bounds
from gpu_pipeline.geometry.rings import RingTable


class RingShapes(NamedTuple):
    """The box and the area of each ring."""

    boxes: NDArray[np.int32]
    """(n, 2, 2): the lowest and the highest corner."""
    doubled_areas: NDArray[np.int64]

    def picked(self, numbers: Indices) -> RingShapes:
        return RingShapes(self.boxes.take(numbers, axis=0), self.doubled_areas[numbers])

    @property
    def bounds(self) -> NDArray[np.int64]:
        """(2, 2): the box around all, or zeros if there are none."""
        if len(self.boxes) == 0:
            return np.zeros((2, 2), np.int64)
        return column_bounds(self.boxes.reshape(-1, 2)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class RingTree:
    parents: NDArray[np.int32]
    depths: NDArray[np.int32]
    boxes: NDArray[np.int32]
    doubled_areas: NDArray[np.int64]
    fallbacks: dict[int, str] = field(default_factory=dict)

    @staticmethod
    def flat(boxes: NDArray[np.int32], doubled_areas: NDArray[np.int64]) -> RingTree:
        """A tree with no ring inside another, which is right for layers that have no hole."""
        return RingTree(
            np.full(len(boxes), -1, np.int32), np.zeros(len(boxes), np.int32), boxes, doubled_areas
        )

    def put(self, first_ring: int, part: RingTree) -> None:
        rows = slice(first_ring, first_ring + len(part.parents))
        self.parents[rows] = np.where(part.parents < 0, -1, part.parents + first_ring)
        self.depths[rows] = part.depths
        self.boxes[rows] = part.boxes
        self.doubled_areas[rows] = part.doubled_areas


@dataclass(frozen=True, eq=False)
class Probes:
    """In each layer that has a hole, a level line just above the lowest point of each ring."""

    heights: NDArray[np.int32]
    layer_offsets: Indices
    of_rings: Indices
    """Each ring's line, or -1."""

    @staticmethod
    def of(rings: RingTable, tree: RingTree) -> Probes:
        layers = rings.ring_layers
        probed = rings.layers_with(tree.doubled_areas < 0)[layers]
        keys = (layers[probed] << 32) + tree.boxes[probed, 0, 1].astype(np.int64) + (1 << 31)
        lines, numbers = np.unique(keys, return_inverse=True)
        of_rings = np.full(len(layers), -1)
        of_rings[probed] = numbers
        heights = ((lines & 0xFFFFFFFF) - (1 << 31)).astype(np.int32)
        return Probes(heights, np.searchsorted(lines >> 32, np.arange(rings.layer_count + 1)), of_rings)
