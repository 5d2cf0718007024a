"""Moves the edges of one layer sideways and joins them. Its twin, stages/move_edges, explains the joins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import cyclic_next, offsets_of, owners_of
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
    edges = (rings.points[following] - rings.points).astype(np.int64)
    normals = edges[:, ::-1] * [way, -way]
    after = _scaled(normals, size)
    before = after[preceding]

    parts = _cross(edges[preceding], edges) * way > 0
    agreement = (before * after).sum(axis=1)
    lengths = np.hypot(*edges.T).astype(np.int64)
    gentle = (((before - after) ** 2).sum(axis=1) <= offsetting.gentle_chord**2) & (agreement > 0)
    blunt = offsetting.mitred & (4 * agreement >= -3 * size**2)
    within_edges = (np.abs(_cross(before, after)) <= size * np.minimum(lengths, lengths[preceding])) & (
        agreement > 0
    )
    within_edges[rings.ring_offsets[:-1]] = False
    mitre = np.where(parts, gentle | blunt, within_edges)

    directions = offsetting.directions
    passed = np.searchsorted(_angles(directions), _angles(normals), "right")
    arc_points = (passed - passed[preceding]) * way % len(directions)
    offsets = offsets_of(np.where(mitre, 1, np.where(parts, arc_points + 2, 3)))
    corners = owners_of(offsets)
    steps = np.arange(offsets[-1]) - offsets[corners]
    on_arc = passed[preceding][corners] + (steps - 1 if way > 0 else -steps)
    moves = _scaled(directions, size)[on_arc % len(directions)] * parts[corners, None]
    moves[offsets[:-1]], moves[offsets[1:] - 1] = before, after
    stretch = size**2 / (size**2 + agreement[mitre])
    moves[offsets[:-1][mitre]] = np.floor((before + after)[mitre] * stretch[:, None] + 0.5)
    return Rings(
        (rings.points[corners] + moves).astype(np.int32), offsets[rings.ring_offsets], rings.layer_offsets
    )


def _scaled(vectors: NDArray[Any], length: int) -> NDArray[np.int64]:
    exact = vectors * (length / np.hypot(*vectors.T))[:, None]
    return np.copysign(np.floor(np.abs(exact) + 0.5), exact).astype(np.int64)


def _cross(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _angles(vectors: NDArray[Any]) -> NDArray[np.float64]:
    return np.arctan2(vectors[:, 1], vectors[:, 0]) % (2 * np.pi)
