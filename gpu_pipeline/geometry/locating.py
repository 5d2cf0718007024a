"""The innermost ring around each of many points."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import (
    Flags,
    Indices,
    cyclic_next,
    offsets_of,
    ranges,
    run_offsets,
    split_by_weight,
)
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting, nearby_order
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings

NO_RING = -1

_POINTS_PER_RUN, _THREADS = 1 << 16, 4


def innermost(
    rings: Rings,
    shapes: RingShapes,
    among: Indices,
    layers: Indices,
    points: Indices,
    checkpoint: Checkpoint,
    *,
    all_inside: bool = False,
) -> Indices:
    """For each grid point in its layer, the smallest of the rings `among` that surrounds it.

    `all_inside` promises that there is one, so that a point in only one box needs no test.
    """
    found = np.full(len(points), NO_RING)
    among = among[np.isin(rings.ring_layers[among], layers)]
    among = among[nearby_order(rings.ring_layers[among], shapes.boxes[among, 0])]
    order, levels, boxes = nearby_order(layers, points), rings.ring_layers[among], shapes.boxes[among]
    pairs = meeting(
        [(values, values) for values in (layers[order], *points[order].T)],
        [(levels, levels), *((boxes[:, 0, axis], boxes[:, 1, axis]) for axis in (0, 1))],
        checkpoint,
    )
    in_box, box = np.hstack([np.empty((2, 0), np.int64), *pairs])
    point, ring = order[in_box], among[box]
    inside = (np.bincount(point)[point] == 1) & all_inside
    if len(unsure := np.flatnonzero(~inside)):
        unsure = unsure[np.argsort(_keys(ring[unsure], points[point[unsure], 1]))]
        inside[unsure] = _surround_in_runs(rings, ring[unsure], points[point[unsure]], checkpoint)
    point, ring = point[inside], ring[inside]
    by_size = np.lexsort((np.abs(shapes.doubled_areas[ring]), point))
    smallest = by_size[run_offsets(point[by_size])[:-1]]
    found[point[smallest]] = ring[smallest]
    return found


def _surround_in_runs(rings: Rings, numbers: Indices, points: Indices, checkpoint: Checkpoint) -> Flags:
    """`_surround`, a few rings at a time."""
    offsets = run_offsets(numbers)

    def test(run: range) -> Flags:
        checkpoint()
        part = slice(offsets[run.start], offsets[run.stop])
        return _surround(rings, numbers[part], points[part])

    own = numbers[offsets[:-1]]
    weights = offsets_of(rings.ring_offsets[own + 1] - rings.ring_offsets[own]) + offsets
    return np.concatenate(
        map_threads(test, split_by_weight(weights, _POINTS_PER_RUN, len(weights)), _THREADS)
    )


def _surround(rings: Rings, numbers: Indices, points: Indices) -> Flags:
    """Whether a ray to the left from each point crosses its ring an odd number of times.

    The points are sorted by ring and height, so those level with an edge are a run of them.
    """
    own = numbers[run_offsets(numbers)[:-1]]
    sizes = rings.ring_offsets[own + 1] - rings.ring_offsets[own]
    corners = rings.points.take(ranges(rings.ring_offsets[own], sizes), axis=0)
    below = np.searchsorted(_keys(numbers, points[:, 1]), _keys(np.repeat(own, sizes), corners[:, 1]))
    following = cyclic_next(offsets_of(sizes))
    edges = np.flatnonzero(below != below[following])
    first, last = below[edges], below[following[edges]]
    counts = np.abs(last - first)
    ray, edges = ranges(np.minimum(first, last), counts), np.repeat(edges, counts)
    start, end = corners[edges] - points[ray], corners[following[edges]] - points[ray]
    is_left = (start[:, 0] * end[:, 1] < start[:, 1] * end[:, 0]) == (end[:, 1] > start[:, 1])
    return np.bincount(ray[is_left], minlength=len(points)) % 2 == 1


def _keys(numbers: Indices, heights: NDArray[np.integer]) -> Indices:
    return (numbers << 32) + heights
