"""Finds where segments crowd most."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.rings import Segments

_MOST_SEGMENTS = 256
_SQUARES_KEPT = 24
_QUARTERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])


def densest_spot(segments: Segments, box: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """A grid point at which the segments that meet the box crowd most. None if there are none.

    It may lie outside the box, since a narrow bundle is as dense in the next box as where it converges.
    Squares are quartered again and again, and those that the most segments meet are kept.
    """
    middle, reach = box.mean(axis=0), (box[1] - box[0]) / 2
    ends = segments - middle
    ends = ends[_meet(ends, np.zeros((1, 2)), reach)[0]]
    if len(ends) == 0:
        return None
    if len(ends) > _MOST_SEGMENTS:
        # Sorted first, so that the sample does not depend on the order of the faces.
        order = np.lexsort(ends.reshape(-1, 4).T)
        ends = ends[np.random.default_rng(0).choice(order, _MOST_SEGMENTS, replace=False)]
    half = 2 ** np.ceil(np.log2(np.abs(ends).max() + 1))
    # The last squares are one step wide, with a grid point in the middle of each.
    centres = (np.floor(middle) + 0.5 - middle)[None]
    while half > 0.5:
        half /= 2
        centres = (centres[:, None] + half * _QUARTERS).reshape(-1, 2)
        meeting = _meet(ends, centres, np.array([half, half])).sum(axis=1)
        # Of squares along a bundle, that in which its segments end comes first.
        offsets = np.abs(ends.reshape(-1, 2).T[:, None] - centres.T[:, :, None])
        ending = (np.maximum(*offsets) <= half).sum(axis=1)
        centres = centres[np.lexsort((-ending, -meeting))[:_SQUARES_KEPT]]
    return np.rint(centres[0] + middle).astype(np.int64)


def _meet(
    ends: NDArray[np.float64], centres: NDArray[np.float64], reach: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """(boxes, segments): whether they meet. The boxes reach equally far from their centres."""
    (dx, dy), (x, y) = (ends[:, 1] - ends[:, 0]).T / 2, ends.mean(axis=1).T[:, None] - centres.T[:, :, None]
    within = (np.abs(x) <= reach[0] + np.abs(dx)) & (np.abs(y) <= reach[1] + np.abs(dy))
    return within & (np.abs(x * dy - y * dx) <= reach[0] * np.abs(dy) + reach[1] * np.abs(dx))
