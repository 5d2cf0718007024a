"""Closed solids of several kinds, and random holes in them."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh import creation

from gpu_pipeline import Mesh


def _hollow_ball():
    cavity = creation.icosphere(2, 18)
    cavity.invert()
    return creation.icosphere(2, 30) + cavity


def _notched_block():
    notch = creation.box([30, 30, 60]).apply_translation([20, 20, 0])
    return creation.box([60, 50, 40]).difference(notch).subdivide().subdivide()


SOLIDS = {
    "box": lambda: creation.box([60, 50, 40]).subdivide().subdivide(),
    "notched block": _notched_block,
    "ball": lambda: creation.icosphere(2, 30),
    "tube": lambda: creation.annulus(15, 30, 60, sections=16).subdivide(),
    "torus": lambda: creation.torus(30, 12, 20, 12),
    "hollow ball": _hollow_ball,
    "overlapping": lambda: (
        creation.icosphere(2, 25) + creation.icosphere(2, 25).apply_translation([20, 3, 1])
    ),
}


def tilted_solid(kind, random):
    solid = SOLIDS[kind]()
    return trimesh.Trimesh(Rotation.random(rng=random).apply(np.array(solid.vertices)), solid.faces)


def one_large_hole(solid, random):
    """The faces within 20 mm of one, that can be reached from it and that face much the same way."""
    seed, centres = random.integers(len(solid.faces)), solid.triangles_center
    near = np.linalg.norm(centres - centres[seed], axis=1) < 20
    near &= solid.face_normals @ solid.face_normals[seed] > -0.1
    return next(hole for hole in _holes(solid, near) if seed in hole)[None]


def many_small_holes(solid, random):
    removed = random.random(len(solid.faces)) < 0.08
    return _holes(solid, removed)


def _holes(solid, removed):
    """Groups of faces that share corners."""
    touching = solid.face_neighborhood
    return trimesh.graph.connected_components(
        touching[removed[touching].all(axis=1)], nodes=np.flatnonzero(removed)
    )


def with_holes(solid, holes):
    return Mesh(solid.vertices, np.delete(solid.faces, np.concatenate(list(holes)), axis=0))
