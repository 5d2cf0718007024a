"""Which sides of faces lie on one edge.

Side 3f + k runs from corner k of face f to the next. An edge is known by the first side on it.
"""

from functools import cached_property

import numpy as np

from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import ROWS_PER_CHUNK, Array, components, first_equal, gathered, scrambled


class MeshEdges:
    def __init__(self, faces: Array, cancel: CancelToken) -> None:
        """`faces` are welded, and of 32-bit signed indices."""
        self.faces, self._cancel = faces, cancel
        self.collapsed = np.empty(len(faces), bool)
        """The faces with a repeated corner. They join nothing."""
        keys = np.empty(faces.shape, np.uint64)

        def find_keys(rows: slice) -> None:
            starts = faces[rows]
            ends = starts.take([1, 2, 0], axis=1)
            same = starts == ends
            self.collapsed[rows] = same[:, 0] | same[:, 1] | same[:, 2]
            pairs = edge_keys(starts, ends)
            pairs[self.collapsed[rows]] = 0
            keys[rows] = scrambled(scrambled(pairs))

        map_threads(find_keys, chunks(len(faces), ROWS_PER_CHUNK // 4))
        self.edge_of_side = first_equal(keys.ravel(), cancel)
        is_later = self.edge_of_side != np.arange(keys.size, dtype=np.int32)
        self.uses = (~is_later).astype(np.int32)
        """By edge: its number of faces."""
        is_later.reshape(-1, 3)[self.collapsed] = False
        self.uses.reshape(-1, 3)[self.collapsed] = 0
        self.later_sides = np.flatnonzero(is_later).astype(np.int32)
        self.their_edges = gathered(self.edge_of_side, self.later_sides)
        for rows in chunks(len(self.their_edges), ROWS_PER_CHUNK):
            np.add.at(self.uses, self.their_edges[rows], np.int32(1))

    def ends(self, sides: Array) -> Array:
        """(n, 2): the vertices at which each side starts and stops."""
        return self.faces.ravel()[np.stack([sides, next_side(sides)], axis=1)].astype(np.intp)

    def directed(self, sides: Array) -> Array:
        """A number for each side's edge and direction. The other direction differs in the lowest bit."""
        return 2 * self.edge_of_side[sides].astype(np.int64) + np.less(*self.ends(sides).T)

    def uses_at(self, sides: Array) -> Array:
        return self.uses[self.edge_of_side[sides]]

    @cached_property
    def is_pair(self) -> Array:
        """For each later side, whether its edge has just two faces."""
        return gathered(self.uses, self.their_edges) == 2

    @cached_property
    def runs_along(self) -> Array:
        """For each later side, whether it runs the same way as the first on its edge."""
        corners = self.faces.ravel()
        return gathered(corners, self.later_sides) == gathered(corners, self.their_edges)

    def clashes(self) -> Array:
        """(2, n): the sides of neighbours that disagree about which way is out."""
        sides = np.stack([self.later_sides, self.their_edges])[:, self.is_pair & self.runs_along]
        # A face and its own copy say nothing about which way either should point.
        far_corners = self.faces.ravel()[next_side(next_side(sides))]
        return sides[:, far_corners[0] != far_corners[1]]

    @property
    def unbalanced(self) -> Array:
        """The sides for which no other runs back along the same edge, rising."""
        return self._odd_matching[1]

    def twin_links(self) -> Array:
        """(2, n): the sides that run back along each other. Bodies that touch along edges stay apart."""
        return np.hstack([self.plain_links(), self._odd_matching[0]])

    def bodies(self) -> Array:
        """For each face, the first of those that any edges connect it to."""
        return self._connected(np.stack([self.later_sides, self.their_edges]))

    @cached_property
    def regions(self) -> Array:
        """For each face, the first of those connected to it through edges whose two faces agree."""
        return self._connected(self.plain_links())

    def _connected(self, links: Array) -> Array:
        return components(len(self.faces), links[0] // 3, links[1] // 3, self._cancel)

    def plain_links(self) -> Array:
        """(2, n): the sides of the edges whose two faces agree."""
        plain = self.is_pair & ~self.runs_along
        return np.stack([self.later_sides[plain], self.their_edges[plain]])

    @cached_property
    def odd_sides(self) -> Array:
        """The sides on edges that have anything but two faces which agree, rising."""
        odd = ~self.is_pair | self.runs_along
        firsts = np.unique(self.their_edges[odd])
        return np.sort(np.concatenate([np.flatnonzero(self.uses == 1), firsts, self.later_sides[odd]]))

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


def edge_keys(starts: Array, ends: Array) -> Array:
    """One number for each edge, whichever way it is run."""
    keys = np.minimum(starts, ends).astype(np.uint64) << np.uint64(32)
    keys |= np.maximum(starts, ends).astype(np.uint32)
    return keys


def next_side(sides: Array) -> Array:
    return np.where(sides % 3 == 2, sides - 2, sides + 1)
