"""Small parts whose layers are known, for the tests of the command line, the writers and the docs."""

import numpy as np
import trimesh
from manifold3d import CrossSection

from gpu_pipeline import Mesh


def rectangle(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def prism(outline, bottom, top):
    """A clockwise outline gives a prism turned inside out, which makes a hole in one around it."""
    section = CrossSection([outline])
    is_hole = section.is_empty()
    solid = (CrossSection([outline[::-1]]) if is_hole else section).extrude(top - bottom).to_mesh64()
    faces = np.array(solid.tri_verts, np.int64)
    return Mesh(np.add(solid.vert_properties, [0, 0, bottom]), faces[:, ::-1] if is_hole else faces)


def block_with_hole():
    """20 × 10 × 4 mm, with layers of 184 mm²."""
    return Mesh.joined([prism(rectangle(0, 0, 20, 10), 0, 4), prism(rectangle(3, 3, 7, 7)[::-1], 0, 4)])


def without_wall(mesh, x):
    """The mesh less the faces that lie in the plane at `x`."""
    return Mesh(mesh.vertices, mesh.faces[(mesh.vertices[mesh.faces, 0] != x).any(axis=1)])


def save(mesh, path):
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
    return path
