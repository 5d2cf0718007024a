"""Paths as the float32 corners that are uploaded, kept while the paths live, for both views."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from viewer.paths import Paths

Corners = NDArray[np.float32]

_COVER = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]) * 1.1 - 0.05
_KEPT: WeakKeyDictionary[Paths, PathCorners] = WeakKeyDictionary()


def local_corners(points: NDArray[np.float64], origin: NDArray[np.float64], z: float) -> Corners:
    """The points relative to `origin`. 2D points get the height `z`."""
    local = np.full((len(points), 3), z, np.float32)
    for axis in range(points.shape[1]):
        local[:, axis] = points[:, axis] - origin[axis]
    return local


class PathCorners:
    def __init__(self, paths: Paths, origin: NDArray[np.float64], z: float) -> None:
        self._place = (*origin, z)
        self._local = Paths(local_corners(paths.points, origin, z), paths.offsets)

    @staticmethod
    def of(paths: Paths, origin: NDArray[np.float64], z: float) -> PathCorners:
        kept = _KEPT.get(paths)
        if kept is None or kept._place != (*origin, z):
            kept = _KEPT[paths] = PathCorners(paths, origin, z)
        return kept

    @cached_property
    def line(self) -> Corners:
        """With NaN after each path."""
        closed = self._local.closed()
        closed.points[closed.offsets[1:] - 1] = np.nan
        return closed.points

    @cached_property
    def fan(self) -> Corners:
        return self._local.points.take(self._local.fan().ravel(), axis=0)

    @cached_property
    def cover(self) -> Corners:
        """Two triangles over all of the paths, which must be horizontal."""
        columns = self._local.points.T.copy()
        low, high = columns.min(axis=1), columns.max(axis=1)
        cover = np.tile(low, (len(_COVER), 1))
        cover[:, :2] += _COVER * (high - low)[:2]
        return cover
