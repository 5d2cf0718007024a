"""Whether polylines lie in the material of closed outlines. All lengths are grid steps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, owners_of, ranges, split_by_weight
from gpu_pipeline.geometry.rings import Segments

# A polyline is tested at points this far apart, or further if a layer would otherwise have too many.
_SPACING, _MOST_SAMPLES = 200, 1 << 13
# A wall that runs along an outline, or ends on it, is off by the rounding of both.
_NUDGES = 10 * np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
_PAIRS_AT_ONCE = 1 << 18


def lie_in_material(paths: Sequence[NDArray[np.int32]], outlines: Segments) -> NDArray[np.bool_]:
    """For each path, whether no part of it sticks out."""
    points, owners = _samples(paths)
    outside = np.flatnonzero(_windings(points, outlines) == 0)
    nudged = _windings((points[outside, None] + _NUDGES).reshape(-1, 2), outlines).reshape(-1, len(_NUDGES))
    return np.bincount(owners[outside[~nudged.any(axis=1)]], minlength=len(paths)) == 0


def meets_material(loop: NDArray[np.int32], outlines: Segments) -> bool:
    """Whether the loop passes through material, or goes round some."""
    closed = np.concatenate([loop, loop[:1]])
    edges = np.stack([closed[:-1], closed[1:]], axis=1)
    return bool(_windings(_samples([closed])[0], outlines).any() or _windings(outlines[:, 0], edges).any())


def _samples(paths: Sequence[NDArray[np.int32]]) -> tuple[NDArray[np.float64], Indices]:
    """Points spread evenly along the paths, at least three on each, and the path of each point."""
    corners, offsets = np.concatenate(paths).astype(float), offsets_of([len(path) for path in paths])
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
    begins = travelled[offsets[:-1]]
    lengths = travelled[offsets[1:] - 1] - begins
    counts = 3 + (lengths / max(_SPACING, lengths.sum() / _MOST_SAMPLES)).astype(np.int64)
    owners = owners_of(offsets_of(counts))
    along = begins[owners] + (ranges(np.zeros_like(counts), counts) + 0.5) * (lengths / counts)[owners]
    return np.stack([np.interp(along, travelled, axis) for axis in corners.T], axis=1), owners


def _windings(points: NDArray[np.float64] | NDArray[np.int32], outlines: Segments) -> NDArray[np.float64]:
    """Winding numbers by a ray in +X. The points are sorted by Y, so a segment meets only those beside it."""
    order = np.argsort(points[:, 1])
    x, y = points[order].T
    firsts, stops = np.searchsorted(y, np.sort(outlines[:, :, 1], axis=1).T)
    crossed = np.flatnonzero(stops > firsts)
    firsts, sizes = firsts[crossed], (stops - firsts)[crossed]
    (x0, y0), (x1, y1) = outlines[crossed].astype(float).transpose(1, 2, 0)
    slopes, signs = (x1 - x0) / (y1 - y0), np.sign(y1 - y0)
    totals = np.zeros(len(points))
    for run in split_by_weight(offsets_of(sizes), _PAIRS_AT_ONCE, len(sizes)):
        own = np.repeat(np.arange(run.start, run.stop), sizes[run.start : run.stop])
        met = ranges(firsts[run.start : run.stop], sizes[run.start : run.stop])
        is_ahead = x0[own] + slopes[own] * (y[met] - y0[own]) > x[met]
        totals[order] += np.bincount(met, is_ahead * signs[own], len(points))
    return totals
