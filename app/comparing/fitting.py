"""Finds where on the screen a printer file has its model, since the file does not say."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit


def fitting_shift(moving: LayerStack, fixed: LayerStack, pixel: float) -> NDArray[np.float64]:
    """The millimetres along X and Y that bring one stack onto the other.

    Along each axis, it goes by the layers that are equally wide in both. So a local change, or a raft, does
    not pull the rest out of place. If there are no such layers, the middles of the two are matched.
    """
    if not (len(moving.points) and len(fixed.points)):
        return np.zeros(2)
    layers = np.searchsorted(fixed.boundaries, moving.z) - 1
    is_within = (layers >= 0) & (layers < len(fixed))
    own, other = _layer_boxes(moving), _layer_boxes(fixed)
    lows, highs = (other[layers[is_within]] - own[is_within]).transpose(1, 2, 0)
    shift = _middle(other) - _middle(own)
    for axis, (low, high) in enumerate(zip(lows, highs, strict=True)):
        if len(middles := ((low + high) / 2)[np.abs(high - low) <= pixel]):
            # Some layers are equally wide by chance, so the largest group that agrees is taken.
            middles.sort()
            stops = middles.searchsorted(middles + pixel, "right")
            first = (stops - np.arange(len(middles))).argmax()
            shift[axis] = middles[first : stops[first]].mean()
    return shift


def _middle(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((np.nanmin(boxes[:, 0], axis=0) + np.nanmax(boxes[:, 1], axis=0)) / 2)


def _layer_boxes(stack: LayerStack) -> NDArray[np.float64]:
    """(layers, 2, 2): the lowest and the highest corner of each. An empty layer's are not numbers."""
    boxes, is_filled = np.full((len(stack), 2, 2), np.nan), np.diff(stack.layer_offsets) > 0
    offsets = np.append(stack.ring_offsets[stack.layer_offsets[:-1][is_filled]], len(stack.points))
    boxes[is_filled] = stack.to_mm(toolkit.ring_boxes(stack.points, offsets))
    return boxes
