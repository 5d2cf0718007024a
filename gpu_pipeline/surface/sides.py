"""The sides of faces. Side 3f + k runs from corner k of face f to the next."""

import numpy as np

from gpu_pipeline.surface.grouping import Array, scrambled


def next_side(sides: Array) -> Array:
    following = sides + 1
    # A division by a constant is several times quicker than a remainder.
    return following - 3 * (following // 3 - sides // 3)


def ends_of(faces: Array, sides: Array) -> Array:
    """(n, 2): the vertices at which each side starts and stops."""
    return faces.ravel().take(np.stack([sides, next_side(sides)], axis=1))


def edge_keys(starts: Array, ends: Array) -> Array:
    """One number for each edge, whichever way it is run."""
    keys = np.minimum(starts, ends).astype(np.uint64) << np.uint64(32)
    keys |= np.maximum(starts, ends).astype(np.uint32)
    return keys


def mixed_edge_keys(starts: Array, ends: Array) -> Array:
    """`edge_keys` with their bits mixed, as `first_equal` needs them."""
    return scrambled(scrambled(edge_keys(starts, ends)))


def are_collapsed(faces: Array) -> Array:
    """Whether each face has a repeated corner. Such a face joins nothing."""
    a, b, c = faces.T
    return (a == b) | (b == c) | (c == a)
