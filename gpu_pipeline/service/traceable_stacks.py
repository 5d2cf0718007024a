"""Stacks that keep their recipe, so that a layer of one can be traced or taken out as a reproducer."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from importlib import metadata

import numpy as np

from gpu_pipeline.batching.costs import total_costs
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.reproducer import Cut, Operation, Outcome, Reproducer
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import Layer, LayerStack
from gpu_pipeline.operations.finishing import checking_unions
from gpu_pipeline.operations.model_cut import ModelCut, cut_warnings
from gpu_pipeline.operations.recipe import GivenRecipe, MeshRecipe, Recipe
from gpu_pipeline.operations.region import Draft
from gpu_pipeline.operations.replaying import recipe_of, replayed, reproducer_of
from gpu_pipeline.runtime.adapters import adapters
from gpu_pipeline.service.stack_making import StackMaker


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class _TraceableStack(LayerStack):
    _recipe: Recipe


class TraceableMaker(StackMaker):
    def from_cut(self, cut: ModelCut) -> LayerStack:
        groups, placed = [group.settings for group in cut.groups], tuple(cut.placements.values())
        return _with(super().from_cut(cut), MeshRecipe(groups, placed, cut.groupings, cut.schedule.planes))

    def _from_loops(self, grid: Grid, loops: Rings, size: tuple[float, float]) -> LayerStack:
        segments = loops.segments()
        cut = Cut(segments[has_length(segments)])
        return _with(
            super()._from_loops(grid, loops, size),
            GivenRecipe([self.call.settings], [cut], [Operation("cut", (0,))]),
        )

    def from_reproducer(self, reproducer: Reproducer) -> LayerStack:
        call, grid, height = self.call, reproducer.grid, reproducer.settings.layer_height
        recipe = recipe_of(reproducer, call.settings)
        call.expect_layers(len(recipe.operations) + checking_unions(call.settings))
        region, costs = replayed(call, grid, recipe)
        segments = grid.to_mm(np.concatenate([cut.segments for cut in recipe.cuts]))
        width, depth = np.ptp(segments, axis=(0, 1)).tolist()
        stack = self._finished(
            Draft(region, grid, np.array([height / 2]), np.array([0, height], float)),
            tuple(cut_warnings(region.fallbacks, ())),
            size=(width, depth, height),
            triangles=0,
            costs=total_costs(costs, call.engine),
            _raw_cuts=(segments[None].__getitem__,),
        )
        return _with(stack, recipe)


def recipe_behind(stack: LayerStack) -> Recipe:
    if stack.derived or not isinstance(stack, _TraceableStack):
        raise InputError(
            "Only a slice or a region can be made again, and not an operation or a check on one."
        )
    return stack._recipe


def taken_out(
    layer: Layer, replay: Callable[[Reproducer, Settings], LayerStack], cancel: CancelToken
) -> Reproducer:
    reproducer = reproducer_of(recipe_behind(layer.stack), layer, cancel)
    if reproducer.left_out:
        settings = replace(
            reproducer.settings, engine=layer.stack.engine, adapter=layer.stack.settings.adapter
        )
        layer = replay(reproducer, settings)[0]
        reproducer = replace(reproducer, outcome=Outcome.of(layer), reason=layer.reason)
    used = layer.stack.adapter and next((one for one in adapters() if str(one) == layer.stack.adapter), None)
    adapter = {name: getattr(used, name) for name in ("name", "kind", "backend", "driver")} if used else None
    return replace(reproducer, adapter=adapter, version=metadata.version("layerscope"))


def _with(stack: LayerStack, recipe: Recipe) -> LayerStack:
    return _TraceableStack(**{one.name: getattr(stack, one.name) for one in fields(stack)}, _recipe=recipe)
