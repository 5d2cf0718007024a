"""What lies on or near the edges of rings."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting
from gpu_pipeline.geometry.cropping import edges_near
from gpu_pipeline.geometry.edges import Edges, Flags, Points, extents_of
from gpu_pipeline.geometry.rings import Rings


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
