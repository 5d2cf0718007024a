"""Hatches polygons with parallel lines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, first_greatest, ranges
from gpu_pipeline.geometry.edges import Points, RingEdges


@dataclass(frozen=True, eq=False)
class Strands:
    """The parts of the lines that lie inside their polygon, polygon by polygon."""

    polygons: Indices
    lines: Indices
    """The number of each strand's line within its polygon."""
    first_edges: Indices
    last_edges: Indices
    middles: Points
    lengths: NDArray[np.float64]

    @staticmethod
    def of(edges: RingEdges, directions: Points, count: int) -> Strands:
        """`count` evenly spaced lines across each polygon, in its own direction, which has length 1."""
        turned = edges.starts * directions.conj()[edges.polygons]
        low, high = (edges.by_polygon(extreme, turned.imag) for extreme in (np.minimum, np.maximum))
        spacings = np.maximum(high - low, 1) / count
        # Line k lies at level k. An edge has its lower end but not its upper one, so crossings come in pairs.
        levels = (turned.imag - low[edges.polygons]) / spacings[edges.polygons] - 0.5
        above = np.ceil(levels).astype(np.int64)
        sizes = np.abs(above[edges.following] - above)
        lines = ranges(np.minimum(above, above[edges.following]), sizes)
        edge = np.repeat(np.arange(len(sizes)), sizes)
        following, polygons = edges.following[edge], edges.polygons[edge]
        shares = (lines - levels[edge]) / (levels[following] - levels[edge])
        places = turned[edge] + shares * (turned[following] - turned[edge])
        # One sort of whole numbers is far quicker than one for each key.
        along = (places.real - places.real.min(initial=0)).astype(np.int64)
        order = np.argsort((polygons * count + lines) << 32 | along, kind="stable")
        first, last = order[::2], order[1::2]
        middles = (places[first] + places[last]) / 2 * directions[polygons[first]]
        lengths = (places[last] - places[first]).real
        return Strands(polygons[first], lines[first], edge[first], edge[last], middles, lengths)


def inner_points(edges: RingEdges) -> Points:
    """For each polygon, a point well inside it: the middle of a long strand, by preference a central one."""
    strands = Strands.of(edges, np.ones(len(edges.outers), complex), 3)
    best = first_greatest(strands.polygons, strands.lengths * np.where(strands.lines == 1, 4, 1))
    points = edges.starts[edges.polygon_offsets[:-1]]
    points[strands.polygons[best]] = strands.middles[best]
    return points
