"""What can be seen from a point of a layer, looking through its material."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, first_greatest
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting, nearby_order
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, Flags, Lines, Points, as_pairs, extents_of

_SECTORS = 32


def in_sight(outline: Lines, layers: Indices, starts: Points, ends: Points, checkpoint: Checkpoint) -> Flags:
    """Whether each segment crosses no edge of its layer."""
    order, clear = nearby_order(layers, as_pairs(starts)), np.ones(len(starts), bool)
    starts, ends = starts[order], ends[order]
    for line, edge in meeting(extents_of(layers[order], starts, ends), outline.extents(), checkpoint):
        a, b, c, d = starts[line], ends[line], outline.starts[edge], outline.ends[edge]
        crosses = (_is_left(a, b, c) != _is_left(a, b, d)) & (_is_left(c, d, a) != _is_left(c, d, b))
        clear[order[line[crosses]]] = False
    return clear


def sees(
    outline: Lines,
    target: Lines,
    layers: Indices,
    eyes: Points,
    farthest: float,
    checkpoint: Checkpoint,
    ahead: Points | None = None,
) -> Flags:
    """Which eyes see some of the target nearby. With `ahead`, each looks only to that side."""
    found = [(np.empty(0, np.int64), np.empty(0, complex))]
    for eye, edge in meeting(extents_of(layers, eyes, eyes, farthest), target.extents(), checkpoint):
        ways = target.ways_to(edge, eyes[eye])
        is_near = np.abs(ways) < farthest
        if ahead is not None:
            is_near &= (ways / ahead[eye]).real > 0
        eye, ways = eye[is_near], ways[is_near]
        # A fine outline offers hundreds of points. The nearest in each direction will do.
        sectors = eye * _SECTORS + np.floor(np.angle(ways) / (2 * np.pi) * _SECTORS) % _SECTORS
        order = np.argsort(sectors, kind="stable")
        nearest = order[first_greatest(sectors[order], -np.abs(ways[order]))]
        found.append((eye[nearest], ways[nearest]))
    eye, ways = map(np.concatenate, zip(*found, strict=True))
    # An eye may lie on the outline, which must not block its view.
    starts = eyes[eye] + HAIRLINE_STEPS * np.exp(1j * np.angle(ways))
    order = np.argsort(eye, kind="stable")
    is_seen = np.zeros(len(eyes), bool)
    # The nearest point of all is nearly always in sight, which spares the test of the others.
    for lines in (order[first_greatest(eye[order], -np.abs(ways[order]))], order):
        lines = lines[~is_seen[eye[lines]]]
        ends = eyes[eye[lines]] + ways[lines]
        is_seen[eye[lines[in_sight(outline, layers[eye[lines]], starts[lines], ends, checkpoint)]]] = True
    return is_seen


def _is_left(start: Points, end: Points, point: Points) -> Flags:
    return ((end - start).conj() * (point - start)).imag > 0
