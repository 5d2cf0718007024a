"""Layers that are sound themselves, but whose checks are not: mostly those just above a flagged layer."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, LayerStack


def check_doubt(layer: Layer, checks: Iterable[LayerStack]) -> str | None:
    """Why a check of this layer is in doubt. None if the layer is flagged itself, which says more."""
    if layer.fallback:
        return None
    return next((one.fallbacks[layer.index].reason for one in checks if layer.index in one.fallbacks), None)


def doubted_layers(stack: LayerStack, checks: Iterable[LayerStack]) -> list[int]:
    return sorted({index for one in checks for index in one.fallbacks} - stack.fallbacks.keys())


def is_flagged(stack: LayerStack, firsts: NDArray[np.int64], lasts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which runs of layers hold a flagged one."""
    flagged = np.fromiter(stack.fallbacks, np.int64)
    return np.searchsorted(flagged, firsts) < np.searchsorted(flagged, lasts, "right")
