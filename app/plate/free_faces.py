"""The faces of a part that its marks keep free of supports."""

import math
from functools import lru_cache
from weakref import WeakKeyDictionary, ref

import numpy as np
from numpy.typing import NDArray

from app.plate.model import ModelObject
from app.plate.part import Part, Placed, Triple
from gpu_pipeline import CancelToken, Mesh, toolkit

_LEAST_COSINE = math.cos(math.radians(30))
_surfaces: WeakKeyDictionary[ModelObject, "_Surface"] = WeakKeyDictionary()


def faces_kept_free(placed: Placed) -> tuple[Mesh, ...]:
    """A mesh on the plate for each of the part's `free_faces`, which are a point and a radius.

    It has the face nearest to the point, and those that are joined to it across creases under 30° and have
    their middles within the radius. A radius of 0 takes the whole smooth face.
    """
    part, source = placed.part, ref(placed.source)
    size = part.factor, part.stretch, part.shear
    return tuple(_patch(source, *mark, size).transformed(placed.matrix) for mark in part.free_faces)


@lru_cache(maxsize=1024)
def _patch(held: ref[ModelObject], point: Triple, radius: float, size: tuple[float, Triple, Triple]) -> Mesh:
    """The patch is in its file's coordinates, so that it outlasts moves and turns."""
    source, (scale, stretch, shear) = held(), size
    assert source is not None
    if source not in _surfaces:
        _surfaces[source] = _Surface(source)
    surface = _surfaces[source]
    first, pairs = surface.face_at(np.array(point)), surface.smooth_pairs
    if radius:
        to_mm = Part(0, None, scale=scale, stretch=stretch, shear=shear).matrix(np.zeros(3))[:3, :3]
        is_near = np.linalg.norm((surface.middles - point) @ to_mm.T, axis=1) <= radius
        is_near[first] = True
        pairs = pairs[is_near[pairs].all(axis=1)]
    patches = toolkit.components(len(surface.faces), pairs[:, 0], pairs[:, 1], CancelToken())
    used, faces = np.unique(surface.faces[patches == patches[first]], return_inverse=True)
    return Mesh(surface.vertices[used], faces.reshape(-1, 3))


class _Surface:
    """An object's faces, and which of them meet with no crease."""

    def __init__(self, source: ModelObject) -> None:
        from trimesh import graph, grouping  # Slow to import.

        whole = Mesh.joined(source.meshes)
        kept, welded = grouping.unique_rows(whole.vertices)
        self.vertices, faces = whole.vertices[kept].astype(float), welded[whole.faces]
        corners = self.vertices[faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        lengths = np.linalg.norm(normals, axis=1)
        self.faces, self.middles = faces, corners.mean(axis=1)
        self._radii = np.linalg.norm(corners - self.middles[:, None], axis=2).max(axis=1)
        pairs = graph.face_adjacency(faces).reshape(-1, 2)
        a, b = pairs.T
        cosines = np.einsum("ij,ij->i", normals[a], normals[b])
        self.smooth_pairs = pairs[cosines > _LEAST_COSINE * lengths[a] * lengths[b]]

    def face_at(self, point: NDArray[np.float64]) -> int:
        from trimesh.triangles import closest_point

        away = np.linalg.norm(self.middles - point, axis=1)
        near = np.flatnonzero(away - self._radii <= away.min())
        with np.errstate(all="ignore"):  # A face may have no area.
            closest = closest_point(self.vertices[self.faces[near]], np.tile(point, (len(near), 1)))
        return int(near[np.nan_to_num(np.linalg.norm(closest - point, axis=1), nan=np.inf).argmin()])
