"""What can be seen from a point through the material. This is the twin of stages/search/sight.wgsl."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, first_greatest
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting, nearby_order
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, EdgeList, Points, as_pairs, extents_of, map_layers
from gpu_pipeline.geometry.proximity import edges_near
from gpu_pipeline.geometry.rings import Rings

_SECTORS = 32
# A look costs as much as the search of so many points.
_POINTS_PER_LOOK = 16


class Looks(NamedTuple):
    """Each goes from its origin to its eye, and looks from there. Points are whole steps."""

    layers: Indices
    origins: Points
    eyes: Points
    aheads: Points
    """The side that each looks to, or zero for all round."""

    def picked(self, chosen: Indices | Flags | slice) -> Looks:
        return Looks(self.layers[chosen], self.origins[chosen], self.eyes[chosen], self.aheads[chosen])


def sightings(region: Rings, target: Rings, looks: Looks, farthest: int, checkpoint: Checkpoint) -> Flags:
    """Which looks reach their eye and see some of the target nearby, with no edge of the region between."""
    order, found = nearby_order(looks.layers, as_pairs(looks.eyes)), np.zeros(len(looks.layers), bool)
    offsets = np.searchsorted(looks.layers[order], np.arange(region.layer_count + 1))

    def find(layers: range) -> None:
        some = looks.picked(own := order[offsets[layers.start] : offsets[layers.stop]])
        around = extents_of(some.layers, some.origins, some.eyes, farthest)
        outline, edges = (edges_near(rings, around, checkpoint) for rings in (region, target))
        reached = some.origins == some.eyes
        moved = some.picked(~reached)
        reached[~reached] = _in_sight(outline, moved.layers, moved.origins, moved.eyes, checkpoint)
        found[own[reached]] = _sees(outline, edges, some.picked(reached), farthest, checkpoint)

    map_layers(find, offsets * _POINTS_PER_LOOK, cropped=[region, target])
    return found


def _sees(outline: EdgeList, target: EdgeList, looks: Looks, farthest: int, checkpoint: Checkpoint) -> Flags:
    layers, _, eyes, aheads = looks
    found = [(np.empty(0, np.int64), np.empty(0, complex))]
    for eye, edge in meeting(extents_of(layers, eyes, eyes, farthest), target.extents(), checkpoint):
        ways = target.ways_to(edge, eyes[eye])
        ways = np.floor(ways.view(float) + 0.5).view(complex)
        is_near = (np.abs(ways) < farthest) & ((aheads[eye] == 0) | ((aheads[eye].conj() * ways).real > 0))
        found.append(_nearest_in_sectors(eye[is_near], ways[is_near]))
    eye, ways = _nearest_in_sectors(*map(np.concatenate, zip(*found, strict=True)))
    is_seen = np.zeros(len(eyes), bool)
    # The nearest point of all is nearly always in sight, which spares the test of the others.
    for lines in (first_greatest(eye, -np.abs(ways)), np.arange(len(eye))):
        lines = lines[~is_seen[eye[lines]]]
        own, starts = eye[lines], eyes[eye[lines]]
        clear = _in_sight(outline, layers[own], starts, starts + ways[lines], checkpoint, spares_near=True)
        is_seen[own[clear]] = True
    return is_seen


def _nearest_in_sectors(eye: Indices, ways: Points) -> tuple[Indices, Points]:
    """By eye. A fine outline offers hundreds of points, and the nearest in each direction will do."""
    # How far round a square each way points, at 2 to a side, from the corner (1, -1).
    x, y = as_pairs(ways).T / np.maximum(np.abs(ways.real), np.abs(ways.imag)).clip(1)
    around = np.where(x + y >= 0, 2 + y - x, 6 + x - y)
    sectors = eye * _SECTORS + (around * _SECTORS / 8).astype(np.int64) % _SECTORS
    order = np.argsort(sectors, kind="stable")
    nearest = order[first_greatest(sectors[order], -np.abs(ways[order]))]
    return eye[nearest], ways[nearest]


def _in_sight(
    outline: EdgeList,
    layers: Indices,
    starts: Points,
    ends: Points,
    checkpoint: Checkpoint,
    spares_near: bool = False,
) -> Flags:
    """Whether each segment crosses no edge of its layer.

    An eye may lie on the outline. With `spares_near`, nothing within a hairline of it blocks its view.
    """
    clear = np.ones(len(starts), bool)
    for line, edge in meeting(extents_of(layers, starts, ends), outline.extents(), checkpoint):
        a, b, c, d = starts[line], ends[line], outline.starts[edge], outline.ends[edge]
        crosses = (_is_left(a, b, c) != _is_left(a, b, d)) & (_is_left(c, d, a) != _is_left(c, d, b))
        line, edge = line[crosses], edge[crosses]
        clear[line[~(outline.are_near(edge, starts[line], HAIRLINE_STEPS) & spares_near)]] = False
    return clear


def _is_left(start: Points, end: Points, point: Points) -> Flags:
    return ((end - start).conj() * (point - start)).imag > 0
