"""How the polygons that a check flags are joined to the rest of their layer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next, owners_of, run_offsets
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, RingEdges, extents_of


@dataclass(frozen=True, eq=False)
class Contacts:
    """Where flagged polygons join the rest of their layer. Very short edges are neither held nor free."""

    edges: RingEdges
    held: Flags
    """The edges along which a polygon joins the rest."""
    free: Flags
    """The edges on the layer's outline."""
    counts: Indices
    """For each polygon, its separate runs of held edges."""
    curls: NDArray[np.float64]
    """For each polygon, the sum of the left turns within those runs, in radians."""

    @staticmethod
    def of(edges: RingEdges, on_outline: Flags) -> Contacts:
        """`on_outline` has a row for each edge of the rings that `edges` were taken from."""
        is_long, is_free = edges.lengths > HAIRLINE_STEPS, on_outline[edges.sources]
        held, long, count = is_long & ~is_free, np.flatnonzero(is_long), len(edges.outers)

        rings = run_offsets(owners_of(edges.ring_offsets)[long])
        following = long[cyclic_next(rings)]
        stops = held[long] & ~held[following]
        # A ring that is held all round is one run, which never stops.
        stops[rings[:-1]] |= np.logical_and.reduceat(held[long], rings[:-1])
        turns = np.angle(edges.along[following] / edges.along[long]).clip(0) * (held[long] & held[following])
        counts = np.bincount(edges.polygons[long[stops]], minlength=count)
        curls = np.bincount(edges.polygons[long], turns, count).astype(float)
        return Contacts(edges, held, is_long & is_free, counts, curls)

    def of_polygons(self, numbers: Indices) -> Contacts:
        """The contacts of just these polygons, whose numbers must rise."""
        if len(numbers) == len(self.counts):
            return self
        kept = np.zeros(len(self.counts), bool)
        kept[numbers] = True
        own = kept[self.edges.polygons]
        return Contacts(
            self.edges.of_polygons(kept), self.held[own], self.free[own], self.counts[kept], self.curls[kept]
        )

    def stick_out(self, distances: NDArray[np.float64], checkpoint: Checkpoint) -> Flags:
        """The polygons with a corner further than their distance from all their held edges."""
        edges, held = self.edges, np.flatnonzero(self.held)
        corners = extents_of(edges.polygons, edges.starts, edges.starts, distances.max())
        roots = extents_of(edges.polygons[held], edges.starts[held], edges.ends[held])
        is_far = np.ones(len(edges.starts), bool)
        for corner, root in meeting(corners, roots, checkpoint):
            ways = edges.ways_to(held[root], edges.starts[corner])
            is_far[corner[np.abs(ways) <= distances[edges.polygons[corner]]]] = False
        return edges.by_polygon(np.logical_or, is_far)
