"""What lies at points of a sliced part, and how far it is through a wall."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.bores import Vectors, rims
from gpu_pipeline.geometry.edges import Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.locating import NO_RING, innermost
from gpu_pipeline.operations.void_sweeps import OUTSIDE
from gpu_pipeline.operations.voids import Voids

MATERIAL, PLATE = -2, -3

_RIM_POINTS = 8
# In radii. A wall that leans by 70° from square to the hole is still cleared.
_OVERRUNS = np.linspace(0, 3, 13)


@dataclass(frozen=True, eq=False)
class Sounder:
    """Points are in millimetres, in the coordinates of the layers."""

    job: Job
    grid: Grid
    voids: Voids
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]

    @property
    def bounds(self) -> Vectors:
        """(2, 3): around all layers."""
        return np.c_[self.grid.to_mm(self.voids.shapes.bounds), self.boundaries[[0, -1]]]

    def at(self, points: Vectors) -> Indices:
        """For points of any shape: a piece of void, `OUTSIDE`, `MATERIAL` or `PLATE`."""
        flat, (low, high), voids = points.reshape(-1, 3), self.bounds, self.voids
        found = np.where(flat[:, 2] < low[2], PLATE, OUTSIDE)
        within = np.flatnonzero(((flat >= low) & (flat < high)).all(axis=1))
        rings = innermost(
            voids.outlines,
            voids.shapes,
            np.arange(voids.outlines.ring_count),
            np.searchsorted(self.boundaries, flat[within, 2], "right") - 1,
            (self.grid.steps(flat[within, :2]) - self.grid.origin).astype(np.int64),
            self.job.cancel.raise_if_cancelled,
        )
        within, rings = within[rings != NO_RING], rings[rings != NO_RING]
        found[within] = np.where(voids.shapes.doubled_areas[rings] > 0, MATERIAL, rings)
        return found.reshape(points.shape[:-1])

    def cleared(self, ends: Vectors, directions: Vectors, radius: float) -> tuple[Vectors, Flags]:
        """Moves the ends of holes on until the wall is clear of their rims, but not into another wall.

        Also says which then lie wholly in the open, above the plate.
        """
        face = np.pad(rims(directions, _RIM_POINTS), ((0, 0), (0, 1), (0, 0))) * radius
        centres = ends[:, None] + directions[:, None] * (_OVERRUNS * radius)[:, None]
        found = self.at(centres[:, :, None] + face[:, None])
        is_clear = found != MATERIAL
        meets_another = (np.logical_or.accumulate(is_clear, axis=1) & ~is_clear).any(axis=2)
        scores = np.where(np.logical_or.accumulate(meets_another, axis=1), -1, is_clear.sum(axis=2))
        best = np.arange(len(ends)), scores.argmax(axis=1)
        return centres[best], (found[best] >= OUTSIDE).all(axis=1)
