"""Which parts of a result lie along a line of sight."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.document.results.slicing import ShownSlice
from app.plate.part import Placed
from app.plate.placing import Array
from gpu_pipeline import Assembly, Mesh
from viewer.geometry.rays import Ray, flat_normal

IsVisible = Callable[[Array], NDArray[np.bool_]]
"""Of (n, 3) points in the coordinates of the layers."""


@dataclass(frozen=True, eq=False)
class Hit:
    placed: Placed
    distance: float
    mesh: Mesh
    face: int
    to_layers: Array

    def normal(self, ray: Ray) -> Array:
        """Upright, and on the side that is seen, since the face may be flipped."""
        normal = flat_normal(self.mesh, self.face) @ np.linalg.inv(self.to_layers[:3, :3])
        return normal / np.linalg.norm(normal) * (-1 if normal @ ray.direction > 0 else 1)


def hits_along(ray: Ray, result: ShownSlice, is_visible: IsVisible, only_key: int | None = None) -> list[Hit]:
    """The first on each part, nearest first. The ray is in the coordinates of the layers."""
    on_plate, hits = ray.before(result.stack.transform), []
    for placed, mended in zip(result.plate, result.assembled.mended, strict=True):
        key, to_layers = placed.part.key, result.stack.transform @ placed.matrix
        if only_key not in (None, key) or on_plate.to_box(result.boxes[key]) is None:
            continue
        in_file, own = ray.before(to_layers), []
        for mesh in Assembly([mended.solid]).meshes():
            distances, faces = in_file.crossings(mesh)
            for number in np.flatnonzero(is_visible(ray.at(distances))):
                own.append(Hit(placed, float(distances[number]), mesh, int(faces[number]), to_layers))
        hits += sorted(own, key=_distance)[:1]
    return sorted(hits, key=_distance)


def _distance(hit: Hit) -> float:
    return hit.distance
