"""Slices supports together with their parts, and runs the checks on the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import cached, on_host
from gpu_pipeline.geometry.bitmaps import lattice_crossings
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.geometry.edges import RingEdges, as_pairs
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.struts import Struts, strut_sections
from gpu_pipeline.model.supports import SupportTree
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.islands import unsupported_polygons
from gpu_pipeline.operations.measuring import polygon_areas, shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.printed_islands import core_inset, cores_of, islands_around
from gpu_pipeline.operations.region import Draft, Region
from gpu_pipeline.operations.searching import rings_near
from gpu_pipeline.operations.supporting.site import tree_of
from gpu_pipeline.operations.voids import voids_of
from gpu_pipeline.surface.grouping import components

# A void that struts shut in is plugged if it is no wider than this.
_WIDEST_PLUG = 3.0
# Cores that are within these millimetres in x, y and z of the next are one run.
_RUN_OF_CORES, _MOST_OF_A_RUN = np.array([0.3, 0.3, 1.0]), 3
_ALONG_MM, _SLENDER_MM = 0.5, 0.5


class Spots(NamedTuple):
    """A point in each flagged polygon, at the bottom of its layer, from the lowest up."""

    points: Vectors
    layers: Indices
    areas: Floats

    @staticmethod
    def of(call: Call, parts: Draft, rings: RingSet) -> "Spots":
        if not rings.ring_count:
            return Spots(np.empty((0, 3)), np.empty(0, np.int64), np.empty(0))
        outer_of, grid = outers_of(call, rings), parts.grid
        edges = RingEdges.of(on_host(call, rings), np.arange(rings.ring_count), outer_of)
        areas = polygon_areas(call, grid, rings, outer_of)[edges.outers]
        # Rounding hides the last digits, in which engines differ.
        step = max(1, round(0.004 / grid.resolution))
        points = grid.to_mm((as_pairs(inner_points(edges)) / step).round() * step)
        layers = rings.ring_layers[edges.outers]
        order = np.lexsort((*points.T, -areas.round(3), layers))
        return Spots(np.c_[points, parts.boundaries[layers]][order], layers[order], areas[order])

    @staticmethod
    def joined(parts: Sequence["Spots"]) -> "Spots":
        every = Spots._make(map(np.concatenate, zip(*parts, strict=True)))
        return every.picked(np.argsort(every.layers, kind="stable"))

    @staticmethod
    def along(call: Call, parts: Draft, rings: RingSet) -> "Spots":
        """Spots without area all along the slender polygons, since one tip would not hold those."""
        grid, (boxes, doubled_areas) = parts.grid, shapes_of(call, rings)
        lengths = np.hypot(*(boxes[:, 1] - boxes[:, 0]).T) * grid.resolution
        areas = grid.to_mm2(doubled_areas)
        slender = on_host(
            call, rings.selected((lengths > 2 * _ALONG_MM) & (areas > 0) & (areas < _SLENDER_MM * lengths))
        )
        corner = slender.points.min(axis=0, initial=1 << 30)
        edges, steps = lattice_crossings(slender, corner, max(1, round(_ALONG_MM / grid.resolution)))
        layers = slender.layer_point_offsets.searchsorted(edges, "right") - 1
        points = grid.to_mm((steps * grid.resolution).round(2) / grid.resolution + corner)
        order = np.lexsort((*points.T, layers))
        return Spots(np.c_[points, parts.boundaries[layers]][order], layers[order], np.zeros(len(order)))

    def picked(self, chosen: Flags | Indices) -> "Spots":
        return Spots._make(column[chosen] for column in self)


class Proof:
    """Slices again only the layers in which the supports have changed."""

    def __init__(self, call: Call, parts: Draft) -> None:
        self._call, self._parts = call, parts
        self.whole = parts.region
        self.supports = Region(RingSet.of(Rings.empty(len(parts.z))))
        self._struts: set[tuple[float, ...]] = set()
        self._rafts = Rings.empty(len(parts.z))
        self._unplugged = 0
        """The layers from this one up have been searched for voids since they last changed."""

    def slice(self, trees: Sequence[SupportTree]) -> None:
        call, parts, grid = self._call, self._parts, self._parts.grid
        struts, rafts = np.concatenate([tree.struts for tree in trees]), _rafts(parts, trees)
        rows = set(map(tuple, struts.reshape(-1, 8).tolist()))
        spans = parts.z.searchsorted(np.reshape(list(rows ^ self._struts), (-1, 2, 4))[:, :, 2])
        changed = np.zeros(len(parts.z), bool)
        for start, stop in spans.tolist():
            changed[start:stop] = True
        if not np.array_equal(rafts.points, self._rafts.points):
            changed |= rafts.is_filled | self._rafts.is_filled
        self._struts, self._rafts = rows, rafts
        if not changed.any():
            return
        self._unplugged = max(self._unplugged, int(np.flatnonzero(changed)[-1]) + 1)
        call.expect_more_layers(2 * len(changed))
        loops = (
            RingSet.of(strut_sections(struts, parts.z, grid, changed)),
            RingSet.of(rafts).in_layers(changed),
        )
        supports = shaping.union(call, grid, *map(Region, loops), fetch=True)
        own = Region(parts.region.rings.in_layers(supports.rings.is_filled))
        whole = shaping.union(call, grid, own, supports, fetch=True)
        self.supports = self._spliced(self.supports, supports, changed)
        if (is_bare := changed & ~supports.rings.is_filled).any():
            self.whole = self._spliced(self.whole, Region(parts.region.rings), is_bare)
        self.whole = self._spliced(self.whole, whole, supports.rings.is_filled)
        cached(call, self.whole.rings)

    def _spliced(self, old: Region, new: Region, layers: Flags) -> Region:
        return Region(shaping.spliced(self._call, old.rings, new.rings, layers)).flagged_as(old, new)

    def plugs(self) -> Struts:
        """Upright struts that fill the small traps and cups which supports shut in."""
        parts, rings = self._parts, self.whole.rings
        if not self._unplugged:
            return np.empty((0, 2, 4))
        stop = parts.z.searchsorted(parts.boundaries[self._unplugged] + _WIDEST_PLUG)
        self._unplugged = 0
        # The checks can use a search of all the layers again.
        searched = rings if 2 * stop > len(parts.z) else rings.in_layers(np.arange(len(parts.z)) < stop)
        return _plugs_for(self._call, parts, searched, self.supports.rings)


def _rafts(parts: Draft, trees: Sequence[SupportTree]) -> Rings:
    layers: list[list[Vectors]] = [[] for _ in parts.z]
    for tree in trees:
        for rings, slab in zip(layers, tree.raft, strict=False):
            rings += slab.rings
    loops = Rings.of_loops([parts.grid.from_mm(ring) for rings in layers for ring in rings])
    return Rings(loops.points, loops.ring_offsets, offsets_of([len(rings) for rings in layers]))


def loose_cores(call: Call, parts: Draft, rings: RingSet, judged: Flags) -> tuple[Spots, Flags]:
    """Where the islands begin, as far as the first half of their check tells, and the layers that have any.

    A fin that is barely printable has such a core at every bulge, so only the lowest of a run are given.
    """
    loose = _cores(call, parts, rings, judged)[2].rings
    if not len((spots := Spots.of(call, parts, loose)).layers):
        return spots, loose.is_filled
    pairs = tree_of((spots.points / _RUN_OF_CORES).round(6)).query_pairs(1.00001, output_type="ndarray")
    runs = components(len(spots.layers), pairs[:, 0], pairs[:, 1], call.cancel)
    order = np.argsort(runs, kind="stable")
    ranks = np.arange(len(order)) - runs[order].searchsorted(runs[order])
    return spots.picked(np.sort(order[ranks < _MOST_OF_A_RUN])), loose.is_filled


def islands_in(call: Call, parts: Draft, rings: RingSet, judged: Flags) -> Spots:
    """The islands that the check would find in the judged layers."""
    (region, cores, loose), inset = (
        _cores(call, parts, rings, judged),
        core_inset(parts.grid, call.settings.pixel),
    )
    found = islands_around(call, parts.grid, region, parts.z, cores, loose, inset) if inset else loose
    return Spots.of(call, parts, found.rings)


def _cores(call: Call, parts: Draft, rings: RingSet, judged: Flags) -> tuple[Region, Region, Region]:
    """The layers that matter, their cores, and the loose ones. Only layer 0 lies on the plate."""
    grid, count, region = parts.grid, rings.layer_count, Region(rings.in_layers(_with_layers_below(judged)))
    if not judged[1:].any():
        return region, region, Region(RingSet.of(Rings.empty(count)))
    cores = cores_of(call, grid, region, core_inset(grid, call.settings.pixel))
    call.expect_more_layers(2 * count)
    upper, lower = cores.rings.in_layers(judged).layers(1, count), cores.rings.layers(0, count - 1)
    return region, cores, Region(unsupported_polygons(call, grid, upper, lower).rings.above_empty_layer())


def _with_layers_below(layers: Flags) -> Flags:
    return layers | np.append(layers[1:], False)


def _plugs_for(call: Call, parts: Draft, rings: RingSet, supports: RingSet) -> Struts:
    grid = parts.grid
    voids = voids_of(call, grid, rings, call.settings.pixel)
    if not len(sealed := np.flatnonzero(voids.is_sealed & voids.is_polygon)):
        return np.empty((0, 2, 4))
    _, void_of = np.unique(voids.void_of[sealed], return_inverse=True)
    layers, margin = voids.outlines.ring_layers[sealed], 2 * float(voids.growth.max()) + 0.02
    boxes = np.dstack([grid.to_mm(voids.shapes.boxes[sealed]), parts.boundaries[np.c_[layers, layers + 1]]])
    lows, highs = np.full((2, void_of.max() + 1, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(lows, void_of, boxes[:, 0])
    np.maximum.at(highs, void_of, boxes[:, 1])
    widths = np.linalg.norm((highs - lows)[:, :2], axis=1)
    if not len(small := np.flatnonzero(widths[void_of] <= _WIDEST_PLUG)):
        return np.empty((0, 2, 4))
    # The part's own voids are the user's. They are told by having no support along their outline.
    holes = RingSet.of(voids.outlines).selected(np.isin(np.arange(voids.outlines.ring_count), sealed[small]))
    near = rings_near(call, holes, supports, np.full(len(parts.z), grid.steps(margin)))[0]
    ours = np.unique(void_of[small[near]])
    plugs = np.empty((len(ours), 2, 4))
    plugs[:, :, :2], plugs[:, :, 3] = ((lows + highs) / 2)[ours, None, :2], widths[ours, None] / 2 + margin
    plugs[:, :, 2] = np.c_[lows[ours, 2], highs[ours, 2]]
    plugs[:, :, [0, 1, 3]] = plugs[:, :, [0, 1, 3]].round(2)
    return plugs[np.lexsort(plugs[:, 0].T)]
