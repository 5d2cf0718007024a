"""The way into the engine."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.arrays.host_memory import release_idle_memory
from gpu_pipeline.batching.batch_sizer import Tuning
from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.control import CancelToken, Progress
from gpu_pipeline.model.errors import InputError, LayerscopeError
from gpu_pipeline.model.findings import Places
from gpu_pipeline.model.mesh import Assembly, Mesh, MeshLike, turned
from gpu_pipeline.model.plate import GivenGroup, Plate
from gpu_pipeline.model.reproducer import Reproducer
from gpu_pipeline.model.requirements import require_choice, require_finite, require_not_negative
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.model.stored_masks import StoredMasks, settings_for
from gpu_pipeline.model.surplus import Surplus
from gpu_pipeline.model.trace import Trace
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.check_table import CHECKS
from gpu_pipeline.operations.finishing import checking_unions
from gpu_pipeline.operations.model_cut import INSIDE_OUT, TWO_SIDED, ModelCut, Placements
from gpu_pipeline.operations.outlining import OUTLINING_UNIONS, mask_loops, screen_grid
from gpu_pipeline.operations.places import find_places
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.replaying import replay_settings
from gpu_pipeline.operations.tracing import trace_layer
from gpu_pipeline.operations.voids import share_voids
from gpu_pipeline.service.comparing import comparing_settings, surpluses
from gpu_pipeline.service.device_keeper import CallLock, DeviceKeeper
from gpu_pipeline.service.stack_cache import StackCache
from gpu_pipeline.service.traceable_stacks import TraceableMaker, recipe_behind, taken_out

Result = TypeVar("Result")
_DEFAULTS = Settings()


class Slicer:
    """Owns a device, its buffers and a cache of results. Calls from several threads take turns."""

    def __init__(self, *, cache_bytes: int = 256 << 20, device_bytes: int | None = None) -> None:
        """`cache_bytes=0` turns reuse off.

        `device_bytes` bounds the device memory beside the mesh. It is 1 GiB, or 2 on a quick discrete GPU.
        """
        self._keeper = DeviceKeeper(Tuning(device_bytes))
        self._cache = StackCache(cache_bytes)
        self._placements: Placements = {}
        self._lock = CallLock()
        self._closed = False
        self._has_checked = False
        """Whether a check has run since the last slice. The next slice is then likely to be checked too."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock.take():
            self._closed = True
            self._cache.clear()
            self._placements.clear()
            self._keeper.release()
            release_idle_memory()

    def clear_cache(self) -> None:
        """Forgets all results and meshes."""
        with self._lock.take():
            self._cache.clear()
            self._placements.clear()
            if pipeline := self._keeper.pipeline:
                pipeline.meshes.forget()

    @property
    def device_bytes_used(self) -> int:
        pipeline = self._keeper.pipeline
        return pipeline.bytes_used if pipeline else 0

    def warm_up(self, settings: Settings = _DEFAULTS) -> None:
        """Starts the device and compiles the kernels, which the first slice would otherwise wait for."""
        self._run(Call("warm up", settings, None, None), lambda: None)

    def slice(
        self,
        mesh: MeshLike | Assembly,
        settings: Settings = _DEFAULTS,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
        *,
        remember: bool = True,
    ) -> LayerStack:
        def slice_of(solid: MeshLike | Assembly, progress: Progress | None) -> LayerStack:
            return self.slice_groups([(solid, {})], settings, progress, cancel, remember=remember)

        stack, said = slice_of(mesh, progress), list[str]()
        if settings.fill != "nonzero" or not isinstance(mesh, Mesh | Assembly):
            return stack
        has_cause = not {INSIDE_OUT, TWO_SIDED}.isdisjoint(stack.warnings)
        outward = turned(mesh, has_cause, said, cancel or CancelToken())
        if not said:
            return stack
        # The progress has come to its end, and may not go back.
        stack = slice_of(outward, None)
        return replace(stack, warnings=(*said, *stack.warnings))

    def slice_groups(
        self,
        groups: Sequence[GivenGroup],
        settings: Settings = _DEFAULTS,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
        *,
        remember: bool = True,
    ) -> LayerStack:
        """The union of solids, each with its own fill, close_holes, offset, hollow and drain, by name."""
        plate = Plate.of(groups, settings)
        with self._locked(cancel):
            call = Call("slice", plate.settings, progress, cancel)
            call.cancel.raise_if_cancelled()
            if (known := self._cache.get(plate)) is not None:
                call.finish()
                return replace(known, reused=True, timings=call.timings())
            call.expects_checks, self._has_checked = self._has_checked, False
            cut = ModelCut(plate, self._placements, call)
            self._placements = cut.placements
            stack = self._keeper.run(call, lambda: self._maker(call).from_cut(cut))
            # After a failure, the next slice should try the device again.
            if remember and not call.is_worth_retrying:
                self._cache.put(plate, stack, list(cut.placements.values()))
            return stack

    def region(self, rings: Sequence[ArrayLike], settings: Settings = _DEFAULTS) -> LayerStack:
        """A stack of one layer: the given closed polygons under the settings' fill rule."""
        call = Call("region", settings, None, None)
        return self._run(call, lambda: self._maker(call).from_polygons(rings))

    def outline(
        self,
        masks: StoredMasks,
        settings: Settings = _DEFAULTS,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        """The outlines of a printer file's layers at half grey. No setting that shapes layers applies."""
        call = Call("slice", settings_for(masks, settings), progress, cancel)
        call.expect_layers(len(masks) * (OUTLINING_UNIONS + 1 + checking_unions(call.settings)))
        # This needs no device, so another thread may start one meanwhile.
        with call.timed("outline"):
            loops = mask_loops(call, grid := screen_grid(masks.screen, call.settings.resolution), masks)
        return self._run(call, lambda: self._maker(call).from_masks(masks, grid, loops))

    def union(
        self,
        a: LayerStack,
        b: LayerStack,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        call = Call("union", a.settings, progress, cancel)
        return self._derived(call, partial(shaping.union, fetch=True), [a, b])

    def difference(
        self,
        a: LayerStack,
        b: LayerStack,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        call = Call("difference", a.settings, progress, cancel)
        return self._derived(call, partial(shaping.difference, fetch=True), [a, b])

    def intersection(
        self,
        a: LayerStack,
        b: LayerStack,
        *,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        call = Call("intersection", a.settings, progress, cancel)
        return self._derived(call, partial(shaping.intersection, fetch=True), [a, b])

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
        call = Call("offset", stack.settings, progress, cancel)
        return self._derived(call, partial(shaping.offset, distance=distance, fetch=True), [stack])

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
        call = Call("closing", stack.settings, progress, cancel)
        return self._derived(call, partial(shaping.closing, radius=radius, fetch=True), [stack], unions=2)

    def check(
        self,
        stack: LayerStack,
        kind: str,
        *,
        overhang_angle: float | None = None,
        min_wall: float | None = None,
        pixel: float | None = None,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> LayerStack:
        """The parts of each layer that a check flags, such as islands, overhangs or traps."""
        require_choice("check", kind, CHECKS)
        given: dict[str, Any] = {"overhang_angle": overhang_angle, "min_wall": min_wall, "pixel": pixel}
        given = {name: value for name, value in given.items() if value is not None}
        settings = replace(stack.settings, **given) if given else stack.settings
        call = Call(kind, settings, progress, cancel)
        check, stack, call.reach = CHECKS[kind], _checked_layers(stack, kind), stack.reach

        def find(call: Call, grid: Grid, region: Region) -> Region:
            share_voids(stack._rings, region.rings)
            return check.find(call, grid, region, stack.z)

        self._has_checked = True
        return self._derived(call, find, [stack], check.unions)

    def places(
        self, stack: LayerStack, kind: str, flagged: LayerStack, *, cancel: CancelToken | None = None
    ) -> Places:
        """Joins what a check flagged in the stack, where it touches from layer to layer."""
        require_choice("check", kind, CHECKS)
        if not np.array_equal(stack.z, flagged.z):
            raise InputError("The flagged layers must be the result of a check of this stack.")
        if flagged._places is not None:
            return flagged._places
        call = Call("places", flagged.settings, None, cancel)
        return self._run(
            call, lambda: find_places(call, CHECKS[kind].join, _checked_layers(stack, kind), flagged)
        )

    def trace(self, stack: LayerStack, index: int, *, cancel: CancelToken | None = None) -> Trace:
        """How a layer of a slice or a region is made, read from the GPU whichever engine made the stack."""
        recipe, layer = recipe_behind(stack), stack[index]
        call = Call("trace", replace(stack.settings, engine="gpu"), None, cancel)
        return self._run(call, lambda: trace_layer(call, recipe, layer))

    def reproducer(self, stack: LayerStack, index: int, *, cancel: CancelToken | None = None) -> Reproducer:
        """A layer's segments and settings, and what became of them, without the mesh."""
        return taken_out(stack[index], partial(self.replay, cancel=cancel), cancel or CancelToken())

    def replay(
        self, reproducer: Reproducer, settings: Settings | None = None, *, cancel: CancelToken | None = None
    ) -> LayerStack:
        """A stack of the reproducer's one layer, under its own settings unless others are given."""
        call = Call("slice", replay_settings(reproducer, settings or reproducer.settings), None, cancel)
        return self._run(call, lambda: self._maker(call).from_reproducer(reproducer))

    def surpluses(
        self,
        first: LayerStack,
        second: LayerStack,
        *,
        tolerance: float | None = None,
        progress: Progress | None = None,
        cancel: CancelToken | None = None,
    ) -> tuple[Surplus, Surplus]:
        """What only the first has, and what only the second has. Their layers and grids may differ.

        What is nowhere wider than `tolerance`, by default a hairline, is dropped.
        """
        if tolerance is not None:
            require_not_negative("tolerance", tolerance)
        call = Call("compare", comparing_settings(first, second), progress, cancel)
        return self._run(call, lambda: surpluses(self._maker(call), first, second, tolerance))

    @contextmanager
    def _locked(self, cancel: CancelToken | None) -> Iterator[None]:
        with self._lock.take(cancel):
            if self._closed:
                raise LayerscopeError("The slicer is closed.")
            yield

    def _run(self, call: Call, work: Callable[[], Result]) -> Result:
        with self._locked(call.cancel):
            return self._keeper.run(call, work)

    def _derived(
        self, call: Call, operation: Callable[..., Region], stacks: Sequence[LayerStack], unions: int = 1
    ) -> LayerStack:
        return self._run(call, lambda: self._maker(call).from_stacks(operation, stacks, unions))

    def _maker(self, call: Call) -> TraceableMaker:
        return TraceableMaker(call, partial(_on_slicer, weakref.ref(self)), self._cache.memo)


def _checked_layers(stack: LayerStack, kind: str) -> LayerStack:
    return stack.part_layers if stack.part_layers is not None and CHECKS[kind].leaves_out_supports else stack


def _on_slicer(reference: weakref.ref[Slicer], call: Call, work: Callable[[], Result]) -> Result | None:
    """Runs a stack's later work on its slicer. None if that is gone, closed, or busy on this thread."""
    if (slicer := reference()) is None or slicer._lock.is_mine:
        return None
    with slicer._lock.take(call.cancel):
        return None if slicer._closed else slicer._keeper.run(call, work)
