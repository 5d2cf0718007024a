"""Compares two stacks, whatever their layers and grids."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.shared_rings import SlabRings, without_shared
from gpu_pipeline.geometry.slabs import Slabs
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.model.surplus import Surplus
from gpu_pipeline.operations.aligning import grid_for_both, rings_on
from gpu_pipeline.operations.differing import UNIONS, joined_differences, only_in
from gpu_pipeline.operations.places import places_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.service.slicer_link import SlicerLink
from gpu_pipeline.service.stack_making import StackMaker

# Heights that come from a mesh, whose coordinates may have only 32 bits, are no truer than this.
_ROUND_OFF_MM = 0.0001
# An export can move a vertex a step in height, and so the contour of a 3° slope by this many sideways.
# On a coarse grid that would hide real changes, so it is also bounded in millimetres.
_EXPORT_STEPS, _EXPORT_MM = 20, 0.002


def comparing_settings(first: LayerStack, second: LayerStack) -> Settings:
    """The second's. The CPU compares only if it was asked for both."""
    if second.settings.engine != "cpu":
        return second.settings
    return replace(second.settings, engine=first.settings.engine, adapter=first.settings.adapter)


def surpluses(
    maker: StackMaker, first: LayerStack, second: LayerStack, tolerance: float | None
) -> tuple[Surplus, Surplus]:
    call, stacks = maker.call, (first, second)
    round_off = min(_ROUND_OFF_MM, first.resolution, second.resolution)
    slabs = Slabs.of(first.boundaries, second.boundaries, round_off)
    call.expect_layers(2 * UNIONS * len(slabs))
    hairline = _hairline(max(first.resolution, second.resolution))
    grid = grid_for_both(stacks, hairline if tolerance is None else tolerance)
    if tolerance is None:
        tolerance = max(hairline, _hairline(grid.resolution))

    ours, theirs = (
        SlabRings.of(*rings_on(call, grid, stack), layers)
        for stack, layers in zip(stacks, slabs.layers, strict=True)
    )
    with call.timed("shared rings"):
        unshared = without_shared(ours, theirs, call.cancel.raise_if_cancelled)
    sets = [taken_up(call, rings) for rings in unshared]

    blank = replace(
        second,
        z=slabs.z,
        boundaries=slabs.boundaries,
        warnings=(),
        _rings=Rings.empty(len(slabs)),
        _grid=grid,
        _raw_cuts=(),
    )
    regions, places = [], []
    for rings, other in (sets, sets[::-1]):
        region, outer_of = only_in(call, grid, rings, other, tolerance)
        joined = joined_differences(call, grid, region.rings, outer_of, slabs)
        regions.append(region)
        places.append(places_of(call, grid, region.rings, joined, blank))
    flags = [_flags_by_slab(stack, layers) for stack, layers in zip(stacks, slabs.layers, strict=True)]

    def surplus(side: int) -> Surplus:
        stack = maker.from_stacks(lambda *_: regions[side].flagged_as(*flags), [blank], 0)
        return Surplus(stack=stack, places=places[side], layers=slabs.layers[side], tolerance=tolerance)

    return surplus(0), surplus(1)


def _hairline(resolution: float) -> float:
    width = max(HAIRLINE_STEPS * resolution, min(_EXPORT_STEPS * resolution, _EXPORT_MM))
    return float(f"{width:.12g}")


def _flags_by_slab(stack: LayerStack, layers: Indices) -> Region:
    slabs = np.flatnonzero(np.isin(layers, list(stack.fallbacks))).tolist()
    return Region(
        RingSet.of(Rings.empty(len(layers))), {slab: stack.fallbacks[layers[slab]] for slab in slabs}
    )


def moved(stack: LayerStack, shift: ArrayLike) -> LayerStack:
    """Its layers alone, moved along X and Y by the whole steps that are nearest to these millimetres."""
    x, y = (stack._grid.origin + stack._grid.steps(shift).astype(np.int64)).tolist()
    grid = replace(stack._grid, origin=(x, y))
    link = SlicerLink(stack._run_on_slicer, stack.settings, grid, stack._rings)
    left_behind: dict[str, Any] = dict.fromkeys(("supports", "support_layers", "part_layers", "stored_masks"))
    return replace(
        stack, derived=True, checks={}, _grid=grid, _make_masks=link.masks, _raw_cuts=(), **left_behind
    )
