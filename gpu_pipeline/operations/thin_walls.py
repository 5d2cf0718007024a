"""Thin walls: what is too narrow to hold a disc, and necks, but not the tips of corners."""

import numpy as np

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.contacts import Contacts
from gpu_pipeline.geometry.edges import Edges, Flags, map_layers, rings_in
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.necks import neck_patches
from gpu_pipeline.geometry.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.noise import SLACK_STEPS, without_false_faults, without_pieces, without_specks
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import difference, filled, intersection, offset, union

# A wall just over the limit shrinks to a sliver a few steps wide, whose rounded ends grow back askew.
# So it is shrunk a little less, by this share of the limit.
_SLACK = 1 / 160
# This share of the limit, squared, is the least area that counts.
_SPECK = 1 / 40


def narrower_than(job: Job, grid: Grid, region: Region, limit: float) -> Region:
    slack = max(SLACK_STEPS * grid.resolution, limit * _SLACK)
    radius = max(0.0, limit / 2 - slack)
    core = offset(job, grid, region, -radius)
    # Growing with mitres restores ordinary corners.
    restored = offset(job, grid, core, radius + 2 * ARC_TOLERANCE_MM + slack, mitred=True)
    thin = difference(job, grid, region, restored)
    pinched = _may_have_necks(job, region.rings, core.rings, restored.rings)
    if pinched.any():
        rings, cores = region.rings.in_layers(pinched), core.rings.in_layers(pinched)
        thin = _with_necks(job, grid, thin, rings, cores, 2 * radius)
    thin = without_specks(job, grid, thin, (limit * _SPECK) ** 2)
    tips = _tips(job, thin.rings, region.rings, pinched, limit / 2 / grid.resolution)
    return without_false_faults(job, grid, without_pieces(job, thin, tips))


def _may_have_necks(job: Job, rings: RingSet, core: RingSet, restored: RingSet) -> Flags:
    """Shrinking parts a layer at a neck, and growing may join it again. Either changes its count of rings."""
    own, *others = (
        [one.sum_by_layer(shapes_of(job, one).doubled_areas * sign > 0) for sign in (1, -1)]
        for one in (rings, core, restored)
    )
    return np.not_equal(own, others).any(axis=(0, 1)) & (np.diff(core.layer_offsets) > 0)


def _with_necks(job: Job, grid: Grid, thin: Region, rings: RingSet, core: RingSet, limit: float) -> Region:
    hosted = on_host(job, rings), on_host(job, core)
    with job.timed("necks"):
        patches = neck_patches(*hosted, limit / grid.resolution, job.cancel.raise_if_cancelled)
    if patches.ring_count == 0:
        return thin
    around = Region(rings.in_layers(np.diff(patches.layer_offsets) > 0))
    return union(job, grid, thin, intersection(job, grid, around, filled(job, grid, patches, "positive")))


def _tips(job: Job, thin: RingSet, rings: RingSet, pinched: Flags, reach: float) -> Flags:
    """The small outers that join the rest in one place, and stick out from it by no more than `reach` steps.

    They are the corners that a mitre misses, because they are curved or stand next to a step.
    """
    boxes, doubled_areas = shapes_of(job, thin)
    is_tip = (doubled_areas > 0) & (doubled_areas < 2 * reach**2)
    # One that is short cannot stick out. It is a tip, unless it is a neck or a whole piece of its layer.
    is_short = np.hypot(*(boxes[:, 1] - boxes[:, 0]).T) < reach - 2
    areas = shapes_of(job, rings).doubled_areas
    may_be_whole = np.isin(doubled_areas, areas[(areas > 0) & (areas < 2 * reach**2)])
    unclear = is_tip & (~is_short | may_be_whole | pinched[thin.ring_layers])
    if not unclear.any():
        return is_tip
    pieces, numbers = on_host(job, thin.selected(unclear)), np.flatnonzero(unclear)
    region = on_host(job, rings.in_layers(thin.layers_with(unclear)))
    checkpoint = job.cancel.raise_if_cancelled

    def judge(layers: range) -> None:
        if len(chosen := rings_in(pieces, layers)):
            contacts = Contacts.of(Edges.of(pieces, chosen), region, checkpoint)
            is_real = (contacts.counts != 1) | contacts.stick_out(reach, checkpoint)
            is_tip[numbers[contacts.edges.outers[is_real]]] = False

    with job.timed("corners"):
        map_layers(judge, pieces, region)
    return is_tip
