"""Nesting of a whole stack: on the GPU where it can be, else on the CPU, layer by layer."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_nesting import nest_on_device
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.cpu.nesting import nest_rings
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import RingTree
from gpu_pipeline.model.findings import Nesting
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError

_CPU_BATCH_POINTS = 1 << 17
_BATCH_LAYERS = 4096
_TOO_LARGE = "Too large: this layer's nesting needs more device memory than the budget or the adapter allows."
_FAILED_CHECK = "Failed self-check: the GPU's nesting was not consistent, so it was thrown away."


def find_nesting(call: Call, grid: Grid, rings: RingSet) -> Nesting:
    tree = ring_tree(call, rings)
    engine = "cpu" if call.engine == "cpu" else "gpu"
    return Nesting(tree.parents, tree.depths, grid.to_mm(tree.boxes), engine, tree.fallbacks, call.timings())


def outers_of(call: Call, rings: RingSet) -> Indices:
    """For each ring, the outer of its polygon: itself, or the ring around a hole."""
    is_hole, outers = shapes_of(call, rings).doubled_areas < 0, np.arange(rings.ring_count)
    if is_hole.any():
        nested = np.flatnonzero(in_question := rings.layers_with(is_hole)[rings.ring_layers])
        parents = ring_tree(call, rings.selected(in_question)).parents
        outers[is_hole] = nested[parents[is_hole[nested]]]
    return outers


def ring_tree(call: Call, rings: RingSet) -> RingTree:
    count = rings.ring_count
    tree = RingTree.flat(np.empty((count, 2, 2), np.int32), np.empty(count, np.int64))
    on_cpu = call.engine == "cpu"
    batch_points = _CPU_BATCH_POINTS if on_cpu else 3 * call.gpu.sizer.segments
    for layers in split_by_weight(rings.layer_point_offsets, batch_points, _BATCH_LAYERS):
        if on_cpu:
            with call.timed("cpu nesting"):
                _nest_on_cpu(call, rings, layers, tree)
        else:
            _nest_on_gpu(call, rings, layers, tree)
    with call.timed("fallback"):
        for layer in tree.fallbacks:
            _nest_on_cpu(call, rings, range(layer, layer + 1), tree)
    return tree


def _nest_on_cpu(call: Call, rings: RingSet, layers: range, tree: RingTree) -> None:
    call.cancel.raise_if_cancelled()
    tree.put(
        rings.layer_offsets[layers.start], nest_rings(on_host(call, rings.layers(layers.start, layers.stop)))
    )


def _nest_on_gpu(call: Call, rings: RingSet, layers: range, tree: RingTree) -> None:
    call.cancel.raise_if_cancelled()
    batch = rings.layers(layers.start, layers.stop)
    if batch.ring_count == 0:
        return
    try:
        part, sound = nest_on_device(call, batch)
    except CorruptError:
        tree.fallbacks.update(dict.fromkeys(layers, _FAILED_CHECK))
    except TooLargeError:
        if len(layers) == 1:
            tree.fallbacks[layers.start] = _TOO_LARGE
            return
        for half in (layers[: len(layers) // 2], layers[len(layers) // 2 :]):
            _nest_on_gpu(call, rings, half, tree)
    else:
        tree.put(rings.layer_offsets[layers.start], part)
        tree.fallbacks.update(
            dict.fromkeys((batch.ring_layers[~sound] + layers.start).tolist(), _FAILED_CHECK)
        )
