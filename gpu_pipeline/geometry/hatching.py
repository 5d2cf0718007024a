"""Hatches polygons with parallel lines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cyclic_next_values, first_greatest, ranges
from gpu_pipeline.geometry.edges import Points, RingEdges


@dataclass(frozen=True, eq=False)
class Strands:
    """The parts of the lines that lie inside their polygon, polygon by polygon."""

    polygons: Indices
    lines: Indices
    """The number of each strand's line within its polygon."""
    first_edges: Indices
    last_edges: Indices
    lengths: NDArray[np.float64]
    starts: NDArray[np.float64]
    """How far along its line each begins."""
    frames: tuple[Points, NDArray[np.float64], NDArray[np.float64]]
    """Each polygon's direction, its lowest level across that, and the spacing of its lines."""

    def middles(self, chosen: Indices) -> Points:
        (directions, low, spacings), polygons = self.frames, self.polygons[chosen]
        heights = low[polygons] + (self.lines[chosen] + 0.5) * spacings[polygons]
        return (self.starts[chosen] + self.lengths[chosen] / 2 + 1j * heights) * directions[polygons]

    @staticmethod
    def of(edges: RingEdges, directions: Points, count: int) -> Strands:
        """`count` evenly spaced lines across each polygon, in its own direction, which has length 1."""
        edge_counts = np.diff(edges.polygon_offsets)
        turned = edges.starts * directions.conj().repeat(edge_counts)
        low, high = (edges.by_polygon(extreme, turned.imag) for extreme in (np.minimum, np.maximum))
        spacings = np.maximum(high - low, 1) / count
        # Line k lies at level k. An edge has its lower end but not its upper one, so crossings come in pairs.
        levels = (turned.imag - low.repeat(edge_counts)) / spacings.repeat(edge_counts) - 0.5
        above = np.ceil(levels).astype(np.int32)
        next_above = cyclic_next_values(above, edges.ring_offsets)
        crossed = np.flatnonzero(above != next_above)
        above, next_above, following = above[crossed], next_above[crossed], edges.following[crossed]
        sizes, begins, level = np.abs(next_above - above), turned.real[crossed], levels[crossed]
        lines = ranges(np.minimum(above, next_above), sizes)
        slopes = (turned.real[following] - begins) / (levels[following] - level)
        places = begins.repeat(sizes) + (lines - level.repeat(sizes)) * slopes.repeat(sizes)
        edge = crossed.repeat(sizes)
        # One sort of whole numbers is far quicker than one for each key.
        keys = (edges.polygons[crossed] * count).repeat(sizes) + lines << 32
        keys |= (places - places.min(initial=0)).astype(np.int64)
        first, last = np.argsort(keys, kind="stable").reshape(-1, 2).T
        first_edges, starts = edge[first], places[first]
        frames = directions, low, spacings
        return Strands(
            edges.polygons[first_edges],
            lines[first],
            first_edges,
            edge[last],
            places[last] - starts,
            starts,
            frames,
        )


def inner_points(edges: RingEdges) -> Points:
    """For each polygon, a point well inside it: the middle of a long strand, by preference a central one."""
    strands = Strands.of(edges, np.ones(len(edges.outers), complex), 3)
    best = first_greatest(strands.polygons, strands.lengths * np.where(strands.lines == 1, 4, 1))
    points = edges.starts[edges.polygon_offsets[:-1]]
    points[strands.polygons[best]] = strands.middles(best)
    return points
