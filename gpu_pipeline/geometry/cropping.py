"""Thins out rings where they lie beyond a box, for a boolean whose result is wanted only within it."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, cyclic_next_values, offsets_of
from gpu_pipeline.geometry.rings import Rings


def cropped(rings: Rings, boxes: Indices) -> Rings:
    """`boxes` has one for each layer. Winding numbers within it stay; those beyond it may be anything.

    Points in a row that lie beyond the same side are replaced by their chord, which does so too.
    """
    if not rings.ring_count:
        return rings
    sides, sizes = np.zeros(len(rings.points), np.int8), np.diff(rings.layer_point_offsets)
    for axis, along in enumerate(rings.points.T):
        sides[along < np.repeat(boxes[:, 0, axis], sizes)] = 1 + axis
        sides[along > np.repeat(boxes[:, 1, axis], sizes)] = 3 + axis
    is_kept = (sides == 0) | (sides != cyclic_next_values(sides, rings.ring_offsets))
    is_kept[cyclic_next(rings.ring_offsets)[is_kept]] = True
    sizes = np.diff(offsets_of(is_kept)[rings.ring_offsets])
    return Rings(
        rings.points[is_kept], offsets_of(sizes[sizes > 0]), offsets_of(sizes > 0)[rings.layer_offsets]
    )
