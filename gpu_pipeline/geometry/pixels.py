"""Rings in a screen's own integers, which both engines turn into the same runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next_values
from gpu_pipeline.geometry.rings import Rings

# With one more bit, 255 times a pixel's doubled area would not fit 32 bits.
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
    grey_bits: int = 8
    """How many of a grey's 8 bits are kept."""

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

    @cached_property
    def shown(self) -> NDArray[np.uint8]:
        """What each grey from 0 to 255 becomes: its level, spread again from black to white."""
        levels, white = np.arange(256) >> 8 - self.grey_bits, (1 << self.grey_bits) - 1
        return (levels * (255 // white) + (levels > 0) * (255 % white)).astype(np.uint8)


@dataclass(frozen=True)
class PlacedLayers:
    """Layers in fine steps, with what can be told of each without rasterising it."""

    layers: range
    rings: Rings
    spans: Indices
    """For each layer, a close upper bound on the number of its spans."""
    steps: Indices
    """For each layer, a close upper bound on the number of its steps, and so of its runs."""
    doubled_areas: Indices

    @staticmethod
    def of(
        layers: range, rings: Rings, pixels: Sequence[NDArray[np.float64]], raster: Raster
    ) -> PlacedLayers:
        """`pixels` are the rings' points across, and down. What is rounded past the border goes onto it."""
        bits, starts = raster.fine_bits, rings.ring_offsets[:-1]

        def by_layer(values: NDArray[Any]) -> Indices:
            return rings.sum_by_layer(np.add.reduceat(values, starts, dtype=np.int64))

        x, y = (
            np.rint(along * (1 << bits)).astype(np.int32).clip(0, side << bits)
            for along, side in zip(pixels, (raster.width, raster.height), strict=True)
        )
        next_x, next_y = (cyclic_next_values(along, rings.ring_offsets) for along in (x, y))
        # The device adds two spans to each layer, for its first and last pixel.
        spans = by_layer(np.abs((next_y >> bits) - (y >> bits))) + np.diff(rings.layer_point_offsets) + 2
        steps = by_layer(np.abs((next_x >> bits) - (x >> bits))) + 2 * spans
        areas = raster.sign * by_layer(np.multiply(x + next_x, y - next_y, dtype=np.int64))
        fine = Rings(np.column_stack([x, y]), rings.ring_offsets, rings.layer_offsets)
        return PlacedLayers(layers, fine, spans, steps, areas)

    def part(self, start: int, stop: int) -> PlacedLayers:
        rows, rings = slice(start, stop), self.rings.layers(start, stop)
        return PlacedLayers(
            self.layers[rows], rings, self.spans[rows], self.steps[rows], self.doubled_areas[rows]
        )

    def could_light(self, lit: Indices, raster: Raster) -> NDArray[np.bool_]:
        """Whether these sums of all pixels agree with the areas. Only pixels on the outline can be off."""
        fine = 1 << raster.fine_bits
        slack = (256 >> raster.grey_bits) + 2 * 255 / fine if raster.antialias else 255
        return np.abs(lit - self.doubled_areas * (255 / (2 * fine**2))) <= slack * self.steps
