"""The box and the area of every ring, found wherever the points are."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_nesting import measure_on_device
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError

# The host measures this many in the time of a round trip.
_FEW_POINTS = 1 << 14
_CPU_BATCH_POINTS = 1 << 20
# Measuring is far lighter than uniting, so its batches are larger.
_POINTS_PER_BATCH_SEGMENT = 3


def shapes_of(call: Call, rings: RingSet) -> RingShapes:
    """The box and area of each ring. A store that is measured whole keeps the answer."""
    store = rings.store
    if store.shapes is None and 2 * rings.ring_offsets[-1] < store.ring_offsets[-1]:
        return _measured(call, rings)
    if store.shapes is None:
        store.shapes = _measured(call, RingSet.whole(store, np.array([0, len(store.ring_offsets) - 1])))
    return store.shapes if rings.is_whole else store.shapes.picked(rings.numbers)


def ring_counts(call: Call, rings: RingSet) -> NDArray[np.int64]:
    """(2, layers): the outers of each, and its holes."""
    areas = shapes_of(call, rings).doubled_areas
    return np.array([rings.count_by_layer(kind) for kind in (areas > 0, areas < 0)])


def unchanged_in(call: Call, rings: RingSet, others: RingSet) -> NDArray[np.bool_]:
    """The rings that have a twin among the others: one with the same layer, box and area."""
    own, other = shapes_of(call, rings), shapes_of(call, others)
    # Areas alone rule out most, and are far quicker to compare.
    found = np.isin(own.doubled_areas, other.doubled_areas)
    alike = np.isin(other.doubled_areas, own.doubled_areas[found])
    found[found] = np.isin(_keys(rings, own, found), _keys(others, other, alike))
    return found


def _keys(rings: RingSet, shapes: RingShapes, chosen: NDArray[np.bool_]) -> NDArray[np.void]:
    columns = rings.ring_layers, shapes.boxes.reshape(-1, 4), shapes.doubled_areas
    table = np.column_stack([column[chosen] for column in columns])
    return table.view(f"V{8 * table.shape[1]}").ravel()


def _measured(call: Call, rings: RingSet) -> RingShapes:
    shapes = RingShapes(np.empty((rings.ring_count, 2, 2), np.int32), np.empty(rings.ring_count, np.int64))
    most_points = _POINTS_PER_BATCH_SEGMENT * call.gpu.sizer.segments if call.pipeline else _CPU_BATCH_POINTS
    for run in split_by_weight(rings.ring_offsets, most_points, rings.ring_count):
        call.cancel.raise_if_cancelled()
        part = _batch_shapes(call, rings.as_one_layer(run))
        shapes.boxes[run.start : run.stop], shapes.doubled_areas[run.start : run.stop] = part
    return shapes


def _batch_shapes(call: Call, rings: RingSet) -> RingShapes:
    if call.pipeline and (rings.store.points is None or rings.ring_offsets[-1] > _FEW_POINTS):
        with suppress(CorruptError, TooLargeError):
            return measure_on_device(call, rings, "measure")[1]
    host = on_host(call, rings)
    return RingShapes(host.boxes, host.doubled_areas)
