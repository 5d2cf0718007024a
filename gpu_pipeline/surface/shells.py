"""Finds shells that are inside out, and tells them from cavities.

Each inward shell is judged at points just inside and just outside its surface, by whether the outward
shells hold them:

    inside   outside   the shell is
    held     held      a cavity
    held     free      the back of an outward shell
    free               inside out, and so is all that lies wholly within it

A cavity in the void of another is no cavity, and is inside out too.
"""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import MeshLike
from gpu_pipeline.surface.grouping import Array
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.measures import cone_volumes, face_areas, sums_by, tips_of, windings
from gpu_pipeline.surface.rims import unit
from gpu_pipeline.surface.topology import Topology

_PROBES, _PROBES_PER_SHELL = 1 << 16, (16, 512)
# Probes lie off a shell by this share of its volume over its area. On it, one could lie on another too.
_PROBE_DEPTH = 0.01
# A cavity may break through a thin wall with this share of its surface, and still be one.
_NEGLIGIBLE = 0.02
# A shell encloses nothing if its volume is below this times that of a cube with its area on one side.
_FLAT = 1e-7


@dataclass(frozen=True, eq=False)
class ShellVerdict:
    """Masks over the faces."""

    is_back: Array
    is_inside_out: Array
    overlaps: Array
    """Inside out, and overlapping a shell that is not."""
    inside_out_count: int
    overlapping_count: int


class Shells:
    """The closed surfaces of a mesh. Holes count as patched, and bodies that touch stay apart."""

    def __init__(self, triangles: MeshLike, cancel: CancelToken, topology: Topology | None = None) -> None:
        """`topology` is that of these triangles, if it is known."""
        self._cancel = cancel
        holes = Holes.of(topology or Topology(triangles, cancel), cancel)
        self._vertices, faces = holes.vertices, holes.edges.faces
        links = np.hstack([holes.edges.twin_links(), holes.side_links()])
        self.of_face, self.count = holes.edges.connected(links)
        shell_of_hole = self.of_face[holes.first_faces]
        self._faces, origins = holes.closed
        self._shells = self.of_face[origins]
        self._face_areas = face_areas(self._vertices, self._faces)
        self._areas = sums_by(self._shells, self._face_areas, self.count)
        tips = tips_of(self._vertices, faces, self.of_face, self.count)
        volumes = sums_by(
            self._shells, cone_volumes(self._vertices, self._faces, tips, self._shells), self.count
        )
        self.volumes = np.where(np.abs(volumes) > _FLAT * self._areas**1.5, volumes, 0)
        self.is_open = np.isin(np.arange(self.count), shell_of_hole)
        self.is_sheet = np.isin(np.arange(self.count), shell_of_hole[~holes.is_in_solid])

    def verdict(self) -> ShellVerdict:
        outward, inward = self.volumes > 0, (self.volumes < 0) & ~self.is_sheet
        inside_out = inward & (self._share_held(inward, outward, 1) < 1 - _NEGLIGIBLE)
        rest = inward & ~inside_out
        backs = rest & (self._share_held(rest, outward, -1) < _NEGLIGIBLE)
        cavities = rest & ~backs
        stranded = cavities & (self._share_held(cavities, outward | cavities, -1) < _NEGLIGIBLE)
        inside_out |= stranded
        others = (self.volumes != 0) & ~inside_out & ~backs
        within = self._share_held(others, inside_out, 1) >= 1 - _NEGLIGIBLE
        # A shell that fills an inside-out one to the brim is not its cavity.
        within &= self._share_held(within, inside_out, -1) >= _NEGLIGIBLE
        overlapping = self._share_held(inside_out & ~stranded, outward & ~within, 1) > 0
        # A cavity goes with its shell.
        carried = self._share_held(within, overlapping, 1) >= 1 - _NEGLIGIBLE
        masks = (backs, inside_out | within, overlapping | carried)
        is_back, is_inside_out, overlaps = (mask[self.of_face] for mask in masks)
        return ShellVerdict(is_back, is_inside_out, overlaps, int(inside_out.sum()), int(overlapping.sum()))

    def hold(self, points: Array) -> Array:
        """Whether each point lies in material."""
        return windings(self._vertices, self._faces, points, self._cancel) != 0

    def _share_held(self, probed: Array, holding: Array, side: int) -> Array:
        """Of the points just inside (1) or outside (-1) each probed shell, the share that is held."""
        shares = np.zeros(self.count)
        if probed.any() and holding.any():
            points = self._probes(probed, side)
            found = windings(
                self._vertices, self._faces[holding[self._shells]], points.reshape(-1, 3), self._cancel
            )
            shares[probed] = (found != 0).reshape(points.shape[:2]).mean(axis=1)
        return shares

    def _probes(self, probed: Array, side: int) -> Array:
        """(shells, n, 3): points just off each probed shell, spread evenly by area."""
        random, areas = np.random.default_rng(0), self._areas[probed]
        faces = np.flatnonzero(probed[self._shells] & (self._face_areas > 0))
        faces = faces[np.argsort(self._shells[faces], kind="stable")]
        offsets = offsets_of(np.bincount(self._shells[faces], minlength=self.count)[probed])
        reached = np.cumsum(self._face_areas[faces] / self._areas[self._shells[faces]])
        count = np.clip(_PROBES // len(areas), *_PROBES_PER_SHELL)
        wanted = np.arange(len(areas))[:, None] + (np.arange(count) + 0.5) / count
        chosen = faces[np.searchsorted(reached, wanted).clip(offsets[:-1, None], offsets[1:, None] - 1)]
        corners = self._vertices[self._faces[chosen]].astype(float)
        normals = unit(np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0]))
        depths = side * _PROBE_DEPTH * self.volumes[probed] / areas
        on_surface = (random.dirichlet([2, 2, 2], chosen.shape)[..., None] * corners).sum(axis=2)
        return on_surface - depths[:, None, None] * normals
