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


def rod(radius, start, end, sides=12):
    return trimesh.creation.cylinder(radius, segment=[start, end], sections=sides)


def figurine(tassels=3):
    """On a round base of 300 mm². Each tassel hangs from its arms, and starts as an island."""
    hanging = [rod(0.4, (x, 0, 10), (x, 0, 21), 4) for x in np.linspace(3, 12, tassels)]
    body = rod(10, (0, 0, 0), (0, 0, 2)), rod(2, (0, 0, 1), (0, 0, 28)), rod(1, (-9, 0, 21), (13, 0, 21))
    return united(*body, *hanging)


def scan():
    """A loaf with no level face: its underside has bumps of up to 0.5 mm, and its top is round."""
    ball = trimesh.creation.icosphere(3)
    points = ball.vertices * (22, 17, 20)
    below = points[:, 2] < -12
    points[below, 2] = -12 - np.random.default_rng(1).uniform(0, 0.5, below.sum())
    return Mesh(points, ball.faces)


def turned(solid, turn):
    matrix = np.eye(4)
    matrix[:3, :3] = turn
    return solid.transformed(matrix)


def written(mesh, path):
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
    return path
