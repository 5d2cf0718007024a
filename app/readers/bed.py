"""Cuts off what lies below z = 0, and closes the cut.

trimesh's own cut closes only a watertight mesh, and rounds the two sides of an edge differently.
"""

import numpy as np

from app.mending.faces import Array, RawMesh
from gpu_pipeline import Assembly, CancelToken, Mesh

# Slicers place objects in single precision, so one that rests on the bed may be this far into it.
_ROUND_OFF_MM = 0.001
# A corner this near the bed is put on it, or its edges would be cut at distinct vertices in one place.
_ON_THE_BED_MM = 1e-9


def above_bed(solid: Mesh | Assembly, cancel: CancelToken) -> Mesh | Assembly | None:
    """What is above the bed: the same solid if it is not sunk, and None if nothing is left."""
    if isinstance(solid, Assembly):
        bodies = [above_bed(body, cancel) for body in solid.bodies]
        if all(new is old for new, old in zip(bodies, solid.bodies, strict=True)):
            return solid
        left = [body for body in bodies if body is not None]
        return Assembly(left, solid.negatives) if left else None
    bottom, top = solid.bounds[:, 2]
    if bottom >= -_ROUND_OFF_MM:
        return solid
    if top <= _ROUND_OFF_MM:
        return None
    vertices = solid.vertices.astype(float)
    vertices[np.abs(vertices[:, 2]) < _ON_THE_BED_MM, 2] = 0
    (vertices, faces), rim = _clipped(vertices, solid.faces.astype(np.int64))
    cancel.raise_if_cancelled()
    return Mesh(*RawMesh(vertices, np.concatenate([faces, _cap(vertices, rim, cancel)])).compacted())


def _clipped(vertices: Array, faces: Array) -> tuple[RawMesh, Array]:
    """What is above the bed, and the (n, 2) sides of it that lie on the bed."""
    is_above = (vertices[:, 2] > 0)[faces]
    count_above = is_above.sum(axis=1)
    crosses = (count_above == 1) | (count_above == 2)
    is_tip = count_above[crosses] == 1
    # Corner a is alone on its side of the bed, so the sides ab and ca are cut.
    alone = (is_above[crosses] == is_tip[:, None]).argmax(axis=1)
    a, b, c = np.take_along_axis(faces[crosses], (alone[:, None] + np.arange(3)) % 3, axis=1).T
    vertices, on_bed = _cut_edges(vertices, np.stack([np.tile(a, 2), np.append(b, c)], axis=1))
    ab, ca = on_bed.reshape(2, -1)
    cut = np.concatenate(
        [
            np.stack([a, ab, ca], 1)[is_tip],
            np.stack([ab, b, c], 1)[~is_tip],
            np.stack([ab, c, ca], 1)[~is_tip],
        ]
    )
    # A corner that is on the bed is its own cut, which leaves some triangles with no area.
    cut = cut[(cut != np.roll(cut, 1, axis=1)).all(axis=1)]
    rim = np.where(is_tip[:, None], np.stack([ab, ca], 1), np.stack([ca, ab], 1))
    has_length = (vertices[ab] != vertices[ca]).any(axis=1)
    return RawMesh(vertices, np.concatenate([faces[count_above == 3], cut])), rim[has_length]


def _cut_edges(vertices: Array, edges: Array) -> tuple[Array, Array]:
    """The vertices with those of the cuts added, and each edge's vertex on the bed."""
    # Always from the lower end, so that the triangles on both sides of an edge get the same point.
    rising = np.where(vertices[edges[:, :1], 2] > 0, edges[:, ::-1], edges)
    distinct, which = np.unique(rising, axis=0, return_inverse=True)
    low, high = vertices[distinct.T]
    points = low + (high - low) * (low[:, 2:] / (low[:, 2:] - high[:, 2:]))
    points[:, 2] = 0
    on_bed = np.where(low[:, 2] == 0, distinct[:, 0], len(vertices) + np.arange(len(points)))
    return np.concatenate([vertices, points]), on_bed[which.ravel()]


def _cap(vertices: Array, rim: Array, cancel: CancelToken) -> Array:
    """Faces that look down and fill the rim's loops. They go straight across any hole in the mesh."""
    import manifold3d

    flat = vertices[:, :2]
    following = _nearest_pairs(flat[rim[:, 1]], flat[rim[:, 0]], cancel)
    before_gap = (flat[rim[:, 1]] != flat[rim[following, 0]]).any(axis=1).tolist()
    unvisited, sides = dict(enumerate(following.tolist())), rim.tolist()
    loops = []
    for side in range(len(sides)):
        loop = []
        while side in unvisited:
            loop += sides[side][: 1 + before_gap[side]]
            side = unvisited.pop(side)
        if len(loop) >= 3:
            loops.append(loop)
    if not loops:
        return np.empty((0, 3), np.int64)
    faces = np.asarray(manifold3d.triangulate([np.ascontiguousarray(flat[loop]) for loop in loops]))
    return np.concatenate(loops)[faces[:, ::-1]]


def _nearest_pairs(ends: Array, starts: Array, cancel: CancelToken) -> Array:
    """Pairs each end with a start of its own: the one at the same place, or else the nearest that is left."""
    from scipy.spatial import KDTree

    # The squared distances of larger numbers would overflow.
    ends, starts = ends.clip(-1e150, 1e150), starts.clip(-1e150, 1e150)
    paired = np.empty(len(ends), np.int64)
    free_ends = free_starts = np.arange(len(ends))
    while len(free_ends):
        cancel.raise_if_cancelled()
        distances, nearest = KDTree(starts[free_starts]).query(ends[free_ends])
        # Ends that meet a start go first, so that none loses it to an end across a gap.
        claims = np.flatnonzero(distances == 0) if distances.min() == 0 else distances.argsort(kind="stable")
        taken, first_claims = np.unique(nearest[claims], return_index=True)
        paired[free_ends[claims[first_claims]]] = free_starts[taken]
        free_ends, free_starts = np.delete(free_ends, claims[first_claims]), np.delete(free_starts, taken)
    return paired
