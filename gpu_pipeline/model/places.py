"""What a check flags, joined from layer to layer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Places:
    """One row for each place, in no particular order. Lengths are millimetres, as in the layers' rings."""

    of_rings: NDArray[np.int64]
    """The place of each ring of the flagged stack."""
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]
    worsts: NDArray[np.int64]
    """The layer in which it has the most area."""
    areas: NDArray[np.float64]
    """Summed over its layers."""
    volumes: NDArray[np.float64]
    points: NDArray[np.float64]
    """(n, 3): inside its largest piece in the worst layer."""
    boxes: NDArray[np.float64]
    """(n, 2, 2): around all of it in the worst layer."""
    spans: NDArray[np.float64]
    """The longest way between the supports of a bridge. NaN for anything else."""
    is_neck: NDArray[np.bool_]
    engine: str
    reason: str | None
    """Why that is not the engine that was asked for."""

    def __len__(self) -> int:
        return len(self.firsts)
