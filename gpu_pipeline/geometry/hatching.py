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
        next_above = above[edges.following]
        crossed = np.flatnonzero(above != next_above)
        sizes, following = np.abs(next_above - above)[crossed], edges.following[crossed]
        lines, own = (
            ranges(np.minimum(above, next_above)[crossed], sizes),
            np.repeat(np.arange(len(sizes)), sizes),
        )
        slopes = (turned.real[following] - turned.real[crossed]) / (levels[following] - levels[crossed])
        places = turned.real[crossed][own] + (lines - levels[crossed][own]) * slopes[own]
        edge, polygons = crossed[own], edges.polygons[crossed][own]
        # One sort of whole numbers is far quicker than one for each key.
        along = (places - places.min(initial=0)).astype(np.int64)
        order = np.argsort((polygons * count + lines) << 32 | along, kind="stable")
        first, last = order[::2], order[1::2]
        polygons, lines, starts, ends = polygons[first], lines[first], places[first], places[last]
        heights = low[polygons] + (lines + 0.5) * spacings[polygons]
        middles = ((starts + ends) / 2 + 1j * heights) * directions[polygons]
        return Strands(polygons, lines, edge[first], edge[last], middles, ends - starts)


def inner_points(edges: RingEdges) -> Points:
    """For each polygon, a point well inside it: the middle of a long strand, by preference a central one."""
    strands = Strands.of(edges, np.ones(len(edges.outers), complex), 3)
    best = first_greatest(strands.polygons, strands.lengths * np.where(strands.lines == 1, 4, 1))
    points = edges.starts[edges.polygon_offsets[:-1]]
    points[strands.polygons[best]] = strands.middles[best]
    return points
