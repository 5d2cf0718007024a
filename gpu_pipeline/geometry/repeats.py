"""Finds the layers that are the one below but for rounding, as those of a part with upright walls are.

A cut through such a wall has a point on each face's diagonal, which is rounded another way in every layer. So
two layers are compared by the outline through just the points that both have. Suppose that it is the same for
both, and that every other point lies within d of the edge that passes it by. Then the layers agree wherever
that outline is further than d, and each point of it is within d of both their outlines. What only one layer
covers is thus within 2d of its own edge, and with d = 3/4 it is nowhere wider than a hairline.
"""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next, is_among, offsets_of, owners_of
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.edges import as_points
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings

# Rounding moves a point by at most √2 / 2.
_MOST_STEPS = 0.75
_THREADS = 4


def repeating(rings: Rings, shapes: RingShapes, checkpoint: Checkpoint) -> Flags:
    """For each layer from the second up."""
    # Such points never widen a ring's box, so the sums of the boxes rule out nearly all other layers.
    sums = np.array([rings.sum_by_layer(side) for side in shapes.boxes.reshape(-1, 4).T])
    found = ~np.diff(sums).any(axis=0) & rings.is_filled[1:] & rings.is_filled[:-1]

    def is_repeated(layer: int) -> bool:
        checkpoint()
        lower, upper = rings.layer(layer), rings.layer(layer + 1)
        own, other = _shared_outline(lower, upper), _shared_outline(upper, lower)
        return own is not None and other is not None and np.array_equal(own, other)

    found[found] = map_threads(is_repeated, np.flatnonzero(found).tolist(), _THREADS)
    return found


def _shared_outline(rings: Rings, other: Rings) -> Indices | None:
    """The edges between the points that `other` has too, sorted. None if they pass another point too far."""
    keys, others = (np.ascontiguousarray(one.points).view(np.int64).ravel() for one in (rings, other))
    is_shared = is_among(keys, others)
    ranks = offsets_of(is_shared)
    offsets = ranks[rings.ring_offsets]
    if not np.diff(offsets).all():
        return None
    starts, passed = np.flatnonzero(is_shared), np.flatnonzero(~is_shared)
    ends, ring = starts[cyclic_next(offsets)], owners_of(rings.ring_offsets)[passed]
    edges = np.where(ranks[passed] > offsets[ring], ranks[passed], offsets[ring + 1]) - 1
    points = as_points(rings.points)
    along, away = (points[numbers] - points[starts[edges]] for numbers in (ends[edges], passed))
    if not along.all() or (np.abs((away / along).real.clip(0, 1) * along - away) > _MOST_STEPS).any():
        return None
    pairs = np.array([keys[starts], keys[ends]])
    return pairs.take(np.lexsort(pairs), axis=1)
