"""What a stack's flagged layers say: gaps that were bridged or left open, and checks of low confidence."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from app.wording import place_text
from gpu_pipeline import Fallback, Layer, LayerStack, toolkit


def low_confidence_reason(layer: Layer, checks: Iterable[LayerStack]) -> str | None:
    """Why a check of this layer is in doubt. None if the layer is flagged itself, which says more."""
    if layer.fallback:
        return None
    return next((one.fallbacks[layer.index].reason for one in checks if layer.index in one.fallbacks), None)


def low_confidence_layers(stack: LayerStack, checks: Iterable[LayerStack]) -> list[int]:
    return sorted({index for one in checks for index in one.fallbacks} - stack.fallbacks.keys())


def is_flagged(stack: LayerStack, firsts: NDArray[np.int64], lasts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which runs of layers hold a flagged one."""
    flagged = np.fromiter(stack.fallbacks, np.int64)
    return np.searchsorted(flagged, firsts) < np.searchsorted(flagged, lasts, "right")


def reason_with_place(fallback: Fallback) -> str:
    """Why a layer is flagged, and where the GPU gave up on it, if it did so in one place."""
    if fallback.spot is None:
        return fallback.reason
    return f"{fallback.reason} The place is {place_text(fallback.spot)}."


def widest_gaps(fallbacks: Mapping[int, Fallback]) -> dict[int, float]:
    """The widest bridged gap of each layer that has one."""
    return {
        index: float(np.hypot(*(found.bridges[:, 1] - found.bridges[:, 0]).T).max())
        for index, found in fallbacks.items()
        if len(found.bridges)
    }


def has_open_layers(fallbacks: Mapping[int, Fallback]) -> bool:
    """Whether any layer was open as it was cut, even if all its gaps were bridged."""
    return any(found.kind == "open" for found in fallbacks.values())


def layers_left_open(fallbacks: Mapping[int, Fallback]) -> list[int]:
    return [index for index, found in fallbacks.items() if toolkit.loses_contour(found)]
