"""The common refinement of two stacks' layers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices

NO_LAYER = -1

# Boundaries are kept to nine decimals, so their differences are true to about this.
_NOISE_MM = 1e-8


@dataclass(frozen=True, eq=False)
class Slabs:
    """The spans of height in which neither stack changes."""

    boundaries: Floats
    layers: tuple[Indices, Indices]
    """For each stack, the layer that each slab lies in, or `NO_LAYER`."""
    coarser: Floats
    """The thickness of the thicker of those layers."""

    @staticmethod
    def of(first: Floats, second: Floats, round_off: float) -> Slabs:
        """Takes the stacks' boundaries. One of the first's within `round_off` of the second's is that one."""
        nearest = second[np.searchsorted((second[:-1] + second[1:]) / 2, first)]
        first = np.where(np.abs(first - nearest) <= round_off, nearest, first)
        boundaries = np.union1d(first, second)
        layers, thicknesses = [], []
        for own in (first, second):
            below = np.searchsorted(own, boundaries[:-1], "right") - 1
            layers.append(np.where(below < len(own) - 1, below, NO_LAYER))
            thicknesses.append(np.append(np.diff(own), 0)[layers[-1]])
        return Slabs(boundaries, (layers[0], layers[1]), np.maximum(*thicknesses))

    def __len__(self) -> int:
        return len(self.coarser)

    @property
    def z(self) -> Floats:
        return ((self.boundaries[:-1] + self.boundaries[1:]) / 2).round(10)

    @property
    def is_partial(self) -> Flags:
        """Which slabs are only part of a layer. Stair steps differ there."""
        return np.diff(self.boundaries) < self.coarser - _NOISE_MM

    @property
    def last_neighbours(self) -> Indices:
        """For each slab, the last that begins less than one layer above it. They never fall.

        Where the stacks have the same layers, that is the next slab.
        """
        own, tops = np.arange(len(self)), self.boundaries[1:]
        lasts = np.searchsorted(self.boundaries, tops + self.coarser - _NOISE_MM) - 1
        lasts = np.where(self.is_partial, np.maximum(lasts, own + 1), own + 1)
        return np.maximum.accumulate(lasts).clip(max=len(self) - 1)
