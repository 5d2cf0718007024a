"""The readers' raw result, and its limits."""

from collections.abc import Sequence

import numpy as np

from app.mending.faces import Array, Triangles
from gpu_pipeline import InputError, toolkit

MAX_VERTICES = 3 * toolkit.MAX_TRIANGLES


def require_triangles_within(count: int) -> None:
    toolkit.require_within(count, toolkit.MAX_TRIANGLES, "triangles")


def require_vertices_within(count: int) -> None:
    toolkit.require_within(count, MAX_VERTICES, "vertices")


def require_indices_within(indices: Array, vertex_count: int, first: int = 0) -> None:
    """`first` is the number that the format gives its first vertex."""
    for index in (int(indices.min()), int(indices.max())) if indices.size else ():
        if not 0 <= index < vertex_count:
            raise InputError(f"A face names vertex {index + first}, but there are {vertex_count:,} vertices.")


def stacked(arrays: Sequence[Array], *row_shape: int) -> Array:
    """`np.concatenate` that also takes no arrays, and does not copy a single one."""
    if len(arrays) == 1:
        return arrays[0]
    return np.concatenate(arrays) if arrays else np.empty((0, *row_shape), np.int64)


def soup(corners: Array) -> Triangles:
    """Three corners in a row make a triangle."""
    return Triangles(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))
