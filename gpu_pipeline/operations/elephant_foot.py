"""Shrinks the first layers, which a long exposure spreads, and keeps every feature of them.

Each layer is shrunk, and what is too narrow for that is put back from a copy that was shrunk half as far, or
not at all. A narrow overlap with the next layer counts as such a feature, so no piece loses its footing.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import bytes_held
from gpu_pipeline.arrays.ragged import Flags
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.measuring import ring_areas, ring_counts, shapes_of
from gpu_pipeline.operations.memo import Memo, key_of
from gpu_pipeline.operations.noise import (
    closed_where_slit,
    grown_across_slits,
    replaced,
    slit_reach,
    without_hairlines,
    without_polygons,
)
from gpu_pipeline.operations.region import Draft, Region, SupportedLayers
from gpu_pipeline.operations.shaping import (
    LONGEST_MITRE,
    closing,
    difference,
    intersection,
    offset,
    spliced,
    union,
)
from gpu_pipeline.operations.supporting import USUAL_PIXEL, resin_in
from gpu_pipeline.operations.thin_walls import narrower_than
from gpu_pipeline.operations.touching import outers_reaching

# A neck under two pixels wide holds nothing.
_LEAST_PIXELS = 3
# How far from a narrow feature its root is kept, in halves of the narrow width. The last reaches any mitre.
_REACHES = (1.0, LONGEST_MITRE + 0.2)
_UNIONS = 40


def foot_work(settings: Settings, layers: int) -> int:
    """Progress held back for the foot, which announces its unions only as it begins."""
    return _UNIONS * min(len(_insets(settings)), layers)


def without_elephant_foot(call: Call, draft: Draft, memo: Memo) -> Draft:
    """The foot begins with the first layer that has material, which a printer puts on its plate."""
    rings, insets = draft.region.rings, _insets(call.settings)
    if not (len(insets) and rings.ring_count):
        return draft
    first, numbers = int(rings.is_filled.argmax()), np.arange(rings.layer_count)
    # The layer that stands on the foot is included, since its overlap with the foot must be kept.
    is_met = (first <= numbers) & (numbers <= first + len(insets))
    is_foot, counts = is_met & (numbers < first + len(insets)), call.counts.copy()

    def with_foot(whole: Region, foot: Region) -> Region:
        made = spliced(call, whole.rings, foot.rings.unpacked(is_met), is_foot)
        flags = {first + index: flag for index, flag in foot.fallbacks.items()}
        return Region(made, flags).flagged_as(whole)

    with call.timed("elephant foot"):
        foot, is_short = _recalled_or_shrunk(call, draft.grid, rings.packed(is_met), insets, memo)
        draft = replace(draft, region=with_foot(draft.region, foot))
        if supported := draft.supported:
            parts, supports = (
                with_foot(one, intersection(call, draft.grid, Region(one.rings.packed(is_met)), foot))
                for one in (supported.parts, supported.supports)
            )
            volume, raft = resin_in(call, draft, parts, supported.account.trees)
            account = replace(supported.account, volume=volume, raft_volume=raft)
            draft = replace(draft, supported=SupportedLayers(account, parts, supports))
    call.counts = counts
    return replace(draft, warnings=(*draft.warnings, *_about_short(first + np.flatnonzero(is_short))))


def is_in_foot(settings: Settings, is_filled: Flags, index: int) -> bool:
    return 0 <= index - int(is_filled.argmax()) < len(_insets(settings))


def _insets(settings: Settings) -> NDArray[np.float64]:
    """How far each layer of the foot shrinks. That fades as the exposure falls over the transition."""
    if not settings.elephant_foot:
        return np.empty(0)
    bottom, transition = settings.foot_layers
    return settings.elephant_foot * np.append(np.ones(bottom), np.linspace(1, 0, transition + 1)[1:-1])


def _recalled_or_shrunk(
    call: Call, grid: Grid, rings: RingSet, insets: NDArray[np.float64], memo: Memo
) -> tuple[Region, Flags]:
    """`_shrunk`, remembered, since most edits leave the first layers as they were."""
    insets, given = np.append(insets, 0)[: rings.layer_count], on_host(call, rings)
    facts = "elephant foot", grid.resolution, call.settings.pixel
    key = key_of(call, facts, insets, given.points, given.ring_offsets, given.layer_offsets)
    if known := memo.get(key):
        return Region(RingSet.of(known[0])), known[1]
    foot, is_short = _shrunk(call, grid, _without_noise(call, grid, Region(rings)), insets)
    if not foot.fallbacks:
        made = on_host(call, foot.rings)
        memo.put(key, (made, is_short), bytes_held(made.points) + made.ring_offsets.nbytes)
    return foot, is_short


def _shrunk(
    call: Call, grid: Grid, layers: Region, insets: NDArray[np.float64], halvings: int = 1
) -> tuple[Region, Flags]:
    """Also gives the layers that are shrunk by less than their insets, to keep their pieces and holes."""
    call.expect_more_layers(_UNIONS * len(insets))
    pixel = call.settings.pixel or USUAL_PIXEL
    # No feature loses over half of its width.
    width = max(4 * insets[0], 2 * insets[0] + _LEAST_PIXELS * pixel)
    narrow = _narrow_in_depth(call, grid, layers, width, pixel)
    # Shrinking would widen a slit between two bodies into a gap.
    core = offset(call, grid, grown_across_slits(call, grid, layers), -(insets + slit_reach(grid)))
    gentler = layers
    if halvings and narrow.rings.ring_count:
        gentler = _shrunk(call, grid, layers, insets / 2, halvings - 1)[0]
    shrunk, wanted, is_short = gentler, _pieces_and_holes(call, grid, layers), insets > 0
    for reach in _REACHES:
        sources = (Region(one.rings.in_layers(is_short)) for one in (core, gentler, narrow))
        tried = _with_features(call, grid, *sources, reach=reach * width / 2, fillet=width / 4)
        is_sound = is_short & (_pieces_and_holes(call, grid, tried) == wanted).all(axis=0)
        sound = Region(tried.rings.in_layers(is_sound)).flagged_as(tried, core, narrow)
        shrunk, is_short = replaced(call, grid, shrunk, is_sound, sound), is_short & ~is_sound
        if not is_short.any():
            break
    return shrunk, is_short


def _narrow_in_depth(call: Call, grid: Grid, layers: Region, width: float, pixel: float) -> Region:
    """What is narrow in each layer, or in its overlap with the one below or the one above."""
    rings = layers.rings
    below = Region(rings.above_empty_layer().layers(0, rings.layer_count))
    footings = _narrow(call, grid, intersection(call, grid, layers, below), width, pixel)
    offsets = footings.rings.layer_offsets
    above = Region(replace(footings.rings, layer_offsets=np.append(offsets[1:], offsets[-1])))
    return union(call, grid, _narrow(call, grid, layers, width, pixel), footings, above)


def _narrow(call: Call, grid: Grid, region: Region, width: float, pixel: float) -> Region:
    """Thin walls and necks, and the bumps, sharp tips and specks that the check of walls passes over."""
    wide = offset(call, grid, offset(call, grid, region, -width / 2), width / 2 + pixel / 4, mitred=True)
    rest = difference(call, grid, region, wide)
    bumps = _reaching(call, grid, rest, offset(call, grid, rest, -pixel / 2).rings)
    specks = without_polygons(call, region, ring_areas(call, grid, region.rings) > pixel**2)
    return union(call, grid, narrower_than(call, grid, region, width), bumps, specks)


def _with_features(
    call: Call, grid: Grid, core: Region, gentler: Region, narrow: Region, *, reach: float, fillet: float
) -> Region:
    """The core, and all of the layers that were shrunk less that is within reach of what is narrow."""
    if not narrow.rings.ring_count:
        return core
    near = intersection(call, grid, gentler, offset(call, grid, narrow, reach))
    # Across a gap, the reach would leave a crumb of a neighbour's rim.
    near = _reaching(call, grid, near, narrow.rings)
    kept = union(call, grid, core, near)
    # What only grazes a corner of the core would hang on a neck that does not print.
    around = intersection(call, grid, gentler, offset(call, grid, near, 2 * fillet))
    fillets = intersection(call, grid, closing(call, grid, kept, fillet), around)
    kept = _reaching(call, grid, union(call, grid, kept, fillets), kept.rings)
    # Between two features, shrinking may leave a pocket that is open to no side.
    rim = difference(call, grid, gentler, offset(call, grid, gentler, -3 * HAIRLINE_STEPS * grid.resolution))
    taken = difference(call, grid, gentler, kept)
    pockets = without_polygons(call, taken, outers_reaching(call, grid, taken.rings, rim.rings))
    return _without_noise(call, grid, union(call, grid, kept, pockets))


def _without_noise(call: Call, grid: Grid, region: Region) -> Region:
    """Without the hairlines and slits that rounding leaves where outlines nearly coincide."""
    region = without_hairlines(call, grid, region)
    grown = grown_across_slits(call, grid, region)
    return closed_where_slit(call, grid, region.rings, grown.rings).flagged_as(grown)


def _reaching(call: Call, grid: Grid, region: Region, other: RingSet) -> Region:
    """The polygons that reach into `other`."""
    is_outer = shapes_of(call, region.rings).doubled_areas > 0
    return without_polygons(call, region, is_outer & ~outers_reaching(call, grid, region.rings, other))


def _pieces_and_holes(call: Call, grid: Grid, region: Region) -> NDArray[np.int64]:
    """(2, layers), without those that rounding makes."""
    return ring_counts(call, grown_across_slits(call, grid, without_hairlines(call, grid, region)).rings)


def _about_short(indices: NDArray[np.intp]) -> list[str]:
    if not len(indices):
        return []
    first, last = indices[[0, -1]] + 1
    where = f"layer {first}" if first == last else f"{len(indices)} layers, from {first} to {last}"
    return [f"The elephant foot is less than asked in {where}, since a feature would be lost otherwise."]
