"""What will go wrong in printing: each check gives the part of every layer that it flags."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.findings import Fallback, deferred, size_of
from gpu_pipeline.operations.islands import unsupported
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import difference, offset

Heights = NDArray[np.float64]

# A slope or a wall exactly at its limit must not be flagged for the rounding of its points.
_SLACK_STEPS = 3
# A wall just over the limit shrinks to a sliver a few steps wide, whose rounded ends grow back askew.
# So it is shrunk a little less, by this share of the limit.
_WALL_SLACK = 1 / 160
# Arcs are true only to their tolerance, which leaves specks at corners. This share of the limit, squared,
# is the least area that counts.
_WALL_SPECK = 1 / 40
_OVERHANG_SPECK_MM2 = (4 * ARC_TOLERANCE_MM) ** 2
# Rounding can break a crumb off a sharp tip. A piece is no island if its area is less than
# the square of the shorter of these.
_CRUMB_MM, _CRUMB_STEPS = 0.001, 10


def islands(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    def find(upper: Region, lower: Region) -> Region:
        crumb = min(_CRUMB_MM, _CRUMB_STEPS * grid.resolution) ** 2
        return _without_specks(job, grid, unsupported(job, grid, upper.rings, lower.rings), crumb)

    return _against_layer_below(region, find)


def overhangs(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    def find(upper: Region, lower: Region) -> Region:
        reach = np.diff(z) * math.tan(math.radians(job.settings.overhang_angle))
        support = offset(job, grid, lower, reach + _SLACK_STEPS * grid.resolution)
        return _without_specks(job, grid, difference(job, grid, upper, support), _OVERHANG_SPECK_MM2)

    return _against_layer_below(region, find)


def added(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    return _against_layer_below(region, lambda upper, lower: difference(job, grid, upper, lower))


def removed(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    return _against_layer_below(region, lambda upper, lower: difference(job, grid, lower, upper))


def thin_walls(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    """What shrinking removes and growing does not bring back. Growing with mitres restores the corners."""
    slack = max(_SLACK_STEPS * grid.resolution, job.settings.min_wall * _WALL_SLACK)
    radius = max(0.0, job.settings.min_wall / 2 - slack)
    core = offset(job, grid, region, -radius)
    restored = offset(job, grid, core, radius + 2 * ARC_TOLERANCE_MM + slack, mitred=True)
    thin = difference(job, grid, region, restored)
    return _without_specks(job, grid, thin, (job.settings.min_wall * _WALL_SPECK) ** 2)


def _against_layer_below(region: Region, find: Callable[[Region, Region], Region]) -> Region:
    """`find` gets the layers from the second up, and those below them. The first rests on the bed."""
    count = region.rings.layer_count
    if count == 1:
        return Region(RingSet.of(Rings.empty(1)), region.fallbacks)
    found = find(Region(region.rings.layers(1, count)), Region(region.rings.layers(0, count - 1)))
    rings = found.rings.above_empty_layer()
    own = Region(rings, {index + 1: fallback for index, fallback in found.fallbacks.items()})
    # An open layer makes a false island above it, so the flag passes up, unless that layer has its own.
    doubts = {
        index + 1: deferred(below.kind, partial(_doubt, below), size_of(below), False)
        for index, below in region.fallbacks.items()
        if index + 1 < count and index + 1 not in region.fallbacks
    }
    return own.flagged_as(region, Region(rings, doubts))


def _doubt(below: Fallback) -> Fallback:
    return Fallback(
        below.kind, f"Compared with the layer below, which is flagged. {below.reason}", below.places
    )


def _without_specks(job: Job, grid: Grid, region: Region, least_area: float) -> Region:
    kept = np.abs(grid.to_mm2(shapes_of(job, region.rings).doubled_areas)) >= least_area
    return replace(region, rings=region.rings.selected(kept))
