"""Finds where a corner touches the middle of an edge. Rings leave out such points of their straight runs."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, offsets_of, ranges, split_by_weight
from gpu_pipeline.geometry.rings import Rings

_PAIRS_AT_ONCE = 1 << 20


def with_junctions(layer: Rings) -> Rings:
    """The same rings, with each such point added to the edge that it lies on."""
    points = layer.points.astype(np.int64)
    along = points[cyclic_next(layer.ring_offsets)] - points
    found = [(np.arange(len(points)), np.arange(len(points)))]
    # An edge is compared with the points beside it, along the axis in which it is shorter.
    is_steep = np.abs(along[:, 0]) < np.abs(along[:, 1])
    for axis, chosen in enumerate((is_steep, ~is_steep)):
        # No other edge has a grid point in its middle.
        found += _points_on(points, along, np.flatnonzero(chosen & (np.gcd(*along.T) > 1)), axis)
    edges, numbers = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((np.abs(points[numbers] - points[edges]).sum(axis=1), edges))
    return Rings(
        layer.points[numbers[order]], np.searchsorted(edges[order], layer.ring_offsets), layer.layer_offsets
    )


def _points_on(points: Indices, along: Indices, edges: Indices, axis: int) -> list[tuple[Indices, Indices]]:
    """Pairs of an edge and a point strictly within it, with one pair for each place."""
    unique, numbers = np.unique(points[:, [axis, 1 - axis]], axis=0, return_index=True)
    ends = np.sort([points[edges, axis], points[edges, axis] + along[edges, axis]], axis=0)
    firsts = np.searchsorted(unique[:, 0], ends[0])
    counts = np.searchsorted(unique[:, 0], ends[1], "right") - firsts
    found = []
    for run in split_by_weight(offsets_of(counts), _PAIRS_AT_ONCE, len(edges)):
        edge, number = np.repeat(edges[run], counts[run]), numbers[ranges(firsts[run], counts[run])]
        (x, y), (dx, dy) = (points[number] - points[edge]).T, along[edge].T
        progress = x * dx + y * dy
        within = (x * dy == y * dx) & (progress > 0) & (progress < dx * dx + dy * dy)
        found.append((edge[within], number[within]))
    return found
