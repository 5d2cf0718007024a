"""Traps and cups as checks, and as places."""

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.edges import Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import Shapes
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.operations.checks import Heights
from gpu_pipeline.operations.joining import Joined, by_overlap
from gpu_pipeline.operations.region import Region, doubt_from
from gpu_pipeline.operations.shaping import offset
from gpu_pipeline.operations.touching import PieceGraph
from gpu_pipeline.operations.voids import Voids, known_voids, voids_of


def traps(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    voids = voids_of(job, grid, region.rings, job.settings.pixel)
    return _flagged(job, grid, region, voids, voids.is_trap)


def cups(job: Job, grid: Grid, region: Region, z: Heights) -> Region:
    voids = voids_of(job, grid, region.rings, job.settings.pixel)
    return _flagged(job, grid, region, voids, voids.is_cup)


def by_void(job: Job, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> Joined:
    """The search that flagged them has their links already, unless they were pickled or grown back since."""
    given = on_host(job, flagged)
    for voids in known_voids(layers):
        for chosen in (voids.is_trap, voids.is_cup):
            numbers = offsets_of(chosen)
            is_same = np.array_equal(numbers[voids.outlines.layer_offsets], given.layer_offsets)
            if is_same and np.array_equal(voids.rings_of(chosen).points, given.points):
                links = voids.links[:, chosen[voids.links[0]]]
                return Joined.plain(PieceGraph(numbers[voids.piece_of[chosen]], numbers[links]))
    return by_overlap(job, grid, flagged, layers, z)


def _flagged(job: Job, grid: Grid, region: Region, voids: Voids, chosen: Flags) -> Region:
    rings = RingSet.of(voids.rings_of(chosen))
    rings.store.shapes = Shapes(voids.shapes.boxes[chosen], -voids.shapes.doubled_areas[chosen])
    found = Region(rings, voids.fallbacks)
    if job.settings.pixel and rings.ring_count:
        job.expect_more_layers(rings.layer_count)
        found = offset(job, grid, found, voids.growth, mitred=True)
    # A flagged layer may be the floor or the roof of a void.
    has_void = rings.is_filled
    doubts: dict[int, Fallback] = {}
    for index, fallback in region.fallbacks.items():
        if index > 0 and has_void[index - 1]:
            doubts.setdefault(index - 1, _doubt(fallback, "above"))
        if index + 1 < rings.layer_count:
            doubts[index + 1] = _doubt(fallback, "below")
    doubts = {index: doubt for index, doubt in doubts.items() if index not in region.fallbacks}
    return found.flagged_as(region, Region(rings, doubts))


def _doubt(neighbour: Fallback, side: str) -> Fallback:
    return doubt_from(neighbour, f"What is sealed here depends on the layer {side}, which is flagged.")
