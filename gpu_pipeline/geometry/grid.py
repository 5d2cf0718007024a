"""The integer grid: where it lies, and how lengths and meshes get onto it and back."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import ROWS_AS_ONE, map_threads, row_chunks, widened

# Differences of coordinates stay below this, so cross products fit 64 bits.
MAX_GRID_STEPS = 1 << 30
# Beyond this many steps from zero, float64 cannot tell one step from the next.
_FARTHEST_STEP = 1 << 52
# Floors that differ by whole steps, to within one part in this many, count as doing so exactly.
_FRACTIONS = 1 << 16

Triple = tuple[int, int, int]


@dataclass(frozen=True)
class Rounding:
    """Turns a vertex, takes the anchor from it, and rounds it to the nearest step."""

    orientation: tuple[tuple[float, ...], ...]
    anchor: tuple[float, ...]
    steps_per_mm: float
    wraps: bool = False
    """Whether a result may be negative or past 32 bits. It is then given modulo 2³²."""

    def rounded(self, vertices: NDArray[Any], shift: Triple = (0, 0, 0)) -> NDArray[np.int32]:
        """The vertices on the grid, less `shift` steps."""
        rounded = pooled_empty(vertices.shape, np.int32)

        def round_rows(rows: slice) -> None:
            self.round_into(rounded[rows], vertices[rows])
            if any(shift):
                rounded[rows] -= np.array(shift, np.int32)

        map_threads(round_rows, row_chunks(len(vertices)))
        return rounded

    def round_into(self, rounded: NDArray[np.int32], vertices: NDArray[Any]) -> None:
        """Rounds on the calling thread, straight into the given array."""
        axes, factors, anchors = self._terms
        given = vertices if axes is None else vertices.take(axes, axis=1)
        exact = pooled_empty(given.shape, np.float64)
        # Vertices that no face uses may be anything.
        with np.errstate(invalid="ignore", over="ignore"):
            for source, target in zip(widened(given), widened(exact), strict=True):
                width = source.shape[1]
                scaled = source if factors is None else np.multiply(source, factors[:width], out=target)
                np.subtract(scaled, anchors[:width], out=target)
            exact *= self.steps_per_mm
            if not self.wraps:
                np.add(exact, 0.5, out=rounded, casting="unsafe")
                return
            exact += 0.5
            # The cast goes through 64 bits, since a float too large for 32 would not wrap around.
            np.positive(np.floor(exact, out=exact), out=rounded, dtype=np.int64, casting="unsafe")

    @cached_property
    def _terms(self) -> tuple[NDArray[np.intp] | None, NDArray[np.float64] | None, NDArray[np.float64]]:
        """Each coordinate's axis in the mesh, its factor and its anchor. None stands for no change."""
        orientation = np.array(self.orientation)
        axes = np.abs(orientation).argmax(axis=1)
        factors = orientation[range(3), axes]
        return (
            None if axes.tolist() == [0, 1, 2] else axes,
            None if (factors == 1).all() else np.tile(factors, ROWS_AS_ONE),
            np.tile(self.anchor, ROWS_AS_ONE),
        )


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

    def from_mesh(self, points: NDArray[Any]) -> NDArray[np.float64]:
        """Points in the mesh's coordinates, as millimetres in those of the layers."""
        matrix = self.transform
        return points @ matrix[:3, :3].T + matrix[:3, 3]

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

    def from_mm(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """The grid point nearest to each (x, y), as whole floats."""
        return self.steps(points) - self.origin

    def to_mm2(self, doubled_areas: NDArray[Any]) -> NDArray[np.float64]:
        return doubled_areas / (2 * self._steps_per_mm**2)

    @cached_property
    def rounding(self) -> Rounding:
        """Rounds about the grid's own zero. It is quicker than `lasting_rounding`, but wrong below zero."""
        return Rounding(self.orientation, (*self.to_mm(np.zeros(2)).tolist(), self.floor), self._steps_per_mm)

    @cached_property
    def lasting_rounding(self) -> tuple[Rounding, Triple]:
        """A rounding that outlasts a move of the grid by whole steps, and the shift from it to the grid.

        A vertex halfway between two steps goes where float noise sends it, and that depends on the anchor.
        So meshes that abut must share an anchor, and one at the file's zero does not move when they do.
        """
        floor_steps, fraction = divmod(round(self.floor * self._steps_per_mm * _FRACTIONS), _FRACTIONS)
        anchor = 0.0, 0.0, fraction / _FRACTIONS / self._steps_per_mm
        x, y, z = np.array([*self.origin, floor_steps]).astype(np.int32).tolist()
        return Rounding(self.orientation, anchor, self._steps_per_mm, wraps=True), (x, y, z)

    @cached_property
    def _steps_per_mm(self) -> float:
        return float(1 / Decimal(repr(float(self.resolution))))


@dataclass(frozen=True, eq=False)
class GridMesh:
    vertices: NDArray[np.int32]
    faces: NDArray[np.uint32]
    grid: Grid


@dataclass(frozen=True)
class Placing:
    grid: Grid
    rounding: Rounding
    shift: Triple

    def rounded(self, vertices: NDArray[Any]) -> NDArray[np.int32]:
        return self.rounding.rounded(vertices, self.shift)
