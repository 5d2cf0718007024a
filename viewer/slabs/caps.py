"""The faces that a section cuts into slabs."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack
from viewer.geometry.section import HalfPlane
from viewer.slabs.outlines import EXACT, STRETCH, Slabs

_END_OF_CORNER = [0, 1, 1, 0, 1, 0]
_CORNER_IS_ON_TOP = np.array([False, False, True, False, True, True])
_INSET = 2e-5


class Caps:
    """A rectangle for each stretch of material along the plane, in each slab."""

    def __init__(self, slabs: Slabs, kept: HalfPlane, origin: NDArray[np.float64]) -> None:
        self.kept = kept
        ends, self._owners, _ = _material_along(slabs, kept)
        ends = ends * slabs.resolution + (slabs.zero - origin[:2])
        table = slabs.table[self._owners, None]
        self._corners = np.empty((len(ends), 6, 3), np.float32)
        self._corners[..., :2] = ends[:, _END_OF_CORNER]
        self._corners[..., 2] = np.where(_CORNER_IS_ON_TOP, table["high"], table["low"])

    def corners(self, slabs: range) -> NDArray[np.float32]:
        """(n, 3): two triangles for each rectangle of these slabs."""
        first, stop = np.searchsorted(self._owners, [slabs.start, slabs.stop])
        return self._corners[first:stop].reshape(-1, 3)


def cap_walls(slabs: Slabs, kept: HalfPlane, grid: LayerStack) -> Slabs:
    """Caps for a depth map, as rings of two points. Each has the row of the ring that was cut."""
    ends, owners, rows = _material_along(slabs, kept)
    # Moved into the kept half, or rounding could have the section remove them.
    ends -= kept.normal * (1 + _INSET * np.abs(ends).max(initial=0))
    table, sizes = slabs.table.copy(), np.full(len(ends), 2)
    table["flags"] = EXACT
    points = ends.reshape(-1, 2).round().astype(np.int32)
    walls = Slabs(
        grid, table, points, 2 * np.arange(len(ends)), sizes, owners.astype(np.int64), rows.astype(np.int64)
    )
    walls.is_transient = True
    return walls


def _material_along(
    slabs: Slabs, kept: HalfPlane
) -> tuple[NDArray[np.float64], NDArray[np.uint32], NDArray[np.uint32]]:
    """The stretches of material along the plane: their two ends in grid steps, their slabs and rows."""
    limit = float(kept.limit - kept.normal @ slabs.zero) / slabs.resolution
    found = [
        _crossings(*slabs.chunk(number), kept.normal, limit) for number in slabs.chunks_of(range(len(slabs)))
    ]
    points = np.concatenate([np.empty((0, 2)), *(points for points, _ in found)])
    stretches = np.concatenate([np.empty(0, STRETCH), *(stretches for _, stretches in found)])
    # Along the plane, a slab's rings enter and leave its material in turn.
    order = np.lexsort((points[:, 1] * kept.normal[0] - points[:, 0] * kept.normal[1], stretches["slab"]))
    return points[order].reshape(-1, 2, 2), stretches["slab"][order[::2]], stretches["row"][order[::2]]


def _crossings(
    points: NDArray[np.int32], stretches: NDArray[np.void], normal: NDArray[np.float64], limit: float
) -> tuple[NDArray[np.float64], NDArray[np.void]]:
    """Where edges cross the plane, and in which stretches."""

    def beyond(some: NDArray[np.int32]) -> NDArray[np.float64]:
        # Not a matrix product: a point must fall on the same side in whichever array it stands.
        return some[:, 0] * normal[0] + some[:, 1] * normal[1] - limit

    lasts = stretches["first"] + stretches["count"] - 1
    removed = beyond(points) > 0
    next_removed = np.roll(removed, -1)
    next_removed[lasts] = beyond(stretches["end"]) > 0
    edges = np.flatnonzero(removed != next_removed)
    owners = np.searchsorted(lasts, edges)
    starts, following = points[edges], points.take(edges + 1, axis=0, mode="clip")
    ends = np.where((edges == lasts[owners])[:, None], stretches["end"][owners], following)
    share = beyond(starts) / (beyond(starts) - beyond(ends))
    return starts + share[:, None] * (ends - starts), stretches[owners]
