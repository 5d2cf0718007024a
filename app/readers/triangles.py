"""Turns polygons and strips into triangles, and holds a file to the limits on their number."""

from collections.abc import Sequence

import numpy as np

from app.mending.faces import Array, RawMesh
from app.readers.input_file import InputFile
from gpu_pipeline import InputError, toolkit

MAX_VERTICES = 3 * toolkit.MAX_TRIANGLES
_POLYGONS_PER_CHUNK = 1 << 14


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


def strip_faces(indices: Array) -> Array:
    """The faces of triangle strips. An index of -1 starts a new strip."""
    if len(indices) < 3:
        return np.empty((0, 3), np.int64)
    places = np.arange(len(indices))
    place_in_strip = places - np.maximum.accumulate(np.where(indices == -1, places + 1, 0))
    faces = np.lib.stride_tricks.sliding_window_view(indices, 3).copy()
    odd = place_in_strip[:-2] % 2 == 1
    faces[odd] = faces[odd][:, [1, 0, 2]]
    # Triangles that repeat a vertex only stitch strips together.
    return faces[(faces != -1).all(axis=1) & (faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def triangulated(vertices: Array, indices: Array, sizes: Array, file: InputFile) -> RawMesh:
    """Triangulates polygons of `sizes` corners, whose indices are given end to end and are in range."""
    if (sizes == 3).all():
        return RawMesh(vertices, indices.reshape(-1, 3))
    sizes = sizes.astype(np.int64)
    starts = toolkit.offsets_of(sizes)[:-1]
    # Some exporters write a loose edge as a face.
    if not (has_area := sizes >= 3).all():
        file.leave_out("faces with fewer than three corners")
        starts, sizes = starts[has_area], sizes[has_area]
    require_triangles_within(int(sizes.sum()) - 2 * len(sizes))
    faces = []
    for rows in toolkit.chunks(len(sizes), _POLYGONS_PER_CHUNK):
        file.cancel.raise_if_cancelled()
        faces.append(_polygon_faces(vertices, indices, starts[rows], sizes[rows]))
    return RawMesh(vertices, stacked(faces, 3))


def _polygon_faces(vertices: Array, indices: Array, starts: Array, sizes: Array) -> Array:
    """A fan from the first corner, except where that would fold over a concave polygon."""
    counts = sizes - 2
    firsts = toolkit.offsets_of(counts)[:-1]
    seconds = toolkit.ranges(starts + 1, counts)
    faces = indices[np.stack([np.repeat(starts, counts), seconds, seconds + 1], axis=1)]
    a, b, c = vertices.take(faces.T, axis=0).astype(float, copy=False)
    crosses = np.cross(b - a, c - a)
    normals = np.add.reduceat(crosses, firsts)
    folded = np.einsum("ij,ij->i", crosses, np.repeat(normals, counts, axis=0)) < 0
    concave = np.logical_or.reduceat(folded, firsts) & np.isfinite(normals).all(axis=1)

    quads = np.flatnonzero(concave & (sizes == 4))
    other_diagonal = np.array([[1, 2, 3], [1, 3, 0]])
    faces[firsts[quads, None] + [0, 1]] = indices[starts[quads, None, None] + other_diagonal]
    for polygon in np.flatnonzero(concave & (sizes > 4)):
        ring = indices[starts[polygon] :][: sizes[polygon]]
        ears = _clip_ears(vertices[ring], normals[polygon])
        if len(ears) == counts[polygon]:
            faces[firsts[polygon] :][: len(ears)] = ring[ears]
    return faces


def _clip_ears(corners: Array, normal: Array) -> Array:
    import manifold3d

    axis = int(np.abs(normal).argmax())
    plane = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normal[axis] > 0 else -1]
    return np.asarray(manifold3d.triangulate([np.ascontiguousarray(corners[:, plane], float)]))
