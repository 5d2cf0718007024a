"""Simplifies closed meshes in worker processes, since Manifold holds the GIL for as long as that takes."""

from typing import Any

import numpy as np
from manifold3d import Manifold, Mesh64
from numpy.typing import NDArray

from gpu_pipeline.arrays.processes import Pool, Weights

Arrays = tuple[NDArray[Any], NDArray[Any]]

# On a gentle slope a small error in height moves an outline far, so heights count this many times.
_STRETCH = np.array([1.0, 1.0, 4.0])


def simplified(vertices: NDArray[Any], faces: NDArray[Any], tolerance: float) -> Arrays:
    made = Manifold(Mesh64(vertices * _STRETCH, faces.astype(np.uint64))).simplify(tolerance).to_mesh64()
    return made.vert_properties / _STRETCH, np.array(made.tri_verts)


def _trial() -> None:
    Manifold.sphere(1, 256).simplify(0.01).num_tri()


SIMPLIFIERS = Pool(simplified, _trial, ["numpy", "manifold3d"], Weights(50_000, 50_000, 200_000))
"""A task weighs as many points as the outlines have that its mesh was made from."""
