"""Booleans on meshes, for files that cannot say "take this away" and must be closed."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import groupby
from typing import Any

import manifold3d
import numpy as np
from numpy.typing import NDArray

from app.mending.joined_mesh import JoinedMesh, compacted
from app.writers.three_mf_mesh import facing_outward
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, toolkit

_CANCEL_POLL_SECONDS = 0.02
# A shell that is on average thinner is a film that two nearly equal surfaces left between them.
_THINNEST_SHELL_MM = 0.01


def material_meshes(solid: Mesh | Assembly, cancel: CancelToken) -> list[Mesh]:
    if not (meshes := [mesh for mesh in _material(solid, cancel) if mesh is not None]):
        raise InputError("There is no mesh to write: nothing of the model is material.")
    return meshes


def _material(solid: Mesh | Assembly, cancel: CancelToken) -> list[Mesh | None]:
    if isinstance(solid, Mesh):
        return [_welded(one, cancel) for one in _objects(solid)]
    bodies = [mesh for body in solid.bodies for mesh in _material(body, cancel)]
    if not solid.negatives:
        return bodies
    negatives = filter(None, _material(Assembly(solid.negatives), cancel))
    try:
        taken = united(without_overlaps(one, cancel) for one in negatives)
        return [_mesh(_manifold(body) - taken, cancel) for body in filter(None, bodies)]
    except manifold3d.ManifoldError as error:
        raise InputError(
            "A negative cannot be cut out of the mesh, since one of the two is not closed."
        ) from error


def _objects(mesh: Mesh) -> list[Mesh]:
    """A 3MF's objects one by one, unless any is open: it may then be closed only together with others."""
    if isinstance(mesh, JoinedMesh) and all(map(toolkit.is_watertight, objects := list(mesh.objects()))):
        return objects
    return [mesh]


def _welded(mesh: Mesh, cancel: CancelToken) -> Mesh | None:
    edges = toolkit.Topology(mesh, cancel).edges
    return None if edges.collapsed.all() else compacted(mesh.vertices, edges.faces[~edges.collapsed])


def solid_of(mesh: Mesh, cancel: CancelToken) -> manifold3d.Manifold:
    """A model's mesh with its shells turned outward and united. Raises a `ManifoldError` if it is open."""
    whole = filter(None, (_welded(facing_outward(one, cancel), cancel) for one in _objects(mesh)))
    return united(without_overlaps(one, cancel) for one in whole)


def united(solids: Iterable[manifold3d.Manifold]) -> manifold3d.Manifold:
    return manifold3d.Manifold.batch_boolean(list(solids), manifold3d.OpType.Add)


def without_overlaps(mesh: Mesh, cancel: CancelToken) -> manifold3d.Manifold:
    """Where two shells overlap, they would count twice. One that faces inward is cut from larger ones."""
    shells, volumes = _shells(mesh, cancel)
    order = np.argsort(shells, kind="stable")
    faces = np.split(mesh.faces[order], np.flatnonzero(np.diff(shells[order])) + 1)
    merged = manifold3d.Manifold()
    for is_body, run in groupby(np.argsort(-np.abs(volumes), kind="stable"), lambda at: volumes[at] >= 0):
        own = united(_manifold(compacted(mesh.vertices, faces[at][:, :: 1 if is_body else -1])) for at in run)
        merged = merged + own if is_body else merged - own
    return merged


def _shells(mesh: Mesh, cancel: CancelToken) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each face's shell, and each shell's volume."""
    vertices, faces = mesh.vertices, mesh.faces.astype(np.int64)
    lowest = toolkit.components(len(vertices), faces[:, :2].ravel(), faces[:, 1:].ravel(), cancel)
    tips, shells = np.unique(lowest[faces[:, 0]], return_inverse=True)
    return shells, np.bincount(shells, toolkit.cone_volumes(vertices, faces, vertices[tips], shells))


def _manifold(mesh: Mesh) -> manifold3d.Manifold:
    return manifold3d.Manifold(manifold3d.Mesh64(mesh.vertices.astype(float), mesh.faces.astype(np.uint64)))


def box_between(solid: manifold3d.Manifold, low: float, high: float) -> manifold3d.Manifold:
    """A box between two heights that is wider than the solid."""
    left, front, _, right, back, _ = solid.bounding_box()
    size = right - left + 2, back - front + 2, high - low
    return manifold3d.Manifold.cube(size).translate((left - 1, front - 1, low))


def evaluated(solid: manifold3d.Manifold, cancel: CancelToken) -> manifold3d.Manifold:
    """Does the booleans that are pending, in a way that can be cancelled."""
    context = manifold3d.ExecutionContext()
    solid = solid.with_context(context)
    with ThreadPoolExecutor(1) as pool:
        status = pool.submit(solid.status)
        while wait([status], _CANCEL_POLL_SECONDS).not_done:
            if cancel.cancelled:
                context.cancel()
    cancel.raise_if_cancelled()
    return solid


def closed_mesh(solid: manifold3d.Manifold, *, is_single: bool, cancel: CancelToken) -> Mesh | None:
    """A mesh with no films, closed even for readers that weld by position. `is_single` rounds to 32 bits."""
    if (mesh := _mesh(solid, cancel)) is None:
        return None
    shells, volumes = _shells(mesh, cancel)
    a, b, c = (mesh.vertices[corners] for corners in mesh.faces.T)
    areas = np.bincount(shells, np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)
    if not (is_kept := (2 * np.abs(volumes) > _THINNEST_SHELL_MM * areas)[shells]).any():
        return None
    mesh = compacted(mesh.vertices, mesh.faces[is_kept])
    return Mesh(_apart(mesh.vertices.astype(np.float32 if is_single else float)), mesh.faces)


def _apart(vertices: NDArray[Any]) -> NDArray[Any]:
    """Moves vertices that lie on each other, as where two bodies touch, by the least that parts them."""
    step, moves = max(2 * float(np.spacing(np.abs(vertices).max())), 1e-6), np.random.default_rng(0)
    while True:
        cells = np.rint(vertices / step)
        order = np.lexsort(cells.T)
        if not len(doubled := order[1:][(np.diff(cells[order], axis=0) == 0).all(axis=1)]):
            return vertices
        vertices[doubled, :2] += step * moves.integers(-2, 3, (len(doubled), 2))


def _mesh(manifold: manifold3d.Manifold, cancel: CancelToken) -> Mesh | None:
    made = manifold.to_mesh64()
    cancel.raise_if_cancelled()
    return Mesh(made.vert_properties[:, :3], made.tri_verts) if len(made.tri_verts) else None
