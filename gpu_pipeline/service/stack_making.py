"""From a region to the stack that callers get: the settings' finishing steps, and the stack's own account."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_transfers import handed_over
from gpu_pipeline.cpu.cavity.keeping import KeptFields
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.check_table import checks_asked
from gpu_pipeline.operations.cut_warnings import cut_warnings
from gpu_pipeline.operations.draining import Draining
from gpu_pipeline.operations.hollowing import (
    THICKEST_MEASURED_LAYER,
    Hollowed,
    Layers,
    hollow,
    hollowing_work,
)
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.model_cut import ModelCut
from gpu_pipeline.operations.placing import height_warnings, on_common_grid, plain_polygons
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.slits import slit_reach
from gpu_pipeline.operations.voids import share_voids
from gpu_pipeline.service.lazy_nesting import LazyNesting
from gpu_pipeline.service.mask_stream import MaskStream
from gpu_pipeline.service.slicer_link import SlicerLink


@dataclass(frozen=True)
class StackMaker:
    job: Job
    link: SlicerLink
    kept_fields: KeptFields

    def from_cut(self, cut: ModelCut) -> LayerStack:
        settings, count = self.job.settings, len(cut.schedule.z)
        thin = cut.in_layers_up_to(THICKEST_MEASURED_LAYER, settings) if settings.hollow else cut
        self._expect(count, cut.unions, 0 if thin is cut else len(thin.schedule.z))
        draining = self._draining(cut)
        layers = self._solid(cut, draining)
        hollowed = self._hollowed(cut.grid, layers, thin if thin is not cut else None)
        region = draining.drained(hollowed)
        return self._finished(
            cut.grid,
            region,
            z=cut.schedule.z,
            boundaries=cut.schedule.boundaries,
            stairs=cut.stairs,
            size=cut.size,
            triangles=cut.triangles,
            warnings=(
                *cut.grid.warnings(self.job.settings.resolution),
                *cut.schedule.warnings,
                *cut_warnings(region.fallbacks, cut.directions),
                *hollowed.warnings,
                *draining.warnings,
            ),
            **draining.account(hollowed),
            _raw_cuts=cut.raw_cuts,
        )

    def from_polygons(self, rings: Sequence[ArrayLike]) -> LayerStack:
        settings = self.job.settings
        grid, loops, size = plain_polygons(rings, settings)
        self._expect(1, 1)
        solid = self._shaped(grid, shaping.filled(self.job, grid, loops, settings.fill, fetch=self._is_plain))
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

    def _expect(self, layers: int, unions: int, thin_layers: int = 0) -> None:
        """`thin_layers` are those that are cut only to measure a wall."""
        settings = self.job.settings
        unions += 2 * bool(settings.closing) + bool(settings.offset) + (settings.offset < 0)
        work = (layers + thin_layers) * unions
        work += hollowing_work(layers, thin_layers or layers) if settings.hollow else 0
        work += layers * sum(check.unions for check in checks_asked(settings).values())
        self.job.expect_layers(work)

    def _draining(self, cut: ModelCut) -> Draining:
        return Draining(self.job, cut.grid, cut.schedule.z, cut.schedule.boundaries)

    def _solid(self, cut: ModelCut, draining: Draining) -> Layers:
        region = self._shaped(cut.grid, cut.region(self.job, fetch=self._is_plain))
        return Layers(draining.with_traps_filled(region), cut.schedule.z, cut.schedule.boundaries)

    def _shaped(self, grid: Grid, region: Region) -> Region:
        job, settings = self.job, self.job.settings
        region = shaping.closing(job, grid, region, settings.closing, fetch=not settings.offset)
        # Shrinking would widen a slit into a gap.
        reach = slit_reach(grid) if settings.offset < 0 else 0
        region = shaping.offset(job, grid, region, reach, mitred=True)
        return shaping.offset(job, grid, region, settings.offset - reach, fetch=True)

    def _hollowed(self, grid: Grid, layers: Layers, thin: ModelCut | None) -> Hollowed:
        """`thin` is needed where the layers are too thick to measure a wall from."""
        job, wall = self.job, self.job.settings.hollow
        if not wall:
            return Hollowed(layers.region, 0.0, ())
        counts = job.counts.copy()
        with job.timed("hollow"):
            measured = self._solid(thin, self._draining(thin)) if thin else layers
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
