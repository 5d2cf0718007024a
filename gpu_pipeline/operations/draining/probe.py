"""What lies at points of a sliced part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.geometry.edges import RingEdges, as_pairs
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.locating import NO_RING
from gpu_pipeline.operations.searching import rings_around
from gpu_pipeline.operations.void_sweeps import OUTSIDE
from gpu_pipeline.operations.voids import Voids

MATERIAL, PLATE = -2, -3


@dataclass(frozen=True, eq=False)
class Probe:
    """Points are in millimetres, in the coordinates of the layers."""

    call: Call
    grid: Grid
    voids: Voids
    z: Vectors
    boundaries: Vectors

    @cached_property
    def bounds(self) -> Vectors:
        """(2, 3): around all material. The plate is its lower face."""
        printed = self.voids.printed
        return np.c_[
            self.grid.to_mm(self.voids.shapes.bounds), self.boundaries[[printed.start, printed.stop]]
        ]

    @cached_property
    def volumes(self) -> Vectors:
        """The mm³ of each polygon of void."""
        voids, inside = self.voids, self.voids.polygon_of != OUTSIDE
        shares = voids.volumes(self.grid, self.boundaries)[inside]
        return np.bincount(voids.polygon_of[inside], shares, len(inside)).astype(float)

    @cached_property
    def rings(self) -> RingSet:
        rings = taken_up(self.call, self.voids.outlines)
        rings.store.shapes = self.voids.shapes
        return rings

    @property
    def layers(self) -> Indices:
        """The layer of each polygon."""
        return self.voids.outlines.ring_layers

    def layers_at(self, heights: Vectors) -> Indices:
        return np.searchsorted(self.boundaries, heights, "right") - 1

    def at(self, points: Vectors) -> Indices:
        """What lies at each point: a polygon of void, `OUTSIDE`, `MATERIAL` or `PLATE`."""
        # numpy is slow on rows of three.
        columns, (low, high), voids = points.reshape(-1, 3).T.copy(), self.bounds[..., None], self.voids
        found = np.where(columns[2] < low[2], PLATE, OUTSIDE)
        within = np.flatnonzero(((columns >= low) & (columns < high)).all(axis=0))
        columns = columns.take(within, axis=1)
        steps = (self.grid.steps(columns[:2]) - np.array(self.grid.origin)[:, None]).astype(np.int32)
        rings = rings_around(self.call, self.rings, self.layers_at(columns[2]), steps.T.copy())
        within, rings = within[rings != NO_RING], rings[rings != NO_RING]
        found[within] = np.where(voids.shapes.doubled_areas[rings] > 0, MATERIAL, rings)
        return found.reshape(points.shape[:-1])

    def is_narrower(self, polygons: Flags, width: float) -> Flags:
        """Which of the polygons are narrower on average, taking twice the area over the outline's length."""
        (boxes, doubled_areas), steps = self.voids.shapes, width / self.grid.resolution
        # The outline is seldom longer than twice that of the box, which spares measuring the large ones.
        found = polygons & (-doubled_areas < 4 * steps * np.ptp(boxes, axis=1).sum(axis=1))
        if found.any():
            edges = RingEdges.of(self.voids.outlines, np.flatnonzero(found))
            found[edges.outers] = -doubled_areas[edges.outers] < steps * edges.by_polygon(
                np.add, edges.lengths
            )
        return found

    def middles(self, polygons: Indices) -> Vectors:
        """A point well inside each of the polygons."""
        voids, points = self.voids, np.zeros(len(self.layers), complex)
        if len(polygons):
            edges = RingEdges.of(
                voids.outlines, np.flatnonzero(np.isin(voids.polygon_of, polygons)), voids.polygon_of
            )
            points[edges.outers] = inner_points(edges)
        return np.c_[self.grid.to_mm(as_pairs(points[polygons])), self.z[self.layers[polygons]]]


def is_one_of(found: Indices, polygons: Flags) -> Flags:
    """Whether what `Probe.at` found is one of the flagged polygons."""
    return np.append(polygons, False)[found.clip(OUTSIDE)]
