"""Chooses a short hole for each lowest piece of a trap or cup. docs/traps.md has the rules."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, first_greatest
from gpu_pipeline.geometry.bores import Bore, Vectors
from gpu_pipeline.geometry.edges import Edges, Flags, Points, as_pairs
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.operations.sounding import PLATE, Sounder
from gpu_pipeline.operations.void_sweeps import OUTSIDE, Groups

_LEVEL_WAYS, _SLANTED_WAYS, _STEPS_PER_PASS = 24, 8, 16
# A hole into another void drains by way of that one, so it must be much shorter to be worth it.
_INNER_COST = 2
# Among holes of one length, this prefers the middle of a wall to its corners.
_DISTANCE_COST = 0.01
# A direction that the sides of a model are unlikely to have.
_ASKEW = np.exp(1j)


@dataclass(frozen=True, eq=False)
class _Ways:
    """Lines that may become the axis of a hole. Each starts in a piece, at the height of its cut."""

    pieces: Indices
    origins: Vectors
    directions: Vectors
    distances: Vectors
    """From the middle of the piece."""

    @property
    def is_level(self) -> Flags:
        return self.directions[:, 2] == 0


def middles_of(sounder: Sounder, pieces: Indices) -> Vectors:
    """A point well inside each."""
    voids, points = sounder.voids, np.zeros(len(sounder.voids.piece_of), complex)
    if len(pieces):
        edges = Edges.of(voids.outlines, np.flatnonzero(np.isin(voids.piece_of, pieces)), voids.piece_of)
        points[edges.outers] = inner_points(edges)
    return np.c_[sounder.grid.to_mm(as_pairs(points[pieces])), sounder.z[voids.outlines.ring_layers[pieces]]]


def choose_holes(
    sounder: Sounder, floors: Indices, wanted: Flags, radius: float, failed: Sequence[Bore]
) -> list[tuple[int, Bore]]:
    """Each with its piece. `floors` are the pieces with none below them, of all the `wanted` voids.

    Every other wanted piece is vented once these are, so a hole may end in it.
    """
    ways = _ways_out(sounder, floors, radius)
    lengths, targets = _march(sounder, ways, sounder.voids.is_sealed & ~wanted, radius)
    for bore in failed:
        lengths[_is_like(ways, bore)] = np.inf
    costs = lengths * np.where(targets == OUTSIDE, 1, _INNER_COST) + _DISTANCE_COST * ways.distances
    exits = ways.origins + ways.directions * np.where(np.isfinite(lengths), lengths, 0)[:, None]

    # A hole that falls has its lowest point at its exit, which must be in the open.
    best_level = np.full(len(wanted), np.inf)
    np.minimum.at(best_level, ways.pieces[ways.is_level], costs[ways.is_level])
    falling = np.flatnonzero(~ways.is_level & (costs < best_level[ways.pieces]))
    exits[falling], is_open = sounder.cleared(exits[falling], ways.directions[falling], radius)
    usable = ways.is_level & np.isfinite(costs)
    usable[falling[is_open]] = True

    # Floors of one layer must not just drain into each other, so the holes are a spanning tree of least cost.
    targets = np.where(ways.is_level & np.isin(targets, floors), targets, OUTSIDE)
    chosen = _spanning_tree(
        ways.pieces, targets, np.flatnonzero(usable)[np.argsort(costs[usable].round(4), kind="stable")]
    )

    directions, is_level = ways.directions[chosen], ways.is_level[chosen]
    inner, outer = ways.origins[chosen], exits[chosen]
    layers = sounder.voids.outlines.ring_layers[ways.pieces[chosen[is_level]]]
    inner[is_level, 2] = outer[is_level, 2] = _level_heights(sounder.z, layers, radius)
    outer[is_level] = sounder.cleared(outer[is_level], directions[is_level], radius)[0]
    # A little further, so that no face lies in the plane of a cut.
    margins = directions * 4 * sounder.grid.resolution
    inner = sounder.cleared(inner, -directions, radius)[0] - margins
    pieces = ways.pieces[chosen].tolist()
    return [
        (piece, Bore(end, start, radius))
        for piece, end, start in zip(pieces, outer + margins, inner, strict=True)
    ]


def _ways_out(sounder: Sounder, floors: Indices, radius: float) -> _Ways:
    """Level and slanting ones square to the outline, at even distances along it, and one straight down."""
    edges = Edges.of(sounder.voids.outlines, floors)
    floors, (on_wall, along) = edges.outers, _around(edges, radius / sounder.grid.resolution)
    # The material is on the left of every edge.
    level = np.pad(as_pairs(along * 1j), ((0, 0), (0, 0), (0, 1)))
    middles = middles_of(sounder, floors)[:, None]
    origins = np.dstack(
        [sounder.grid.to_mm(as_pairs(on_wall)), np.broadcast_to(middles[..., 2], on_wall.shape)]
    )
    some, down = slice(None, None, _LEVEL_WAYS // _SLANTED_WAYS), np.array([0.0, 0.0, -1.0])
    origins = np.hstack([origins - level * radius / 4, origins[:, some], middles])
    directions = np.hstack(
        [level, (level[:, some] + down) / math.sqrt(2), np.broadcast_to(down, middles.shape)]
    )
    distances = np.linalg.norm(origins - middles, axis=2).ravel()
    return _Ways(
        np.repeat(floors, origins.shape[1]), origins.reshape(-1, 3), directions.reshape(-1, 3), distances
    )


def _around(edges: Edges, reach: float) -> tuple[Points, Points]:
    """Evenly spaced points on each ring, and its direction there, smoothed over `reach` to either side."""
    travelled = np.append(0, np.cumsum(edges.lengths))
    starts = travelled[edges.piece_offsets[:-1], None]
    lengths = edges.by_piece(np.add, edges.lengths)[:, None]

    def at(distances: Vectors) -> Points:
        places = starts + distances % lengths
        edge = np.minimum(np.searchsorted(travelled, places, "right"), edges.piece_offsets[1:, None]) - 1
        return edges.starts[edge] + edges.along[edge] / edges.lengths[edge] * (places - travelled[edge])

    # Engines begin a ring at different corners, and should still choose the same hole.
    corners = first_greatest(edges.pieces, (edges.starts * _ASKEW).real)
    distances = travelled[corners, None] - starts + lengths * np.arange(_LEVEL_WAYS) / _LEVEL_WAYS
    reaches = np.minimum(reach, lengths / _LEVEL_WAYS)
    return at(distances), np.exp(1j * np.angle(at(distances + reaches) - at(distances - reaches)))


def _march(sounder: Sounder, ways: _Ways, stays_sealed: Flags, radius: float) -> tuple[Vectors, Indices]:
    """How far each way goes to another piece that will be vented, and that piece. The plate is no exit."""
    lengths, targets = np.full(len(ways.pieces), np.inf), np.full(len(ways.pieces), OUTSIDE)
    going, travelled, step = np.arange(len(lengths)), 0.0, radius / 4
    is_shut = np.append(stays_sealed, False)
    while len(going):
        steps = travelled + step * np.arange(1, _STEPS_PER_PASS + 1)
        found = sounder.at(ways.origins[going, None] + ways.directions[going, None] * steps[:, None])
        is_exit = (found >= OUTSIDE) & (found != ways.pieces[going, None]) & ~is_shut[found.clip(OUTSIDE)]
        # Only level ways are kept from draining two floors into each other, so the others must go lower.
        is_exit &= ways.is_level[going, None] | _is_below(sounder, ways, going, steps)
        first, ends = is_exit.argmax(axis=1), is_exit.any(axis=1)
        lengths[going[ends]], targets[going[ends]] = steps[first[ends]], found[ends, first[ends]]
        going, travelled, step = going[~ends & (found[:, -1] != PLATE)], steps[-1], 2 * step
    return lengths, targets


def _is_below(sounder: Sounder, ways: _Ways, chosen: Indices, steps: Vectors) -> Flags:
    bottoms = sounder.boundaries[sounder.voids.outlines.ring_layers[ways.pieces[chosen]]]
    return ways.origins[chosen, 2:] + ways.directions[chosen, 2:] * steps < bottoms[:, None]


def _is_like(ways: _Ways, bore: Bore) -> Flags:
    axis = bore.outer_end - bore.inner_end
    axis /= np.linalg.norm(axis)
    is_near = np.linalg.norm(np.cross(ways.origins - bore.inner_end, axis), axis=1) < 2 * bore.radius
    is_within = (
        (ways.origins >= bore.box[0] - bore.radius) & (ways.origins <= bore.box[1] + bore.radius)
    ).all(1)
    return is_near & is_within & (ways.directions @ axis > 0.8)


def _spanning_tree(pieces: Indices, targets: Indices, by_cost: Indices) -> Indices:
    groups, chosen = Groups(), []
    for way, piece, target in zip(
        by_cost.tolist(), pieces[by_cost].tolist(), targets[by_cost].tolist(), strict=True
    ):
        one, other = sorted((groups.root(piece), groups.root(target)))
        if one != other:
            groups.join(one, other)
            chosen.append(way)
    return np.array(chosen, np.int64)


def _level_heights(z: Vectors, layers: Indices, radius: float) -> Vectors:
    """As low as a level hole can lie without cutting the layer below, where it would leave a blind trench."""
    below = z[layers - 1] + (z[layers] - z[layers - 1]) / 100
    # On the plate there is no such layer, and a wide mouth survives the long exposure of the first ones.
    return np.where(layers == 0, z[0] + radius / 2, np.maximum(z[layers], below + radius))
