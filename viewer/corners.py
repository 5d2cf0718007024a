"""Paths as the float32 corners that are uploaded, kept while the paths live."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from viewer.paths import Paths

Corners = NDArray[np.float32]

_KEPT: WeakKeyDictionary[Paths, tuple[tuple[float, ...], Corners]] = WeakKeyDictionary()


def local_corners(points: NDArray[np.float64], origin: NDArray[np.float64], z: float) -> Corners:
    """The points relative to `origin`. 2D points get the height `z`."""
    local = np.full((len(points), 3), z, np.float32)
    for axis in range(points.shape[1]):
        local[:, axis] = points[:, axis] - origin[axis]
    return local


def line_corners(paths: Paths, origin: NDArray[np.float64], z: float) -> Corners:
    """With NaN after each path."""
    place, kept = (*origin, z), _KEPT.get(paths)
    if kept is None or kept[0] != place:
        closed = Paths(local_corners(paths.points, origin, z), paths.offsets).closed()
        closed.points[closed.offsets[1:] - 1] = np.nan
        kept = _KEPT[paths] = place, closed.points
    return kept[1]
