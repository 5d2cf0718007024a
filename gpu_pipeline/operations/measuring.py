"""The box and the area of every ring, found wherever the points are."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Floats, Indices, is_among, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_nesting import measure_on_device
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError

Result = TypeVar("Result")

# The host measures this many in the time of a round trip.
_FEW_POINTS = 1 << 14
_CPU_BATCH_POINTS = 1 << 20
# Measuring and hashing are far lighter than uniting, so their batches are larger.
_POINTS_PER_BATCH_SEGMENT = 3


def shapes_of(call: Call, rings: RingSet) -> RingShapes:
    """The box and area of each ring. A store that is measured whole keeps the answer."""
    store = rings.store
    if store.shapes is None and 2 * rings.ring_offsets[-1] < store.ring_offsets[-1]:
        return _measured(call, rings)
    if store.shapes is None:
        store.shapes = _measured(call, RingSet.whole(store, np.array([0, len(store.ring_offsets) - 1])))
    return store.shapes if rings.is_whole else store.shapes.picked(rings.numbers)


def ring_areas(call: Call, grid: Grid, rings: RingSet) -> Floats:
    """In mm², and negative for holes."""
    return grid.to_mm2(shapes_of(call, rings).doubled_areas)


def polygon_areas(call: Call, grid: Grid, rings: RingSet, outer_of: Indices) -> Floats:
    """For each outer, its mm² less those of its holes. A hole has 0."""
    return np.bincount(outer_of, ring_areas(call, grid, rings), rings.ring_count).astype(float)


def doubled_layer_areas(call: Call, rings: RingSet) -> Indices:
    return rings.sum_by_layer(shapes_of(call, rings).doubled_areas)


def ring_counts(call: Call, rings: RingSet) -> NDArray[np.int64]:
    """(2, layers): the outers of each, and its holes."""
    areas = shapes_of(call, rings).doubled_areas
    return np.array([rings.count_by_layer(kind) for kind in (areas > 0, areas < 0)])


def unchanged_in(call: Call, rings: RingSet, others: RingSet) -> NDArray[np.bool_]:
    """The rings that have a twin among the others: one with the same layer, box and area."""
    own, other = shapes_of(call, rings), shapes_of(call, others)
    # Areas alone rule out most, and are far quicker to compare.
    found = is_among(own.doubled_areas, other.doubled_areas)
    alike = is_among(other.doubled_areas, own.doubled_areas[found])
    found[found] = np.isin(_keys(rings, own, found), _keys(others, other, alike))
    return found


def _keys(rings: RingSet, shapes: RingShapes, chosen: NDArray[np.bool_]) -> NDArray[np.void]:
    columns = rings.ring_layers, shapes.boxes.reshape(-1, 4), shapes.doubled_areas
    table = np.column_stack([column[chosen] for column in columns])
    return table.view(f"V{8 * table.shape[1]}").ravel()


def ring_by_ring(
    call: Call,
    rings: RingSet,
    by_device: Callable[[RingSet], Result],
    by_host: Callable[[Rings], Result],
    few_points: int,
) -> Iterator[tuple[slice, Result]]:
    """Light work on each ring, in batches, with the rows of each. The host keeps up to `few_points`."""
    most_points = _POINTS_PER_BATCH_SEGMENT * call.gpu.sizer.segments if call.pipeline else _CPU_BATCH_POINTS

    def result_for(some: RingSet) -> Result:
        if call.pipeline and (some.store.points is None or some.ring_offsets[-1] > few_points):
            with suppress(CorruptError, TooLargeError):
                return by_device(some)
        return by_host(on_host(call, some))

    for run in split_by_weight(rings.ring_offsets, most_points, rings.ring_count):
        call.cancel.raise_if_cancelled()
        yield slice(run.start, run.stop), result_for(rings.as_one_layer(run))


def _measured(call: Call, rings: RingSet) -> RingShapes:
    shapes = RingShapes(np.empty((rings.ring_count, 2, 2), np.int32), np.empty(rings.ring_count, np.int64))
    for rows, part in ring_by_ring(
        call,
        rings,
        lambda some: measure_on_device(call, some, "measure")[1],
        lambda host: RingShapes(host.boxes, host.doubled_areas),
        _FEW_POINTS,
    ):
        shapes.boxes[rows], shapes.doubled_areas[rows] = part
    return shapes
