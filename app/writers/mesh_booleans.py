"""Turns a solid into plain, welded meshes, for files that cannot say "take this away"."""

import manifold3d
import numpy as np

from app.mending.joined_mesh import JoinedMesh, compacted
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, toolkit


def material_meshes(solid: Mesh | Assembly, cancel: CancelToken) -> list[Mesh]:
    if not (meshes := [mesh for mesh in _material(solid, cancel) if mesh is not None]):
        raise InputError("There is no mesh to write: nothing of the model is material.")
    return meshes


def _material(solid: Mesh | Assembly, cancel: CancelToken) -> list[Mesh | None]:
    if isinstance(solid, JoinedMesh) and all(map(toolkit.is_watertight, objects := list(solid.objects()))):
        return [_welded(one, cancel) for one in objects]
    if isinstance(solid, Mesh):
        return [_welded(solid, cancel)]
    bodies = [mesh for body in solid.bodies for mesh in _material(body, cancel)]
    if not solid.negatives:
        return bodies
    taken = manifold3d.Manifold()
    for negative in filter(None, _material(Assembly(solid.negatives), cancel)):
        taken += _without_overlaps(_manifold(negative))
    return [_mesh(_manifold(body) - taken, cancel) for body in filter(None, bodies)]


def _welded(mesh: Mesh, cancel: CancelToken) -> Mesh | None:
    edges = toolkit.Topology(mesh, cancel).edges
    return None if edges.collapsed.all() else compacted(mesh.vertices, edges.faces[~edges.collapsed])


def _without_overlaps(whole: manifold3d.Manifold) -> manifold3d.Manifold:
    """Where two of a negative's shells overlap, they would take material away twice."""
    merged = manifold3d.Manifold()
    for shell in sorted(whole.decompose(), key=lambda one: -abs(one.volume())):
        if shell.volume() > 0:
            merged += shell
        else:
            cavity = shell.to_mesh64()
            merged -= _manifold(Mesh(cavity.vert_properties[:, :3], cavity.tri_verts[:, ::-1]))
    return merged


def _manifold(mesh: Mesh) -> manifold3d.Manifold:
    made = manifold3d.Manifold(manifold3d.Mesh64(mesh.vertices.astype(float), mesh.faces.astype(np.uint64)))
    if made.status() != manifold3d.Error.NoError:
        raise InputError("A negative cannot be cut out of the mesh, since one of the two is not closed.")
    return made


def _mesh(manifold: manifold3d.Manifold, cancel: CancelToken) -> Mesh | None:
    made = manifold.to_mesh64()
    cancel.raise_if_cancelled()
    return Mesh(made.vert_properties[:, :3], made.tri_verts) if len(made.tri_verts) else None
