"""Thin walls: what is too narrow to hold a disc, and necks, but not the tips of corners."""

from functools import partial

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, is_among, owners_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.contacts import Contacts
from gpu_pipeline.geometry.edges import RingEdges, as_points, map_layers, rings_in
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.necks import neck_patches
from gpu_pipeline.geometry.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.geometry.sight import Looks
from gpu_pipeline.operations.measuring import ring_counts, shapes_of, unchanged_in
from gpu_pipeline.operations.noise import (
    SLACK_STEPS,
    closed_where_slit,
    grown_across_slits,
    is_coarse,
    slit_reach,
    without_false_faults,
    without_polygons,
    without_specks,
)
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.searching import chords_in, edges_on_outline, sees
from gpu_pipeline.operations.shaping import LONGEST_MITRE, difference, filled, intersection, offset, union

# A wall just over the limit shrinks to a sliver a few steps wide, whose rounded ends grow back askew.
# So it is shrunk a little less, by this share of the limit.
_SLACK = 1 / 160
# This share of the limit, squared, is the least area that counts.
_SPECK = 1 / 40
# The largest tip, in squares of half the limit. No mitre covers more.
_LARGEST_TIP = 4
# A bump is slender if it sticks out by this many times the width of its root.
_SLENDER = 1.25


def narrower_than(call: Call, grid: Grid, region: Region, limit: float) -> Region:
    slack = max(SLACK_STEPS * grid.resolution, limit * _SLACK)
    # On a coarse grid, the usual slack would let walls pass that are far too thin.
    radius, reach = max(0.0, limit / 2 - (grid.resolution if is_coarse(grid) else slack)), slit_reach(grid)
    grown = grown_across_slits(call, grid, region)
    core = offset(call, grid, grown, -(radius + reach))
    # Growing with mitres restores ordinary corners.
    restored = offset(call, grid, core, radius + 2 * ARC_TOLERANCE_MM + slack, mitred=True)
    thin = difference(call, grid, region, restored)
    pinched = _may_have_necks(call, region.rings, grown.rings, core.rings, restored.rings, thin.rings)
    if pinched.any():
        closed = closed_where_slit(
            call, grid, region.rings.in_layers(pinched), grown.rings.in_layers(pinched)
        )
        rings, cores = closed.rings, core.rings.in_layers(pinched)
        # Whether a wider neck parts the core depends on how the arcs fall, and so on rotation.
        thin = _with_necks(call, grid, thin, rings, cores, 2 * (radius - min(ARC_TOLERANCE_MM, radius / 40)))
        thin = thin.flagged_as(closed)
    thin = without_specks(call, grid, thin, (limit * _SPECK) ** 2)
    tips = _tips(call, thin.rings, region.rings, core.rings, pinched, limit / 2 / grid.resolution)
    return without_false_faults(call, grid, without_polygons(call, thin, tips))


def _may_have_necks(
    call: Call, rings: RingSet, grown: RingSet, core: RingSet, restored: RingSet, thin: RingSet
) -> Flags:
    """Shrinking parts a layer at a neck, and growing may join it again. Either changes its count of rings."""
    own, *others = (ring_counts(call, one) for one in (grown, core, restored))
    # Polygons that are thin all over vanish without having a neck.
    is_outer = shapes_of(call, rings).doubled_areas > 0
    own[0] -= rings.sum_by_layer(is_outer & unchanged_in(call, rings, thin))
    return np.not_equal(own, others).any(axis=(0, 1)) & core.is_filled


def _with_necks(call: Call, grid: Grid, thin: Region, rings: RingSet, core: RingSet, limit: float) -> Region:
    steps = limit / grid.resolution
    patches = neck_patches(
        chords_in(call, rings, steps), steps, rings.layer_count, partial(sees, call, rings, core)
    )
    if patches.ring_count == 0:
        return thin
    call.expect_more_layers(3 * rings.layer_count)
    around = Region(rings.in_layers(patches.is_filled))
    return union(call, grid, thin, intersection(call, grid, around, filled(call, grid, patches, "positive")))


def _tips(call: Call, thin: RingSet, rings: RingSet, core: RingSet, pinched: Flags, reach: float) -> Flags:
    """The small outers that are only corners. `reach` is half the limit, in grid steps.

    Mitres miss corners that are curved or stand next to a step, and which they miss changes with rotation.
    So whatever a mitre might have covered is dropped, unless it is slender or joins the rest more than once.
    """
    (boxes, doubled_areas), whole_areas = shapes_of(call, thin), shapes_of(call, rings).doubled_areas
    is_tip = (doubled_areas > 0) & (doubled_areas < 2 * _LARGEST_TIP * reach**2)
    # Most are too short to be slender. Those need a look only if they may be a neck or a whole polygon.
    is_short = np.hypot(*(boxes[:, 1] - boxes[:, 0]).T) < reach
    may_be_whole = is_among(doubled_areas, whole_areas[(whole_areas > 0) & (whole_areas < 2 * reach**2)])
    unclear = is_tip & (~is_short | may_be_whole | pinched[thin.ring_layers])
    if not unclear.any():
        return is_tip
    suspects, numbers = thin.selected(unclear), np.flatnonzero(unclear)
    polygons, on_outline = on_host(call, suspects), edges_on_outline(call, suspects, rings)[0]
    is_plain = np.zeros(len(numbers), bool)

    def judge(run: range) -> None:
        if len(chosen := rings_in(polygons, run)):
            edges = RingEdges.of(polygons, chosen)
            contacts = Contacts.of(edges, on_outline)
            lengths = _SLENDER * edges.by_polygon(np.add, edges.lengths * contacts.held)
            is_slender = contacts.stick_out(lengths.clip(reach, 2 * reach), call.cancel.raise_if_cancelled)
            is_plain[edges.outers] = (contacts.counts == 1) & ~is_slender

    with call.timed("corners"):
        map_layers(judge, polygons)
    # All of a tip is within a mitre's reach of the core.
    owners = owners_of(polygons.ring_offsets)
    eyes, owners = as_points(polygons.points[is_plain[owners]]), owners[is_plain[owners]]
    looks = Looks(polygons.ring_layers[owners], eyes, eyes, np.zeros_like(eyes))
    is_plain[owners[~sees(call, rings, core, looks, LONGEST_MITRE * reach)]] = False
    is_tip[numbers] = is_plain
    return is_tip
