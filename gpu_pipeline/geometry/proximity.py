"""What lies on or near the edges of rings, and what can be seen from a point through the material."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, first_greatest, owners_of, ranges
from gpu_pipeline.geometry.box_tree import Checkpoint, Extents, meeting, nearby_order
from gpu_pipeline.geometry.edges import (
    HAIRLINE_STEPS,
    EdgeList,
    Points,
    RingEdges,
    as_pairs,
    as_points,
    extents_of,
)
from gpu_pipeline.geometry.rings import Rings

_BLOCK = 16

_SECTORS = 32


def near_outline(
    layers: Indices, points: Points, rings: Rings, distance: float, checkpoint: Checkpoint
) -> Flags:
    """Which points lie within the distance of an edge in their layer."""
    found, around = np.zeros(len(points), bool), extents_of(layers, points, points, distance)
    outline = edges_near(rings, around, checkpoint)
    for point, edge in meeting(around, outline.extents(), checkpoint):
        found[point[np.abs(outline.ways_to(edge, points[point])) <= distance]] = True
    return found


def near_polygons(
    lower: RingEdges, upper: RingEdges, reach: NDArray[np.float64], checkpoint: Checkpoint
) -> Indices:
    """(2, n): pairs of polygons in one layer and the next, with a corner of one near an edge of the other.

    `reach` says how near, for each layer and the one above it.
    """
    if len(lower.starts) == 0:
        return np.empty((2, 0), np.int64)
    around = extents_of(lower.layers + 1, lower.starts, lower.ends, reach[lower.layers].max())
    keys, count = [np.empty(0, np.int64)], max(1, len(upper.outers))
    for below, above in meeting(around, upper.extents(), checkpoint):
        ways = lower.ways_to(below, upper.starts[above]), upper.ways_to(above, lower.starts[below])
        is_near = np.minimum(*map(np.abs, ways)) <= reach[lower.layers[below]]
        keys.append(np.unique(lower.polygons[below[is_near]] * count + upper.polygons[above[is_near]]))
    below, above = np.divmod(np.unique(np.concatenate(keys)), count)
    return np.stack([lower.outers[below], upper.outers[above]])


def edges_near(rings: Rings, boxes: Extents, checkpoint: Checkpoint) -> EdgeList:
    """Every edge that meets one of the boxes, and some beside them. The boxes' groups are layers.

    A ring is judged in blocks of edges, which is far quicker than making them all ready for a search.
    """
    wanted = boxes[0][0]
    start, stop = (int(wanted.min()), int(wanted.max()) + 1) if len(wanted) else (0, 0)
    run = rings.layers(start, stop)
    counts = -(-run.ring_sizes // _BLOCK)
    ring = np.repeat(np.arange(run.ring_count), counts)
    firsts = run.ring_offsets[ring] + _BLOCK * ranges(np.zeros_like(counts), counts)
    stops = np.append(firsts[1:], len(run.points))[: len(firsts)]
    # Where each block's last edge ends.
    closing = np.where(stops == run.ring_offsets[ring + 1], run.ring_offsets[ring], stops)
    layers = start + owners_of(run.layer_offsets)[ring]
    order = np.flatnonzero(np.isin(layers, wanted))
    order = order[nearby_order(layers[order], run.points[firsts[order]])]
    blocks = [(layers[order], layers[order])]
    for axis in run.points.T:
        low, high = (
            end(end.reduceat(axis, firsts), axis[closing])[order] for end in (np.minimum, np.maximum)
        )
        blocks.append((low, high))

    is_met = np.zeros(len(order), bool)
    for _, block in meeting(boxes, blocks, checkpoint):
        is_met[block] = True
    met = order[is_met]
    sizes = stops[met] - firsts[met]
    starts = ranges(firsts[met], sizes)
    ends = starts + 1
    ends[np.cumsum(sizes) - 1] = closing[met]
    first_points, last_points = (as_points(run.points.take(one, axis=0)) for one in (starts, ends))
    return EdgeList(first_points, last_points, np.repeat(layers[met], sizes))


def in_sight(
    outline: EdgeList, layers: Indices, starts: Points, ends: Points, checkpoint: Checkpoint
) -> Flags:
    """Whether each segment crosses no edge of its layer."""
    order, clear = nearby_order(layers, as_pairs(starts)), np.ones(len(starts), bool)
    starts, ends = starts[order], ends[order]
    for line, edge in meeting(extents_of(layers[order], starts, ends), outline.extents(), checkpoint):
        a, b, c, d = starts[line], ends[line], outline.starts[edge], outline.ends[edge]
        crosses = (_is_left(a, b, c) != _is_left(a, b, d)) & (_is_left(c, d, a) != _is_left(c, d, b))
        clear[order[line[crosses]]] = False
    return clear


def sees(
    outline: EdgeList,
    target: EdgeList,
    layers: Indices,
    eyes: Points,
    farthest: float,
    checkpoint: Checkpoint,
    ahead: Points | None = None,
) -> Flags:
    """Which eyes see some of the target nearby. With `ahead`, each looks only to that side."""
    found = [(np.empty(0, np.int64), np.empty(0, complex))]
    for eye, edge in meeting(extents_of(layers, eyes, eyes, farthest), target.extents(), checkpoint):
        ways = target.ways_to(edge, eyes[eye])
        is_near = np.abs(ways) < farthest
        if ahead is not None:
            is_near &= (ways / ahead[eye]).real > 0
        eye, ways = eye[is_near], ways[is_near]
        # A fine outline offers hundreds of points. The nearest in each direction will do.
        sectors = eye * _SECTORS + np.floor(np.angle(ways) / (2 * np.pi) * _SECTORS) % _SECTORS
        order = np.argsort(sectors, kind="stable")
        nearest = order[first_greatest(sectors[order], -np.abs(ways[order]))]
        found.append((eye[nearest], ways[nearest]))
    eye, ways = map(np.concatenate, zip(*found, strict=True))
    # An eye may lie on the outline, which must not block its view.
    starts = eyes[eye] + HAIRLINE_STEPS * np.exp(1j * np.angle(ways))
    order = np.argsort(eye, kind="stable")
    is_seen = np.zeros(len(eyes), bool)
    # The nearest point of all is nearly always in sight, which spares the test of the others.
    for lines in (order[first_greatest(eye[order], -np.abs(ways[order]))], order):
        lines = lines[~is_seen[eye[lines]]]
        ends = eyes[eye[lines]] + ways[lines]
        is_seen[eye[lines[in_sight(outline, layers[eye[lines]], starts[lines], ends, checkpoint)]]] = True
    return is_seen


def _is_left(start: Points, end: Points, point: Points) -> Flags:
    return ((end - start).conj() * (point - start)).imag > 0
