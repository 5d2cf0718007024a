"""Sums up the polygons that belong together, as places."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, first_greatest, offsets_of, ranges, run_offsets
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.edges import RingEdges, as_pairs, map_layers, rings_in
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.findings import Places
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations.joining import Join, JoinedPolygons
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.placing import on_common_grid
from gpu_pipeline.operations.voids import share_voids
from gpu_pipeline.surface.grouping import components

# Areas this close are equal, so that rounding does not choose among the layers of an upright wall.
_TIE = 0.002


def find_places(call: Call, join: Join, stack: LayerStack, flagged: LayerStack) -> Places:
    grid, (region, found) = on_common_grid(call, [stack, flagged])
    share_voids(stack._rings, region.rings)
    return places_of(call, grid, found.rings, join(call, grid, found.rings, region.rings, stack.z), stack)


def places_of(call: Call, grid: Grid, rings: RingSet, joined: JoinedPolygons, stack: LayerStack) -> Places:
    """The stack gives the rings their heights."""
    outer_of, count = joined.graph.outer_of, rings.ring_count
    boxes, doubled_areas = shapes_of(call, rings)
    polygon_areas = np.bincount(outer_of, grid.to_mm2(doubled_areas), count).astype(float)
    roots = components(count, joined.graph.links[0], joined.graph.links[1], call.cancel)

    # The polygons, place by place and within each layer by layer. A level is one layer of one place.
    outers = np.flatnonzero(doubled_areas > 0)
    polygons = outers[np.argsort(roots[outers], kind="stable")]
    offsets, layers = run_offsets(roots[polygons]), rings.ring_layers[polygons]
    starts, place_of = offsets[:-1], np.zeros(count, np.int64)
    place_of[polygons] = np.repeat(np.arange(len(starts)), np.diff(offsets))
    level_keys = place_of[polygons] * rings.layer_count + layers
    levels = run_offsets(level_keys)[:-1]
    worst = first_greatest(place_of[polygons[levels]], np.add.reduceat(polygon_areas[polygons], levels), _TIE)
    largest = polygons[first_greatest(level_keys, polygon_areas[polygons], _TIE)[worst]]
    call.cancel.raise_if_cancelled()

    sizes = np.append(levels[1:], len(polygons))[worst] - levels[worst]
    corners, firsts = boxes[polygons[ranges(levels[worst], sizes)]], offsets_of(sizes)[:-1]
    lows, highs = np.minimum.reduceat(corners[:, 0], firsts), np.maximum.reduceat(corners[:, 1], firsts)
    has_neck, has_wall = (
        np.logical_or.reduceat(flags[polygons], starts) for flags in (joined.is_neck, joined.is_wall)
    )
    points = grid.to_mm(points_in(call, on_host(call, rings), outer_of, largest))
    return Places(
        of_rings=place_of[outer_of],
        firsts=layers[starts],
        lasts=layers[offsets[1:] - 1],
        worsts=rings.ring_layers[largest],
        areas=np.add.reduceat(polygon_areas[polygons], starts),
        volumes=np.add.reduceat(polygon_areas[polygons] * np.diff(stack.boundaries)[layers], starts),
        points=np.c_[points, stack.z[rings.ring_layers[largest]]],
        boxes=grid.to_mm(np.stack([lows, highs], axis=1)),
        spans=np.fmax.reduceat(joined.spans[polygons], starts),
        is_neck=has_neck & ~has_wall,
        engine=call.engine,
        reason=call.reason,
    )


def points_in(call: Call, rings: Rings, outer_of: Indices, polygons: Indices) -> NDArray[np.float64]:
    points, wanted = np.zeros(rings.ring_count, complex), np.zeros(rings.ring_count, bool)
    wanted[polygons] = True
    wanted = wanted[outer_of]

    def find(layers: range) -> None:
        call.cancel.raise_if_cancelled()
        chosen = rings_in(rings, layers)
        if len(chosen := chosen[wanted[chosen]]):
            edges = RingEdges.of(rings, chosen, outer_of)
            points[edges.outers] = inner_points(edges)

    map_layers(find, offsets_of(rings.ring_sizes * wanted)[rings.layer_offsets])
    return as_pairs(points[polygons]).round()
