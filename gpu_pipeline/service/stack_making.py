"""From a region to the stack that callers get: the settings' finishing steps, and the stack's own account."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_transfers import handed_over
from gpu_pipeline.cpu.cavity.keeping import KeptFields
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.settings import Settings, treats_voids
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.check_table import checks_asked
from gpu_pipeline.operations.cut_warnings import cut_warnings
from gpu_pipeline.operations.draining import Draining, drain_account, drain_warnings, draining_work
from gpu_pipeline.operations.hollowing import (
    THICKEST_MEASURED_LAYER,
    Hollowed,
    Layers,
    hollow,
    hollowing_work,
    saved_in_union,
)
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.model_cut import ModelCut
from gpu_pipeline.operations.placing import height_warnings, on_common_grid, plain_polygons
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.slits import slit_reach
from gpu_pipeline.operations.voids import printed_layers, share_voids
from gpu_pipeline.service.lazy_nesting import LazyNesting
from gpu_pipeline.service.mask_stream import MaskStream
from gpu_pipeline.service.slicer_link import SlicerLink


def _work(settings: Settings, layers: int, unions: int, thin_layers: int = 0) -> int:
    """What one group counts for in the progress. `thin_layers` are cut only to measure a wall."""
    unions += 2 * bool(settings.closing) + bool(settings.offset) + (settings.offset < 0)
    if not settings.hollow:
        return layers * unions
    return (layers + thin_layers) * unions + hollowing_work(layers, thin_layers or layers)


@dataclass(frozen=True)
class StackMaker:
    job: Job
    link: SlicerLink
    kept_fields: KeptFields

    def from_cut(self, cut: ModelCut) -> LayerStack:
        job, grid, schedule = self.job, cut.grid, cut.schedule
        is_hollowed = any(group.settings.hollow for group in cut.groups)
        thin = cut.in_layers_up_to(THICKEST_MEASURED_LAYER, job.settings) if is_hollowed else cut
        count, thin_count = len(schedule.z), 0 if thin is cut else len(thin.schedule.z)
        work = count * (len(cut.groups) > 1)
        for number, group in enumerate(cut.groups):
            work += _work(group.settings, count, cut.unions(number), thin_count)
            work += draining_work(group.settings, count)
        self._expect(count, work)

        cut.prepare(job)
        solids = [self._solid(cut, number) for number in range(len(cut.groups))]
        lowest = [printed_layers(one.rings).start for one in solids if one.rings.ring_count]
        on_plate = min(lowest, default=None) if solids[1:] else None
        regions, drainings, hollowings = [], [], []
        for number, group in enumerate(cut.groups):
            with job.under(group.settings):
                draining = Draining(job, grid, schedule.z, schedule.boundaries, group, on_plate)
                layers = Layers(draining.with_traps_filled(solids.pop(0)), schedule.z, schedule.boundaries)
                measure = None if thin is cut else partial(self._thin_layers, thin, number)
                hollowings.append(self._hollowed(grid, layers, measure))
                regions.append(draining.drained(hollowings[-1]))
                drainings.append(draining)

        region, saved = regions[0], sum(one.saved for one in drainings)
        if regions[1:]:
            region = shaping.union(job, grid, *regions, fetch=True)
            if saved:
                cavities = [one.cavity for one in hollowings if one.cavity]
                whole = Layers(region, schedule.z, schedule.boundaries)
                saved = saved_in_union(job, grid, cavities, whole)
        warnings = (
            *grid.warnings(job.settings.resolution),
            *schedule.warnings,
            *cut_warnings(region.fallbacks, cut.directions),
            *(warning for one in hollowings for warning in one.warnings),
            *drain_warnings(drainings),
        )
        return self._finished(
            grid,
            region,
            z=schedule.z,
            boundaries=schedule.boundaries,
            stairs=cut.stairs,
            size=cut.size,
            triangles=cut.triangles,
            warnings=tuple(dict.fromkeys(warnings)),
            hollowed_volume=saved,
            **drain_account(drainings),
            _raw_cuts=cut.raw_cuts,
        )

    def from_polygons(self, rings: Sequence[ArrayLike]) -> LayerStack:
        settings = self.job.settings
        grid, loops, size = plain_polygons(rings, settings)
        self._expect(1, _work(settings, 1, 1))
        solid = self._shaped(
            grid, shaping.filled(self.job, grid, loops, settings.fill, fetch=self._is_plain), True
        )
        layers = Layers(
            solid, np.array([settings.layer_height / 2]), np.array([0, settings.layer_height], float)
        )
        region, saved, warnings, _ = self._hollowed(grid, layers, None)
        return self._finished(
            grid,
            region,
            z=layers.z,
            boundaries=layers.boundaries,
            size=(*size, settings.layer_height),
            hollowed_volume=saved,
            triangles=0,
            warnings=(*grid.warnings(settings.resolution), *warnings),
            _raw_cuts=(),
        )

    def from_stacks(
        self, operation: Callable[..., Region], stacks: Sequence[LayerStack], unions: int
    ) -> LayerStack:
        first = stacks[0]
        warnings = (*(text for stack in stacks for text in stack.warnings), *height_warnings(stacks))
        grid, regions = on_common_grid(self.job, stacks)
        self.job.expect_layers(len(first) * unions)
        derived = self._derived(first, grid, operation(self.job, grid, *regions))
        self.job.finish()
        return replace(
            derived,
            triangles=sum(stack.triangles for stack in stacks),
            warnings=tuple(dict.fromkeys(warnings)),
            _raw_cuts=tuple(dict.fromkeys(cut for stack in stacks for cut in stack._raw_cuts)),
        )

    @property
    def _is_plain(self) -> bool:
        """Whether the union is the result, with no finishing step."""
        return not (self.job.settings.closing or self.job.settings.offset)

    def _expect(self, layers: int, work: int) -> None:
        checks = checks_asked(self.job.settings).values()
        self.job.expect_layers(work + layers * sum(check.unions for check in checks))

    def _solid(self, cut: ModelCut, number: int) -> Region:
        """One group, cut and shaped. It stays on the device if only the union of all groups needs it."""
        own = cut.groups[number].settings
        fetch = len(cut.groups) == 1 or bool(own.hollow) or treats_voids(own)
        with self.job.under(own):
            return self._shaped(cut.grid, cut.region(self.job, number, fetch=fetch and self._is_plain), fetch)

    def _thin_layers(self, thin: ModelCut, number: int) -> Layers:
        z, boundaries = thin.schedule.z, thin.schedule.boundaries
        draining = Draining(self.job, thin.grid, z, boundaries, thin.groups[number])
        return Layers(draining.with_traps_filled(self._solid(thin, number)), z, boundaries)

    def _shaped(self, grid: Grid, region: Region, fetch: bool) -> Region:
        job, settings = self.job, self.job.settings
        region = shaping.closing(job, grid, region, settings.closing, fetch=fetch and not settings.offset)
        # Shrinking would widen a slit into a gap.
        reach = slit_reach(grid) if settings.offset < 0 else 0
        region = shaping.offset(job, grid, region, reach, mitred=True)
        return shaping.offset(job, grid, region, settings.offset - reach, fetch=fetch)

    def _hollowed(self, grid: Grid, layers: Layers, thin: Callable[[], Layers] | None) -> Hollowed:
        """`thin` is needed where the layers are too thick to measure a wall from."""
        job, wall = self.job, self.job.settings.hollow
        if not wall:
            return Hollowed(layers.region, 0.0, ())
        counts = job.counts.copy()
        with job.timed("hollow"):
            measured = thin() if thin else layers
            hollowed = hollow(job, grid, layers, measured, wall, self.kept_fields)
        job.counts = counts
        return hollowed

    def _finished(self, grid: Grid, region: Region, **fields: Any) -> LayerStack:
        job, settings = self.job, self.job.settings
        stack = LayerStack(**fields, **self._account(grid, region))
        found = {}
        share_voids(stack._rings, region.rings)
        for kind, check in checks_asked(settings).items():
            with job.timed(kind.replace("_", " ")):
                flagged = check.find(job, grid, region, stack.z)
            found[kind] = self._derived(stack, grid, flagged)
        job.finish()
        return replace(stack, checks=found, timings=job.timings())

    def _derived(self, source: LayerStack, grid: Grid, region: Region) -> LayerStack:
        filled, heights = np.flatnonzero(np.diff(region.rings.layer_offsets)), source.boundaries
        width, depth = np.ptp(grid.to_mm(shapes_of(self.job, region.rings).bounds), axis=0).tolist()
        height = float(heights[filled[-1] + 1] - heights[filled[0]]) if len(filled) else 0.0
        account = self._account(grid, region)
        return replace(
            source,
            size=(width, depth, height),
            reused=False,
            derived=True,
            checks={},
            stairs=None,
            hollowed_volume=0.0,
            drilled=(),
            filled=(),
            left_solid=(),
            **account,
        )

    def _account(self, grid: Grid, region: Region) -> dict[str, Any]:
        """The fields of a stack that say what was made and how."""
        job = self.job
        rings = handed_over(job, region.rings)
        counts = {name: job.counts[name] for name in ("segments", "crossings", "pieces")}
        return {
            "settings": job.settings,
            "engine": job.engine,
            "reason": job.reason,
            "adapter": str(job.pipeline.adapter) if job.pipeline else None,
            "fallbacks": region.fallbacks,
            "timings": job.timings(),
            "counts": {**counts, "points": len(rings.points)},
            "_rings": rings,
            "_grid": grid,
            "_find_nesting": LazyNesting(self.link, job.settings, grid, rings),
            "_make_masks": MaskStream(self.link, job.settings, grid, rings),
        }
