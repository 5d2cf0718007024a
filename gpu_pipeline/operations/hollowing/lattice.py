"""The nodes at which distances are measured.

Distances are to the layers' rings, since voxels would lose what passes between the nodes. A distance D has a
slope of at most 1, and bends upwards by at most 1 / D. So with a pitch h and a wall w, the wall errs by:

    interpolating round a notch    −h² / 4w
    interpolating across a ridge   +h / 2, or +h / √2 in a narrow tube
    floors and roofs               ± half a measured layer
    the CPU's samples              −(1.5 h)² / 8w − 0.04 h
"""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.ring_tree import RingShapes

LEAST_WIDTH = 1.0
"""In millimetres. A cavity is left solid unless a ball this wide fits in it somewhere."""

_WIDEST_PITCH = 0.4


@dataclass(frozen=True)
class Lattice:
    """A cubic lattice whose outermost nodes lie outside the solid. Nodes at one height are a level."""

    pitch: float
    """In millimetres."""
    step: int
    """The pitch in grid steps."""
    corner: tuple[int, int]
    """The first node, on the grid."""
    floor: float
    """The height of the first level."""
    shape: tuple[int, int, int]
    """Levels, rows and columns."""

    @staticmethod
    def around(
        box: NDArray[np.int64], low: float, high: float, pitch: float, resolution: float, anchor: float
    ) -> Lattice:
        """The lattice around a box between two heights. Levels lie whole pitches from `anchor`."""
        step = round(pitch / resolution)
        x, y = (box[0] - step - step // 2).tolist()
        columns, rows = ((box[1] - (x, y)) // step + 3).tolist()
        floor = anchor + pitch * ((low - anchor) // pitch - 1)
        return Lattice(pitch, step, (x, y), floor, (int((high - floor) // pitch) + 3, rows, columns))

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    def levels_at(self, heights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Heights counted in levels, rounded so that a layer that lies on a level does so exactly."""
        return np.round((heights - self.floor) / self.pitch, 6)


def pitch_for(wall: float) -> float:
    """At a pointed notch the lattice thins the wall by about pitch² / (2 wall). That is kept to 0.04 mm."""
    return min(_WIDEST_PITCH, sqrt(0.08 * wall), wall / 2)


@dataclass(frozen=True, eq=False)
class LatticePart:
    """Some of a solid's rings, with a lattice of their own."""

    rings: RingSet
    shapes: RingShapes
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]
    lattice: Lattice
    wall: float
    """In pitches."""
    progress: int
    """What measuring the part counts for in the progress, in layers."""

    @property
    def core(self) -> float:
        """How many pitches deep a cavity must be somewhere."""
        return LEAST_WIDTH / 2 / self.lattice.pitch
