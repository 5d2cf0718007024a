"""Which sides of faces lie on one edge, near a mesh's faults. An edge is known by the first side on it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import map_threads, start_copying
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array, blocks, components, first_equal, gathered, renumbered
from gpu_pipeline.surface.sides import are_collapsed, ends_of, mixed_edge_keys, next_side
from gpu_pipeline.surface.survey import Survey

# One search takes as long as making a table for this many sides.
_SIDES_PER_SEARCH = 32


class MeshEdges:
    def __init__(self, survey: Survey, cancel: CancelToken) -> None:
        self._survey, self._cancel = survey, cancel
        self.faces, self.core_of_face = survey.faces, survey.core_of_face
        self.near_sides = survey.near_sides[~are_collapsed(self.near_faces())]
        sides, keys = self.near_sides, np.empty(len(self.near_sides), np.uint64)

        def find_keys(rows: slice) -> None:
            keys[rows] = mixed_edge_keys(*ends_of(self.faces, sides[rows]).T)

        map_threads(find_keys, blocks(len(sides)))
        # These four go by position among the near sides.
        self._firsts = first_equal(keys, cancel)
        self._is_later = self._firsts != np.arange(len(sides), dtype=np.int32)
        self._uses = gathered(np.bincount(self._firsts).astype(np.int32), self._firsts)
        starts = gathered(self.faces.ravel(), sides)
        self._runs_along = self._is_later & (starts == gathered(starts, self._firsts))

    @staticmethod
    def of_all(faces: Array, cancel: CancelToken) -> MeshEdges:
        """With every side taken for a near one. `faces` are welded, and of 32-bit signed indices."""
        sides = np.arange(faces.size, dtype=np.int32)
        return MeshEdges(Survey(faces, sides, np.arange(len(faces), dtype=np.int32), len(faces)), cancel)

    def welded(self, vertices: Array, targets: Array) -> MeshEdges:
        """With these vertices replaced by their targets. Both are ends of odd edges, and `vertices` rise."""
        faces, sides = pooled_empty(self.faces.shape, np.int32), self._survey.near_sides
        start_copying([(faces, self.faces)]).finish()
        corners = faces.ravel()
        moved = sides[np.isin(corners[sides], vertices)]
        corners[moved] = targets[np.searchsorted(vertices, corners[moved])]
        return MeshEdges(self._survey._replace(faces=faces), self._cancel)

    def near_faces(self) -> Array:
        """(n, 3): the faces with a corner at the end of an odd edge, each more than once."""
        return self.faces.take(self._survey.near_sides // 3, axis=0)

    @cached_property
    def collapsed(self) -> Array:
        """By face: whether it has a repeated corner."""
        return np.concatenate(
            map_threads(lambda rows: are_collapsed(self.faces[rows]), blocks(len(self.faces)))
        )

    def ends(self, sides: Array) -> Array:
        """(n, 2): the vertices at which each side starts and stops."""
        return ends_of(self.faces, sides).astype(np.intp)

    def edges_at(self, sides: Array) -> Array:
        """For near sides only."""
        return self.near_sides[self._firsts[self.positions(sides)]]

    def positions(self, sides: Array) -> Array:
        """Where near sides stand among them all. Any other side gets some position."""
        if _SIDES_PER_SEARCH * sides.size < self.faces.size:
            found = np.searchsorted(self.near_sides, sides.astype(np.int32, copy=False))
            return found.clip(max=len(self.near_sides) - 1)
        return self._position_of_side.take(sides)

    @cached_property
    def _position_of_side(self) -> Array:
        positions = np.zeros(self.faces.size, np.int32)
        positions[self.near_sides] = np.arange(len(self.near_sides))
        return positions

    def directed(self, sides: Array) -> Array:
        """A number for each near side's edge and direction. The other direction differs in the lowest bit."""
        return 2 * self.edges_at(sides).astype(np.int64) + np.less(*self.ends(sides).T)

    def uses_at(self, sides: Array) -> Array:
        """The number of faces on each side's edge. The mesh must have a near side."""
        positions = self.positions(sides)
        return np.where(self.near_sides[positions] == sides, self._uses[positions], 2)

    def open_edges(self) -> Array:
        return self.ends(self.near_sides[self._uses == 1])

    def non_manifold_edges(self) -> Array:
        return self.ends(self.near_sides[(self._uses > 2) & ~self._is_later])

    def clashes(self) -> Array:
        """(2, n): the sides of neighbours that disagree about which way is out."""
        sides = self._links((self._uses == 2) & self._runs_along)
        # A face and its own copy say nothing about which way either should point.
        far_corners = self.faces.ravel()[next_side(next_side(sides))]
        return sides[:, far_corners[0] != far_corners[1]]

    @property
    def unbalanced(self) -> Array:
        """The sides for which no other runs back along the same edge, rising."""
        return self._odd_matching[1]

    def links(self) -> Array:
        """(2, n): each near side that is not the first on its edge, and that first one."""
        return self._links(self._is_later)

    def twin_links(self) -> Array:
        """(2, n): the near sides that run back along each other. Bodies that touch on edges stay apart."""
        return np.hstack([self._links(self._is_plain), self._odd_matching[0]])

    def plain_links_among(self, is_wanted: Array) -> Array:
        """(2, n): the sides, near or not, of the edges on which just two faces agree, and both are wanted."""
        faces = np.flatnonzero(is_wanted)
        own = MeshEdges.of_all(self.faces[faces], self._cancel)
        links = own._links(own._is_plain)
        links = 3 * faces[links // 3] + links % 3
        return links[:, ~np.isin(links[0], self.odd_sides)]

    def connected(self, links: Array) -> tuple[Array, int]:
        """Numbers the sets of faces that the cores and these (2, n) sides join, and counts them."""
        _, _, cores, count = self._survey
        one, other = cores.take(links // 3)
        numbers, count = renumbered(components(count, one, other, self._cancel))
        return gathered(numbers, cores), count

    def bodies(self) -> tuple[Array, int]:
        """Numbers the sets of faces that any edges connect, and counts them."""
        return self.connected(self.links())

    @cached_property
    def regions(self) -> tuple[Array, int]:
        """Numbers the sets of faces that are joined by edges whose two faces agree, and counts them."""
        return self.connected(self._links(self._is_plain))

    @cached_property
    def odd_sides(self) -> Array:
        """The sides on edges that have anything but two faces which agree, rising."""
        is_odd = self._uses != 2
        is_odd[self._firsts[self._runs_along]] = True
        return self.near_sides[is_odd | self._runs_along].astype(np.intp)

    @property
    def _is_plain(self) -> Array:
        return self._is_later & (self._uses == 2) & ~self._runs_along

    def _links(self, is_linked: Array) -> Array:
        later = np.flatnonzero(is_linked)
        return self.near_sides.take([later, self._firsts.take(later)])

    @cached_property
    def _odd_matching(self) -> tuple[Array, Array]:
        """(2, n) twins among the odd sides, and the sides left over.

        Files list one body after another, so the k-th side in one direction goes with the k-th in the other.
        """
        directed = self.directed(self.odd_sides)
        order = np.argsort(directed, kind="stable")
        sides, directed = self.odd_sides[order], directed[order]
        rank = np.arange(len(sides)) - np.searchsorted(directed, directed)
        opposite = np.searchsorted(directed, directed ^ 1) + rank
        has_twin = opposite < np.searchsorted(directed, directed ^ 1, "right")
        once = has_twin & (directed & 1 == 0)
        return np.stack([sides[once], sides[opposite[once]]]), np.sort(sides[~has_twin])
