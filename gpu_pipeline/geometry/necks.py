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

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices
from gpu_pipeline.geometry.box_tree import Checkpoint, Extents, meeting
from gpu_pipeline.geometry.edges import (
    HAIRLINE_STEPS,
    EdgeList,
    Points,
    RingEdges,
    as_pairs,
    extents_of,
    map_layers,
    rings_in,
)
from gpu_pipeline.geometry.proximity import edges_near, in_sight, sees
from gpu_pipeline.geometry.rings import Rings

# A chord may lean by this sine, so that those between parallel sides are found at every rotation.
_LEAN = 0.05
# The lengths below are shares of the limit. Growing reaches 1.42 of it, so a neck whose core lies further
# off is never covered, and needs no patch.
_FARTHEST_CORE = 2
# A patch is longer than half the limit, so that it is never taken for the tip of a corner.
_PATCH_LENGTH, _PATCH_OVERLAP = 0.6, 0.05
# The walls of a slot hide the core from its chords, so it is also looked for from further along.
_STEPS_AHEAD = 0, 0.1, 0.5, 1
# Boxes are whole numbers, so directions are scaled by this.
_UNIT = 1000
# The normals of a corner that turns by less than 30° bulge by under 0.04 from the box around its outer two.
_GENTLE_COSINE, _NORMAL_MARGIN = 0.866, 0.04 + _LEAN


def neck_patches(region: Rings, core: Rings, limit: float, checkpoint: Checkpoint) -> Rings:
    """A rectangle across each neck narrower than the limit, which is in grid steps. They may overlap."""

    def find(layers: range) -> tuple[Indices, Points]:
        levels, middles, chords = _chords(RingEdges.of(region, rings_in(region, layers)), limit, checkpoint)
        if len(levels):
            around = extents_of(levels, middles, middles, (_FARTHEST_CORE + max(_STEPS_AHEAD)) * limit)
            edges, core_edges = (edges_near(rings, around, checkpoint) for rings in (region, core))
            is_neck = _joins_cores(edges, core_edges, levels, middles, chords, limit, checkpoint)
            levels, middles, chords = levels[is_neck], middles[is_neck], chords[is_neck]
        across = chords / np.abs(chords)
        sideways = np.outer(chords / 2 + across * limit * _PATCH_OVERLAP, [-1, 1, 1, -1])
        lengthways = np.outer(0.5j * across * limit * _PATCH_LENGTH, [-1, -1, 1, 1])
        return levels, middles[:, None] + sideways + lengthways

    layers, corners = map(np.concatenate, zip(*map_layers(find, region), strict=True))
    order = np.argsort(layers, kind="stable")
    return Rings(
        np.rint(as_pairs(corners[order].ravel())).astype(np.int32),
        4 * np.arange(len(layers) + 1),
        np.searchsorted(layers[order], np.arange(region.layer_count + 1)),
    )


def _chords(edges: RingEdges, limit: float, checkpoint: Checkpoint) -> tuple[Indices, Points, Points]:
    """The layer, middle and vector of each line through material that moving neither end would shorten.

    One end is then a concave corner, and the other is one too or meets an edge squarely.
    """
    leaving = edges.along / edges.lengths
    arriving = np.empty_like(leaving)
    arriving[edges.following] = leaving
    turns = arriving.conj() * leaving
    is_concave = turns.imag < 0
    corners = np.flatnonzero(is_concave)

    def leads_inward(corner: Indices, way: Points) -> Flags:
        before, after = arriving[corner].conj() * way, leaving[corner].conj() * way
        slack, inward = _LEAN * np.abs(way), before.imag + after.imag + before.real - after.real
        return is_concave[corner] & (before.real >= -slack) & (after.real <= slack) & (inward > 0)

    # With normals as two more dimensions, a corner is never compared with its neighbours on a smooth outline.
    normals = _normal_extents(
        np.where(is_concave, arriving, leaving), leaving, is_concave & (turns.real < _GENTLE_COSINE)
    )
    points = edges.starts[corners]
    around = extents_of(edges.layers[corners], points, points, limit)
    facing = [(-high[corners], -low[corners]) for low, high in normals]
    found_corners, found_ways = [corners[:0]], [points[:0]]
    for number, edge in meeting([*around, *facing], [*edges.extents(), *normals], checkpoint):
        corner = corners[number]
        ways = edges.ways_to(edge, edges.starts[corner])
        widths, back = np.abs(ways), leaving[edge].conj() * -ways
        is_square = (back.imag > 0) & (np.abs(back.real) <= _LEAN * widths)
        is_corner = edges.starts[corner] + ways == edges.starts[edge]
        is_chord = leads_inward(corner, ways) & (is_square | is_corner & leads_inward(edge, -ways))
        is_chord &= (widths > HAIRLINE_STEPS) & (widths < limit)
        found_corners.append(corner[is_chord])
        found_ways.append(ways[is_chord])
    corner, ways = np.concatenate(found_corners), np.concatenate(found_ways)
    order = np.argsort(corner)
    return edges.layers[corner[order]], (edges.starts[corner] + ways / 2)[order], ways[order]


def _normal_extents(before: Points, after: Points, is_sharp: Flags) -> Extents:
    """Boxes around the directions from `before` to `after`. They stand in for the normals."""
    margins = np.where(is_sharp, 2, _NORMAL_MARGIN)
    sides = (before.real, after.real), (before.imag, after.imag)
    return [(_UNIT * (np.minimum(a, b) - margins), _UNIT * (np.maximum(a, b) + margins)) for a, b in sides]


def _joins_cores(
    edges: EdgeList,
    core: EdgeList,
    layers: Indices,
    middles: Points,
    chords: Points,
    limit: float,
    checkpoint: Checkpoint,
) -> Flags:
    """Whether some of the core can be seen on each side of a chord, from its middle or a little ahead."""
    layers, middles = np.repeat(layers, 2), np.repeat(middles, 2)
    ahead, is_seen = np.outer(chords / np.abs(chords), [1j, -1j]).ravel(), np.zeros(len(layers), bool)
    for step in _STEPS_AHEAD:
        sides = np.flatnonzero(~is_seen)
        eyes = middles[sides] + ahead[sides] * step * limit
        reached = in_sight(edges, layers[sides], middles[sides], eyes, checkpoint)
        sides, eyes = sides[reached], eyes[reached]
        is_seen[sides] = sees(
            edges, core, layers[sides], eyes, _FARTHEST_CORE * limit, checkpoint, ahead[sides]
        )
    return is_seen[::2] & is_seen[1::2]
