"""The problems in a stack's layers: open contours, CPU fallbacks, empty layers, and what checks flag."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.problems.flags import is_flagged, reason_with_place
from app.problems.kinds import BRIDGE, EMPTY, GAVE_UP, KINDS, LEFT_OPEN, VOLUME, number_of
from app.problems.table import Located, ProblemTable
from gpu_pipeline import CancelToken, LayerStack, Slicer, toolkit

# The chain of a sheet that leans moves from layer to layer, by up to this many times the step in height.
_MOST_DRIFT = 10


def layer_problems(stack: LayerStack, cancel: CancelToken) -> Located:
    """The problems of flagged layers: contours left open, and layers that the GPU handed to the CPU."""
    return Located.joined([_left_open(stack, cancel), Located(_gave_up(stack))])


def empty_problems(stack: LayerStack) -> Located:
    """A problem for each run of empty layers, placed under the material that follows it."""
    firsts, lasts = _runs(np.array(stack.empty_layers, int))
    boxes = [layer_bounds(stack, range(index + 1, index + 2)) for index in lasts.tolist()]
    table = _run_problems(EMPTY, stack, firsts, lasts, boxes)
    return Located(replace(table, in_doubt=is_flagged(stack, firsts, lasts)))


def _left_open(stack: LayerStack, cancel: CancelToken) -> Located:
    sizes: list[int] = []
    chains, indices = [], []
    for index, fallback in stack.fallbacks.items():
        if toolkit.loses_contour(fallback):
            cancel.raise_if_cancelled()
            lost = fallback.lost_chains
            chains.append(np.concatenate(lost))
            sizes += map(len, lost)
            indices += [index] * len(lost)
    if not chains:
        return Located(ProblemTable.of(LEFT_OPEN))
    points, offsets, layers = np.concatenate(chains), toolkit.offsets_of(sizes), np.array(indices)
    starts = offsets[:-1]
    boxes = np.stack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)], axis=1)
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    begins, ends = travelled[starts], travelled[offsets[1:] - 1]

    one, other = _successions(boxes, layers, stack.z)
    places = toolkit.components(len(layers), one, other, cancel)
    order = np.lexsort(((begins - ends).round(6), places))
    runs = np.flatnonzero(np.diff(places[order], prepend=-1))
    firsts, lasts = (end.reduceat(layers[order], runs) for end in (np.minimum, np.maximum))
    longest = order[runs]
    middles = [np.interp((begins + ends)[longest] / 2, travelled, axis) for axis in points.T]
    table = ProblemTable.of(
        LEFT_OPEN,
        firsts=firsts,
        lasts=lasts,
        worsts=layers[longest],
        amounts=lasts - firsts + 1,
        places=np.stack([*middles, stack.z[layers[longest]]], axis=1),
        boxes=boxes[longest],
    )
    chain_of = toolkit.owners_of(offsets)
    raised, steps = np.c_[points, stack.z[layers[chain_of]]], np.flatnonzero(np.diff(chain_of) == 0)
    rows = np.searchsorted(places[longest], places)
    return Located(table, (), np.stack([raised[steps], raised[steps + 1]], axis=1), rows[chain_of[steps]])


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


def _gave_up(stack: LayerStack) -> ProblemTable:
    """A problem for each run of layers that the GPU handed to the CPU."""
    layers = [
        index
        for index, fallback in stack.fallbacks.items()
        if fallback.kind != "open" or (stack.engine != "cpu" and stack[index].state == "cpu")
    ]
    firsts, lasts = _runs(np.array(layers, int))
    table = _run_problems(
        GAVE_UP, stack, firsts, lasts, [_box_at_fault(stack, one) for one in firsts.tolist()]
    )
    for row, index in enumerate(firsts.tolist()):
        fallback = stack.fallbacks[index]
        table.reasons[row] = reason_with_place(fallback)
        if fallback.spot is not None:
            table.places[row, :2] = fallback.spot
    return table


def _runs(layers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return layers[~np.isin(layers - 1, layers)], layers[~np.isin(layers + 1, layers)]


def _run_problems(
    kind: str, stack: LayerStack, firsts: NDArray[np.int64], lasts: NDArray[np.int64], boxes: ArrayLike
) -> ProblemTable:
    return ProblemTable.of(
        kind,
        firsts=firsts,
        lasts=lasts,
        worsts=firsts,
        amounts=lasts - firsts + 1,
        places=np.c_[np.reshape(boxes, (-1, 2, 2)).mean(axis=1), stack.z[firsts]],
        boxes=boxes,
    )


def _box_at_fault(stack: LayerStack, index: int) -> NDArray[np.float64]:
    """The box around the places where the GPU gave up, or around the whole layer if it named none."""
    fallback = stack.fallbacks[index]
    if fallback.spot is not None:
        return fallback.boxes[0]
    points = fallback.places[:0] if fallback.measure else fallback.places
    return toolkit.column_bounds(points) if len(points) else layer_bounds(stack, range(index, index + 1))


def layer_bounds(stack: LayerStack, layers: range) -> NDArray[np.float64]:
    """The lowest and highest corner in X and Y. Zeros if these layers are empty."""
    start, stop = stack.ring_offsets[stack.layer_offsets[[layers.start, layers.stop]]]
    return stack.to_mm(toolkit.column_bounds(stack.points[start:stop])) if stop > start else np.zeros((2, 2))


def check_problems(
    slicer: Slicer, stack: LayerStack, kind: str, flagged: LayerStack, cancel: CancelToken
) -> Located:
    """`flagged` is what the check of this kind made of the stack. Added and removed material make none."""
    names = [name for name, one in KINDS.items() if one.check == kind]
    if not names or len(flagged.points) == 0:
        return Located.joined([])
    places = slicer.places(stack, kind, flagged, cancel=cancel)
    table = ProblemTable.of(
        np.where(np.isnan(places.spans), number_of(names[0]), number_of(BRIDGE)),
        firsts=places.firsts,
        lasts=places.lasts,
        worsts=places.worsts,
        amounts=places.volumes if KINDS[names[0]].unit == VOLUME else places.areas,
        places=places.points,
        boxes=places.boxes,
        spans=places.spans,
        is_neck=places.is_neck,
        in_doubt=is_flagged(flagged, places.firsts, places.lasts),
    )
    return Located(table, ((flagged, places.of_rings),))
