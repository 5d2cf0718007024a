"""Rings in a screen's own integers, which both engines turn into the same runs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.geometry.rings import Rings

# With one more, 255 times a pixel's doubled area would not fit 32 bits.
_MOST_FINE_BITS = 11
_COORDINATE_BITS = 30
MOST_PIXELS = 1 << 29


@dataclass(frozen=True)
class Raster:
    """Pixels are numbered along the rows. Coordinates are fine steps, across and down from the top left."""

    width: int
    height: int
    margin: int
    """Black pixels before each row."""
    antialias: bool
    sign: int
    """1 if material begins at the edges that run down, and -1 if it ends there."""

    @property
    def fine_bits(self) -> int:
        """A pixel's side is two to this power of fine steps."""
        return min(_MOST_FINE_BITS, _COORDINATE_BITS - max(self.width, self.height).bit_length())

    @property
    def stride(self) -> int:
        return self.margin + self.width

    @property
    def size(self) -> int:
        return self.stride * self.height

    def fine_points(self, pixels: NDArray[np.float64]) -> NDArray[np.int32]:
        """From two rows, across and down. What rounding has left past the border goes onto it."""
        points = np.empty((pixels.shape[1], 2), np.int32)
        for axis, side in enumerate((self.width, self.height)):
            points[:, axis] = np.rint(pixels[axis] * (1 << self.fine_bits)).clip(0, side << self.fine_bits)
        return points

    def most_work(self, rings: Rings) -> tuple[Indices, Indices]:
        """For each layer, a close bound on its spans, and one on its steps."""
        if rings.ring_count == 0:
            return np.zeros(rings.layer_count, np.int64), np.full(rings.layer_count, 2)
        pixels = rings.points >> self.fine_bits
        crossed = np.abs(ends_of_edges(pixels, rings.ring_offsets) - pixels)
        columns, rows = (
            np.diff(
                offsets_of(np.add.reduceat(one, rings.ring_offsets[:-1], dtype=np.int64))[rings.layer_offsets]
            )
            for one in crossed.T
        )
        spans = rows + np.diff(rings.layer_point_offsets)
        return spans, 2 * spans + columns * self.antialias + 2


def ends_of_edges(points: NDArray[np.int32], ring_offsets: Indices) -> NDArray[np.int32]:
    ends = np.roll(points, -1, axis=0)
    ends[ring_offsets[1:] - 1] = points[ring_offsets[:-1]]
    return ends
