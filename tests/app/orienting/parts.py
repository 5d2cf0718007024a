"""Parts whose best side is known."""

import numpy as np
import trimesh

from gpu_pipeline import Mesh

UP, DOWN = np.array([0, 0, 1.0]), np.array([0, 0, -1.0])


def block(low, high):
    return trimesh.creation.box(bounds=[low, high])


def united(*blocks):
    whole = trimesh.boolean.union(blocks)
    return Mesh(whole.vertices, whole.faces)


def stool():
    """On its 4 × 4 leg. The seat is 20 × 16, and 2 of the 10 mm."""
    return united(block((-2, -2, 0), (2, 2, 8)), block((-10, -8, 8), (10, 8, 10)))


def turned(solid, turn):
    matrix = np.eye(4)
    matrix[:3, :3] = turn
    return solid.transformed(matrix)


def written(mesh, path):
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
    return path
