"""What a union took in each layer."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

UNKNOWN = -1
NAMES = ("segments", "crossings", "rounds")

Costs = NDArray[np.int64]
"""(3, layers): a row for each of `NAMES`."""


def unknown_costs(layer_count: int) -> Costs:
    return np.full((len(NAMES), layer_count), UNKNOWN, np.int64)


def total_costs(unions: Collection[Costs], engine: str) -> dict[str, NDArray[np.int64]]:
    """The costs of several unions of the same layers, by name. A part that is unknown makes its total so."""
    totals, *others = unions
    if others:
        each = np.stack(list(unions))
        totals = np.vstack([each[:, :2].sum(axis=0), each[:, 2].max(axis=0)])
        totals[(each == UNKNOWN).any(axis=0)] = UNKNOWN
    return {"segments": totals[0]} if engine == "cpu" else dict(zip(NAMES, totals, strict=True))
