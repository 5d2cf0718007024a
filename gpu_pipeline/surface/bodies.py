"""Finds the bodies of a mesh: the parts of it that slice alone just as they do together."""

import numpy as np

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import MeshLike
from gpu_pipeline.surface.grouping import Array, components
from gpu_pipeline.surface.measures import windings
from gpu_pipeline.surface.shells import Shells

_PROBES = 64
# Open shells this close, as a share of the mesh's size, may be the two sides of one crack.
_CRACK = 0.02


def body_of_faces(mesh: MeshLike, cancel: CancelToken) -> Array:
    """The number of each face's body, counted from 0 in the order of the faces.

    A body is a shell that encloses material, with its cavities and with the sheets and scraps that lie in or
    near it.
    """
    shells = Shells(mesh, cancel)
    verdict, order = shells.verdict(), np.argsort(shells.of_face, kind="stable")
    starts = np.searchsorted(shells.of_face[order], np.arange(shells.count))
    faces, firsts = np.split(mesh.faces[order], starts[1:]), order[starts]
    boxes = np.array(
        [[(points := mesh.vertices[own]).min((0, 1)), points.max((0, 1))] for own in faces], float
    )
    # What lies in an inside-out shell is inside out too, so there a cavity has a positive volume.
    signs = np.where(verdict.is_inside_out[firsts], -1, 1)
    is_body = (shells.volumes * signs > 0) & ~shells.is_sheet & ~verdict.overlaps[firsts]
    bodies, links = np.flatnonzero(is_body), []
    if len(bodies) < 2:
        return np.zeros(len(mesh.faces), np.int64)
    crack = _CRACK * np.ptp(boxes, axis=(0, 1)).max()
    for shell in np.flatnonzero(~is_body | shells.is_open).tolist():
        cancel.raise_if_cancelled()
        gaps = np.maximum(boxes[:, 0] - boxes[shell, 1], boxes[shell, 0] - boxes[:, 1]).max(axis=1)
        if shells.is_open[shell]:
            links += [(shell, other) for other in np.flatnonzero(shells.is_open & (gaps < crack))]
        if not is_body[shell]:
            near = bodies[gaps[bodies] <= 0]
            near = near[np.argsort(np.abs(shells.volumes[near]), kind="stable")]
            holders = near if len(near) < 2 else _holders(mesh.vertices, faces, shell, near, cancel)
            links += [
                (shell, body) for body in (holders if len(holders) else [bodies[gaps[bodies].argmin()]])
            ]
    one, other = np.array(links, np.int64).reshape(-1, 2).T
    roots = components(shells.count, one, other, cancel)[shells.of_face]
    _, first_faces, numbers = np.unique(roots, return_index=True, return_inverse=True)
    return first_faces.argsort().argsort()[numbers]


def _holders(vertices: Array, faces: list[Array], shell: int, bodies: Array, cancel: CancelToken) -> Array:
    """Of bodies in order of size: those that hold some of the shell, up to the first that holds it all."""
    own = faces[shell]
    probes = vertices[own[np.linspace(0, len(own) - 1, _PROBES).astype(int)]].mean(axis=1, dtype=float)
    held = np.array([windings(vertices, faces[body], probes, cancel) != 0 for body in bodies])
    last = int(held.all(axis=1).argmax()) if held.all(axis=1).any() else len(bodies)
    return bodies[: last + 1][held[: last + 1].any(axis=1)]
