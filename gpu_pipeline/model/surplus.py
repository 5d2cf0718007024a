"""What only one of two stacks has."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.model.findings import Places
from gpu_pipeline.model.stack import LayerStack


@dataclass(frozen=True, eq=False, kw_only=True)
class Surplus:
    """One side of a comparison. A slab is a span of height in which neither stack changes."""

    stack: LayerStack
    """What only this side has, with a layer for each slab."""
    places: Places
    layers: NDArray[np.int64]
    """For each slab, this side's layer that it lies in, or -1."""
    tolerance: float
    """What is nowhere wider than this was dropped."""
