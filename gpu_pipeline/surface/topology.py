"""A mesh's edges, judged by where their corners are rather than by their indices."""

from __future__ import annotations

import numpy as np

from gpu_pipeline.arrays.ragged import distinct
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Arrays, Mesh, MeshLike
from gpu_pipeline.surface.edges import MeshEdges
from gpu_pipeline.surface.grouping import ROWS_PER_CHUNK, Array, components, first_equal, gathered, point_keys
from gpu_pipeline.surface.measures import by_face, crossed, dotted, face_areas, sums_by
from gpu_pipeline.surface.survey import HashedMesh, Survey, Surveyor, survey_on_host

# Corners on open edges are welded if their distance is below these fractions of both the open region's
# size and a typical open edge's length.
_SEAM_PER_EXTENT = 4e-6
_SEAM_PER_EDGE = 0.01
# A face has no area when the sine of its first angle is below this.
_FLAT_SINE = 1e-12


class Topology:
    def __init__(
        self,
        triangles: MeshLike,
        cancel: CancelToken,
        surveyor: Surveyor = survey_on_host,
        survey: Survey | None = None,
    ) -> None:
        """`survey` is that of these triangles, if it is known."""
        self.vertices: Array = triangles.vertices
        self._cancel, self._surveyor = cancel, surveyor
        self.exact = MeshEdges(survey or surveyor(HashedMesh(self.vertices, triangles.faces), cancel), cancel)
        """The edges with only equal corners welded, as a slice sees them."""
        self.edges = self.exact
        """The edges with seams closed too: corners on open edges that differ by round-off are welded."""
        if (welded := self._close_seams()) is not None:
            self.edges = self.exact.welded(*welded)

    def without(self, is_dropped: Array) -> Topology:
        """Without these faces, which are collapsed so that the others keep their numbers."""
        faces = self.exact.faces.copy()
        faces[is_dropped] = faces[is_dropped, :1]
        return Topology(Arrays(self.vertices, faces), self._cancel, self._surveyor)

    def open_edges(self) -> Array:
        return self.edges.open_edges()

    def non_manifold_edges(self) -> Array:
        return self.edges.non_manifold_edges()

    def body_count(self) -> int:
        """A body is a set of faces that are joined by edges."""
        return self.edges.bodies()[1] - int(np.count_nonzero(self.edges.collapsed))

    def degenerate_faces(self) -> Array:
        def is_flat(_: slice, a: Array, u: Array, v: Array) -> Array:
            normals = crossed(u, v)
            return dotted(normals, normals) <= _FLAT_SINE**2 * dotted(u, u) * dotted(v, v)

        return np.flatnonzero(by_face(self.vertices, self.edges.faces, is_flat))

    def flipped_faces(self) -> Array:
        """The faces that point the other way than the larger part of the surface around them.

        That surface is joined by edges with exactly two faces. One that has no two sides is left alone.
        """
        if not (clashes := self.edges.clashes()).size:
            return np.empty(0, np.intp)
        region_of_face, count = self.edges.regions
        regions, (a, b) = np.unique(region_of_face[clashes // 3], return_inverse=True)
        # Node 2r is region r as it is, and 2r + 1 is the same turned over. A surface that has two sides
        # makes two components: its two consistent orientations.
        orientations = components(
            2 * len(regions), np.append(2 * a, 2 * a + 1), np.append(2 * b + 1, 2 * b), self._cancel
        )
        kept, turned = orientations[0::2], orientations[1::2]
        region_areas = sums_by(region_of_face, face_areas(self.vertices, self.edges.faces), count)
        areas = np.bincount(kept, region_areas[regions], len(orientations))
        loses = np.zeros(count, bool)
        loses[regions] = (areas[kept] < areas[turned]) | ((areas[kept] == areas[turned]) & (kept > turned))
        return np.flatnonzero(gathered(loses, region_of_face))

    @np.errstate(all="ignore")
    def _close_seams(self) -> tuple[Array, Array] | None:
        """Vertices, and those that they are welded to. None if no open corners are close enough."""
        edges = self.open_edges()
        if len(edges) == 0:
            return None
        rim = distinct(edges.ravel())
        points = self.vertices[rim].astype(float)
        points -= points.min(axis=0)
        sample = self.vertices[edges[:: 1 + len(edges) // ROWS_PER_CHUNK]].astype(float)
        typical_edge = np.median(np.abs(sample[:, 0] - sample[:, 1]).max(axis=1))
        points /= min(_SEAM_PER_EXTENT * points.max(), _SEAM_PER_EDGE * typical_edge)
        if not np.isfinite(points).all():
            return None
        # Two points within a quarter of a cell share a cell in at least one of four shifted grids.
        cells = [first_equal(point_keys(np.floor(points + shift / 4)), self._cancel) for shift in range(4)]
        own = np.arange(len(rim), dtype=np.int32)
        groups = components(len(rim), np.tile(own, len(cells)), np.concatenate(cells), self._cancel)
        is_moved = groups != own
        return (rim[is_moved], rim[groups[is_moved]]) if is_moved.any() else None


def is_watertight(triangles: MeshLike) -> bool:
    """Whether every edge is run as often in one direction as in the other."""
    return HashedMesh(triangles.vertices, triangles.faces).imbalance == 0


def survey_if_open(mesh: Mesh, cancel: CancelToken, surveyor: Surveyor = survey_on_host) -> Survey | None:
    """None if the mesh is watertight. Moving it changes neither, so its original is asked, and only once."""
    lineage = mesh._lineage
    if (key := (Survey, lineage.is_mirrored)) not in lineage.found:
        hashed = HashedMesh(lineage.original_vertices, mesh.faces)
        lineage.found[key] = surveyor(hashed, cancel) if hashed.imbalance else None
    return lineage.found[key]
