"""The one rounding, from a mesh's coordinates to whole grid steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import ROWS_AS_ONE, map_threads, row_chunks, widened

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
