"""The gaps that keep a layer's open chains from closing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from viewer.paths import Paths

_MOST_CHAINS = 200
# A chain that is not this many times as long as the line between its ends would enclose next to nothing.
_LEAST_DETOUR = 1.2
_DASHES = 9


def open_gaps(chains: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """(n, 2, 2): from each end to the nearest other one. That may be its own chain's, if the chain bends."""
    if not chains:
        return np.empty((0, 2, 2))
    ends = np.array([(chain[0], chain[-1]) for chain in chains]).reshape(-1, 2)
    pairs = set()
    for number, chain in enumerate(chains[:_MOST_CHAINS]):
        length = np.hypot(*np.diff(chain, axis=0).T).sum()
        may_close = len(chains) == 1 or length > _LEAST_DETOUR * np.hypot(*(chain[-1] - chain[0]))
        own = [2 * number, 2 * number + 1]
        for end in own:
            distances = np.hypot(*(ends - ends[end]).T)
            distances[end if may_close else own] = np.inf
            nearest = int(distances.argmin())
            pairs.add((min(end, nearest), max(end, nearest)))
    return ends[np.array(sorted(pairs))]


def dashed(gaps: NDArray[np.float64]) -> Paths:
    """So that a gap left open is not taken for a bridge."""
    points = np.linspace(gaps[:, 0], gaps[:, 1], 2 * _DASHES, axis=1)
    return Paths.of_rows(points.reshape(-1, 2, 2))
