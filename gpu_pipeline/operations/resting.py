"""Shows from a few points, without any union, that most polygons rest on the layer below."""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.searching import rings_around

# A spot is the corners of a square that is wider than any overlap made by rounding.
_CORNERS = 2 * HAIRLINE_STEPS * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
# Spots lie at these shares of a polygon's box: first the middle, which does for most, and then all over.
_SHARES = [(np.indices((side, side)).reshape(2, -1).T + 0.5) / side for side in (1, 4)]
_SPOTS_AT_ONCE = 1 << 16


def in_doubt(
    call: Call, rings: RingSet, chosen: Flags, is_material: Flags, lower: RingSet | None = None
) -> Flags:
    """Those of the chosen rings that have no spot just within them that is material in the layer below.

    `lower` has the layer below each, under that layer's own number. Without it, no ring of the first layer
    may be chosen. `is_material` says what lies just within each ring below, and last what lies within none.
    """
    boxes, left = shapes_of(call, rings).boxes, chosen.copy()
    for shares in _SHARES:
        waiting = np.flatnonzero(left)
        for numbers in (waiting[some] for some in chunks(len(waiting), _SPOTS_AT_ONCE // len(shares))):
            low, high = boxes[numbers, :1], boxes[numbers, 1:]
            points = (low + (high - low) * shares).astype(np.int64)[:, :, None] + _CORNERS
            layers = np.repeat(rings.ring_layers[numbers], len(shares) * len(_CORNERS))
            spots = points.reshape(-1, 2)
            if lower is None:
                found = rings_around(call, rings, np.append(layers, layers - 1), np.tile(spots, (2, 1)))
            else:
                found = np.stack([rings_around(call, one, layers, spots) for one in (rings, lower)])
            own, below = found.reshape(2, *points.shape[:3])
            rests = (own == numbers[:, None, None]) & (below == below[..., :1]) & is_material[below]
            left[numbers] = ~rests.all(axis=2).any(axis=1)
    return left
