"""Bodies that stand together, as supports are planned from them: bitmaps, and points of the surface.

Nothing here depends on the order of rings or on where one begins, in which the engines differ.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, distinct, ranges, rising_order, run_offsets
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.bitmaps import Bits, Raster, are_set, cells_in, lattice_crossings
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.geometry.edges import RingEdges, as_pairs
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.separating import separate_parts
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.settings import Settings, is_supported, raft_top
from gpu_pipeline.model.supports import STRENGTHS, Strength
from gpu_pipeline.operations.measuring import polygon_areas, shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.overlaps import overlaps_of
from gpu_pipeline.operations.region import Draft
from gpu_pipeline.operations.searching import is_within, outers_around
from gpu_pipeline.surface.grouping import components

if TYPE_CHECKING:
    from scipy.spatial import KDTree

PITCH = 0.2
"""The side of a cell, and the distance between points of the surface, in millimetres."""

# In mm³. Anything smaller is a speck, and is not meant to move.
_LEAST_BODY = 0.05
_MOST_CELLS = 1 << 33
# Points of the surface are rounded to this share of a cell, and packed into 20 bits for each axis.
_FINE, _BITS = 8, 20
_BELOW_AND_BESIDE = np.array([(0, 0, -0.1), (1, 0, -0.1), (-1, 0, -0.1), (0, 1, -0.1), (0, -1, -0.1)])


class Pieces:
    """The polygons of all the parts' layers. Each goes by the number of its outer."""

    def __init__(self, call: Call, parts: Draft) -> None:
        self._call, self._grid, self._rings = call, parts.grid, parts.region.rings
        self.outer_of = outers_of(call, self._rings)
        self.areas = polygon_areas(call, parts.grid, self._rings, self.outer_of)
        """For each outer, the mm² of its polygon."""

    @cached_property
    def links(self) -> Indices:
        """(2, n): polygons, and those above that overlap them."""
        overlaps = overlaps_of(self._call, self._grid, self._rings, self.outer_of, self.areas, ample=0)
        return np.stack([overlaps.lowers, overlaps.uppers])

    @cached_property
    def bodies(self) -> Indices:
        """For each ring, the lowest polygon of its body."""
        roots = components(len(self.outer_of), self.links[0], self.links[1], self._call.cancel)
        return roots[self.outer_of].astype(np.int64)

    def are_young(self, layers: int, may_be: Flags) -> Flags:
        """The rings of polygons that grew from islands alone, in at most so many layers."""
        (lowers, uppers), is_old = self.links, np.ones(len(may_be), bool)
        for _ in range(layers + 1):
            is_old = (np.bincount(uppers[is_old[lowers]], minlength=len(may_be)) > 0) | ~may_be
        return np.asarray(~is_old[self.outer_of])


@dataclass(frozen=True, eq=False)
class Site:
    call: Call
    parts: Draft
    pieces: Pieces
    members: Indices
    """The numbers of its rings among those of `parts`."""
    strength: Strength | None
    """None if it gets no automatic supports."""
    plate: float
    """The height of the build plate."""

    @cached_property
    def has_raft(self) -> bool:
        """A site that reaches below the raft's top, as a part does that was not raised, has none."""
        top = raft_top(self.call.settings)
        return bool(self.strength and top and self.bounds[0, 2] > top)

    @cached_property
    def ground(self) -> float:
        """The height on which its pillars stand."""
        return raft_top(self.call.settings) if self.has_raft else self.plate

    @property
    def grid(self) -> Grid:
        return self.parts.grid

    @cached_property
    def rings(self) -> RingSet:
        every = self.parts.region.rings
        return every.selected(np.bincount(self.members, minlength=every.ring_count) > 0)

    def fetched(self) -> Site:
        """Fetches what `surface` needs from the device, so that another thread can find it."""
        _ = self._hosted, self._boxes, self.raster
        return self

    @cached_property
    def _boxes(self) -> NDArray[np.int32]:
        return shapes_of(self.call, self.rings).boxes

    @cached_property
    def _box(self) -> NDArray[np.int64]:
        return shapes_of(self.call, self.rings).bounds

    @cached_property
    def bounds(self) -> Vectors:
        """(2, 3), in millimetres."""
        layers = self.rings.ring_layers
        return np.c_[self.grid.to_mm(self._box), self.parts.boundaries[[layers[0], layers[-1] + 1]]]

    @cached_property
    def raster(self) -> Raster:
        raster = Raster.around(self._box, max(1, round(PITCH / self.grid.resolution)))
        if 64 * raster.words * raster.rows * self.layer_count > _MOST_CELLS:
            width, depth, height = np.ptp(self.bounds, axis=0)
            raise InputError(
                f"A part of {width:,.0f} × {depth:,.0f} × {height:,.0f} mm is too large to support "
                "in layers this thin."
            )
        return raster

    @property
    def layer_count(self) -> int:
        return int(self.rings.ring_layers[-1]) + 1

    @cached_property
    def pitch(self) -> float:
        return self.raster.step * self.grid.resolution

    @cached_property
    def corner(self) -> Vectors:
        """The middle of the first cell, at the height of the plate."""
        return np.append(self.grid.to_mm(np.array(self.raster.corner)), 0)

    @cached_property
    def _hosted(self) -> Rings:
        return on_host(self.call, self.rings).layers(0, self.layer_count)

    @cached_property
    def bits(self) -> Bits:
        return self.raster.bitmaps(self._hosted, self.call.cancel.raise_if_cancelled)

    @cached_property
    def cavity(self) -> Bits | None:
        if (cavity := self.parts.cavity) is None:
            return None
        boxes, (low, high) = shapes_of(self.call, cavity).boxes, self._box
        own = cavity.selected(((boxes[:, 0] >= low) & (boxes[:, 1] <= high)).all(axis=1))
        hosted = on_host(self.call, own).layers(0, self.layer_count)
        return self.raster.bitmaps(hosted, self.call.cancel.raise_if_cancelled)

    @cached_property
    def level_starts(self) -> Indices:
        """Offsets of the runs of layers that are about a cell high."""
        bottoms = self.parts.boundaries[: self.layer_count]
        return run_offsets((bottoms / self.pitch + 1e-6).astype(np.int64))

    @cached_property
    def undersides(self) -> tuple[Indices, ...]:
        """The layer, row and column of each cell with no material under it, from the second layer up."""
        layers, rows, columns = cells_in(self.bits[1:] & ~self.bits[:-1])
        return layers + 1, rows, columns

    def points_of(self, layers: Indices, rows: Indices, columns: Indices) -> Vectors:
        """The middles of these cells' lower faces."""
        points = np.empty((len(layers), 3))
        points[:, 0], points[:, 1] = columns * self.pitch + self.corner[0], rows * self.pitch + self.corner[1]
        points[:, 2] = self.parts.boundaries[layers]
        return points

    def cell_at(self, point: Vectors) -> tuple[int, int] | None:
        """The row and column of the point's cell, or None off the raster."""
        column, row = (round(round(one / self.pitch, 6)) for one in (point - self.corner)[:2].tolist())
        return (row, column) if 0 <= row < self.raster.rows and 0 <= column < 64 * self.raster.words else None

    def layers_at(self, heights: Floats) -> Indices:
        """A height between two layers belongs to the upper one."""
        return (self.parts.boundaries.searchsorted(heights + 1e-6) - 1).clip(0, self.layer_count - 1)

    def column_at(self, point: Vectors, start: int, stop: int) -> Flags:
        """For each of these layers that it has, whether the point's cell has material."""
        if (cell := self.cell_at(point)) is None:
            return np.zeros(0, bool)
        return np.asarray(
            self.bits[max(start, 0) : stop, cell[0], cell[1] >> 6] & np.uint64(1 << (cell[1] & 63)), bool
        )

    def are_inside(self, points: Vectors, bits: Bits | None = None) -> Flags:
        """Whether each point's cell has material, or is set in these bitmaps."""
        columns, rows = ((points - self.corner)[:, :2] / self.pitch + 0.500001).astype(np.int64).T
        # The cells of the border are empty.
        rows, columns = rows.clip(0, self.raster.rows - 1), columns.clip(0, 64 * self.raster.words - 1)
        return are_set(self.bits if bits is None else bits, self.layers_at(points[:, 2]), rows, columns)

    def are_at_edge(self, layers: Indices, rows: Indices, columns: Indices) -> Flags:
        """Whether a tip at each cell of the underside would stand out beside the part."""
        above = self.layers_at(self.parts.boundaries[layers] + self.pitch)
        beside = rows[:, None] + (1, -1, 0, 0), columns[:, None] + (0, 0, 1, -1)
        return np.asarray(~are_set(self.bits, above[:, None], *beside).all(axis=1))

    def are_in_cavity(self, contacts: Vectors) -> Flags:
        """Whether these points of the surface face the hollowing's cavity."""
        if self.cavity is None:
            return np.zeros(len(contacts), bool)
        near = contacts[:, None] + self.pitch * _BELOW_AND_BESIDE
        return np.asarray(
            self.are_inside(near.reshape(-1, 3), self.cavity).reshape(near.shape[:2]).any(axis=1)
        )

    def polygons_at(self, points: Vectors, layers: Indices) -> Indices:
        """For points in the material, the number of each one's polygon among the parts'. Else -1."""
        steps = self.grid.from_mm(points[:, :2]).astype(np.int64)
        return np.append(self.members, -1)[outers_around(self.call, self.rings, layers, steps)]

    @cached_property
    def walls(self) -> tuple[Vectors, Indices]:
        """Where outlines cross the lines between cells' middles, from the lowest up, and their polygons."""
        layers, hosted = self.level_starts[1:] - 1, self._hosted
        counts = np.diff(hosted.layer_offsets)[layers]
        numbers = ranges(hosted.layer_offsets[layers], counts)
        rings = hosted.picked(numbers, np.array([0, len(numbers)]))
        edges, across = lattice_crossings(rings, self.raster.corner, self.raster.step)
        owners = rings.ring_offsets.searchsorted(edges, "right") - 1
        # A needle may slip between the lines.
        missed = np.flatnonzero(np.bincount(owners, minlength=len(numbers)) == 0)
        middles = self._boxes[numbers[missed]].mean(axis=1) - self.raster.corner
        order = rising_order(hosted.ring_layers[owners := numbers[np.append(owners, missed)]])
        points = (
            np.c_[np.r_[across, middles] * self.grid.resolution, self.parts.z[hosted.ring_layers[owners]]]
            + self.corner
        )
        return points[order], self.pieces.outer_of[self.members[owners[order]]]

    @cached_property
    def _flats(self) -> tuple[Vectors, Indices]:
        """Points of the faces that look down or up, and the layer of each one's material."""
        bits = self.bits

        def tops() -> tuple[Indices, ...]:
            uncovered = np.zeros_like(bits)
            np.invert(bits[1:], out=uncovered[:-1])
            uncovered[-1] = bits[-1]
            return cells_in(np.bitwise_and(uncovered, bits, out=uncovered))

        under, (layers, rows, columns) = map_threads(lambda find: find(), [lambda: self.undersides, tops])
        return np.r_[self.points_of(*under), self.points_of(layers + 1, rows, columns)], np.append(
            under[0], layers
        )

    @cached_property
    def _trees(self) -> list[KDTree]:
        points = np.concatenate(
            map_threads(lambda find: find()[0], [lambda: self._flats, lambda: self.walls])
        )
        return map_threads(partial(self._tree_of, points), [self.pitch / _FINE, 3 * self.pitch])

    @property
    def surface(self) -> KDTree:
        return self._trees[0]

    @property
    def coarse_surface(self) -> KDTree:
        """For questions of millimetres, which are slow to answer among close points."""
        return self._trees[1]

    @cached_property
    def bodies_near(self) -> Callable[[Vectors, float], set[int]] | None:
        """Gives the bodies within a distance of some points. None if there is only one body."""
        bodies, heights = self.pieces.bodies, np.diff(self.parts.boundaries)[self.rings.ring_layers]
        volumes = np.bincount(bodies[self.members], self.pieces.areas[self.members] * heights)
        if np.count_nonzero(volumes >= _LEAST_BODY) < 2:
            return None
        polygons = np.append(self.walls[1], self.polygons_at(*self._flats))
        polygons[(polygons >= 0) & (volumes[bodies[polygons] * (polygons >= 0)] < _LEAST_BODY)] = -1
        labels, tree = (
            bodies[polygons[polygons >= 0]],
            tree_of(np.r_[self.walls[0], self._flats[0]][polygons >= 0]),
        )
        return lambda points, distance: {
            body for near in tree.query_ball_point(points, distance) for body in labels[near].tolist()
        }

    def _tree_of(self, points: Vectors, step: float) -> KDTree:
        keys = np.zeros(len(points), np.int64)
        for axis in range(3):
            keys |= ((points[:, axis] - self.corner[axis]) / step + 0.500001).astype(np.int64) << axis * _BITS
        keys = distinct(keys)
        rounded = np.empty((len(keys), 3))
        for axis in range(3):
            rounded[:, axis] = (keys >> axis * _BITS & (1 << _BITS) - 1) * step + self.corner[axis]
        return tree_of(rounded)


def sites_of(
    call: Call, parts: Draft, pieces: Pieces, groups: Sequence[tuple[Settings, Draft]]
) -> list[Site]:
    """Bodies of one strength whose boxes overlap are one site."""
    rings, names = parts.region.rings, ["none", *STRENGTHS]
    codes = np.full(rings.ring_count, names.index(groups[0][0].supports))
    if len({own.supports for own, _ in groups}) > 1:
        codes = _strongest_holders(
            call, parts, pieces, [(names.index(own.supports), one) for own, one in groups]
        )
    # A printer's file begins with the first layer that has material.
    plate = (
        0.0 if any(is_supported(own) for own, _ in groups) else float(parts.boundaries[rings.ring_layers[0]])
    )
    boxes, sites = shapes_of(call, rings).boxes, []
    for code in np.unique(codes).tolist():
        own = np.flatnonzero(codes == code)
        for members in separate_parts(boxes[own], 0):
            sites.append(Site(call, parts, pieces, own[members], STRENGTHS.get(names[code]), plate))
    return sorted(sites, key=lambda site: site.bounds[0].tolist())


def _strongest_holders(
    call: Call, parts: Draft, pieces: Pieces, groups: Sequence[tuple[int, Draft]]
) -> Indices:
    """For each ring, the greatest code of the groups that its body begins in, anywhere."""
    rings, outer_of = parts.region.rings, pieces.outer_of
    is_first = ~np.isin(outer_of, pieces.links[1])
    edges = RingEdges.of(on_host(call, rings), np.flatnonzero(is_first), outer_of)
    points, codes = parts.grid.to_mm(as_pairs(inner_points(edges))), np.zeros(rings.ring_count, np.int64)
    for code, group in groups:
        is_held = is_within(call, parts.grid, group.region.rings, rings.ring_layers[edges.outers], points)
        np.maximum.at(codes, pieces.bodies[edges.outers[is_held]], code)
    return codes[pieces.bodies]


def tree_of(points: Vectors) -> KDTree:
    from scipy.spatial import KDTree  # Slow to import.

    return KDTree(points, leafsize=32, compact_nodes=False, balanced_tree=False)
