"""Follows a mesh's unbalanced sides into rims: closed loops that pass no vertex twice."""

from functools import cached_property

import numpy as np

from gpu_pipeline.arrays.ragged import cycles_of, cyclic_next, offsets_of, owners_of, run_offsets
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.edges import MeshEdges
from gpu_pipeline.surface.grouping import Array
from gpu_pipeline.surface.sides import next_side


class Rims:
    """Rim r has `sides[offsets[r]:offsets[r + 1]]`, in order. They run as their faces do."""

    def __init__(self, vertices: Array, edges: MeshEdges, cancel: CancelToken) -> None:
        self._vertices, self._faces = vertices, edges.faces
        sides = edges.unbalanced
        order, offsets = cycles_of(_successors(vertices, edges, cancel))
        starts = edges.faces.ravel()[sides]
        order, self.offsets = _without_repeats(order, offsets, starts, cancel)
        self.sides, self.corners = sides[order], starts[order]
        """Each side, and the vertex at which it starts."""
        self.rim_of_side = owners_of(self.offsets)
        self.sizes = np.diff(self.offsets)
        self.is_open = self.greatest(edges.uses_at(self.sides) == 1)
        """Whether each rim has an edge with one face. Others run round inner walls, or flipped faces."""
        self.points = vertices[self.corners].astype(float)
        self.steps = self.points[cyclic_next(self.offsets)] - self.points
        self.side_lengths = np.linalg.norm(self.steps, axis=1)
        self.lengths = self.summed(self.side_lengths)
        middles = self.points + self.steps / 2
        self.centres = self.summed(middles * self.side_lengths[:, None]) / self.lengths[:, None]
        self.arms = self.points - self.centres[self.rim_of_side]
        fan = np.cross(self.steps, self.arms) / 2
        self.area_vectors = self.summed(fan)
        """The area vector of any patch on each rim. Its length is the least area that a patch can have."""
        self.fan_areas = self.summed(np.linalg.norm(fan, axis=1))
        """The area of the patch that joins each side to the centre. The best patch is hardly larger."""

    def __len__(self) -> int:
        return len(self.sizes)

    def rows(self, rim: int) -> slice:
        return slice(self.offsets[rim], self.offsets[rim + 1])

    def summed(self, by_side: Array) -> Array:
        return np.add.reduceat(by_side, self.offsets[:-1])

    def mostly(self, by_side: Array, share: float = 0.5) -> Array:
        """Whether `by_side` holds for more than this share of each rim's length."""
        return self.summed(self.side_lengths * by_side) > share * self.lengths

    def greatest(self, by_side: Array) -> Array:
        return np.maximum.reduceat(by_side, self.offsets[:-1])

    @cached_property
    def normals(self) -> Array:
        """The way that a patch faces, or zero."""
        return unit(self.area_vectors)

    @cached_property
    def radii(self) -> Array:
        return self.greatest(np.linalg.norm(self.arms, axis=1))

    @cached_property
    def warps(self) -> Array:
        """How far each leaves its mean plane."""
        return self.greatest(np.abs((self.arms * self.normals[self.rim_of_side]).sum(axis=1)))

    @cached_property
    def face_normals(self) -> Array:
        """The normal of each side's face."""
        return normals_of(self._vertices, self._faces[self.sides // 3])

    @cached_property
    def onwards(self) -> Array:
        """By side: the way in which its face would run on into the hole."""
        return unit(np.cross(self.steps, self.face_normals))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(float).tiny)


def _successors(vertices: Array, edges: MeshEdges, cancel: CancelToken) -> Array:
    """For each unbalanced side, the position among them of the one that follows it."""
    sides = edges.unbalanced
    starts, stops = edges.ends(sides).T
    arriving, successors = np.argsort(stops, kind="stable"), np.empty(len(sides), np.int64)
    successors[arriving] = np.argsort(starts, kind="stable")
    sizes = np.diff(run_offsets(stops[arriving]))
    if len(pinched := arriving[np.repeat(sizes > 1, sizes)]) == 0:
        return successors

    # Where holes touch, fans of faces and holes take turns around the vertex. A side that arrives along
    # one fan goes on across the hole, along the next fan.
    leaving = np.searchsorted(sides, _across_fans(edges, sides[pinched], cancel))
    offsets = run_offsets(stops[pinched])
    pinch = owners_of(offsets)
    normals = sum(normals_of(vertices, edges.faces[sides[one] // 3]) for one in (pinched, leaving))
    axes = unit(np.add.reduceat(normals, offsets[:-1]))[pinch]
    spokes = vertices[stops[leaving]].astype(float) - vertices[stops[pinched]]
    across = np.cross(axes, spokes[offsets[pinch]])
    angles = np.arctan2((spokes * across).sum(axis=1), (spokes * np.cross(across, axes)).sum(axis=1))
    around = np.lexsort((angles, pinch))
    successors[pinched[around]] = leaving[around][cyclic_next(offsets)]
    return successors


def _across_fans(edges: MeshEdges, arriving: Array, cancel: CancelToken) -> Array:
    """The unbalanced side that leaves each arriving side's end, across the same fan of faces."""
    twins, links = np.full(len(edges.near_sides), -1, np.int32), edges.twin_links()
    twins[edges.positions(links)] = links[::-1]
    leaving, walking = next_side(arriving), np.arange(len(arriving))
    while len(walking):
        cancel.raise_if_cancelled()
        across = twins[edges.positions(leaving[walking])]
        walking = walking[across >= 0]
        leaving[walking] = next_side(across[across >= 0])
    return leaving


def _without_repeats(order: Array, offsets: Array, starts: Array, cancel: CancelToken) -> tuple[Array, Array]:
    """Splits each loop wherever it comes back to a vertex."""
    visits = np.sort(owners_of(offsets) << 32 | starts[order])
    order, splits = order.copy(), []
    for loop in np.unique(visits[1:][visits[1:] == visits[:-1]] >> 32).tolist():
        cancel.raise_if_cancelled()
        sides, written = order[offsets[loop] : offsets[loop + 1]].tolist(), offsets[loop]
        corners = starts[sides].tolist()
        path: list[tuple[int, int]] = []
        position: dict[int, int] = {}
        for side, corner in zip([*sides, -1], [*corners, corners[0]], strict=True):
            if corner in position:
                closed, path[position[corner] :] = path[position[corner] :], []
                for closed_side, passed in closed:
                    order[written] = closed_side
                    written += 1
                    del position[passed]
                splits.append(written)
            position[corner] = len(path)
            path.append((side, corner))
    return order, offsets_of(np.diff(np.union1d(offsets, np.array(splits, np.int64))))


def normals_of(vertices: Array, faces: Array) -> Array:
    a, b, c = vertices[faces.T].astype(float)
    return unit(np.cross(b - a, c - a))
