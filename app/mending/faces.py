"""The two repairs that never guess: dropping what is not a number, and turning stray faces over."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.mending.joined_mesh import JoinedMesh
from app.wording import counted
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, toolkit

Array = NDArray[Any]


class RawMesh(NamedTuple):
    """Unlike a Mesh, this may be empty or hold coordinates that are not finite. Its indices are in range."""

    vertices: Array
    faces: Array

    def compacted(self) -> "RawMesh":
        """Without the vertices that no face uses."""
        used = np.zeros(len(self.vertices), bool)
        used[self.faces] = True
        return RawMesh(self.vertices[used], (np.cumsum(used) - 1)[self.faces])


class Repairer:
    """Repairs the meshes of one file, and keeps count for its warnings."""

    def __init__(self, enabled: bool, cancel: CancelToken) -> None:
        self._enabled = enabled
        self._cancel = cancel
        self._dropped = 0
        self._flipped = 0

    def __call__(self, triangles: RawMesh) -> RawMesh:
        triangles = self._finite(triangles)
        if not self._enabled or toolkit.is_watertight(triangles):
            return triangles
        flipped = toolkit.Topology(triangles, self._cancel).flipped_faces()
        if len(flipped) == 0:
            return triangles
        self._flipped += len(flipped)
        faces = triangles.faces.copy()
        faces[flipped] = faces[flipped, ::-1]
        return RawMesh(triangles.vertices, faces)

    def of_solid(self, solid: Mesh | Assembly) -> Mesh | Assembly:
        if isinstance(solid, Assembly):
            return Assembly(map(self.of_solid, solid.bodies), map(self.of_solid, solid.negatives))
        meshes = solid.objects() if isinstance(solid, JoinedMesh) else [solid]
        return JoinedMesh.of([Mesh(*self(RawMesh(mesh.vertices, mesh.faces))) for mesh in meshes])

    def warnings(self) -> list[str]:
        said = []
        if self._dropped:
            said.append(f"Dropped {counted(self._dropped, 'triangle')} whose coordinates are not finite.")
        if self._flipped:
            said.append(f"Flipped {counted(self._flipped, 'face')} to agree with the surrounding surface.")
        return said

    def _finite(self, triangles: RawMesh) -> RawMesh:
        vertices, faces = triangles
        if np.isfinite([vertices.min(initial=0), vertices.max(initial=0)]).all():
            return triangles
        usable = np.isfinite(vertices).all(axis=1).take(faces).all(axis=1)
        count = len(faces) - int(usable.sum())
        if count and not self._enabled:
            raise InputError(
                f"It has {counted(count, 'triangle')} whose coordinates are not finite, and repair is off."
            )
        self._dropped += count
        return RawMesh(vertices, faces[usable]).compacted()
