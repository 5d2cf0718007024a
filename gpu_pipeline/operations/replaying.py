"""Takes one layer out of a stack as a reproducer, and unites a reproducer's segments again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.costs import Costs
from gpu_pipeline.batching.outlines import DeviceOutlines, HostFeed, HostOutlines
from gpu_pipeline.cpu.chains import has_length, is_closed
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.findings import is_redone
from gpu_pipeline.model.reproducer import GROUP_SETTINGS, REPLAYED_SETTINGS, Cut, Outcome, Reproducer
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stack import Layer
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.finishing import shaped
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.recipe import GivenRecipe, Recipe, shaping_in_depth
from gpu_pipeline.operations.region import Region


def reproducer_of(recipe: Recipe, layer: Layer, cancel: CancelToken) -> Reproducer:
    """With the outcome of the stack's layer, and no adapter. The host cuts, so it needs no device."""
    stack, cuts, operations = layer.stack, list[Cut](), list(recipe.operations)
    for number, operation in enumerate(operations):
        if operation.kind == "cut":
            cuts.append(recipe.on_host(operation, layer, cancel))
            operations[number] = operation._replace(inputs=(len(cuts) - 1,))
    if (flag := layer.fallback) and not is_redone(flag) and not shaping_in_depth(recipe, layer):
        # The slice judged open chains by rings that are gone by now, so its own flag is the true one.
        cuts = [replace(cut, gaps=None) for cut in cuts]
        cuts[0] = replace(cuts[0], gaps=replace(flag, mesh_edges=flag.mesh_edges[:0]))
    kept = {name: getattr(stack.settings, name) for name in (*REPLAYED_SETTINGS, "max_gap", "engine")}
    groups = [{name: getattr(own, name) for name in GROUP_SETTINGS} for own in recipe.groups]
    # A lone group's settings are the layer's.
    kept |= {} if groups[1:] else groups[0]
    return Reproducer(
        settings=Settings(
            layer_height=layer.thickness or Settings.layer_height, resolution=stack.resolution, **kept
        ),
        origin=stack._grid.origin,
        groups=tuple({name: value for name, value in own.items() if value != kept[name]} for own in groups),
        cuts=tuple(cuts),
        operations=tuple(operations),
        index=layer.index,
        z=layer.z,
        outcome=Outcome.of(layer),
        reason=layer.reason,
        left_out=shaping_in_depth(recipe, layer),
    )


def replay_settings(reproducer: Reproducer, asked: Settings) -> Settings:
    """Of those asked for, what can still act on a layer that is already cut."""
    checks = ("check", "check_kinds", "resin", "pixel", "overhang_angle", "min_wall")
    names = (*REPLAYED_SETTINGS, "engine", "adapter", *checks)
    return replace(reproducer.settings, **{name: getattr(asked, name) for name in names})


def recipe_of(reproducer: Reproducer, settings: Settings) -> GivenRecipe:
    for cut in reproducer.cuts:
        if not (is_closed(cut.closed) and has_length(cut.closed).all() and has_length(cut.segments).all()):
            raise InputError("The reproducer is damaged: its segments do not make closed contours.")
    groups = [replace(settings, **own) for own in reproducer.groups]
    return GivenRecipe(groups, reproducer.cuts, reproducer.operations)


def replayed(call: Call, grid: Grid, recipe: GivenRecipe) -> tuple[Region, list[Costs]]:
    """By the operations and the fallbacks of a slice. The costs are those of each cut."""
    made: list[Region] = []
    solids, costs = [], []
    for group, own in enumerate(recipe.groups):
        gaps = []
        with call.under(own):
            for kind, inputs, _, is_negative in (one for one in recipe.operations if one.group == group):
                if kind == "cut":
                    cut = recipe.cuts[inputs[0]]
                    region = _united(call, grid, cut)
                    assert region.costs is not None
                    costs.append(region.costs)
                    closes_holes = own.close_holes and not is_negative
                    made.append(shaping.without_holes(call, grid, region)[0] if closes_holes else region)
                    gaps += [Region(made[-1].rings, {0: cut.gaps})] if cut.gaps else []
                else:
                    combine = shaping.union if kind == "union" else shaping.difference
                    made.append(combine(call, grid, *(made[number] for number in inputs)))
            solids.append(shaped(call, grid, partial(_itself, made[-1].flagged_as(*gaps))))
    return shaping.union(call, grid, *solids) if solids[1:] else solids[0], costs


def _itself(region: Region, *, fetch: bool) -> Region:
    return region


def _united(call: Call, grid: Grid, cut: Cut) -> Region:
    outlines, from_host = _CutOutlines(cut), call.engine == "hybrid"
    return unite(
        call, grid, outlines, call.settings.fill, from_host=from_host, close_gaps=outlines.close_gaps
    )


class _CutOutlines:
    """As in a slice, the device gets an open cut as it is, and the bridged one once it finds that out."""

    layer_count = 1

    def __init__(self, cut: Cut) -> None:
        self._cut, self._segments = cut, cut.segments

    def on_host(self, call: Call, layers: Indices) -> HostOutlines:
        return _Contour(self._cut.closed)

    def on_device(self, call: Call) -> DeviceOutlines:
        return HostFeed(call, _Contour(self._segments))

    def close_gaps(self, call: Call) -> bool:
        tried, self._segments = self._segments, self._cut.closed
        return tried is not self._segments


class _Contour:
    def __init__(self, segments: Segments) -> None:
        self._segments, self.offsets = segments, np.array([0, len(segments)])

    def contours(self, layers: Sequence[int]) -> list[Segments]:
        return [self._segments]
