"""The layers that are marked beside the slider."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit

FALLBACK = "cpu"
Strips = dict[str, NDArray[np.int64]]
"""By the name of their colour: rising layer indices."""


def strips_of(stack: LayerStack, checks: Mapping[str, LayerStack], empty_layers: bool) -> Strips:
    strips = {FALLBACK: np.fromiter(stack.fallbacks, int)}
    for kind in toolkit.ALL_CHECKS:
        if kind in checks:
            strips[kind] = np.flatnonzero(np.diff(checks[kind].layer_offsets))
        elif kind == toolkit.EMPTY and empty_layers:
            strips[kind] = np.array(stack.empty_layers, int)
    return strips
