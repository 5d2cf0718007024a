"""Layers that are given as pixels, as a printer's file holds them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Floats, Indices
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.masks import Screen
from gpu_pipeline.model.settings import Settings, settings_in

Bytes = NDArray[np.uint8]
MAX_RUNS = 16_000_000
"""In one layer."""
MASK_SETTINGS = ("engine", "adapter", "resolution", "check", "check_kinds", *settings_in("checks"))
"""The settings that apply to layers that are finished."""


class Runs(NamedTuple):
    """The pixels of consecutive layers. Runs pass over the ends of rows, but not over those of layers."""

    lengths: Indices
    """None is zero."""
    greys: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class StoredMasks:
    screen: Screen
    boundaries: Floats
    """Layer i lies between heights i and i + 1 of these."""
    weights: Indices
    """For each layer, its bytes, or as many bytes of runs as take equally long to read if that is more."""
    code: str
    """Either "png", or one of the run codes in `cpu/masks/run_decoding.py`."""
    layer: Callable[[int], Bytes]
    """A layer's bytes in that code. Any thread may call it. It raises an `InputError` for a damaged layer."""

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def pixel(self) -> float:
        """The longer side of a pixel, by which the checks judge what prints."""
        return max(self.screen.pitch)

    def first(self, count: int) -> StoredMasks:
        return replace(self, boundaries=self.boundaries[: count + 1], weights=self.weights[:count])


def settings_for(masks: StoredMasks, asked: Settings) -> Settings:
    """The masks' layers and pixel, with the engine, the grid and the checks that are asked for."""
    thicknesses = np.diff(masks.boundaries).round(9)
    return Settings(
        layer_height=float(thicknesses.max()),
        boundaries=tuple(masks.boundaries.tolist()) if np.ptp(thicknesses) else None,
        resin=True,
        pixel=masks.pixel,
        **{name: getattr(asked, name) for name in MASK_SETTINGS},
    )


def damaged_layer(index: int, fault: str) -> InputError:
    return InputError(f"Layer {index + 1:,} is damaged: {fault}. Copy or slice the file again.")


def too_many_runs(index: int) -> InputError:
    return InputError(f"Layer {index + 1:,} is past the limit of {MAX_RUNS:,} runs of pixels in a layer.")
