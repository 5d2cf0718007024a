"""Picks out of large layers the few edges that lie near something."""

import numpy as np

from gpu_pipeline.arrays.ragged import owners_of, ranges
from gpu_pipeline.geometry.box_tree import Checkpoint, Extents, meeting, nearby_order
from gpu_pipeline.geometry.edges import Lines, as_points
from gpu_pipeline.geometry.rings import Rings

_BLOCK = 16


def edges_near(rings: Rings, boxes: Extents, checkpoint: Checkpoint) -> Lines:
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
    return Lines(
        *(as_points(run.points.take(one, axis=0)) for one in (starts, ends)), np.repeat(layers[met], sizes)
    )
