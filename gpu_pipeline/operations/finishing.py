"""Shapes and hollows each group of a plate, unites the groups, drains what that seals, and supports it.

The elephant foot comes last, since it is of whatever stands on the plate.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.check_table import checks_asked
from gpu_pipeline.operations.draining import drain, draining_work, fill_traps, largest_first
from gpu_pipeline.operations.elephant_foot import foot_work, without_elephant_foot
from gpu_pipeline.operations.hollowing import THICKEST_MEASURED_LAYER, hollow, hollowing_work, with_cavities
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.model_cut import ModelCut
from gpu_pipeline.operations.noise import slit_reach
from gpu_pipeline.operations.region import Draft, Region
from gpu_pipeline.operations.supporting import support, supporting_work


def finished_plate(call: Call, cut: ModelCut, memo: Memo) -> Draft:
    groups, count = cut.groups, len(cut.schedule.z)
    asked = [group.settings for group in groups]
    is_hollowed = any(group.settings.hollow for group in groups)
    thin = cut.in_layers_up_to(THICKEST_MEASURED_LAYER, call.settings) if is_hollowed else cut
    thin_count = 0 if thin is cut else len(thin.schedule.z)
    work = sum(work_of(one.settings, count, cut.unions(at), thin_count) for at, one in enumerate(groups))
    work += supporting_work(asked, count) + foot_work(call.settings, count)
    call.expect_layers(work + count * (bool(groups[1:]) + checking_unions(call.settings)))

    cut.prepare(call)
    solids, drafts = [], []
    for number, group in enumerate(groups):
        # A group stays on the device if only the union of all groups needs it.
        fetch = len(groups) == 1 or bool(group.settings.hollow) or group.settings.fill_traps
        solid = _solid(call, cut, number, fetch=fetch)
        with call.under(group.settings):
            solids.append(fill_traps(call, solid, memo))
            in_thin_layers = None if thin is cut else partial(_solid, call, thin, number, fetch=False)
            drafts.append(hollowed(call, solids[-1], memo, in_thin_layers))
    whole = _united(call, solids, drafts, memo) if groups[1:] else drafts[0]
    whole = drain(call, whole, list(zip(asked, drafts, strict=True)), memo)
    whole = support(call, whole, list(zip(asked, solids, strict=True)), memo)
    return without_elephant_foot(call, whole, memo)


def work_of(settings: Settings, layers: int, unions: int, thin_layers: int = 0) -> int:
    """What one group counts for in the progress. `thin_layers` are cut only to measure a wall."""
    unions += 2 * bool(settings.closing) + bool(settings.offset) + (settings.offset < 0)
    hollowing = thin_layers * unions + hollowing_work(layers, thin_layers or layers) if settings.hollow else 0
    return layers * unions + hollowing + draining_work(settings, layers)


def checking_unions(settings: Settings) -> int:
    return sum(check.unions for check in checks_asked(settings).values())


def shaped(call: Call, grid: Grid, make: Callable[..., Region], *, fetch: bool = True) -> Region:
    """What `make` gives, with the settings' closing and offset. Only the last step of these fetches."""
    closing, offset = call.settings.closing, call.settings.offset
    region = make(fetch=fetch and not (closing or offset))
    if not (closing or offset):
        return region
    region = shaping.closing(call, grid, region, closing, fetch=fetch and not offset)
    # Shrinking would widen a slit into a gap.
    reach = slit_reach(grid) if offset < 0 else 0
    region = shaping.offset(call, grid, region, reach, mitred=True)
    return shaping.offset(call, grid, region, offset - reach, fetch=fetch)


def hollowed(
    call: Call, solid: Draft, memo: Memo, in_thin_layers: Callable[[], Draft] | None = None
) -> Draft:
    """`in_thin_layers` cuts the solid again, and is given if its own are too thick to measure a wall from."""
    if not (wall := call.settings.hollow):
        return solid
    counts = call.counts.copy()
    with call.timed("hollow"):
        result = hollow(
            call, solid, fill_traps(call, in_thin_layers(), memo) if in_thin_layers else solid, wall, memo
        )
    call.counts = counts
    return result


def _solid(call: Call, cut: ModelCut, number: int, *, fetch: bool) -> Draft:
    """One group, cut and shaped."""
    with call.under(cut.groups[number].settings):
        region = shaped(call, cut.grid, partial(cut.region, call, number), fetch=fetch)
    return Draft(region, cut.grid, cut.schedule.z, cut.schedule.boundaries)


def _united(call: Call, solids: Sequence[Draft], drafts: Sequence[Draft], memo: Memo) -> Draft:
    """`drafts` are the `solids` after hollowing."""
    grid, regions, filled = drafts[0].grid, [one.region for one in drafts], [*drafts]
    if call.settings.fill_traps:
        # Two groups may seal a void between them.
        call.expect_more_layers(2 * len(drafts[0].z))
        solid = shaping.union(call, grid, *(one.region for one in solids), fetch=True)
        filled.append(fill_traps(call, Draft(solid, grid, drafts[0].z, drafts[0].boundaries), memo))
        regions.append(shaping.difference(call, grid, filled[-1].region, solid))
    whole = replace(
        drafts[0],
        region=shaping.union(call, grid, *regions, fetch=True),
        filled=largest_first([fill for one in filled for fill in one.filled]),
        warnings=tuple(text for one in drafts for text in one.warnings),
    )
    return with_cavities(call, whole, [one.cavity for one in drafts if one.cavity and one.hollowed_volume])
