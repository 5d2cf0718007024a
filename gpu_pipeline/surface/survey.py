"""The one pass over all of a mesh's edges. The twin of stages/survey.

An edge is odd unless it has just two sides, which run opposite ways. Whatever is done about a fault happens
at the ends of odd edges: rims are followed round them, and seams are closed by welding them. So all the
other edges need only say which faces hang together.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import (
    Array,
    blocks,
    components,
    first_equal,
    gathered,
    point_keys,
    renumbered,
)
from gpu_pipeline.surface.sides import are_collapsed, ends_of, mixed_edge_keys

_NONE = -1


class HashedMesh:
    """A mesh with a 64-bit hash of each vertex's place.

    Take each hash for a point in the plane. The signed areas of a closed surface's triangles then cancel, and
    any other's almost surely do not: all but once in 2^30.
    """

    def __init__(self, vertices: Array, faces: Array) -> None:
        self.keys, self.faces = point_keys(vertices), faces

    @cached_property
    def imbalance(self) -> int:
        """Twice that area. It is zero if every edge is run as often in one direction as in the other."""

        def doubled_area(rows: slice) -> int:
            a, b, c = self.keys.take(self.faces[rows].T).view(np.uint32)
            b -= a
            c -= a
            return _sum_of_crosses(b, c)

        return sum(map_threads(doubled_area, blocks(len(self.faces), 2))) % (1 << 32)

    def imbalance_of(self, faces: Array, sides: Array) -> int:
        """What these sides of the welded faces add to it, by the shoelace formula."""

        def doubled_area(rows: slice) -> int:
            return _sum_of_crosses(*self.keys.take(ends_of(faces, sides[rows]).T).view(np.uint32))

        return sum(map_threads(doubled_area, blocks(len(sides), 2))) % (1 << 32)


class Survey(NamedTuple):
    faces: Array
    """With each corner at the first vertex in its place."""
    near_sides: Array
    """The sides that share an end with an odd edge, rising."""
    core_of_face: Array
    """Cores are what the other sides connect. They are numbered in the order of their first faces."""
    core_count: int


Surveyor = Callable[[HashedMesh, CancelToken], Survey]


def survey_on_host(mesh: HashedMesh, cancel: CancelToken) -> Survey:
    faces = gathered(first_equal(mesh.keys, cancel), mesh.faces)
    edges = _first_sides(faces, cancel)
    is_odd = _ends_of_odd_edges(faces, edges, len(mesh.keys))
    parents, parts = pooled_empty((len(faces),), np.int32), blocks(len(faces))

    def hook(rows: slice) -> Array:
        """Hangs each face on its first neighbour, and leaves in `edges` the faces that it is linked to."""
        starts_odd, own, others = is_odd.take(faces[rows]), _sides_of(rows), edges[rows]
        is_near = starts_odd | starts_odd.take([1, 2, 0], axis=1)
        np.copyto(others, own, where=is_near | (others == _NONE))
        others //= 3
        np.minimum(np.minimum(others[:, 0], others[:, 1]), others[:, 2], out=parents[rows])
        return own[is_near]

    def climb(rows: slice) -> None:
        cancel.raise_if_cancelled()
        while not np.array_equal(grandparents := parents.take(parents[rows]), parents[rows]):
            parents[rows] = grandparents

    def find_links(rows: slice) -> Array:
        others = trees.take(edges[rows])
        sides = np.flatnonzero(others != trees[rows, None])
        return np.stack([trees[rows].take(sides // 3), others.take(sides)])

    near = np.concatenate(map_threads(hook, parts))
    map_threads(climb, parts)
    trees, count = renumbered(parents)
    one, other = np.hstack(map_threads(find_links, parts))
    cores, count = renumbered(components(count, one, other, cancel))
    return Survey(faces, near, gathered(cores, trees), count)


def _first_sides(faces: Array, cancel: CancelToken) -> Array:
    """(n, 3): the first side on each side's edge, or _NONE on a collapsed face."""
    keys = pooled_empty(faces.shape, np.uint64)

    def find_keys(rows: slice) -> Array:
        keys[rows] = mixed_edge_keys(faces[rows], faces[rows].take([1, 2, 0], axis=1))
        return rows.start + np.flatnonzero(are_collapsed(faces[rows]))

    collapsed = np.concatenate(map_threads(find_keys, blocks(len(faces))))
    # This would be the key of an edge from the first vertex to itself.
    keys[collapsed] = 0
    edges = first_equal(keys.ravel(), cancel).reshape(-1, 3)
    edges[collapsed] = _NONE
    return edges


def _ends_of_odd_edges(faces: Array, edges: Array, vertex_count: int) -> Array:
    """A mask over the vertices.

    Every later side on an edge names itself as the partner of the first. If several do, the order of the
    threads decides which one stays, but either way the others find themselves passed over.
    """
    partners, is_odd = pooled_empty((faces.size,), np.int32), np.zeros(vertex_count, bool)
    map_threads(lambda rows: partners[3 * rows.start : 3 * rows.stop].fill(_NONE), blocks(len(faces)))

    def claim(rows: slice) -> None:
        own, firsts = _sides_of(rows), edges[rows]
        later = np.flatnonzero((firsts != own) & (firsts != _NONE))
        partners[firsts.take(later)] = own.take(later)

    def mark(rows: slice) -> None:
        own, firsts = _sides_of(rows), edges[rows]
        found = partners.take(firsts)
        is_partner = (found == own) & (faces.take(firsts) != faces[rows])
        is_plain = is_partner | ((firsts == own) & (found != _NONE)) | (firsts == _NONE)
        is_odd[ends_of(faces, own[~is_plain])] = True

    map_threads(claim, blocks(len(faces)))
    map_threads(mark, blocks(len(faces)))
    return is_odd


def _sum_of_crosses(a: Array, b: Array) -> int:
    return int((a[0::2] * b[1::2] - a[1::2] * b[0::2]).sum(dtype=np.uint32))


def _sides_of(rows: slice) -> Array:
    return np.arange(3 * rows.start, 3 * rows.stop, dtype=np.int32).reshape(-1, 3)
