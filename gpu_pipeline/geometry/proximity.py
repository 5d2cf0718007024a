"""What lies on or near the edges of rings. These are the twins of the kernels in stages/search."""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, distinct, ranges
from gpu_pipeline.geometry.box_tree import Checkpoint, Extents, meeting, nearby_order
from gpu_pipeline.geometry.edges import EdgeList, RingEdges, as_points, extents_of, map_layers, rings_in
from gpu_pipeline.geometry.rings import Rings

_BLOCK = 16


def middles_near(polygons: Rings, region: Rings, distance: int, checkpoint: Checkpoint) -> Flags:
    """For each edge of the polygons, whether its middle is within the distance of the region's outline."""
    found = np.zeros(len(polygons.points), bool)

    def find(layers: range) -> None:
        edges = RingEdges.of(polygons, rings_in(polygons, layers))
        middles = (edges.starts + edges.ends) / 2
        around = extents_of(edges.layers, middles, middles, distance)
        outline = edges_near(region, around, checkpoint)
        for own, edge in meeting(around, outline.extents(), checkpoint):
            found[edges.sources[own[outline.are_near(edge, middles[own], distance)]]] = True

    map_layers(find, polygons, cropped=[region])
    return found


def near_rings(ones: Rings, others: Rings, reaches: Indices, checkpoint: Checkpoint) -> Indices:
    """(2, n): a ring of each set, of which one has a corner within their layer's reach of the other.

    A pair may come more than once.
    """

    def find(layers: range) -> list[Indices]:
        one, other = (RingEdges.of(rings, rings_in(rings, layers)) for rings in (ones, others))
        around = extents_of(one.layers, one.starts, one.ends, reaches[layers.start : layers.stop].max())
        pairs = []
        for own, edge in meeting(around, other.extents(), checkpoint):
            reach = reaches[one.layers[own]]
            near = one.are_near(own, other.starts[edge], reach) | other.are_near(edge, one.starts[own], reach)
            keys = one.outers[one.polygons[own[near]]] << 32 | other.outers[other.polygons[edge[near]]]
            pairs.append(distinct(keys))
        return pairs

    keys = np.concatenate(
        [np.empty(0, np.int64), *(one for run in map_layers(find, ones, others) for one in run)]
    )
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])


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
    layers = start + run.ring_layers[ring]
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
