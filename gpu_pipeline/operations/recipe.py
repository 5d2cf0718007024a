"""What a stack's layers were made from, and by which unions, so that one of them can be made again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.cpu.chains import is_closed
from gpu_pipeline.cpu.cut import PlaneRanges, cut_layers
from gpu_pipeline.cpu.gaps.bridging import Bridging, bridge
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.reproducer import Cut, Operation
from gpu_pipeline.model.settings import Settings, is_supported, treats_voids
from gpu_pipeline.model.stack import Layer
from gpu_pipeline.operations.elephant_foot import is_in_foot
from gpu_pipeline.operations.grouping import Grouping
from gpu_pipeline.operations.mesh_outlines import PlacedMeshes


@dataclass(frozen=True, eq=False)
class GivenRecipe:
    """The recipe of one layer whose segments are given."""

    groups: Sequence[Settings]
    cuts: Sequence[Cut]
    operations: Sequence[Operation]

    def on_host(self, operation: Operation, layer: Layer, cancel: CancelToken) -> Cut:
        return self.cuts[operation.inputs[0]]


@dataclass(frozen=True, eq=False)
class MeshRecipe:
    """Holds only what a stack keeps alive anyway, and works nothing out until it is asked."""

    groups: Sequence[Settings]
    cuts: Sequence[PlacedMeshes]
    groupings: Sequence[Grouping]
    planes: NDArray[np.int32]

    @cached_property
    def operations(self) -> Sequence[Operation]:
        """The unions in the order in which `ModelCut.region` does them."""
        numbers = {placed.meshes: number for number, placed in enumerate(self.cuts)}
        made: list[Operation] = []

        def region(grouping: Grouping, group: int, is_negative: bool) -> int:
            def add(kind: str, *inputs: int) -> int:
                made.append(Operation(kind, inputs, group, is_negative))
                return len(made) - 1

            parts = [add("cut", numbers[meshes]) for meshes in grouping.sets]
            parts += [region(inner, group, is_negative) for inner in grouping.carved]
            material = add("union", *parts) if parts[1:] else parts[0]
            if grouping.negative is None:
                return material
            return add("difference", material, region(grouping.negative, group, True))

        for group, grouping in enumerate(self.groupings):
            region(grouping, group, False)
        return made

    def bridging(self, operation: Operation, index: int, cancel: CancelToken) -> Bridging:
        """The bridges of one cut in one layer, which they number as layer 0."""
        placed, settings = self.cuts[operation.inputs[0]], self.groups[operation.group]
        return bridge(placed.meshes, placed.placing, self.planes[[index]], settings, cancel)

    def on_host(self, operation: Operation, layer: Layer, cancel: CancelToken) -> Cut:
        """One cut of a layer, made by the CPU's twin of the device's cut."""
        mesh, plane = self.cuts[operation.inputs[0]].rounded, self.planes[[layer.index]]
        ((segments, triangles),) = cut_layers(mesh, PlaneRanges.of(mesh, plane), plane, range(1))
        if layer.fallback is None and is_closed(segments):
            return Cut(segments)
        bridging = self.bridging(operation, layer.index, cancel)
        if account := bridging.account:
            account = (
                account.judged(layer.stack._rings.layer(layer.index), cancel) if account.chains else account
            )
        gaps = account.fallbacks().get(0) if account else None
        bridged = bridging.amendments.applied(0, segments, triangles) if bridging.amendments else None
        # The edges on which the open ends lie are a part of the mesh.
        gaps = gaps and replace(gaps, mesh_edges=gaps.mesh_edges[:0])
        return Cut(segments, bridged, len(bridging.amendments.bridges), gaps)


Recipe = GivenRecipe | MeshRecipe


def shaping_in_depth(recipe: Recipe, layer: Layer) -> tuple[str, ...]:
    """What is done to a layer that depends on the others."""
    is_done = {
        "hollowing": any(own.hollow for own in recipe.groups),
        "drilling or filling voids": any(map(treats_voids, recipe.groups)),
        "supports": any(is_supported(own) or own.tips for own in recipe.groups),
        "the elephant foot": is_in_foot(layer.stack.settings, layer.stack._rings.is_filled, layer.index),
    }
    return tuple(name for name, done in is_done.items() if done)
