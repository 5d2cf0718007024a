"""How a mesh's faces hang together, judged by where their corners are rather than by their indices."""

import numpy as np

from app.readers.grouping import ROWS_PER_CHUNK, components, first_equal, gathered, point_keys, scrambled
from app.readers.triangles import Array, Triangles, stacked
from gpu_pipeline import CancelToken, support

# Corners on open edges are welded if their distance is below these fractions of both the open region's
# size and a typical open edge's length.
_SEAM_PER_EXTENT = 4e-6
_SEAM_PER_EDGE = 0.01
# A face has no area when the sine of its first angle is below this.
_FLAT_SINE = 1e-12


class Topology:
    """Side 3f + k runs from corner k of face f to the next. An edge is known by the first side on it."""

    def __init__(self, triangles: Triangles, cancel: CancelToken) -> None:
        self._vertices = triangles.vertices
        self._cancel = cancel
        self._link(gathered(first_equal(point_keys(self._vertices), cancel), triangles.faces))
        if (welded := self._close_seams()) is not None:
            self._link(gathered(welded, self._faces))

    def open_edges(self) -> Array:
        return self._ends(np.flatnonzero(self._uses == 1))

    def non_manifold_edges(self) -> Array:
        return self._ends(np.flatnonzero(self._uses > 2))

    def body_of_face(self) -> Array:
        """A body is a set of faces that are joined by edges, and is known by its first face."""
        return components(len(self._faces), self._later_sides // 3, self._their_edges // 3, self._cancel)

    def body_count(self) -> int:
        is_first = self.body_of_face() == np.arange(len(self._faces), dtype=np.int32)
        return int(np.count_nonzero(is_first & ~self._collapsed))

    def degenerate_faces(self) -> Array:
        def flat_faces(rows: slice) -> Array:
            crosses, scales = self._squared_crosses(self._faces[rows])
            return rows.start + np.flatnonzero(crosses <= _FLAT_SINE**2 * scales)

        return stacked(support.map_threads(flat_faces, support.chunks(len(self._faces), ROWS_PER_CHUNK // 8)))

    def flipped_faces(self) -> Array:
        """In each shell, the faces that point the other way than the larger part of its area.

        A shell is joined by edges with exactly two faces. One that has no two sides is left alone.
        """
        corners = self._faces.ravel()
        paired = gathered(self._uses, self._their_edges) == 2
        clash = gathered(corners, self._later_sides) == gathered(corners, self._their_edges)
        sides, others = self._later_sides[paired & clash], self._their_edges[paired & clash]
        # A face and its own copy say nothing about which way either should point.
        distinct = corners[_next_side(_next_side(sides))] != corners[_next_side(_next_side(others))]
        if not distinct.any():
            return np.empty(0, np.intp)

        agree = paired & ~clash
        patch_of_face = components(
            len(self._faces), self._later_sides[agree] // 3, self._their_edges[agree] // 3, self._cancel
        )
        clashing = patch_of_face[np.stack([sides[distinct], others[distinct]]) // 3]
        patches, (a, b) = np.unique(clashing, return_inverse=True)
        # Node 2p is patch p as it is, and 2p + 1 is the same turned over. A shell that has two sides
        # makes two components: its two consistent orientations.
        orientations = components(
            2 * len(patches), np.append(2 * a, 2 * a + 1), np.append(2 * b + 1, 2 * b), self._cancel
        )
        kept, turned = orientations[0::2], orientations[1::2]
        areas = np.bincount(kept, self._patch_areas(patch_of_face)[patches], len(orientations))
        loses = np.zeros(len(self._faces), bool)
        loses[patches] = (areas[kept] < areas[turned]) | ((areas[kept] == areas[turned]) & (kept > turned))
        return np.flatnonzero(gathered(loses, patch_of_face))

    def _link(self, faces: Array) -> None:
        self._faces = faces
        self._collapsed = np.empty(len(faces), bool)
        keys = np.empty(faces.shape, np.uint64)

        def edge_keys(rows: slice) -> None:
            starts = faces[rows]
            ends = starts.take([1, 2, 0], axis=1)
            same = starts == ends
            self._collapsed[rows] = same[:, 0] | same[:, 1] | same[:, 2]
            pairs = np.minimum(starts, ends).astype(np.uint64) << np.uint64(32)
            pairs |= np.maximum(starts, ends).view(np.uint32)
            # A face with a repeated corner joins nothing: its sides share a key that no edge has.
            pairs[self._collapsed[rows]] = 0
            keys[rows] = scrambled(scrambled(pairs))

        support.map_threads(edge_keys, support.chunks(len(faces), ROWS_PER_CHUNK // 4))
        edges = first_equal(keys.ravel(), self._cancel)
        is_later = edges != np.arange(len(edges), dtype=np.int32)
        self._uses = (~is_later).astype(np.int32)
        is_later.reshape(-1, 3)[self._collapsed] = False
        self._uses.reshape(-1, 3)[self._collapsed] = 0
        self._later_sides = np.flatnonzero(is_later).astype(np.int32)
        self._their_edges = gathered(edges, self._later_sides)
        for rows in support.chunks(len(self._their_edges), ROWS_PER_CHUNK):
            np.add.at(self._uses, self._their_edges[rows], np.int32(1))

    @np.errstate(all="ignore")
    def _close_seams(self) -> Array | None:
        """Maps each vertex to the one it is welded to. None if no open corners are close enough."""
        edges = self.open_edges()
        if len(edges) == 0:
            return None
        on_rim = np.zeros(len(self._vertices), bool)
        on_rim[edges] = True
        rim = np.flatnonzero(on_rim)
        points = self._vertices[rim].astype(float)
        points -= points.min(axis=0)
        sample = self._vertices[edges[:: 1 + len(edges) // ROWS_PER_CHUNK]].astype(float)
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
        welded = np.arange(len(self._vertices), dtype=np.int32)
        welded[rim] = rim[groups]
        return welded

    def _ends(self, sides: Array) -> Array:
        return self._faces.ravel()[np.stack([sides, _next_side(sides)], axis=1)].astype(np.intp)

    def _patch_areas(self, patch_of_face: Array) -> Array:
        """Twice the area of each patch."""
        pieces = support.chunks(len(self._faces), ROWS_PER_CHUNK // 8)
        face_areas = support.map_threads(
            lambda rows: np.sqrt(self._squared_crosses(self._faces[rows])[0]), pieces
        )
        areas = np.zeros(len(self._faces))
        for rows, piece in zip(pieces, face_areas, strict=True):
            np.add.at(areas, patch_of_face[rows], piece)
        return areas

    def _squared_crosses(self, faces: Array) -> tuple[Array, Array]:
        """|u × v|² and |u|²|v|², for the two sides u and v that leave each face's first corner."""
        a, b, c = np.ascontiguousarray(self._vertices.take(faces.T, axis=0).transpose(0, 2, 1), float)
        with np.errstate(over="ignore", invalid="ignore"):
            u, v = b - a, c - a
            crosses = np.sum([(u[i - 1] * v[i] - u[i] * v[i - 1]) ** 2 for i in range(3)], axis=0)
            return crosses, (u * u).sum(axis=0) * (v * v).sum(axis=0)


def _next_side(sides: Array) -> Array:
    return np.where(sides % 3 == 2, sides - 2, sides + 1)
