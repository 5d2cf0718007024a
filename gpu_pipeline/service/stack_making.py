"""From a region to the stack that callers get: the settings' finishing steps, and the stack's own account."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.findings import Nesting
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.check_table import CHECKS
from gpu_pipeline.operations.model_cut import ModelCut
from gpu_pipeline.operations.placing import height_warnings, on_common_grid, plain_polygons
from gpu_pipeline.operations.region import Region


@dataclass(frozen=True)
class StackMaker:
    job: Job
    find_nesting: Callable[[Settings, Grid, Rings], Nesting]

    def from_cut(self, cut: ModelCut) -> LayerStack:
        self._expect(len(cut.schedule.z), cut.unions)
        return self._finished(
            cut.grid,
            cut.region(self.job),
            z=cut.schedule.z,
            boundaries=cut.schedule.boundaries,
            size=cut.size,
            triangles=cut.triangles,
            warnings=(*cut.grid.warnings(self.job.settings.resolution), *cut.schedule.warnings),
            _cut_layer=cut.raw_cut,
        )

    def from_polygons(self, rings: Sequence[ArrayLike]) -> LayerStack:
        settings = self.job.settings
        grid, loops, size = plain_polygons(rings, settings)
        self._expect(1, 1)
        return self._finished(
            grid,
            shaping.filled(self.job, grid, loops, settings.fill),
            z=np.array([settings.layer_height / 2]),
            boundaries=np.array([0, settings.layer_height], float),
            size=(*size, settings.layer_height),
            triangles=0,
            warnings=grid.warnings(settings.resolution),
            _cut_layer=lambda _: np.empty((0, 2, 2)),
        )

    def from_stacks(
        self, operation: Callable[..., Region], stacks: Sequence[LayerStack], unions: int
    ) -> LayerStack:
        first, cuts = stacks[0], [stack._cut_layer for stack in stacks]
        warnings = (*(text for stack in stacks for text in stack.warnings), *height_warnings(stacks))
        grid, regions = on_common_grid(stacks)
        self.job.expect_layers(len(first) * unions)
        region = operation(self.job, grid, *regions)
        self.job.finish()
        return replace(
            first,
            size=_extent(grid, region, first.boundaries),
            triangles=sum(stack.triangles for stack in stacks),
            warnings=tuple(dict.fromkeys(warnings)),
            reused=False,
            derived=True,
            checks={},
            _cut_layer=lambda index: np.concatenate([cut(index) for cut in cuts]),
            **self._account(grid, region),
        )

    def _expect(self, layers: int, unions: int) -> None:
        settings = self.job.settings
        unions += 2 * bool(settings.closing) + bool(settings.offset)
        self.job.expect_layers(
            layers * (unions + settings.check * sum(check.unions for check in CHECKS.values()))
        )

    def _finished(self, grid: Grid, region: Region, **fields: Any) -> LayerStack:
        job, settings = self.job, self.job.settings
        region = shaping.closing(job, grid, region, settings.closing)
        region = shaping.offset(job, grid, region, settings.offset)
        stack = LayerStack(**fields, **self._account(grid, region))
        found = {}
        for kind in CHECKS if settings.check else ():
            with job.timed(kind.replace("_", " ")):
                flagged = CHECKS[kind].find(job, grid, region, stack.z)
            found[kind] = replace(
                stack,
                derived=True,
                size=_extent(grid, flagged, stack.boundaries),
                **self._account(grid, flagged),
            )
        job.finish()
        return replace(stack, checks=found, timings=job.timings())

    def _account(self, grid: Grid, region: Region) -> dict[str, Any]:
        """The fields of a stack that say what was made and how."""
        job = self.job
        counts = {name: job.counts[name] for name in ("segments", "crossings", "pieces")}
        return {
            "settings": job.settings,
            "engine": job.engine,
            "reason": job.reason,
            "adapter": str(job.pipeline.adapter) if job.pipeline else None,
            "fallbacks": region.fallbacks,
            "timings": job.timings(),
            "counts": {**counts, "points": len(region.rings.points)},
            "_rings": region.rings,
            "_grid": grid,
            "_find_nesting": cache(partial(self.find_nesting, job.settings, grid, region.rings)),
        }


def _extent(grid: Grid, region: Region, boundaries: NDArray[np.float64]) -> tuple[float, float, float]:
    filled = np.flatnonzero(np.diff(region.rings.layer_offsets))
    width, depth = np.ptp(grid.to_mm(region.rings.bounds), axis=0).tolist()
    return width, depth, float(boundaries[filled[-1] + 1] - boundaries[filled[0]]) if len(filled) else 0.0
