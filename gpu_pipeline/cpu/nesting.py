"""Nesting by bracket matching along probe lines. The twin of stages/nesting."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, cyclic_next, offsets_of, owners_of, ranges, split_by_weight
from gpu_pipeline.geometry.ring_tree import Probes, RingTree
from gpu_pipeline.geometry.rings import Rings

_CROSSINGS_AT_ONCE = 1 << 20


def nest_rings(rings: Rings) -> RingTree:
    tree = RingTree.flat(rings.boxes, rings.doubled_areas)
    probes = Probes.of(rings, tree)
    if len(probes.heights):
        _ProbedEdges(rings, probes).match(tree)
    return tree


class _ProbedEdges:
    """The edges that cross a probe line, each from its lower end."""

    def __init__(self, rings: Rings, probes: Probes) -> None:
        self._probes = probes
        ring_numbers, following = owners_of(rings.ring_offsets), cyclic_next(rings.ring_offsets)
        line_keys = (owners_of(probes.layer_offsets) << 32) + probes.heights
        lines_below = np.searchsorted(line_keys, (rings.ring_layers[ring_numbers] << 32) + rings.points[:, 1])
        starts = np.flatnonzero(lines_below != lines_below[following])
        ends = following[starts]
        self._falls = lines_below[ends] < lines_below[starts]
        lower, upper = np.where(self._falls, ends, starts), np.where(self._falls, starts, ends)
        self._rings, self._firsts, self._stops = ring_numbers[starts], lines_below[lower], lines_below[upper]
        self._lower = rings.points[lower].astype(np.int64)
        self._along = rings.points[upper] - self._lower

    def match(self, tree: RingTree) -> None:
        size = len(self._probes.heights) + 1
        changes = np.bincount(self._firsts, minlength=size) - np.bincount(self._stops, minlength=size)
        for lines in split_by_weight(offsets_of(np.cumsum(changes)[:-1]), _CROSSINGS_AT_ONCE, size):
            edges, crossing_lines = self._ordered_crossings(lines)
            rings = self._rings[edges]
            opens = self._falls[edges] == (tree.doubled_areas[rings] > 0)
            depths = np.cumsum(np.where(opens, 1, -1)) - 1
            own = np.flatnonzero(self._probes.of_rings[rings] == crossing_lines)
            probed, first_own = np.unique(rings[own], return_index=True)
            at = own[first_own]
            # The parent is the last bracket opened one level up.
            openings = np.sort((depths << 32 | np.arange(len(edges)))[opens])
            found = openings[np.searchsorted(openings, ((depths[at] - 1) << 32) + at) - 1] & 0xFFFFFFFF
            tree.parents[probed], tree.depths[probed] = np.where(depths[at] > 0, rings[found], -1), depths[at]

    def _ordered_crossings(self, lines: range) -> tuple[Indices, Indices]:
        firsts = np.maximum(self._firsts, lines.start)
        sizes = np.maximum(np.minimum(self._stops, lines.stop) - firsts, 0)
        edges, crossing_lines = np.repeat(np.arange(len(sizes)), sizes), ranges(firsts, sizes)
        (x, y), (run, rise) = self._lower[edges].T, self._along[edges].T
        position = _digits(x * rise + run * (self._probes.heights[crossing_lines] - y), rise)
        order = np.lexsort([*_digits(run, rise)[::-1], *position[::-1], crossing_lines])
        return edges[order], crossing_lines[order]


def _digits(numerators: Indices, denominators: Indices) -> list[Indices]:
    """The whole part and 62 bits more, which order any fractions with 30-bit denominators exactly."""
    whole, rest = np.divmod(numerators, denominators)
    high, rest = np.divmod(rest << 31, denominators)
    return [whole, high << 31 | (rest << 31) // denominators]
