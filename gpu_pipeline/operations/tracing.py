"""Makes one layer of a stack again on the device, union by union, and says how far that explains it."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.traced_union import Traced, traced_segments, traced_union
from gpu_pipeline.cpu.chains import is_closed
from gpu_pipeline.cpu.cut import Amendments
from gpu_pipeline.cpu.union import unite_layer
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings, Segments
from gpu_pipeline.model.errors import LayerscopeError
from gpu_pipeline.model.reproducer import Operation
from gpu_pipeline.model.stack import Layer
from gpu_pipeline.model.trace import BRIDGE, Halt, Round, Trace, UnionTrace
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.noise import slit_reach
from gpu_pipeline.operations.recipe import GivenRecipe, MeshRecipe, Recipe, shaping_in_depth
from gpu_pipeline.operations.ring_outlines import OffsetOutlines
from gpu_pipeline.operations.shaping import least_radius, without_vanishing

Made = Callable[[], Rings]
"""A union's rings. Where the GPU gave up, the CPU makes them only if a later union asks."""

_LABELS = {
    "cut": "Cut",
    "bridged": "Bridged cut",
    "outers": "Closing holes",
    "union": "Union",
    "difference": "Taking negatives away",
    "grown": "Closing: growing",
    "shrunk": "Closing: shrinking",
    "slits": "Closing slits",
    "offset": "Offset",
}
_NO_SEGMENTS = np.empty((0, 2, 2), np.int32)
# A first guess at a cut, which has more segments than its rings have points.
_SEGMENTS_PER_POINT, _SPARE_SEGMENTS = 3, 4096


def trace_layer(call: Call, recipe: Recipe, layer: Layer) -> Trace:
    if call.pipeline is None:
        raise LayerscopeError(f"A layer is traced on the GPU, which cannot be used. {call.reason}")
    tracer = _Tracer(call, recipe, layer)
    made: list[Made] = []
    solids: list[Made] = []
    for _, operations in groupby(recipe.operations, lambda one: one.group):
        for operation in operations:
            made.append(tracer.run(operation, made))
        solids.append(tracer.shaped(operation, made[-1]))
    # Groups are hollowed and filled one by one, so the union of their solids may be none that the slice made.
    if not (shaping := shaping_in_depth(recipe, layer)) and solids[1:]:
        tracer.unite("union", None, _edges(solids))
    unions, grid = _numbered(tracer.unions), layer.stack._grid
    is_layer = not shaping and _are_same(unions[-1].rings, tracer.shown.loops())
    notes = tuple(_notes(layer, unions, shaping, is_layer))
    return Trace(
        index=layer.index,
        adapter=str(call.gpu.adapter),
        unions=unions,
        is_layer=is_layer,
        notes=notes,
        _grid=grid,
    )


class _Tracer:
    def __init__(self, call: Call, recipe: Recipe, layer: Layer) -> None:
        self._call, self._recipe, self._layer, self._grid = call, recipe, layer, layer.stack._grid
        self.shown = layer.stack._rings.layer(layer.index)
        self.unions: list[UnionTrace] = []
        if isinstance(recipe, MeshRecipe):
            meshes = [mesh for placed in recipe.cuts for mesh in placed.meshes]
            call.pipeline = copy(call.gpu)
            call.gpu.meshes = call.gpu.meshes.holding(meshes, recipe.cuts[0].placing.rounding)

    def run(self, operation: Operation, made: Sequence[Made]) -> Made:
        if operation.kind != "cut":
            inputs = [made[number] for number in operation.inputs]
            ways = (inputs, ()) if operation.kind == "union" else (inputs[:1], inputs[1:])
            return self.unite(operation.kind, operation, _edges(*ways))
        recipe = self._recipe
        cut = (
            self._given(recipe, operation)
            if isinstance(recipe, GivenRecipe)
            else self._cut(recipe, operation)
        )
        if operation.is_negative or not recipe.groups[operation.group].close_holes:
            return cut
        is_outer = (rings := cut()).doubled_areas > 0
        if is_outer.all():
            return cut
        return self.unite("outers", operation, rings.segments()[np.repeat(is_outer, rings.ring_sizes)])

    def shaped(self, operation: Operation, made: Made) -> Made:
        """As `finishing.shaped` does it, to the group that ends in this operation."""
        own = self._recipe.groups[operation.group]
        reach = slit_reach(self._grid) if own.offset < 0 else 0
        # A slice shrinks by no more than leaves nothing of its widest layer.
        width = self._grid.steps(max(self._layer.stack.size[:2]) + 2 * (own.closing + reach))
        for kind, distance in (
            ("grown", own.closing),
            ("shrunk", -own.closing),
            ("slits", reach),
            ("offset", own.offset - reach),
        ):
            radius = max(self._grid.steps(abs(distance)) * np.sign(distance), least_radius(width))
            if radius and made().ring_count:
                made = self._offset(kind, operation, RingSet.of(made()), np.array([radius]))
        return made

    def unite(self, kind: str, operation: Operation | None, segments: Segments, **sources: Any) -> Made:
        rule = self._rule(kind, operation)
        traced = traced_union(self._call, self._grid, segments, rule)
        self._add(kind, operation, rule, traced, **sources)
        return cache(lambda: traced.rings or unite_layer(segments, rule)[0])

    def _given(self, recipe: GivenRecipe, operation: Operation) -> Made:
        cut = recipe.cuts[operation.inputs[0]]
        made = self.unite("cut", operation, cut.segments, triangles=np.zeros(len(cut.segments), np.int64))
        if cut.bridged is None:
            return made
        triangles = np.repeat([0, BRIDGE], [len(cut.bridged) - cut.bridges, cut.bridges])
        return self.unite("bridged", operation, cut.bridged, triangles=triangles)

    def _cut(self, recipe: MeshRecipe, operation: Operation) -> Made:
        made = self._amended(recipe, operation, Amendments.none())
        halt = self.unions[-1].halt
        may_be_open = self._layer.fallback and self._layer.fallback.kind == "open"
        # A cut can close by chance, and still have faces that were turned or dropped.
        if not may_be_open and (halt is None or is_closed(self.unions[-1].rounds[0].segments)):
            return made
        amendments = recipe.bridging(operation, self._layer.index, self._call.cancel).amendments
        return self._amended(recipe, operation, amendments) if amendments else made

    def _amended(self, recipe: MeshRecipe, operation: Operation, amendments: Amendments) -> Made:
        placed, plane = recipe.cuts[operation.inputs[0]], recipe.planes[[self._layer.index]]
        kind = "bridged" if amendments else "cut"
        # Without a guess the segments are counted first, which takes a trip but no room to spare.
        for guess in (_SEGMENTS_PER_POINT * len(self.shown.points) + _SPARE_SEGMENTS, None):
            outlines = DeviceCut(self._call, placed.meshes, placed.placing.shift, plane, guess, amendments)
            if not isinstance(cut := traced_segments(self._call, self._grid, outlines), Halt):
                return self.unite(kind, operation, cut[0], meshes=placed.meshes, triangles=cut[1])
        assert isinstance(cut, Halt)
        return self._halted(
            kind, operation, cut, lambda: recipe.on_host(operation, self._layer, self._call.cancel).closed
        )

    def _offset(self, kind: str, operation: Operation, rings: RingSet, radii: NDArray[np.float64]) -> Made:
        rings = without_vanishing(rings, shapes_of(self._call, rings), radii)
        if rings.ring_count == 0:
            return self.unite(kind, operation, _NO_SEGMENTS)
        offsetting = Offsetting.of(radii.astype(np.int32), self._grid.resolution, mitred=kind == "slits")
        outlines = OffsetOutlines(rings, offsetting)
        if not isinstance(moved := traced_segments(self._call, self._grid, outlines), Halt):
            return self.unite(kind, operation, moved[0])
        return self._halted(
            kind, operation, moved, lambda: outlines.on_host(self._call, np.arange(1)).contours(range(1))[0]
        )

    def _halted(self, kind: str, operation: Operation, halt: Halt, on_host: Callable[[], Segments]) -> Made:
        """A union whose segments the device could not even make."""
        rule = self._rule(kind, operation)
        self._add(kind, operation, rule, Traced((Round(_NO_SEGMENTS, np.arange(0)),), halt, None))
        return cache(lambda: unite_layer(on_host(), rule)[0])

    def _rule(self, kind: str, operation: Operation | None) -> str:
        return (
            self._recipe.groups[operation.group].fill
            if operation and kind in ("cut", "bridged")
            else "positive"
        )

    def _add(self, kind: str, operation: Operation | None, rule: str, traced: Traced, **sources: Any) -> None:
        label = _LABELS[kind] if operation else "Union of the groups"
        if operation and operation.is_negative:
            label += " of negatives"
        if operation and self._recipe.groups[1:]:
            label = f"Group {operation.group + 1}: {label.lower()}"
        self.unions.append(
            UnionTrace(
                kind=kind,
                label=label,
                group=operation.group if operation else None,
                is_negative=bool(operation and operation.is_negative),
                rule=rule,
                rounds=traced.rounds,
                halt=traced.halt,
                rings=None if traced.rings is None else tuple(traced.rings.loops()),
                _grid=self._grid,
                **sources,
            )
        )


def _edges(forward: Sequence[Made], backward: Sequence[Made] = ()) -> Segments:
    return np.concatenate(
        [*(one().segments() for one in forward), *(one().segments()[:, ::-1] for one in backward)]
    )


def _numbered(unions: Sequence[UnionTrace]) -> tuple[UnionTrace, ...]:
    """With labels that differ."""
    labels = [one.label for one in unions]
    return tuple(
        replace(one, label=f"{one.label} {labels[: at + 1].count(one.label)}")
        if labels.count(one.label) > 1
        else one
        for at, one in enumerate(unions)
    )


def _are_same(rings: Sequence[np.ndarray] | None, others: Sequence[np.ndarray]) -> bool:
    return rings is not None and len(rings) == len(others) and all(map(np.array_equal, rings, others))


def _notes(
    layer: Layer, unions: Sequence[UnionTrace], shaping: Sequence[str], is_layer: bool
) -> Iterator[str]:
    halts = [one.halt.fallback.kind for one in unions if one.halt and one.halt.fallback.kind != "open"]
    gave_up = layer.state == "cpu"
    if shaping:
        yield f"The layer was then shaped by {' and '.join(shaping)}, which the trace does not show."
    if layer.stack.engine == "cpu":
        yield "The CPU made this layer. The trace shows how the GPU makes it."
    elif halts and gave_up:
        yield "Where the GPU gave up, the CPU made the rings."
    elif halts:
        yield "The trace stopped where the slice did not. It may lack the memory to read the buffers back."
    elif gave_up and not shaping:
        yield "The slice gave this layer to the CPU, though the GPU finishes it when it is alone."
    elif not shaping and not is_layer:
        yield "These rings differ from those of the layer. Please report this, with a reproducer."
