"""Sums up the pieces that belong together, as places."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, first_greatest, run_offsets
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.edges import Edges, as_pairs, map_layers, rings_in
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.places import Places
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations.joining import Join
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.placing import on_common_grid
from gpu_pipeline.operations.voids import share_voids
from gpu_pipeline.surface.grouping import components

# Areas this close are equal, so that rounding does not choose among the layers of an upright wall.
_TIE = 0.002


def find_places(job: Job, join: Join, stack: LayerStack, flagged: LayerStack) -> Places:
    grid, (region, found) = on_common_grid(job, [stack, flagged])
    rings = found.rings
    share_voids(stack._rings, region.rings)
    joined = join(job, grid, rings, region.rings, stack.z)
    outer_of, count = joined.graph.outer_of, rings.ring_count
    boxes, doubled_areas = shapes_of(job, rings)
    piece_areas = np.bincount(outer_of, grid.to_mm2(doubled_areas), count).astype(float)
    roots = components(count, joined.graph.links[0], joined.graph.links[1], job.cancel)

    # The pieces, place by place and within each layer by layer. A level is one layer of one place.
    outers = np.flatnonzero(doubled_areas > 0)
    pieces = outers[np.argsort(roots[outers], kind="stable")]
    offsets, layers = run_offsets(roots[pieces]), rings.ring_layers[pieces]
    starts, place_of = offsets[:-1], np.zeros(count, np.int64)
    place_of[pieces] = np.repeat(np.arange(len(starts)), np.diff(offsets))
    level_keys = place_of[pieces] * rings.layer_count + layers
    levels = run_offsets(level_keys)[:-1]
    worst = first_greatest(place_of[pieces[levels]], np.add.reduceat(piece_areas[pieces], levels), _TIE)
    largest = pieces[first_greatest(level_keys, piece_areas[pieces], _TIE)[worst]]
    job.cancel.raise_if_cancelled()

    lows, highs = np.minimum.reduceat(boxes[pieces, 0], levels), np.maximum.reduceat(boxes[pieces, 1], levels)
    has_neck, has_wall = (
        np.logical_or.reduceat(flags[pieces], starts) for flags in (joined.is_neck, joined.is_wall)
    )
    points = grid.to_mm(_points_in(job, on_host(job, rings), outer_of, largest))
    return Places(
        of_rings=place_of[outer_of],
        firsts=layers[starts],
        lasts=layers[offsets[1:] - 1],
        worsts=rings.ring_layers[largest],
        areas=np.add.reduceat(piece_areas[pieces], starts),
        volumes=np.add.reduceat(piece_areas[pieces] * np.diff(stack.boundaries)[layers], starts),
        points=np.c_[points, stack.z[rings.ring_layers[largest]]],
        boxes=grid.to_mm(np.stack([lows[worst], highs[worst]], axis=1)),
        spans=np.fmax.reduceat(joined.spans[pieces], starts),
        is_neck=has_neck & ~has_wall,
        engine=job.engine,
        reason=job.reason,
    )


def _points_in(job: Job, rings: Rings, outer_of: Indices, pieces: Indices) -> NDArray[np.float64]:
    points, wanted = np.zeros(rings.ring_count, complex), np.zeros(rings.ring_count, bool)
    wanted[pieces] = True

    def find(layers: range) -> None:
        job.cancel.raise_if_cancelled()
        chosen = rings_in(rings, layers)
        if len(chosen := chosen[wanted[outer_of[chosen]]]):
            edges = Edges.of(rings, chosen, outer_of)
            points[edges.outers] = inner_points(edges)

    map_layers(find, rings)
    return as_pairs(points[pieces]).round()
