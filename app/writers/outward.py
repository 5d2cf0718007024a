"""Turns the inside-out bodies of a mesh, and keeps its cavities.

A body that faces inward is a cavity if it lies in material, and otherwise inside out. So each body is judged
by the winding number that the larger bodies have at its place:

    larger bodies give   the body faces   it is                              turned
    0                    outward          material                           no
    0                    inward           inside out                         yes
    above 0              either way       a cavity, or overlapping material  no
    below 0              either way       part of an inside-out body         yes
"""

import numpy as np
from numpy.typing import NDArray
from trimesh import triangles

from gpu_pipeline import CancelToken, Mesh, support

Floats = NDArray[np.float64]

# Of a face's corners. Uneven, so that a ray from a probe is unlikely to meet an edge of a symmetric model.
_PROBE_WEIGHTS = np.sqrt([2, 3, 5]) / np.sqrt([2, 3, 5]).sum()
_PROBES_PER_BODY = 6
# In parts of the body's volume over its area. On the surface itself, a probe could lie on another body's too.
_PROBE_DEPTH = 0.01


def facing_outward(mesh: Mesh, cancel: CancelToken) -> Mesh:
    body_of_face = support.Topology(mesh, cancel).edges.bodies()
    _, body_of_face, sizes = np.unique(body_of_face, return_inverse=True, return_counts=True)
    corners = mesh.vertices.astype(float)[mesh.faces[np.argsort(body_of_face, kind="stable")]]
    turned = _Bodies(corners, support.offsets_of(sizes)).to_turn(cancel)[body_of_face]
    if not turned.any():
        return mesh
    return Mesh(mesh.vertices, np.where(turned[:, None], mesh.faces[:, ::-1], mesh.faces))


class _Bodies:
    """Body b has the triangles `corners[offsets[b]:offsets[b + 1]]`."""

    def __init__(self, corners: Floats, offsets: NDArray[np.int64]) -> None:
        self._corners, self._firsts, self._sizes = corners, offsets[:-1], np.diff(offsets)
        self._crosses = triangles.cross(corners)
        self._face_lows, self._face_highs = corners.min(axis=1), corners.max(axis=1)
        self._lows = np.minimum.reduceat(self._face_lows, self._firsts)
        self._highs = np.maximum.reduceat(self._face_highs, self._firsts)
        # From each body's own middle, which keeps the sign right for one that has a hole or lies far out.
        arms = corners[:, 0] - np.repeat((self._lows + self._highs) / 2, self._sizes, axis=0)
        self._volumes = np.add.reduceat((arms * self._crosses).sum(axis=1), self._firsts) / 6

    def to_turn(self, cancel: CancelToken) -> NDArray[np.bool_]:
        turned = self._volumes < 0
        if turned.any() and (self._volumes > 0).any():
            for body in np.flatnonzero(self._volumes).tolist():
                cancel.raise_if_cancelled()
                if winding := self._winding_of_larger(body):
                    turned[body] = winding < 0
        return turned

    def _winding_of_larger(self, body: int) -> int:
        """The strongest at any probe, since a body may lie only partly within the others."""
        near = ((self._lows < self._highs[body]) & (self._highs > self._lows[body])).all(axis=1)
        larger = near & (np.abs(self._volumes) > abs(self._volumes[body]))
        if not larger.any():
            return 0
        faces = support.ranges(self._firsts[larger], self._sizes[larger])
        for axis in range(2):
            faces = faces[self._face_lows[faces, axis] <= self._highs[body, axis]]
            faces = faces[self._face_highs[faces, axis] >= self._lows[body, axis]]
        return max((self._winding(probe, faces) for probe in self._probes(body)), key=abs)

    def _probes(self, body: int) -> Floats:
        """Points just inside the body."""
        faces = self._firsts[body] + np.arange(self._sizes[body])
        doubled_areas = np.linalg.norm(self._crosses[faces], axis=1)
        depth = _PROBE_DEPTH * self._volumes[body] / (doubled_areas.sum() / 2)
        faces = faces[doubled_areas > 0]
        faces = faces[:: -(-len(faces) // _PROBES_PER_BODY)]
        normals = self._crosses[faces] / np.linalg.norm(self._crosses[faces], axis=1, keepdims=True)
        return _PROBE_WEIGHTS @ self._corners[faces] - depth * normals

    def _winding(self, point: Floats, faces: NDArray[np.int64]) -> int:
        """Along a ray straight up: the faces that it leaves material by, less those that it enters by."""
        arms, crosses = self._corners[faces] - point, self._crosses[faces]
        following, facing = np.roll(arms, -1, axis=1), np.sign(crosses[:, 2])
        sides = arms[..., 0] * following[..., 1] - arms[..., 1] * following[..., 0]
        in_line = (sides * facing[:, None] > 0).all(axis=1)
        above = (arms[:, 0] * crosses).sum(axis=1) * facing > 0
        return int(facing[in_line & above].sum())
