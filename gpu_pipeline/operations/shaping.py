"""Booleans and offsets."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.segments import ABOVE_ONE
from gpu_pipeline.operations.placing import require_on_grid
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.ring_outlines import OffsetOutlines, RingOutlines

# How far a mitred corner can reach, in radii.
_LONGEST_MITRE = 3
_MOST_POINTS_LEFT_ALONE = 64
# A few points of a ring show that most rings are wide enough.
_SAMPLES = 6


def filled(job: Job, grid: Grid, loops: Rings, rule: str) -> Region:
    return unite(job, grid, RingOutlines([loops]), rule)


def union(job: Job, grid: Grid, *regions: Region) -> Region:
    return unite(job, grid, RingOutlines([region.rings for region in regions]), "positive").flagged_as(
        *regions
    )


def difference(job: Job, grid: Grid, a: Region, b: Region) -> Region:
    return unite(job, grid, RingOutlines([a.rings], [b.rings]), "positive").flagged_as(a, b)


def intersection(job: Job, grid: Grid, a: Region, b: Region) -> Region:
    return unite(job, grid, RingOutlines([a.rings, b.rings]), ABOVE_ONE).flagged_as(a, b)


def offset(job: Job, grid: Grid, region: Region, distance: ArrayLike, *, mitred: bool = False) -> Region:
    """`distance` is in millimetres, for all layers or for each."""
    radii = np.broadcast_to(grid.steps(np.abs(distance)) * np.sign(distance), region.rings.layer_count)
    if not radii.any():
        return region
    width = int(np.diff(region.rings.bounds, axis=0).max())
    # Shrinking any further leaves nothing either.
    radii = np.maximum(radii, -(width * 9 // 16 + 2))
    require_on_grid(
        grid, width + 2 * np.abs(radii).max() * (_LONGEST_MITRE if mitred else 1), "offset layers"
    )
    rings = _without_vanishing(region.rings, radii)
    offsetting = Offsetting.of(radii.astype(np.int32), grid.resolution, mitred=mitred)
    return unite(job, grid, OffsetOutlines(rings, offsetting), "positive").flagged_as(region)


def _without_vanishing(rings: Rings, radii: NDArray[np.float64]) -> Rings:
    """Drops fine rings too narrow to survive, whose moved edges would all cross each other.

    Whatever lies in such an outer vanishes too, and whatever lies in such a hole is covered.
    """
    sizes, reach = np.diff(rings.ring_offsets), 2 * radii[rings.ring_layers]
    samples = rings.ring_offsets[:-1] + sizes * np.arange(_SAMPLES)[:, None] // _SAMPLES
    narrow = (sizes > _MOST_POINTS_LEFT_ALONE) & (
        np.ptp(rings.points[samples], axis=0).min(axis=1) <= abs(reach)
    )
    if not narrow.any():
        return rings
    some, vanishing = rings.selected(narrow), narrow.copy()
    widths = np.ptp(some.boxes, axis=1).min(axis=1)
    vanishing[narrow] = widths <= -np.sign(some.doubled_areas) * reach[narrow]
    return rings.selected(~vanishing) if vanishing.any() else rings


def closing(job: Job, grid: Grid, region: Region, radius: float) -> Region:
    return offset(job, grid, offset(job, grid, region, radius), -radius)
