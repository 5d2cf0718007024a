"""Supports a plate's parts, and proves the result by slicing it. docs/design/methods.md has the method."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_transfers import cached
from gpu_pipeline.model.settings import Settings, elevation_of, is_supported
from gpu_pipeline.model.supports import Supports, SupportTree, Tip, Unsupportable
from gpu_pipeline.operations.measuring import doubled_layer_areas
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.region import Draft, Region, SupportedLayers
from gpu_pipeline.operations.supporting.plate import ON_SURFACE, Sites
from gpu_pipeline.operations.supporting.remembering import recalled_or_planned

OFF_THE_PART = "The tip's place is not on the part's surface."

USUAL_PIXEL = 0.05
"""Without a printer, what prints is judged by the coarsest pixel in common use."""
_RESERVED_UNIONS = 12


def supporting_work(groups: Sequence[Settings], layers: int) -> int:
    """Progress held back for supports, whose steps announce their unions only as they begin."""
    return _RESERVED_UNIONS * layers * any(map(is_supported, groups))


def support(call: Call, parts: Draft, groups: Sequence[tuple[Settings, Draft]], memo: Memo) -> Draft:
    """The parts with the supports that their groups' settings and the plate's tips ask for."""
    settings = call.settings
    is_automatic = any(is_supported(own) for own, _ in groups)
    if not ((settings.tips or is_automatic) and parts.region.rings.ring_count):
        return parts
    counts = call.counts.copy()
    with call.timed("supports"), call.under(replace(settings, pixel=settings.pixel or USUAL_PIXEL)):
        cached(call, parts.region.rings)
        plate = Sites(call, parts, groups)
        unsupportable = _plan(call, parts, plate, memo)
        trees = tuple(planner.tree for planner in plate.planners if len(planner.tree.struts))
        whole = replace(parts, region=plate.proof.whole)
        volumes = resin_in(call, whole, parts.region, trees)
    call.counts = counts
    account = Supports(trees, *volumes, elevation_of(settings) if is_automatic else 0.0, tuple(unsupportable))
    return replace(whole, supported=SupportedLayers(account, parts.region, plate.proof.supports))


def resin_in(call: Call, whole: Draft, parts: Region, trees: Sequence[SupportTree]) -> tuple[float, float]:
    """The mm³ that the supports add to the parts, and those of the rafts."""
    supported, bare = (doubled_layer_areas(call, one.rings) for one in (whole.region, parts))
    added = whole.grid.to_mm2(supported - bare) * np.diff(whole.boundaries)
    raft = float(added[: max((len(tree.raft) for tree in trees), default=0)].sum())
    # Rounding the union can add or take a trace, where supports add nothing.
    return max(round(float(added.sum()) - raft, 3), 0.0), raft


def _plan(call: Call, parts: Draft, plate: Sites, memo: Memo) -> list[Unsupportable]:
    """The user's planned tips, the automatic ones, and last the user's edits. Gives what is not held."""
    given, lost = _given_tips(call, parts, plate)
    for planner, tips in zip(plate.planners, given, strict=True):
        planner.keep_planned(tips)
    left = recalled_or_planned(plate, memo) if any(one.site.strength for one in plate.planners) else []
    edited = [planner.edit(tips) for planner, tips in zip(plate.planners, given, strict=True)]
    plate.plug()
    refused = (one for planner in plate.planners for one in planner.refused)
    return [*(plate.still_left(left) if any(edited) else left), *refused, *lost]


def _given_tips(
    call: Call, parts: Draft, plate: Sites
) -> tuple[list[list[tuple[int, Tip]]], list[Unsupportable]]:
    """The user's tips on each site, in the coordinates of the layers, and those that lie on none."""
    tips = call.settings.tips
    points = parts.grid.from_mesh(np.reshape([tip.point for tip in tips], (-1, 3)))
    given, lost = [list[tuple[int, Tip]]() for _ in plate.planners], []
    for position, (tip, owner) in enumerate(zip(tips, plate.owners(points, ON_SURFACE), strict=True)):
        x, y, z = points[position].round(6).tolist()
        if owner >= 0:
            given[owner].append((position, tip._replace(point=(x, y, z))))
        elif tip.action != "remove":
            lost.append(Unsupportable((x, y, z), 0.0, OFF_THE_PART, position))
    return given, lost
