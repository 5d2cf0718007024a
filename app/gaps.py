"""What became of the gaps in a stack's open layers."""

from collections.abc import Mapping

import numpy as np

from gpu_pipeline import Fallback, toolkit


def widest_gaps(fallbacks: Mapping[int, Fallback]) -> dict[int, float]:
    """By layer, for those that were bridged."""
    return {
        index: float(np.hypot(*(found.bridges[:, 1] - found.bridges[:, 0]).T).max())
        for index, found in fallbacks.items()
        if len(found.bridges)
    }


def has_open_layers(fallbacks: Mapping[int, Fallback]) -> bool:
    """Whether any was open as it was cut, even if all its gaps were bridged."""
    return any(found.kind == "open" for found in fallbacks.values())


def layers_left_open(fallbacks: Mapping[int, Fallback]) -> list[int]:
    return [index for index, found in fallbacks.items() if toolkit.loses_contour(found)]
