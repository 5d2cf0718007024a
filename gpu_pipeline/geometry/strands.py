"""Hatches pieces with parallel lines, to find a point inside each, or how it could be bridged."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, first_greatest, ranges
from gpu_pipeline.geometry.contacts import Contacts
from gpu_pipeline.geometry.edges import Edges, Flags, Points

_LINES = 32
# Supports are opposite if they face directions this far apart. The two walls of a corner, at 90°, are not.
_OPPOSITE = math.radians(100)
_LEAST_BRIDGED_SHARE = 2 / 3
_PIECES_AT_ONCE = 1 << 11


@dataclass(frozen=True, eq=False)
class _Strands:
    """The parts of the lines that lie inside their piece, piece by piece."""

    pieces: Indices
    lines: Indices
    """Counted within the piece."""
    first_edges: Indices
    last_edges: Indices
    middles: Points
    lengths: NDArray[np.float64]

    @staticmethod
    def of(edges: Edges, directions: Points, count: int) -> _Strands:
        """`count` evenly spaced lines across each piece, in its own direction, which has length 1."""
        turned = edges.starts * directions.conj()[edges.pieces]
        low, high = (edges.by_piece(extreme, turned.imag) for extreme in (np.minimum, np.maximum))
        spacings = np.maximum(high - low, 1) / count
        # Line k lies at level k. An edge has its lower end but not its upper one, so crossings come in pairs.
        levels = (turned.imag - low[edges.pieces]) / spacings[edges.pieces] - 0.5
        above = np.ceil(levels).astype(np.int64)
        sizes = np.abs(above[edges.following] - above)
        lines = ranges(np.minimum(above, above[edges.following]), sizes)
        edge = np.repeat(np.arange(len(sizes)), sizes)
        following, pieces = edges.following[edge], edges.pieces[edge]
        shares = (lines - levels[edge]) / (levels[following] - levels[edge])
        places = turned[edge] + shares * (turned[following] - turned[edge])
        order = np.argsort(pieces * count + lines + 1j * places.real)
        first, last = order[::2], order[1::2]
        middles = (places[first] + places[last]) / 2 * directions[pieces[first]]
        lengths = (places[last] - places[first]).real
        return _Strands(pieces[first], lines[first], edge[first], edge[last], middles, lengths)


def inner_points(edges: Edges) -> Points:
    """For each piece, a point well inside it: the middle of a long strand, by preference a central one."""
    strands = _Strands.of(edges, np.ones(len(edges.outers), complex), 3)
    best = first_greatest(strands.pieces, strands.lengths * np.where(strands.lines == 1, 4, 1))
    points = edges.starts[edges.piece_offsets[:-1]]
    points[strands.pieces[best]] = strands.middles[best]
    return points


def bridge_spans(contacts: Contacts) -> NDArray[np.float64]:
    """For each piece, the longest strand of the best way to bridge it, or NaN if there is none.

    A way is a direction in which most of the piece lies on strands that end on opposite held edges.
    """
    spans = np.full(len(contacts.counts), np.nan)
    # A single contact faces itself only if it curls around the piece.
    hopeful = np.flatnonzero((contacts.counts > 1) | (contacts.curls >= _OPPOSITE))
    for start in range(0, len(hopeful), _PIECES_AT_ONCE):
        chosen = np.zeros(len(spans), bool)
        chosen[hopeful[start : start + _PIECES_AT_ONCE]] = True
        own = chosen[contacts.edges.pieces]
        edges, held, free = contacts.edges.of_pieces(chosen), contacts.held[own], contacts.free[own]
        ways = [_spans(edges, free, directions) for directions in _directions(edges, held, free)]
        spans[chosen] = np.fmin.reduce(ways)
    return spans


def _directions(edges: Edges, held: Flags, free: Flags) -> list[Points]:
    """Across the held edges and along the free ones. They turn with the piece, as x and y would not."""
    found = []
    for chosen, turn in ((held, 1j), (free, 1)):
        longest = edges.along[first_greatest(edges.pieces, edges.lengths * chosen)]
        # Squaring doubles the angles, so that edges which run opposite ways add up.
        mean = np.sqrt(edges.by_piece(np.add, edges.along**2 / edges.lengths * chosen))
        found += [turn * np.exp(1j * np.angle(direction)) for direction in (longest, mean)]
    return found


def _spans(edges: Edges, free: Flags, directions: Points) -> NDArray[np.float64]:
    strands, count = _Strands.of(edges, directions, _LINES), len(directions)
    first, last = strands.first_edges, strands.last_edges
    is_opposite = np.abs(np.angle(edges.along[first] / edges.along[last])) >= _OPPOSITE
    is_enclosed = ~edges.by_piece(np.logical_or, free)[strands.pieces]
    is_held = ~free[first] & ~free[last]
    bridged = np.bincount(strands.pieces, strands.lengths * (is_held & (is_opposite | is_enclosed)), count)
    whole = np.bincount(strands.pieces, strands.lengths, count)
    longest = np.zeros(count)
    np.maximum.at(longest, strands.pieces, strands.lengths * is_held)
    return np.where(bridged > _LEAST_BRIDGED_SHARE * whole, longest, np.nan)
