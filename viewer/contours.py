"""A stack's rings as segments in space, thinned to a budget."""

import math

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit
from viewer.surface import HeightSorted


def stacked_contours(stack: LayerStack, origin: NDArray[np.float64], limit: int) -> HeightSorted:
    """One layer of every n, to stay near `limit` points. Fallback layers are preferred, so that they show."""
    stride = max(1, math.ceil(len(stack.points) / limit))
    chosen = np.arange(0, len(stack), stride)
    flagged = np.fromiter(stack.fallbacks, int)
    chosen[flagged // stride] = flagged
    shown = np.zeros(len(stack), bool)
    shown[chosen] = True

    ring_layers = toolkit.owners_of(stack.layer_offsets)
    rings = np.flatnonzero(shown[ring_layers])
    lengths = np.diff(stack.ring_offsets)[rings]
    points = stack.points.take(toolkit.ranges(stack.ring_offsets[rings], lengths), axis=0)
    corners = np.empty((len(points), 3), np.float32)
    corners[:, :2] = stack.to_mm(points) - origin[:2]
    corners[:, 2] = np.repeat(stack.z[ring_layers[rings]], lengths)
    segments = np.stack([np.arange(len(points)), toolkit.cyclic_next(toolkit.offsets_of(lengths))], axis=1)
    return HeightSorted(corners, segments)
