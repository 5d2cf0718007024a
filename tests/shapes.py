"""Small meshes and polygons for tests."""

import numpy as np

from gpu_pipeline import Mesh


def rectangle(left, bottom, right, top):
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def circle(radius, sides=32, centre=(0, 0)):
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.c_[np.cos(angles), np.sin(angles)] * radius + centre


def turned(loop, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(loop) @ [(cos, sin), (-sin, cos)]


def loft(lower, upper, bottom, top):
    """Between two loops of as many points. The caps are fans, so a plane must not lie in them."""
    count = len(lower)
    vertices = np.r_[np.c_[lower, np.full(count, bottom)], np.c_[upper, np.full(count, top)]]
    here, inner = np.arange(count), np.arange(1, count - 1)
    after = (here + 1) % count
    walls = np.r_[np.c_[here, after, after + count], np.c_[here, after + count, here + count]]
    fan = np.c_[np.zeros_like(inner), inner, inner + 1]
    return Mesh(vertices, np.r_[walls, fan[:, ::-1], fan + count])


def prism(loop, bottom, top):
    return loft(loop, loop, bottom, top)


def box(low, high):
    return prism(rectangle(*low[:2], *high[:2]), low[2], high[2])


def inside_out(mesh):
    return Mesh(mesh.vertices, mesh.faces[:, ::-1])


def without_faces(mesh, *faces):
    return Mesh(mesh.vertices, np.delete(mesh.faces, faces, axis=0))


def tetrahedron(corners):
    mesh = Mesh(corners, [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)])
    return mesh if np.linalg.det(mesh.vertices[1:] - mesh.vertices[0]) > 0 else inside_out(mesh)


def unwelded(mesh):
    return Mesh(mesh.vertices[mesh.faces].reshape(-1, 3), np.arange(mesh.faces.size).reshape(-1, 3))


def sheet(path, bottom, top):
    """Upright walls along a path, facing to its right."""
    walls = prism(np.asarray(path), bottom, top)
    return Mesh(walls.vertices, walls.faces[np.r_[: len(path) - 1, len(path) : 2 * len(path) - 1]])
