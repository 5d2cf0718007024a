"""Divides rings into the parts that gaps on the bed keep apart."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, rising_order


def separate_parts(boxes: NDArray[np.int32], gap: float, least_width: float = 0) -> list[Indices]:
    """The rising numbers of these boxes, in groups that wider gaps divide, if wide enough."""
    sides = boxes.reshape(-1, 4).T.copy()
    groups, waiting = [], [np.arange(len(boxes))] if len(boxes) else []
    while waiting:
        members = waiting.pop()
        own = sides.take(members, axis=1)
        if (own[2:].max(axis=1) - own[:2].min(axis=1)).min() < least_width:
            continue
        for axis in range(2):
            # There is a gap wherever as many boxes have ended as have begun.
            lows, highs = np.sort(own[axis]), np.sort(own[2 + axis])
            if len(cuts := np.flatnonzero(lows[1:] - highs[:-1] > gap) + 1):
                waiting += np.split(
                    members[rising_order(np.searchsorted(lows[cuts], own[axis], "right"))], cuts
                )
                break
        else:
            groups.append(members)
    return groups
