"""A mesh's edges, judged by where their corners are rather than by their indices."""

import numpy as np

from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import MeshLike
from gpu_pipeline.surface.edges import MeshEdges
from gpu_pipeline.surface.grouping import ROWS_PER_CHUNK, Array, components, first_equal, gathered, point_keys
from gpu_pipeline.surface.measures import by_face, crossed, dotted, face_areas, sums_by

# Corners on open edges are welded if their distance is below these fractions of both the open region's
# size and a typical open edge's length.
_SEAM_PER_EXTENT = 4e-6
_SEAM_PER_EDGE = 0.01
# A face has no area when the sine of its first angle is below this.
_FLAT_SINE = 1e-12

_FACES_PER_CHUNK = 1 << 15


class Topology:
    def __init__(self, triangles: MeshLike, cancel: CancelToken) -> None:
        self.vertices: Array = triangles.vertices
        self._cancel = cancel
        self.exact = MeshEdges(
            gathered(first_equal(point_keys(self.vertices), cancel), triangles.faces), cancel
        )
        """The edges with only equal corners welded, as a slice sees them."""
        self.edges = self.exact
        """The edges with seams closed too: corners on open edges that differ by round-off are welded."""
        if (welded := self._close_seams()) is not None:
            self.edges = MeshEdges(gathered(welded, self.exact.faces), cancel)

    def open_edges(self) -> Array:
        return self.edges.ends(np.flatnonzero(self.edges.uses == 1))

    def non_manifold_edges(self) -> Array:
        return self.edges.ends(np.flatnonzero(self.edges.uses > 2))

    def body_count(self) -> int:
        """A body is a set of faces that are joined by edges."""
        is_first = self.edges.bodies() == np.arange(len(self.edges.faces), dtype=np.int32)
        return int(np.count_nonzero(is_first & ~self.edges.collapsed))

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
        region_of_face = self.edges.regions
        regions, (a, b) = np.unique(region_of_face[clashes // 3], return_inverse=True)
        # Node 2r is region r as it is, and 2r + 1 is the same turned over. A surface that has two sides
        # makes two components: its two consistent orientations.
        orientations = components(
            2 * len(regions), np.append(2 * a, 2 * a + 1), np.append(2 * b + 1, 2 * b), self._cancel
        )
        kept, turned = orientations[0::2], orientations[1::2]
        region_areas = sums_by(
            region_of_face, face_areas(self.vertices, self.edges.faces), len(region_of_face)
        )
        areas = np.bincount(kept, region_areas[regions], len(orientations))
        loses = np.zeros(len(region_of_face), bool)
        loses[regions] = (areas[kept] < areas[turned]) | ((areas[kept] == areas[turned]) & (kept > turned))
        return np.flatnonzero(gathered(loses, region_of_face))

    @np.errstate(all="ignore")
    def _close_seams(self) -> Array | None:
        """Maps each vertex to the one it is welded to. None if no open corners are close enough."""
        edges = self.open_edges()
        if len(edges) == 0:
            return None
        on_rim = np.zeros(len(self.vertices), bool)
        on_rim[edges] = True
        rim = np.flatnonzero(on_rim)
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
        if np.array_equal(groups, own):
            return None
        welded = np.arange(len(self.vertices), dtype=np.int32)
        welded[rim] = rim[groups]
        return welded


def is_watertight(triangles: MeshLike) -> bool:
    """Whether every edge is run as often in one direction as in the other.

    Each vertex is moved to a point in the plane given by a hash of its position. The signed areas of a
    closed surface's triangles then cancel, and any other's almost surely do not: all but once in 2^30.
    """
    keys = point_keys(triangles.vertices)

    def doubled_area(rows: slice) -> int:
        a, b, c = keys.take(triangles.faces[rows].T).view(np.uint32)
        b -= a
        c -= a
        return int((b[0::2] * c[1::2] - b[1::2] * c[0::2]).sum(dtype=np.uint32))

    return sum(map_threads(doubled_area, chunks(len(triangles.faces), _FACES_PER_CHUNK))) % (1 << 32) == 0
