"""What can be sliced: a mesh, or an assembly of meshes with some taken away."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mesh_arrays import finite_bounds, own_arrays, transform_points, used_vertices
from gpu_pipeline.model.requirements import MAX_TRIANGLES, require_within


class MeshLike(Protocol):
    """Whatever has these two arrays, such as a `trimesh.Trimesh`."""

    @property
    def vertices(self) -> Any: ...

    @property
    def faces(self) -> Any: ...


class Arrays(NamedTuple):
    """Triangles that are neither checked nor copied."""

    vertices: NDArray[Any]
    faces: NDArray[Any]


class Lineage(NamedTuple):
    """How a mesh was made from its original by `transformed`."""

    original_vertices: NDArray[Any]
    original_bounds: NDArray[np.float64]
    matrix: NDArray[np.float64]
    is_mirrored: bool
    """Whether the corners of each face are in the other order."""
    found: dict[Hashable, Any]
    """Shared by all that come from one original."""


class Turning(NamedTuple):
    """How to turn a solid's inside-out shells. Finding them is slow, so it waits until a slice shows any."""

    turn: Callable[[CancelToken], tuple[Mesh | Assembly, Sequence[str]]]
    """Gives the turned solid, and what was done."""
    is_due: bool = False
    """Whether the solid is known to have shells that a slice would take for cavities."""
    matrix: NDArray[np.float64] = np.eye(4)

    def followed_by(self, matrix: ArrayLike) -> Turning:
        return self._replace(matrix=np.vstack([np.asarray(matrix, float)[:3], (0, 0, 0, 1)]) @ self.matrix)


class Mesh:
    """Triangles, counter-clockwise seen from outside. `faces` need not be welded.

    A mesh keeps its own read-only copy of the arrays, so a cached slice can never be out of date.
    Two meshes are equal when their arrays are.
    """

    _turning: Turning | None = None

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        self._adopt(*own_arrays(vertices, faces))

    def _adopt(self, vertices: NDArray[Any], faces: NDArray[np.uint32], bounds: NDArray[np.float64]) -> None:
        self._vertices, self._faces, self._bounds = vertices, faces, bounds
        self._hash = hash((len(self._vertices), len(self._faces), *self._bounds.ravel().tolist()))
        for array in (self._vertices, self._faces, self._bounds):
            array.flags.writeable = False
        # What the engine has had to find out about the mesh, by type.
        self._found: dict[type, Any] = {}
        self._lineage = Lineage(vertices, bounds, np.eye(4), False, {})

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
        # A dragged part comes this way for every slice, so its faces are neither copied nor checked again.
        mirrors = bool(np.linalg.det(matrix[:3, :3]) < 0)
        faces = self.faces[:, ::-1].copy() if mirrors else self.faces
        vertices, moved = transform_points(self.vertices, matrix), self._blank()
        moved._adopt(vertices, faces, finite_bounds(vertices[self._used]))
        affine = np.vstack([matrix[:3], (0, 0, 0, 1)])
        moved._lineage = self._lineage._replace(
            matrix=affine @ self._lineage.matrix, is_mirrored=self._lineage.is_mirrored != mirrors
        )
        moved._turning = self._turning and self._turning.followed_by(affine)
        return moved

    def _blank(self) -> Mesh:
        """Lets a subclass keep what it knows about the faces."""
        return Mesh.__new__(Mesh)

    @cached_property
    def _used(self) -> slice | NDArray[np.bool_]:
        """Picks the vertices that faces use."""
        is_used = used_vertices(len(self.vertices), self.faces)
        return slice(None) if is_used.all() else is_used

    @staticmethod
    def joined(meshes: Sequence[Mesh]) -> Mesh:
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
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self.vertices, self.faces), {"_turning": self._turning}

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.faces):,} triangles>"


@dataclass(frozen=True, init=False)
class Assembly:
    """The union of `bodies` less the union of `negatives`. Negatives add nothing to the model's size."""

    bodies: Sequence[Mesh | Assembly]
    negatives: Sequence[Mesh | Assembly] = ()
    _turning: Turning | None = field(default=None, init=False, repr=False, compare=False)

    def __init__(
        self, bodies: Iterable[MeshLike | Assembly], negatives: Iterable[MeshLike | Assembly] = ()
    ) -> None:
        for name, parts in (("bodies", bodies), ("negatives", negatives)):
            if not isinstance(parts, Iterable):
                raise InputError(f"The {name} of an assembly must be a list.")
            object.__setattr__(self, name, tuple(map(_sliceable, parts)))
        if not self.bodies:
            raise InputError("There is nothing to slice: the assembly has no body that is material.")

    def meshes(self, *, negatives: bool = False) -> Iterator[Mesh]:
        """The meshes that are material, at any depth; with `negatives`, the others too."""
        for part in (*self.bodies, *(self.negatives if negatives else ())):
            yield from [part] if isinstance(part, Mesh) else part.meshes(negatives=negatives)

    def transformed(self, matrix: ArrayLike) -> Assembly:
        moved = Assembly(
            [part.transformed(matrix) for part in self.bodies],
            [part.transformed(matrix) for part in self.negatives],
        )
        return with_turning(moved, self._turning.followed_by(matrix)) if self._turning else moved


MeshOrAssembly = TypeVar("MeshOrAssembly", bound=Mesh | Assembly)


def with_turning(solid: MeshOrAssembly, turning: Turning) -> MeshOrAssembly:
    """A copy that a slice may turn under the non-zero fill rule. Other rules mean its directions."""
    copy = object.__new__(type(solid))
    vars(copy).update(vars(solid), _turning=turning)
    return copy


def turned(solid: Mesh | Assembly, has_cause: bool, said: list[str], cancel: CancelToken) -> Mesh | Assembly:
    """With each part turned whose `Turning` is due or has cause. What was done is added to `said`."""
    if (turning := solid._turning) and (has_cause or turning.is_due):
        outward, sentences = turning.turn(cancel)
        said += sentences
        return outward.transformed(turning.matrix) if sentences else solid
    if isinstance(solid, Mesh):
        return solid
    return Assembly(
        *(
            [turned(one, has_cause, said, cancel) for one in parts]
            for parts in (solid.bodies, solid.negatives)
        )
    )


def negative_meshes(assembly: Assembly) -> Iterator[Mesh]:
    """All that `meshes()` leaves out. That includes a negative's own negatives, which add no material."""
    for body in assembly.bodies:
        if isinstance(body, Assembly):
            yield from negative_meshes(body)
    if assembly.negatives:
        yield from Assembly(assembly.negatives).meshes(negatives=True)


def _sliceable(part: object) -> Mesh | Assembly:
    if isinstance(part, Mesh | Assembly):
        return part
    if hasattr(part, "vertices") and hasattr(part, "faces"):
        return Mesh(part.vertices, part.faces)
    raise InputError(f"A {type(part).__name__} cannot be sliced. Make a Mesh(vertices, faces) of it.")
