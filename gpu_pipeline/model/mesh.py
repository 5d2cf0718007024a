"""What can be sliced: a mesh, or an assembly of meshes with some taken away."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import column_bounds, copy_into, map_threads, row_chunks
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.limits import MAX_TRIANGLES, require_within


class Mesh:
    """Triangles, counter-clockwise seen from outside. `faces` need not be welded.

    A mesh keeps its own read-only copy of the arrays, so a cached slice can never be out of date.
    Two meshes are equal when their arrays are.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        given_faces = _table(faces, "faces", "iu")
        if len(given_faces) == 0:
            raise InputError("The mesh is empty: it has no triangles.")
        require_within(len(given_faces), MAX_TRIANGLES, "triangles")
        given_vertices = _table(vertices, "vertices", "iuf")
        dtype = np.float32 if given_vertices.dtype == np.float32 else np.float64
        self._vertices = pooled_empty(given_vertices.shape, dtype)
        copy_into(self._vertices, given_vertices)
        self._faces, used = _copy_faces(given_faces, len(given_vertices))
        self._bounds = column_bounds(self._vertices if used.all() else self._vertices[used]).astype(float)
        if not np.isfinite(self._bounds).all():
            raise InputError("The mesh has a vertex whose coordinates are not finite numbers.")
        for array in (self._vertices, self._faces, self._bounds):
            array.flags.writeable = False

    @property
    def vertices(self) -> NDArray[np.floating[Any]]:
        return self._vertices

    @property
    def faces(self) -> NDArray[np.uint32]:
        return self._faces

    @property
    def bounds(self) -> NDArray[np.float64]:
        """(2, 3): the lowest and the highest corner of the vertices that faces use."""
        return self._bounds

    def transformed(self, matrix: ArrayLike) -> Mesh:
        """The mesh under a 4×4 affine matrix. A mirrored mesh still faces outward."""
        matrix = np.asarray(matrix, float)
        if matrix.shape != (4, 4):
            raise InputError(f"The matrix must be 4×4, not of shape {matrix.shape}.")
        if np.array_equal(matrix, np.eye(4)):
            return self
        faces = self.faces[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else self.faces
        return Mesh(self.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces)

    @staticmethod
    def joined(meshes: Sequence[Mesh]) -> Mesh:
        """One mesh with the triangles of all."""
        if not meshes:
            raise InputError("There are no meshes to join.")
        if len(meshes) == 1:
            return meshes[0]
        require_within(sum(len(mesh.faces) for mesh in meshes), MAX_TRIANGLES, "triangles")
        firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])], dtype=np.uint32)
        faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]
        return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Mesh)
            and hash(self) == hash(other)
            and np.array_equal(self.vertices, other.vertices)
            and np.array_equal(self.faces, other.faces)
        )

    def __hash__(self) -> int:
        return hash((len(self.vertices), len(self.faces), *self.bounds.flat))

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.faces):,} triangles>"


@dataclass(frozen=True)
class Assembly:
    """The union of `bodies` less the union of `negatives`. Negatives add nothing to the model's size."""

    bodies: Sequence[Mesh | Assembly]
    negatives: Sequence[Mesh | Assembly] = ()

    def __post_init__(self) -> None:
        for name in ("bodies", "negatives"):
            if not isinstance(parts := getattr(self, name), Iterable):
                raise InputError(f"The {name} of an assembly must be a list.")
            object.__setattr__(self, name, tuple(parts))
        for part in (*self.bodies, *self.negatives):
            if not isinstance(part, Mesh | Assembly):
                raise InputError(
                    f"A {type(part).__name__} cannot be sliced. Make a Mesh(vertices, faces) of it."
                )
        if not self.bodies:
            raise InputError("There is nothing to slice: the assembly has no body that is material.")

    def meshes(self, *, negatives: bool = False) -> Iterator[Mesh]:
        """The meshes that are material, at any depth; with `negatives`, the others too."""
        for part in (*self.bodies, *(self.negatives if negatives else ())):
            yield from [part] if isinstance(part, Mesh) else part.meshes(negatives=negatives)

    def transformed(self, matrix: ArrayLike) -> Assembly:
        return Assembly(
            [part.transformed(matrix) for part in self.bodies],
            [part.transformed(matrix) for part in self.negatives],
        )


def _table(values: ArrayLike, name: str, kinds: str) -> NDArray[Any]:
    try:
        table = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The {name} must be an array with three columns.") from error
    if table.size == 0:
        return np.empty((0, 3), np.int64)
    if table.ndim != 2 or table.shape[1] != 3:
        raise InputError(f"The {name} must be an array with three columns, not of shape {table.shape}.")
    if table.dtype.kind not in kinds:
        wanted = "real numbers" if "f" in kinds else "integers"
        raise InputError(f"The {name} must be {wanted}, not {table.dtype}.")
    return table


def _copy_faces(faces: NDArray[Any], vertex_count: int) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """Also says which vertices are used."""
    copy = pooled_empty(faces.shape, np.uint32)
    used = np.zeros(vertex_count, bool)

    def copy_rows(rows: slice) -> None:
        indices = faces[rows]
        for index in (indices.min(), indices.max()):
            if not 0 <= index < vertex_count:
                raise InputError(f"A face has vertex index {index}, but there are {vertex_count} vertices.")
        copy[rows] = indices
        used[indices.ravel()] = True

    map_threads(copy_rows, row_chunks(len(faces)))
    return copy, used
