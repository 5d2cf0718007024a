"""Puts right the shells of a mesh that point the wrong way, or both ways."""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import run_offsets
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Arrays, Mesh
from gpu_pipeline.surface.edges import MeshEdges
from gpu_pipeline.surface.grouping import Array, first_equal, point_keys
from gpu_pipeline.surface.measures import CORNER_WEIGHTS, sums_by
from gpu_pipeline.surface.shells import Shells
from gpu_pipeline.surface.topology import Topology


@dataclass(frozen=True, eq=False)
class Directions:
    faces: Array | None
    """The mesh's faces as they should be. None if they already are."""
    overlaps: Array
    """For each of `faces`: whether it was turned over, and its shell overlaps one that was not."""
    back_faces: int
    """How many faces were dropped, since the mesh had them twice, once each way."""
    inside_out_shells: int
    overlapping_shells: int
    """How many inside-out shells overlap one that is not."""


_RIGHT = Directions(None, np.empty(0, bool), 0, 0, 0)


@np.errstate(all="ignore")
def directions_of(mesh: Mesh, cancel: CancelToken) -> Directions:
    """Which way the mesh's shells should face, found once. A mesh that is right stays so when moved."""
    if Directions in mesh._lineage.found:
        return _RIGHT
    if Directions not in mesh._found:
        topology = Topology(mesh, cancel)
        faces = _one_sided(mesh, topology.edges, cancel)
        verdict = Shells(
            Arrays(mesh.vertices, faces), cancel, topology if faces is mesh.faces else None
        ).verdict()
        kept = ~verdict.is_back
        faces = np.where(verdict.is_inside_out[:, None], faces[:, ::-1], faces)[kept]
        dropped, turned = len(mesh.faces) - len(faces), verdict.inside_out_count
        if not (dropped or turned):
            mesh._lineage.found[Directions] = _RIGHT
            return _RIGHT
        mesh._found[Directions] = Directions(
            faces, verdict.overlaps[kept], dropped, turned, verdict.overlapping_count
        )
    return mesh._found[Directions]


def _one_sided(mesh: Mesh, edges: MeshEdges, cancel: CancelToken) -> Array:
    """Of each body that has every face once each way, keeps the first half."""
    a, b, c = edges.faces.T
    same = first_equal(point_keys(np.sort(edges.faces, axis=1)), cancel)
    parity = np.sign(b - a) * np.sign(c - b) * np.sign(c - a)
    is_cancelled = sums_by(same, parity, len(same))[same] == 0
    if not (is_cancelled & ~edges.collapsed).any():
        return mesh.faces
    bodies, _ = edges.bodies()
    is_double = ~np.isin(bodies, bodies[~is_cancelled]) & ~edges.collapsed
    if is_double.any() and not is_double.all():
        # A cavity and an insert that fills it look the same, and are right as they are.
        firsts = np.flatnonzero(is_double)[np.unique(bodies[is_double], return_index=True)[1]]
        places = CORNER_WEIGHTS @ mesh.vertices[mesh.faces[firsts]]
        is_held = Shells(Arrays(mesh.vertices, mesh.faces[~is_double]), cancel).hold(places)
        is_double &= ~np.isin(bodies, bodies[firsts[is_held]])
    if not is_double.any():
        return mesh.faces

    doubles = np.flatnonzero(is_double)
    doubles = doubles[np.argsort(same[doubles], kind="stable")]
    offsets = run_offsets(same[doubles])
    middles = np.repeat((offsets[:-1] + offsets[1:]) // 2, np.diff(offsets))
    faces = np.delete(mesh.faces, doubles[np.arange(len(doubles)) >= middles], axis=0)
    flipped = Topology(Arrays(mesh.vertices, faces), cancel).flipped_faces()
    faces[flipped] = faces[flipped, ::-1]
    return faces
