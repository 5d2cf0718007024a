"""Moves the edges of one layer sideways and joins them. Its twin, stages/move_edges, explains the joins.

Vectors are a row of x and a row of y, since numpy is slow on rows of two numbers.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import cyclic_next, offsets_of, ranges
from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings


def moved_loops(rings: Rings, radius: int, offsetting: Offsetting) -> Rings:
    """Loops that cross themselves, to be united under the positive rule."""
    if radius == 0 or len(rings.points) == 0:
        return rings
    way, size = int(np.sign(radius)), abs(radius)
    following = cyclic_next(rings.ring_offsets)
    preceding = np.empty_like(following)
    preceding[following] = np.arange(len(following))
    edges = (rings.points.take(following, axis=0) - rings.points).T.astype(np.int64, order="C")
    normals, exact_lengths = edges[::-1] * [[way], [-way]], np.hypot(*edges)
    after = _rounded(normals * (size / exact_lengths))
    before = after.take(preceding, axis=1)

    parts = _cross(edges.take(preceding, axis=1), edges) * way > 0
    agreement, gap = _dot(before, after), before - after
    lengths = exact_lengths.astype(np.int64)
    gentle = (_dot(gap, gap) <= offsetting.gentle_chord**2) & (agreement > 0)
    blunt = offsetting.mitred & (4 * agreement >= -3 * size**2)
    within_edges = (np.abs(_cross(before, after)) <= size * np.minimum(lengths, lengths[preceding])) & (
        agreement > 0
    )
    within_edges[rings.ring_offsets[:-1]] = False
    mitre = (parts & (gentle | blunt)) | (~parts & within_edges)

    directions, arcs = offsetting.directions.T, np.flatnonzero(parts & ~mitre)
    first, last = np.searchsorted(_angles(directions), _angles(normals[:, [preceding[arcs], arcs]]), "right")
    arc_points = (last - first) * way % directions.shape[1]
    counts = 3 - 2 * mitre
    counts[arcs] = arc_points + 2
    offsets = offsets_of(counts)
    on_arc = (way * ranges(first if way > 0 else 1 - first, arc_points)) % directions.shape[1]
    arc_rows = ranges(offsets[arcs] + 1, arc_points)
    spokes = _rounded(directions * (size / np.hypot(*directions)))
    stretch = size**2 / (size**2 + agreement * mitre)
    leading = np.where(mitre, np.floor((before + after) * stretch + 0.5), before).astype(np.int64)
    points = np.repeat(rings.points, counts, axis=0)
    for axis, moved in enumerate(points.T):
        # The middle one of three points stays at its corner.
        moves = np.zeros(len(points), np.int64)
        moves[arc_rows], moves[offsets[1:] - 1] = spokes[axis][on_arc], after[axis]
        moves[offsets[:-1]] = leading[axis]
        moved += moves
    return Rings(points, offsets[rings.ring_offsets], rings.layer_offsets)


def _rounded(exact: NDArray[np.float64]) -> NDArray[np.int64]:
    """Halves go away from zero."""
    return (exact + np.copysign(0.5, exact)).astype(np.int64)


def _dot(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    return a[0] * b[0] + a[1] * b[1]


def _cross(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    return a[0] * b[1] - a[1] * b[0]


def _angles(vectors: NDArray[Any]) -> NDArray[np.float64]:
    return np.arctan2(vectors[1], vectors[0]) % (2 * np.pi)
