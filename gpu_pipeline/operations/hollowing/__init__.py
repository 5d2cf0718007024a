"""Takes the cavity out of a solid's layers. See docs/design/methods.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import cached, on_host
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.findings import Fallback, loses_contour
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.hollowing.cavity import PROGRESS_PER_LAYER, find_cavity
from gpu_pipeline.operations.hollowing.cells import LEAST_VOLUME
from gpu_pipeline.operations.hollowing.pillars import pillars_in
from gpu_pipeline.operations.measuring import doubled_layer_areas, ring_areas
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Draft, Region
from gpu_pipeline.operations.touching import find_graph
from gpu_pipeline.runtime.errors import DeviceError
from gpu_pipeline.surface.grouping import components

THICKEST_MEASURED_LAYER = 0.05
LOW_CONFIDENCE = (
    "Hollowed within a wall's thickness of a layer whose contour was open, so its wall may be wrong."
)

# In walls: how far the layers above and below must reach past a cavity. One that is within half a wall of it
# reaches √¾ of a wall anyway, so this only matters for thicker layers.
_OVERLAP = 0.8


def hollowing_work(layers: int, measured_layers: int) -> int:
    """What hollowing counts for in the progress, in layers."""
    return layers + PROGRESS_PER_LAYER * measured_layers


def hollow(call: Call, layers: Draft, measured: Draft, wall: float, memo: Memo) -> Draft:
    """The stack less its cavity. `measured` is the same solid, in these layers and thin ones between them."""
    grid = layers.grid
    found = find_cavity(call, _common_solid(call, layers, measured), wall, layers.z, memo)
    cavity = unite(call, grid, found.outlines, "positive", fetch=True)
    areas = doubled_layer_areas(call, cavity.rings)
    if call.pipeline and not found.outlines.fit(areas):
        # The remembered cells may be what is wrong.
        memo.clear()
        raise DeviceError("Failed self-check: the GPU's outlines for hollowing were not consistent.")
    # Cut heights that were given are sections, which need not cover each other.
    are_sections = call.settings.heights is not None
    is_leaky = not are_sections and np.diff(layers.boundaries).max() > wall / 2
    if is_leaky and cavity.rings.ring_count:
        cavity = _covered(call, grid, cavity, layers.region, wall)
    pillars = None if are_sections else pillars_in(call, grid, cavity.rings, layers.z, wall)
    if pillars:
        cavity = shaping.only_where_present(call, grid, shaping.difference, cavity, pillars)
    if is_leaky or pillars or not (are_sections or found.meets_every_level):
        cavity = _without_crumbs(call, grid, cavity, layers.boundaries)
    is_hollow = cavity.rings.is_filled
    if not is_hollow.any():
        region = layers.region
    elif is_leaky:
        region = shaping.only_where_present(
            call, grid, shaping.difference, Region(layers.region.rings), cavity
        )
    else:
        rings = RingSet.of(on_host(call, layers.region.rings).with_holes(on_host(call, cavity.rings)))
        region = Region(rings, cavity.fallbacks)
    low_confidence = _low_confidence(layers, measured, is_hollow, wall)
    lost = (
        _areas(call, grid, layers.region.rings) - _areas(call, grid, region.rings)
        if is_leaky
        else _areas(call, grid, cavity.rings)
    )
    return replace(
        layers,
        region=Region(region.rings, low_confidence).flagged_as(layers.region, region),
        cavity=cavity.rings,
        hollowed_volume=float(lost @ np.diff(layers.boundaries)),
        warnings=(*layers.warnings, *_warnings(bool(is_hollow.any()), bool(areas.any()), wall, are_sections)),
    )


def with_cavities(call: Call, whole: Draft, cavities: Sequence[RingSet]) -> Draft:
    """The union of groups with as much of their cavities as is empty in it, since one may fill another's."""
    if not cavities:
        return whole
    grid = whole.grid
    call.expect_more_layers(2 * len(whole.z))
    united = shaping.union(call, grid, *map(Region, cavities))
    empty = shaping.difference(call, grid, united, whole.region, fetch=True).rings
    saved = float(_areas(call, grid, empty) @ np.diff(whole.boundaries))
    return replace(whole, cavity=empty, hollowed_volume=saved)


def _common_solid(call: Call, layers: Draft, measured: Draft) -> Draft:
    """Thick layers may disagree with thin ones on what is a trap to fill. The cavity must keep off both."""
    if measured is layers or not call.settings.fill_traps:
        return measured
    own, places = on_host(call, layers.region.rings), np.searchsorted(measured.z, layers.z).tolist()
    rings = on_host(call, measured.region.rings).with_layers(
        {at: own.layer(row) for row, at in enumerate(places)}
    )
    return replace(measured, region=Region(RingSet.of(rings)))


def _covered(call: Call, grid: Grid, cavity: Region, solid: Region, wall: float) -> Region:
    """The part of the cavity that has material in the layers above and below, however thick they are."""
    count = solid.rings.layer_count
    call.expect_more_layers(3 * count)
    shrunk = shaping.offset(call, grid, Region(solid.rings), -_OVERLAP * wall).rings
    padded = RingSet(
        shrunk.store, shrunk.numbers, shrunk.ring_offsets, np.pad(shrunk.layer_offsets, 1, "edge")
    )
    for neighbours in (padded.layers(0, count), padded.layers(2, count + 2)):
        cavity = shaping.intersection(call, grid, cavity, Region(neighbours))
    return cavity


def _without_crumbs(call: Call, grid: Grid, cavity: Region, boundaries: NDArray[np.float64]) -> Region:
    """Drops the scraps that a pillar, or layers that pass over a narrow place, part from their cavity."""
    rings = cached(call, cavity.rings)
    if not rings.ring_count:
        return cavity
    call.expect_more_layers(2 * rings.layer_count)
    graph = find_graph(call, grid, rings)
    parts = components(rings.ring_count, graph.links[0], graph.links[1], call.cancel)[graph.outer_of]
    volumes = ring_areas(call, grid, rings) * np.diff(boundaries)[rings.ring_layers]
    return Region(rings.selected(np.bincount(parts, volumes)[parts] >= LEAST_VOLUME), cavity.fallbacks)


def _areas(call: Call, grid: Grid, rings: RingSet) -> NDArray[np.float64]:
    return grid.to_mm2(doubled_layer_areas(call, rings))


def _low_confidence(
    layers: Draft, measured: Draft, is_hollow: NDArray[np.bool_], wall: float
) -> Mapping[int, Fallback]:
    """Flags the layers near open ones: a bridge may move the cavity, and a lost contour may remove it."""

    def near(indices: list[int]) -> NDArray[np.bool_]:
        heights = measured.z[sorted(indices)]
        return np.searchsorted(heights, layers.z + wall, "right") > np.searchsorted(heights, layers.z - wall)

    opened = {index: one for index, one in measured.region.fallbacks.items() if one.kind == "open"}
    lost = [index for index, one in opened.items() if loses_contour(one)]
    affected, own = np.flatnonzero(near(list(opened)) & is_hollow | near(lost)), layers.region.fallbacks
    flag = Fallback("open", LOW_CONFIDENCE)
    return {index: flag for index in affected.tolist() if index not in own or own[index].kind != "open"}


def _warnings(is_hollow: bool, has_room: bool, wall: float, are_sections: bool) -> Iterator[str]:
    if not is_hollow and has_room:
        yield "The layers are too thick to seal a cavity in this model, so it stays solid."
    elif not is_hollow:
        where = " at these heights" if are_sections else ""
        yield f"The model is too thin{where} to hollow with a wall of {wall:g} mm, so it stays solid."
