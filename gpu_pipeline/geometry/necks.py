r"""Necks: the places where two thick parts of a layer are joined by a short, narrow one.

Shrinking and growing cannot find them. The discs that fit on either side overlap across a short neck, and so
cover all of it. A neck is found by its chord, the shortest line across it:

    \       /
     \  ●  /      ● the nearest points of the core, which is what survives shrinking
      \   /
       ├─┤        the chord
      /   \
     /  ●  \

The foot of a small bump has such a chord too, but no core to be seen on the bump's side of it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices
from gpu_pipeline.geometry.box_tree import Checkpoint, Extents, meeting
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, EdgeList, Points, as_pairs, as_points, extents_of
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.sight import Looks

# A chord may lean by this sine, so that those between parallel sides are found at every rotation.
_LEAN = 0.05
# The lengths below are shares of the limit. Growing reaches 1.42 of it, so a neck whose core lies further
# off is never covered, and needs no patch.
_FARTHEST_CORE = 2
# A patch is longer than half the limit, so that it is never taken for the tip of a corner.
_PATCH_LENGTH, _PATCH_OVERLAP = 0.6, 0.05
# The walls of a slot hide the core from its chords, so it is also looked for from further along.
_STEPS_AHEAD = (0,), (0.1, 0.5, 1)
# Boxes and looks are whole numbers, so directions are scaled by this.
_UNIT = 1000
# The normals of a corner that turns by less than 30° bulge by under 0.04 from the box around its outer two.
_GENTLE_COSINE, _NORMAL_MARGIN = 0.866, 0.04 + _LEAN


Chords = tuple[Indices, Points, Points]
"""The layer, middle and vector of each."""


def neck_patches(
    chords: Chords, limit: float, layer_count: int, sees_core: Callable[[Looks, float], Flags]
) -> Rings:
    """A rectangle across each chord that is a neck's. They may overlap. The limit is in grid steps."""
    is_neck = _joins_cores(chords, limit, sees_core)
    layers, middles, ways = (one[is_neck] for one in chords)
    across = ways / np.abs(ways)
    sideways = np.outer(ways / 2 + across * limit * _PATCH_OVERLAP, [-1, 1, 1, -1])
    lengthways = np.outer(0.5j * across * limit * _PATCH_LENGTH, [-1, -1, 1, 1])
    order = np.argsort(layers, kind="stable")
    corners = (middles[:, None] + sideways + lengthways)[order]
    return Rings(
        np.rint(as_pairs(corners.ravel())).astype(np.int32),
        4 * np.arange(len(layers) + 1),
        np.searchsorted(layers[order], np.arange(layer_count + 1)),
    )


@dataclass(frozen=True, eq=False)
class Corners:
    """The corner at the start of each edge, with the directions of its two edges."""

    numbers: Indices
    edges: EdgeList
    arriving: Points
    leaving: Points
    is_concave: Flags

    @staticmethod
    def at(rings: Rings, numbers: Indices) -> Corners:
        """The corners at these points of the rings."""
        owners = rings.ring_offsets.searchsorted(numbers, "right") - 1
        firsts, sizes = rings.ring_offsets[owners], rings.ring_sizes[owners]
        rows: Indices = firsts + (numbers - firsts + np.array([[-1], [0], [1]])) % sizes
        before, own, after = (as_points(rings.points.take(one, axis=0)) for one in rows)
        sides = [EdgeList(*ends, rings.ring_layers[owners]) for ends in ((before, own), (own, after))]
        arriving, leaving = (one.along / one.lengths for one in sides)
        return Corners(numbers, sides[1], arriving, leaving, (arriving.conj() * leaving).imag < 0)

    def facing(self, limit: float, checkpoint: Checkpoint) -> Iterator[tuple[Indices, Indices]]:
        """Concave corners, each with an edge that a chord might end on. The twin of stages/search/chords."""
        edges, arriving, leaving, is_concave = self.edges, self.arriving, self.leaving, self.is_concave
        # With normals as two more dimensions, no corner is compared with its neighbours on a smooth outline.
        is_sharp = is_concave & ((arriving.conj() * leaving).real < _GENTLE_COSINE)
        normals = _normal_extents(np.where(is_concave, arriving, leaving), leaving, is_sharp)
        corners = np.flatnonzero(is_concave)
        around = extents_of(edges.layers[corners], edges.starts[corners], edges.starts[corners], limit)
        facing = [(-high[corners], -low[corners]) for low, high in normals]
        for number, edge in meeting([*around, *facing], [*edges.extents(), *normals], checkpoint):
            yield corners[number], edge

    def chords(self, pairs: Iterable[tuple[Indices, Indices]], limit: float) -> Chords:
        """Of these corners and edges, the lines through material that moving neither end would shorten.

        One end is then a concave corner, and the other is one too or meets an edge squarely.
        """
        edges = self.edges
        found_keys, found_ways = [np.empty(0, np.int64)], [np.empty(0, complex)]
        for corner, edge in pairs:
            ways = edges.ways_to(edge, edges.starts[corner])
            widths, back = np.abs(ways), self.leaving[edge].conj() * -ways
            is_square = (back.imag > 0) & (np.abs(back.real) <= _LEAN * widths)
            is_corner = (edges.starts[corner] + ways == edges.starts[edge]) & self._lead_inward(edge, -ways)
            is_chord = self._lead_inward(corner, ways) & (is_square | is_corner)
            is_chord &= (widths > HAIRLINE_STEPS) & (widths < limit)
            found_keys.append((corner << 32 | edge)[is_chord])
            found_ways.append(ways[is_chord])
        corner, edge = np.divmod(np.concatenate(found_keys), 1 << 32)
        order = np.lexsort((self.numbers[edge], self.numbers[corner]))
        corner, ways = corner[order], np.concatenate(found_ways)[order]
        return edges.layers[corner], edges.starts[corner] + ways / 2, ways

    def _lead_inward(self, corner: Indices, ways: Points) -> Flags:
        before, after = self.arriving[corner].conj() * ways, self.leaving[corner].conj() * ways
        slack, inward = _LEAN * np.abs(ways), before.imag + after.imag + before.real - after.real
        return self.is_concave[corner] & (before.real >= -slack) & (after.real <= slack) & (inward > 0)


def _normal_extents(before: Points, after: Points, is_sharp: Flags) -> Extents:
    """Boxes around the directions from `before` to `after`. They stand in for the normals."""
    margins = np.where(is_sharp, 2, _NORMAL_MARGIN)
    sides = (before.real, after.real), (before.imag, after.imag)
    return [(_UNIT * (np.minimum(a, b) - margins), _UNIT * (np.maximum(a, b) + margins)) for a, b in sides]


def _joins_cores(chords: Chords, limit: float, sees_core: Callable[[Looks, float], Flags]) -> Flags:
    """Whether some of the core can be seen on each side of a chord, from its middle or a little ahead."""
    layers, middles, ways = chords
    ahead, is_seen = np.outer(ways / np.abs(ways), [1j, -1j]).ravel(), np.zeros(2 * len(layers), bool)
    for steps in _STEPS_AHEAD:
        sides = np.flatnonzero(~is_seen)
        sides, moves = np.repeat(sides, len(steps)), np.outer(ahead[sides], steps).ravel() * limit
        own = middles[sides // 2]
        looks = Looks(layers[sides // 2], own.round(), (own + moves).round(), (_UNIT * ahead[sides]).round())
        is_seen[sides[sees_core(looks, _FARTHEST_CORE * limit)]] = True
    return is_seen[::2] & is_seen[1::2]
