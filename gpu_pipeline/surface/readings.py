"""The places where an open mesh allows two readings, and which was taken."""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.surface.faults import Faults
from gpu_pipeline.surface.grouping import Array


@dataclass(frozen=True, eq=False)
class Readings:
    points: Array
    """Of all rims, one after another."""
    offsets: Array
    centres: Array
    """By rim."""
    joined: Array
    """(2, n): matching rims that are the ends of a missing band."""
    capped: Array
    """(2, n): those that are two holes."""
    backs: Array
    """(1, n): for each boss, a rim of its hidden back."""

    @staticmethod
    def of(faults: Faults) -> "Readings":
        holes, rims, twins = faults.holes, faults.holes.rims, faults.twins
        capped = twins.capped[:, faults.is_in_solid[holes.hole_of_rim[twins.capped]].all(axis=0)]
        backs = holes.first_rims[np.newaxis, faults.is_back]
        return Readings(rims.points, rims.offsets, rims.centres, twins.joined, capped, backs)
