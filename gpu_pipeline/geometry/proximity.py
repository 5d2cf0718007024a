"""What lies in, on or near the edges of rings."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting, nearby_order
from gpu_pipeline.geometry.cropping import edges_near
from gpu_pipeline.geometry.edges import (
    Edges,
    Flags,
    Lines,
    Points,
    as_pairs,
    as_points,
    extents_of,
    map_layers,
)
from gpu_pipeline.geometry.ring_tree import Shapes
from gpu_pipeline.geometry.rings import Rings


def holders(rings: Rings, shapes: Shapes, seeds: Rings, checkpoint: Checkpoint) -> Indices:
    """For each ring of `seeds`, which must lie inside one of `rings`: the smallest outer around it."""
    found = np.full(seeds.ring_count, -1)
    corners, areas = shapes.boxes, shapes.doubled_areas

    def find(layers: range) -> None:
        own, outers = (np.arange(*one.layer_offsets[[layers.start, layers.stop]]) for one in (seeds, rings))
        if len(own) == 0:
            return
        own = own[nearby_order(seeds.ring_layers[own], seeds.points[seeds.ring_offsets[own]])]
        points, levels = as_points(seeds.points[seeds.ring_offsets[own]]), seeds.ring_layers[own]
        outers = outers[areas[outers] > 0]
        outers = outers[nearby_order(rings.ring_layers[outers], corners[outers, 0])]
        lows, highs = as_points(corners[outers, 0]), as_points(corners[outers, 1])
        boxes = extents_of(levels, points, points), extents_of(rings.ring_layers[outers], lows, highs)
        seed, box = np.hstack([np.empty((2, 0), np.int64), *meeting(*boxes, checkpoint)])
        outer = outers[box]
        # A point in only one box needs no test.
        holds = np.bincount(seed)[seed] == 1
        holds[~holds] = _surround(rings, outer[~holds], points[seed[~holds]], checkpoint)
        seed, outer = seed[holds], outer[holds]
        order = np.lexsort((areas[outer], seed))
        smallest = order[np.diff(seed[order], prepend=-1) > 0]
        found[own[seed[smallest]]] = outer[smallest]

    map_layers(find, rings, seeds)
    return found


def _surround(rings: Rings, numbers: Indices, points: Points, checkpoint: Checkpoint) -> Flags:
    """Whether each ring surrounds its point: a ray to the left then crosses it an odd number of times."""
    edges = Edges.of(rings, np.unique(numbers))
    order = np.lexsort((points.imag, numbers))
    points = points[order]
    rays = extents_of(numbers[order], edges.starts.real.min(initial=0) + 1j * points.imag, points)
    crossings = np.zeros(len(points), np.int64)
    for ray, edge in meeting(
        rays, extents_of(edges.outers[edges.pieces], edges.starts, edges.ends), checkpoint
    ):
        start, end = edges.starts[edge] - points[ray], edges.ends[edge] - points[ray]
        crosses = ((start.imag > 0) != (end.imag > 0)) & (((start.conj() * end).imag < 0) == (end.imag > 0))
        np.add.at(crossings, order[ray[crosses]], 1)
    return crossings % 2 == 1


def near_outline(
    layers: Indices, points: Points, rings: Rings, distance: float, checkpoint: Checkpoint
) -> Flags:
    """Which points lie within the distance of an edge in their layer."""
    found, around = np.zeros(len(points), bool), extents_of(layers, points, points, distance)
    outline = edges_near(rings, around, checkpoint)
    for point, edge in meeting(around, outline.extents(), checkpoint):
        found[point[np.abs(outline.ways_to(edge, points[point])) <= distance]] = True
    return found


def near_pieces(lower: Edges, upper: Edges, reach: NDArray[np.float64], checkpoint: Checkpoint) -> Indices:
    """(2, n): pairs of pieces in one layer and the next, with a corner of one near an edge of the other.

    `reach` says how near, for each layer and the one above it.
    """
    if len(lower.starts) == 0:
        return np.empty((2, 0), np.int64)
    around = extents_of(lower.layers + 1, lower.starts, lower.ends, reach[lower.layers].max())
    keys, count = [np.empty(0, np.int64)], max(1, len(upper.outers))
    for below, above in meeting(around, upper.extents(), checkpoint):
        ways = lower.ways_to(below, upper.starts[above]), upper.ways_to(above, lower.starts[below])
        is_near = np.minimum(*map(np.abs, ways)) <= reach[lower.layers[below]]
        keys.append(np.unique(lower.pieces[below[is_near]] * count + upper.pieces[above[is_near]]))
    below, above = np.divmod(np.unique(np.concatenate(keys)), count)
    return np.stack([lower.outers[below], upper.outers[above]])


def in_sight(edges: Lines, layers: Indices, starts: Points, ends: Points, checkpoint: Checkpoint) -> Flags:
    """Whether each segment crosses no edge of its layer."""
    order, clear = nearby_order(layers, as_pairs(starts)), np.ones(len(starts), bool)
    starts, ends = starts[order], ends[order]
    for line, edge in meeting(extents_of(layers[order], starts, ends), edges.extents(), checkpoint):
        a, b, c, d = starts[line], ends[line], edges.starts[edge], edges.ends[edge]
        crosses = (_is_left(a, b, c) != _is_left(a, b, d)) & (_is_left(c, d, a) != _is_left(c, d, b))
        clear[order[line[crosses]]] = False
    return clear


def _is_left(start: Points, end: Points, point: Points) -> Flags:
    return ((end - start).conj() * (point - start)).imag > 0
