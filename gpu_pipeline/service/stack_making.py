"""Makes the stacks that callers get: runs the checks, and adds the account of what was made and how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.costs import total_costs
from gpu_pipeline.batching.ring_transfers import handed_over
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.model.stored_masks import StoredMasks
from gpu_pipeline.model.supports import reach_of
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.check_table import checks_asked
from gpu_pipeline.operations.finishing import checking_unions, finished_plate, hollowed, shaped, work_of
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.model_cut import ModelCut, cut_warnings
from gpu_pipeline.operations.placing import height_warnings, on_common_grid, plain_polygons
from gpu_pipeline.operations.region import Draft, Region
from gpu_pipeline.operations.voids import share_voids
from gpu_pipeline.service.slicer_link import OnSlicer, SlicerLink


@dataclass(frozen=True)
class StackMaker:
    call: Call
    on_slicer: OnSlicer | None
    memo: Memo

    def from_cut(self, cut: ModelCut) -> LayerStack:
        self.call.reach = max(reach_of(group.settings.supports) for group in cut.groups)
        draft = finished_plate(self.call, cut, self.memo)
        warnings = (*cut.schedule.warnings, *cut_warnings(draft.region.fallbacks, cut.directions))
        return self._finished(
            draft,
            warnings,
            closed_volume=cut.closed_volume,
            costs=total_costs(cut.costs.values(), self.call.engine),
            stairs=cut.stairs,
            size=cut.size,
            triangles=cut.triangles,
            _raw_cuts=cut.raw_cuts,
        )

    def from_polygons(self, rings: Sequence[ArrayLike]) -> LayerStack:
        return self._from_loops(*plain_polygons(rings, self.call.settings))

    def _from_loops(self, grid: Grid, loops: Rings, size: tuple[float, float]) -> LayerStack:
        call, settings, height = self.call, self.call.settings, self.call.settings.layer_height
        call.expect_layers(work_of(settings, 1, 1) + checking_unions(settings))
        plain, closed = shaping.filled(call, grid, loops, settings.fill), np.zeros(1)
        assert plain.costs is not None
        costs = total_costs([plain.costs], call.engine)
        if settings.close_holes:
            plain, closed = shaping.without_holes(call, grid, plain)
        region = shaped(call, grid, lambda fetch: plain)
        solid = Draft(region, grid, np.array([height / 2]), np.array([0, height], float))
        draft = hollowed(call, solid, self.memo)
        return self._finished(
            draft,
            (),
            closed_volume=float(closed[0] * height),
            costs=costs,
            size=(*size, height),
            triangles=0,
            _raw_cuts=(),
        )

    def from_masks(self, masks: StoredMasks, grid: Grid, loops: Rings) -> LayerStack:
        call, boundaries = self.call, masks.boundaries
        region = shaping.filled(call, grid, loops, "positive", fetch=True)
        assert region.costs is not None
        width, depth = np.ptp(grid.to_mm(shapes_of(call, region.rings).bounds), axis=0).tolist()
        return self._finished(
            Draft(region, grid, ((boundaries[:-1] + boundaries[1:]) / 2).round(10), boundaries),
            (),
            costs=total_costs([region.costs], call.engine),
            size=(width, depth, float(boundaries[-1])),
            triangles=0,
            stored_masks=masks,
            _raw_cuts=(),
        )

    def from_stacks(
        self, operation: Callable[..., Region], stacks: Sequence[LayerStack], unions: int
    ) -> LayerStack:
        first = stacks[0]
        warnings = (*(text for stack in stacks for text in stack.warnings), *height_warnings(stacks))
        grid, regions = on_common_grid(self.call, stacks)
        self.call.expect_layers(len(first) * unions)
        derived = self._derived(first, grid, operation(self.call, grid, *regions))
        self.call.finish()
        return replace(
            derived,
            triangles=sum(stack.triangles for stack in stacks),
            warnings=tuple(dict.fromkeys(warnings)),
            _raw_cuts=tuple(dict.fromkeys(cut for stack in stacks for cut in stack._raw_cuts)),
        )

    def _finished(self, draft: Draft, warnings: Sequence[str], **fields: Any) -> LayerStack:
        call, settings, grid, region = self.call, self.call.settings, draft.grid, draft.region
        stack = LayerStack(
            z=draft.z,
            boundaries=draft.boundaries,
            hollowed_volume=draft.hollowed_volume,
            drilled=draft.drilled,
            filled=draft.filled,
            left_solid=draft.left_solid,
            reach=call.reach,
            warnings=tuple(dict.fromkeys((*grid.warnings(settings.resolution), *warnings, *draft.warnings))),
            **fields,
            **self._account(grid, region),
        )
        if supported := draft.supported:
            halves = (self._derived(stack, grid, one) for one in (supported.parts, supported.supports))
            stack = replace(
                stack, supports=supported.account, part_layers=next(halves), support_layers=next(halves)
            )
        found = {}
        share_voids(stack._rings, region.rings)
        for kind, check in checks_asked(settings).items():
            with call.timed(kind.replace("_", " ")):
                own = supported.parts if supported and check.leaves_out_supports else region
                flagged = check.find(call, grid, own, stack.z)
            found[kind] = self._derived(stack, grid, flagged)
        call.finish()
        return replace(stack, checks=found, timings=call.timings())

    def _derived(self, source: LayerStack, grid: Grid, region: Region) -> LayerStack:
        filled, heights = np.flatnonzero(np.diff(region.rings.layer_offsets)), source.boundaries
        width, depth = np.ptp(grid.to_mm(shapes_of(self.call, region.rings).bounds), axis=0).tolist()
        height = float(heights[filled[-1] + 1] - heights[filled[0]]) if len(filled) else 0.0
        account = self._account(grid, region)
        return replace(
            source,
            size=(width, depth, height),
            reused=False,
            derived=True,
            checks={},
            costs={},
            stairs=None,
            hollowed_volume=0.0,
            closed_volume=0.0,
            drilled=(),
            filled=(),
            left_solid=(),
            supports=None,
            support_layers=None,
            part_layers=None,
            stored_masks=None,
            **account,
        )

    def _account(self, grid: Grid, region: Region) -> dict[str, Any]:
        """The fields of a stack that say what was made and how."""
        call = self.call
        rings = handed_over(call, region.rings)
        link = SlicerLink(self.on_slicer, call.settings, grid, rings)
        counts = {name: call.counts[name] for name in ("segments", "crossings", "pieces")}
        return {
            "settings": call.settings,
            "engine": call.engine,
            "reason": call.reason,
            "adapter": str(call.pipeline.adapter) if call.pipeline else None,
            "fallbacks": region.fallbacks,
            "timings": call.timings(),
            "counts": {**counts, "points": len(rings.points)},
            "_places": region.places,
            "_rings": rings,
            "_grid": grid,
            "_find_nesting": link.nesting,
            "_make_masks": link.masks,
            "_run_on_slicer": link.run,
        }
