"""The way into the engine."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.control import CancelToken, Progress
from gpu_pipeline.device_keeper import DeviceKeeper
from gpu_pipeline.errors import InputError, LayerscopeError
from gpu_pipeline.findings import Nesting
from gpu_pipeline.host_memory import release_idle_memory
from gpu_pipeline.job import Job
from gpu_pipeline.mesh import Assembly, Mesh
from gpu_pipeline.model_cut import ModelCut, Rounded
from gpu_pipeline.region import Region
from gpu_pipeline.regions import checks, operations
from gpu_pipeline.regions.nesting import find_nesting
from gpu_pipeline.regions.placing import on_common_grid, plain_polygons
from gpu_pipeline.settings import CHECKS, Settings, require_choice, require_finite, require_not_negative
from gpu_pipeline.stack import LayerStack
from gpu_pipeline.stack_cache import StackCache
from gpu_pipeline.stages.pipeline import Tuning

Result = TypeVar("Result")
_DEFAULTS = Settings()
_CHECKS_OF_A_SLICE = ("islands", "overhangs", "thin_walls")


class Slicer:
    """Owns a device, its buffers and a cache of results. Calls from several threads take turns."""

    def __init__(self, *, cache_bytes: int = 256 << 20, device_bytes: int = 1 << 30) -> None:
        """`device_bytes` bounds the device memory beside the mesh. `cache_bytes=0` turns reuse off."""
        self._keeper = DeviceKeeper(Tuning(device_bytes))
        self._cache = StackCache(cache_bytes)
        self._rounded: Rounded = {}
        self._lock = threading.RLock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.clear_cache()
            self._keeper.release()
            release_idle_memory()

    def clear_cache(self) -> None:
        """Forgets all results and meshes."""
        with self._lock:
            self._cache.clear()
            self._rounded.clear()

    @property
    def device_bytes_used(self) -> int:
        pipeline = self._keeper.pipeline
        return pipeline.bytes_used if pipeline else 0

    def warm_up(self, settings: Settings = _DEFAULTS) -> None:
        """Starts the device and compiles the kernels, which the first slice would otherwise wait for."""
        job = Job("warm up", settings, None, None)
        self._run(job, lambda: job.pipeline.compile() if job.pipeline else None)

    def slice(
        self,
        mesh: Mesh | Assembly,
        settings: Settings = _DEFAULTS,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        model = mesh if isinstance(mesh, Assembly) else Assembly([mesh])
        with self._lock:
            job = Job("slice", settings, progress, cancel)
            job.cancel.raise_if_cancelled()
            if (known := self._cache.get((model, settings))) is not None:
                job.finish()
                return replace(known, reused=True, timings=job.timings())
            with job.timed("round"):
                cut = ModelCut(model, settings)
                cut.round_meshes(self._rounded)
            stack = self._run(job, lambda: self._slice(job, cut))
            # After a failure, the next slice should try the device again.
            if job.reason is None or self._keeper.lacks_adapter:
                self._cache.put((model, settings), stack)
            return stack

    def region(self, rings: Sequence[ArrayLike], settings: Settings = _DEFAULTS) -> LayerStack:
        """A stack of one layer: the given closed polygons, in millimetres, under the settings' fill rule."""
        job = Job("region", settings, None, None)
        grid, loops, size = plain_polygons(rings, settings)
        region = self._run(job, lambda: operations.filled(job, grid, loops, settings.fill))
        return LayerStack(
            z=np.array([settings.layer_height / 2]),
            boundaries=np.array([0, settings.layer_height], float),
            size=(*size, settings.layer_height),
            triangles=0,
            warnings=grid.warnings(settings.resolution),
            _grid=grid,
            _cut_layer=lambda _: np.empty((0, 2, 2)),
            **self._outcome(job, region),
        )

    def union(
        self,
        a: LayerStack,
        b: LayerStack,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        return self._derived(Job("union", a.settings, progress, cancel), operations.union, [a, b])

    def difference(
        self,
        a: LayerStack,
        b: LayerStack,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        return self._derived(Job("difference", a.settings, progress, cancel), operations.difference, [a, b])

    def intersection(
        self,
        a: LayerStack,
        b: LayerStack,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        return self._derived(
            Job("intersection", a.settings, progress, cancel), operations.intersection, [a, b]
        )

    def offset(
        self,
        stack: LayerStack,
        distance: float,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        """Grows every layer, or shrinks it for a negative distance. New corners are round."""
        require_finite("offset", distance)
        job = Job("offset", stack.settings, progress, cancel)
        return self._derived(job, partial(operations.offset, distance=distance), [stack])

    def closing(
        self,
        stack: LayerStack,
        radius: float,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        """Fills gaps narrower than twice the radius."""
        require_not_negative("closing", radius)
        job = Job("closing", stack.settings, progress, cancel)
        return self._derived(job, partial(operations.closing, radius=radius), [stack], unions=2)

    def check(
        self,
        stack: LayerStack,
        kind: str,
        *,
        overhang_angle: float | None = None,
        min_wall: float | None = None,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        """The parts of each layer that are islands, overhangs, thin_walls, added or removed."""
        require_choice("check", kind, CHECKS)
        given: dict[str, Any] = {"overhang_angle": overhang_angle, "min_wall": min_wall}
        settings = replace(
            stack.settings, **{name: value for name, value in given.items() if value is not None}
        )
        job = Job(kind, settings, progress, cancel)
        return self._derived(job, partial(checks.run, kind=kind, z=stack.z), [stack], checks.UNIONS[kind])

    def _run(self, job: Job, work: Callable[[], Result]) -> Result:
        with self._lock:
            if self._closed:
                raise LayerscopeError("The slicer is closed.")
            return self._keeper.run(job, work)

    def _slice(self, job: Job, cut: ModelCut) -> LayerStack:
        settings, grid, z = job.settings, cut.grid, cut.schedule.z
        kinds = _CHECKS_OF_A_SLICE if settings.check else ()
        unions = cut.unions + 2 * bool(settings.closing) + bool(settings.offset)
        job.expect_layers(len(z) * (unions + sum(checks.UNIONS[kind] for kind in kinds)))
        region = operations.closing(job, grid, cut.region(job), settings.closing)
        region = operations.offset(job, grid, region, settings.offset)
        stack = LayerStack(
            z=z,
            boundaries=cut.schedule.boundaries,
            size=cut.size,
            triangles=cut.triangles,
            warnings=grid.warnings(settings.resolution),
            _grid=grid,
            _cut_layer=cut.raw_cut,
            **self._outcome(job, region),
        )
        found = {}
        for kind in kinds:
            with job.timed(kind.replace("_", " ")):
                flagged = checks.run(job, grid, region, kind, z)
            found[kind] = replace(stack, **self._outcome(job, flagged))
        job.finish()
        return replace(stack, checks=found, timings=job.timings())

    def _derived(
        self, job: Job, operation: Callable[..., Region], stacks: Sequence[LayerStack], unions: int = 1
    ) -> LayerStack:
        first = stacks[0]
        if any(not np.array_equal(stack.z, first.z) for stack in stacks):
            raise InputError("The stacks must have the same cut heights. Slice them with the same `heights`.")
        grid, regions = on_common_grid(stacks)

        def work() -> Region:
            job.expect_layers(len(first) * unions)
            return operation(job, grid, *regions)

        region = self._run(job, work)
        job.finish()
        return replace(first, reused=False, checks={}, _grid=grid, **self._outcome(job, region))

    def _outcome(self, job: Job, region: Region) -> dict[str, Any]:
        """The fields of a stack that say what was made and how."""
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
            "_find_nesting": partial(_nesting, weakref.ref(self)),
        }


def _nesting(slicer_reference: weakref.ref[Slicer], stack: LayerStack) -> Nesting:
    job = Job("nesting", stack.settings, None, None)
    work = partial(find_nesting, job, stack._grid, stack._rings)
    if (slicer := slicer_reference()) is not None:
        with slicer._lock:
            if not slicer._closed:
                return slicer._run(job, work)
    job.continue_on_cpu("The slicer is closed.")
    return work()
