"""The problems of flagged layers: contours that stayed open, and layers that the GPU handed over."""

import numpy as np
from numpy.typing import NDArray

from app.problems.kinds import GAVE_UP, LEFT_OPEN
from app.problems.table import ProblemTable
from gpu_pipeline import CancelToken, LayerStack, support

# The chain of a sheet that leans moves from layer to layer, by up to this many times the step in height.
_MOST_DRIFT = 10


def left_open_problems(stack: LayerStack, cancel: CancelToken) -> ProblemTable:
    sizes: list[int] = []
    chains, indices = [], []
    for index, fallback in stack.fallbacks.items():
        if support.loses_contour(fallback):
            cancel.raise_if_cancelled()
            chains.append(np.concatenate(fallback.open_chains))
            sizes += map(len, fallback.open_chains)
            indices += [index] * len(fallback.open_chains)
    if not chains:
        return ProblemTable.of(LEFT_OPEN)
    points, offsets, layers = np.concatenate(chains), support.offsets_of(sizes), np.array(indices)
    starts = offsets[:-1]
    boxes = np.stack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)], axis=1)
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    begins, ends = travelled[starts], travelled[offsets[1:] - 1]

    one, other = _successions(boxes, layers, stack.z)
    places = support.components(len(layers), one, other, cancel)
    order = np.lexsort(((begins - ends).round(6), places))
    runs = np.flatnonzero(np.diff(places[order], prepend=-1))
    firsts, lasts = (end.reduceat(layers[order], runs) for end in (np.minimum, np.maximum))
    longest = order[runs]
    middles = [np.interp((begins + ends)[longest] / 2, travelled, axis) for axis in points.T]
    return ProblemTable.of(
        LEFT_OPEN,
        firsts=firsts,
        lasts=lasts,
        worsts=layers[longest],
        amounts=lasts - firsts + 1,
        places=np.stack([*middles, stack.z[layers[longest]]], axis=1),
        boxes=boxes[longest],
    )


def _successions(
    boxes: NDArray[np.float64], layers: NDArray[np.int64], z: NDArray[np.float64]
) -> NDArray[np.int64]:
    """(2, n): each chain with the one most like it in the layer above, and below, if that is close by."""
    from scipy.spatial import KDTree  # Slow to import, and few meshes need it.

    # With layers further apart than any two boxes, one tree serves them all.
    apart, corners = 4 * np.ptp(boxes) + 1, boxes.reshape(-1, 4)
    tree, own, pairs = KDTree(np.c_[corners, layers * apart]), np.arange(len(layers)), []
    for step in (-1, 1):
        other = tree.query(np.c_[corners, (layers + step) * apart])[1]
        gaps = np.maximum(boxes[:, 0] - boxes[other, 1], boxes[other, 0] - boxes[:, 1]).max(axis=1)
        is_next = (layers[other] == layers + step) & (
            gaps <= _MOST_DRIFT * np.abs(z[layers[other]] - z[layers])
        )
        pairs.append(np.stack([own, other])[:, is_next])
    return np.hstack(pairs)


def gave_up_problems(stack: LayerStack) -> ProblemTable:
    """One for each run of layers."""
    layers = np.array([index for index, fallback in stack.fallbacks.items() if fallback.kind != "open"], int)
    firsts, lasts = layers[~np.isin(layers - 1, layers)], layers[~np.isin(layers + 1, layers)]
    boxes = np.array([_box_of_places(stack, index) for index in firsts.tolist()]).reshape(-1, 2, 2)
    return ProblemTable.of(
        GAVE_UP,
        firsts=firsts,
        lasts=lasts,
        worsts=firsts,
        amounts=lasts - firsts + 1,
        places=np.c_[boxes.mean(axis=1), stack.z[firsts]],
        boxes=boxes,
    )


def _box_of_places(stack: LayerStack, index: int) -> NDArray[np.float64]:
    """Of the whole layer, if the GPU named no place."""
    points = stack.fallbacks[index].places
    if len(points) == 0:
        points = np.concatenate(stack[index].rings or [np.zeros((1, 2))])
    return np.array([points.min(axis=0), points.max(axis=0)])
