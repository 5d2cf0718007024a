"""What will go wrong in printing: each check gives the part of every layer that it flags."""

import math

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.grid import Grid
from gpu_pipeline.job import Job
from gpu_pipeline.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.region import Region
from gpu_pipeline.regions.nesting import ring_tree
from gpu_pipeline.regions.operations import difference, offset
from gpu_pipeline.ring_tree import RingTree
from gpu_pipeline.rings import Rings

UNIONS = {"islands": 1, "overhangs": 2, "thin_walls": 3, "added": 1, "removed": 1}
# A slope or a wall exactly at its limit must not be flagged for the rounding of its points.
_SLACK_STEPS = 3


def run(job: Job, grid: Grid, region: Region, kind: str, z: NDArray[np.float64]) -> Region:
    if kind == "thin_walls":
        return _thin_walls(job, grid, region)
    if len(z) == 1:
        return Region(Rings.empty(1), region.fallbacks)
    # The first layer rests on the bed, so the others are compared with the layers below them.
    upper, lower = Region(region.rings.layers(1, len(z))), Region(region.rings.layers(0, len(z) - 1))
    if kind == "overhangs":
        reach = np.diff(z) * math.tan(math.radians(job.settings.overhang_angle))
        lower = offset(job, grid, lower, reach + _SLACK_STEPS * grid.resolution)
    found = difference(job, grid, lower, upper) if kind == "removed" else difference(job, grid, upper, lower)
    rings = _untouched_polygons(job, upper.rings, found.rings) if kind == "islands" else found.rings
    raised = Rings(rings.points, rings.ring_offsets, np.concatenate([[0], rings.layer_offsets]))
    return Region(raised, {index + 1: fallback for index, fallback in found.fallbacks.items()}).flagged_as(
        region
    )


def _thin_walls(job: Job, grid: Grid, region: Region) -> Region:
    """What shrinking removes and growing does not bring back. Growing with mitres restores the corners."""
    slack = _SLACK_STEPS * grid.resolution
    radius = max(0.0, job.settings.min_wall / 2 - slack)
    core = offset(job, grid, region, -radius)
    restored = offset(job, grid, core, radius + 2 * ARC_TOLERANCE_MM + slack, mitred=True)
    return difference(job, grid, region, restored)


def _untouched_polygons(job: Job, rings: Rings, remains: Rings) -> Rings:
    """The polygons of `rings` that are whole in `remains`, which is a part of them."""
    tree, remaining_tree = ring_tree(job, rings), ring_tree(job, remains)
    outers, keys = _polygon_keys(rings, tree)
    whole = np.zeros(len(tree.parents), bool)
    whole[outers] = np.isin(keys, _polygon_keys(remains, remaining_tree)[1])
    return rings.selected(np.where(tree.depths & 1, whole[tree.parents], whole))


def _polygon_keys(rings: Rings, tree: RingTree) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """Each outer ring, with its layer, box, area and area net of holes as one comparable value."""
    is_hole = tree.depths & 1 == 1
    net_areas = tree.doubled_areas.copy()
    np.add.at(net_areas, tree.parents[is_hole], tree.doubled_areas[is_hole])
    table = np.column_stack([rings.ring_layers, tree.boxes.reshape(-1, 4), tree.doubled_areas, net_areas])[
        ~is_hole
    ]
    return np.flatnonzero(~is_hole), np.ascontiguousarray(table).view(f"V{8 * table.shape[1]}").ravel()
