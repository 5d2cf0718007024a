"""Bodies that share a face are one piece, though rounding can leave a hairline slit between them."""

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import ring_counts
from gpu_pipeline.operations.noise import is_coarse
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import offset, union


def slit_reach(grid: Grid) -> float:
    """Growing by this closes every slit. On a coarse grid a slit may be real, and stays."""
    return 0 if is_coarse(grid) else HAIRLINE_STEPS / 2 * grid.resolution


def joined_across_slits(job: Job, grid: Grid, rings: RingSet, inset: float = 0) -> tuple[Region, Flags]:
    """The layers in which a slit parts two pieces, with those joined, and which layers they are.

    They come back smaller by `inset` millimetres. The other layers are left empty.
    """
    reach, outers = slit_reach(grid), ring_counts(job, rings)[0]
    several = (outers > 1) & (reach > 0)
    if not several.any():
        return Region(rings.in_layers(several)), several
    job.expect_more_layers(rings.layer_count)
    grown = offset(job, grid, Region(rings.in_layers(several)), reach, mitred=True)
    parted = several & (ring_counts(job, grown.rings)[0] < outers)
    joined = Region(grown.rings.in_layers(parted), grown.fallbacks)
    if parted.any():
        job.expect_more_layers(rings.layer_count)
        joined = offset(job, grid, joined, -reach - inset, mitred=True)
    return joined, parted


def without_slits(job: Job, grid: Grid, region: Region) -> Region:
    joined, parted = joined_across_slits(job, grid, region.rings)
    return replaced(job, grid, region, parted, joined)


def closed_where_slit(job: Job, grid: Grid, rings: RingSet, grown: RingSet) -> Region:
    """`grown` is by `slit_reach`. Closing blunts sharp notches, so layers with no slit are left alone."""
    slit = (ring_counts(job, rings) != ring_counts(job, grown)).any(axis=0)
    if not slit.any():
        return Region(rings)
    job.expect_more_layers(len(slit))
    closed = offset(job, grid, Region(grown.in_layers(slit)), -slit_reach(grid), mitred=True)
    return replaced(job, grid, Region(rings), slit, closed)


def replaced(job: Job, grid: Grid, region: Region, layers: Flags, other: Region) -> Region:
    """`other` has only these layers."""
    if not layers.any():
        return region.flagged_as(other)
    job.expect_more_layers(len(layers))
    return union(job, grid, Region(region.rings.in_layers(~layers), region.fallbacks), other)
