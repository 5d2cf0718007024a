"""The one rounding from the mesh's coordinates to integers, and the way back."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import map_threads, row_chunks, widened

# Differences of coordinates stay below this, so cross products fit 64 bits.
MAX_GRID_STEPS = 1 << 30
# Beyond this many steps from zero, float64 cannot tell one step from the next.
_FARTHEST_STEP = 1 << 52


@dataclass(frozen=True)
class Grid:
    resolution: float
    origin: tuple[int, int]
    """Where the grid's zero is, in steps from the file's. Grids of one resolution so line up."""
    floor: float
    """The height of the model's lowest point, before it is moved to zero."""
    orientation: tuple[tuple[float, ...], ...]

    @staticmethod
    def covering(
        bounds: NDArray[np.float64],
        floor: float,
        orientation: NDArray[np.float64],
        resolution: float,
        growth: float,
    ) -> Grid:
        """The finest grid that holds the oriented, finite `bounds`, with room to grow sideways."""
        extent = bounds[1] - bounds[0] + [2 * growth, 2 * growth, 0]
        # The slack is for the rounding of the two ends and of offsets.
        widest, farthest = float(extent.max()), float(np.abs(bounds).max())
        while widest / resolution > MAX_GRID_STEPS - 16 or farthest / resolution > _FARTHEST_STEP:
            resolution = float(Decimal(repr(float(resolution))).scaleb(1))
        x, y = np.floor(bounds[0, :2] / resolution).astype(np.int64).tolist()
        return Grid(resolution, (x, y), floor, tuple(map(tuple, orientation.tolist())))

    @property
    def transform(self) -> NDArray[np.float64]:
        matrix = np.eye(4)
        matrix[:3, :3] = self.orientation
        matrix[2, 3] = -self.floor
        return matrix

    def warnings(self, wanted_resolution: float) -> tuple[str, ...]:
        if self.resolution == wanted_resolution:
            return ()
        return (
            f"The model does not fit in {MAX_GRID_STEPS:,} grid steps of {wanted_resolution:g} mm, "
            f"so a coarser resolution of {self.resolution:g} mm was used.",
        )

    def steps(self, length: Any) -> Any:
        return np.floor(np.asarray(length) * self._steps_per_mm + 0.5)

    def to_mm(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """For points with two or three coordinates."""
        # Dividing by 10,000 gives the nearest float to a short decimal, which multiplying by 0.0001 does not.
        return (points + np.array([*self.origin, 0], float)[: points.shape[-1]]) / self._steps_per_mm

    def to_mm2(self, doubled_areas: NDArray[Any]) -> NDArray[np.float64]:
        return doubled_areas / (2 * self._steps_per_mm**2)

    def round_vertices(self, vertices: NDArray[Any]) -> NDArray[np.int32]:
        rounded = pooled_empty(vertices.shape, np.int32)
        orientation = np.array(self.orientation)
        sources = np.abs(orientation).argmax(axis=1)
        factors = orientation[range(3), sources]
        local_origin = np.array([*self.to_mm(np.zeros(2)), self.floor])
        steps_per_mm = self._steps_per_mm

        def round_rows(rows: slice) -> None:
            given = vertices[rows] if (sources == range(3)).all() else vertices[rows].take(sources, axis=1)
            exact = pooled_empty(given.shape, np.float64)
            # Vertices that no face uses may be anything.
            with np.errstate(invalid="ignore", over="ignore"):
                for source, target in zip(widened(given), widened(exact), strict=True):
                    repeats = source.shape[1] // 3
                    np.multiply(source, np.tile(factors, repeats), out=target)
                    target -= np.tile(local_origin, repeats)
                exact *= steps_per_mm
                exact += 0.5
                np.floor(exact, out=rounded[rows], casting="unsafe")

        map_threads(round_rows, row_chunks(len(vertices)))
        return rounded

    @cached_property
    def _steps_per_mm(self) -> float:
        return float(1 / Decimal(repr(float(self.resolution))))
