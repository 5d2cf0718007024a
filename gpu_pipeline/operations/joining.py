"""For each check, which of its polygons belong together, and what sort of polygon each is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.contacts import Contacts
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, RingEdges, map_layers, rings_in
from gpu_pipeline.geometry.firmness import CELL_MM
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.geometry.spans import bridge_spans
from gpu_pipeline.operations.checks import Heights, overhang_reach
from gpu_pipeline.operations.measuring import polygon_areas, shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.noise import SLACK_STEPS
from gpu_pipeline.operations.searching import edges_on_outline, rings_near
from gpu_pipeline.operations.touching import PolygonGraph, find_graph
from gpu_pipeline.operations.voids import known_voids

# The largest neck, in squares of the thinnest wall. More is a wall, even between two thick parts.
_LARGEST_NECK = 8
_NEAR_MM, _MOST_LAYERS_APART = 3.5 * CELL_MM, 6


@dataclass(frozen=True, eq=False)
class JoinedPolygons:
    """How flagged polygons hang together. The arrays have a row for each ring; only outers' are read."""

    graph: PolygonGraph
    spans: NDArray[np.float64]
    is_neck: Flags
    is_wall: Flags
    """Whether a polygon is so large that its place cannot be a neck."""

    @staticmethod
    def plain(graph: PolygonGraph, spans: NDArray[np.float64] | None = None) -> JoinedPolygons:
        none = np.zeros(len(graph.outer_of), bool)
        return JoinedPolygons(graph, np.full(len(none), np.nan) if spans is None else spans, none, none)


Join = Callable[[Call, Grid, RingSet, RingSet, Heights], JoinedPolygons]
"""Takes the flagged rings, and then those of the layers."""


def by_overlap(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    return JoinedPolygons.plain(find_graph(call, grid, flagged))


def islands(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    """Each island is a place of its own: whatever touched one from above would rest on it."""
    return JoinedPolygons.plain(PolygonGraph(outers_of(call, flagged), np.empty((2, 0), np.int64)))


def overhangs(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    """Joins overhangs by nearness: on one slope they never overlap, for the allowed strip lies between."""
    outer_of, spans = outers_of(call, flagged), np.full(flagged.ring_count, np.nan)
    reach = overhang_reach(z, call.settings) + SLACK_STEPS * grid.resolution
    every = np.ones(flagged.ring_count, bool)

    def measure(contacts: Contacts) -> None:
        spans[contacts.edges.outers] = (
            bridge_spans(contacts, call.cancel.raise_if_cancelled) * grid.resolution
        )

    _with_contacts(call, flagged, layers, outer_of, every, measure)
    # The flagged part of a bridge stops short of both its supports by that strip.
    spans += 2 * np.append(0, reach)[flagged.ring_layers]
    links = _near(call, grid, flagged, outer_of, every, every, reach + 2 * ARC_TOLERANCE_MM)
    is_alike = np.equal(*np.isnan(spans)[links])
    return JoinedPolygons.plain(PolygonGraph(outer_of, links[:, is_alike]), spans)


def by_nearness(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    """Joins what a bitmap found new. On a steep face, a cell is new in only one of several layers."""
    outer_of, links = outers_of(call, flagged), np.empty((2, 0), np.int64)
    for up in range(1, min(_MOST_LAYERS_APART + 1, len(z))):
        is_open = np.bincount(links[1], minlength=len(outer_of))[outer_of] == 0
        is_open &= (up == 1) | (z - np.roll(z, up) < _NEAR_MM)[flagged.ring_layers]
        every, distances = np.ones_like(is_open), np.full(len(z) - up, _NEAR_MM)
        links = np.hstack([links, _near(call, grid, flagged, outer_of, every, is_open, distances, up)])
    return JoinedPolygons.plain(PolygonGraph(outer_of, links))


def thin_walls(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    graph, count = find_graph(call, grid, flagged), flagged.ring_count
    outer_of = graph.outer_of
    # A neck that leans can move by more than its width, so loose ends are joined to those nearby.
    ends_above, ends_below = (np.bincount(linked, minlength=count)[outer_of] == 0 for linked in graph.links)
    near = _near(call, grid, flagged, outer_of, ends_above, ends_below, np.diff(z))

    areas = polygon_areas(call, grid, flagged, outer_of)
    is_wall, is_neck = areas > _LARGEST_NECK * call.settings.min_wall**2, np.zeros(count, bool)

    def judge(contacts: Contacts) -> None:
        is_neck[contacts.edges.outers] = contacts.counts > 1

    _with_contacts(call, flagged, layers, outer_of, ~is_wall[outer_of], judge)
    graph = PolygonGraph(outer_of, np.hstack([graph.links, near]))
    return JoinedPolygons(graph, np.full(count, np.nan), is_neck, is_wall)


def _with_contacts(
    call: Call,
    flagged: RingSet,
    layers: RingSet,
    outer_of: Indices,
    wanted: Flags,
    use: Callable[[Contacts], None],
) -> None:
    """Uses the contacts of those wanted polygons that may be held on two sides."""
    numbers, some = np.flatnonzero(wanted), flagged.selected(wanted)
    on_outline, may_span = edges_on_outline(call, some, layers)
    outers = offsets_of(wanted)[outer_of[numbers]]
    is_hopeful = np.bincount(outers, may_span + 1.0, len(outers))[outers] > 1
    if not is_hopeful.any():
        return
    polygons = on_host(call, some)

    def find(run: range) -> None:
        chosen = rings_in(polygons, run)
        if len(chosen := chosen[is_hopeful[chosen]]):
            edges = RingEdges.of(polygons, chosen, outers)
            use(Contacts.of(replace(edges, outers=numbers[edges.outers]), on_outline))

    map_layers(find, offsets_of(some.sum_by_layer(some.ring_sizes * is_hopeful)))


def _near(
    call: Call,
    grid: Grid,
    flagged: RingSet,
    outer_of: Indices,
    is_lower: Flags,
    is_upper: Flags,
    distances: NDArray[np.float64],
    up: int = 1,
) -> Indices:
    """(2, n): lower polygons, and upper ones so many layers `up` that are within that layer's distance."""
    count = flagged.layer_count
    if count == 1:
        return np.empty((2, 0), np.int64)
    lower, upper = flagged.selected(is_lower), flagged.selected(is_upper)
    reach = distances / grid.resolution + HAIRLINE_STEPS
    below, above = rings_near(call, lower.layers(0, count - up), upper.layers(up, count), reach)
    return np.stack([outer_of[is_lower][below], outer_of[is_upper][above + upper.layer_offsets[up]]])


def by_void(call: Call, grid: Grid, flagged: RingSet, layers: RingSet, z: Heights) -> JoinedPolygons:
    """Joins traps or cups by the links of the search that found them, or by overlap if that is gone."""
    given = on_host(call, flagged)
    for voids in known_voids(layers):
        for chosen in (voids.is_trap, voids.is_cup):
            numbers = offsets_of(chosen)
            is_same = np.array_equal(numbers[voids.outlines.layer_offsets], given.layer_offsets)
            is_same = is_same and np.array_equal(voids.shapes.boxes[chosen], shapes_of(call, flagged).boxes)
            if is_same and np.array_equal(voids.rings_of(chosen).points, given.points):
                links = voids.links[:, chosen[voids.links[0]]]
                return JoinedPolygons.plain(PolygonGraph(numbers[voids.polygon_of[chosen]], numbers[links]))
    return by_overlap(call, grid, flagged, layers, z)
