"""Pillars under what would begin as an island inside a cavity, such as the wall below a dimple."""

from collections.abc import Sequence

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, offsets_of, run_offsets
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.cylinders import Vectors, rims, upright_sections
from gpu_pipeline.geometry.edges import RingEdges, as_pairs
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.islands import unsupported
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.resting import in_doubt
from gpu_pipeline.operations.searching import is_within, rings_around

# A narrower overlap holds nothing. It is two pixels of any printer, so the cavity suits them all.
_LEAST_HOLD_MM = 0.12
_DIAMETERS_MM = 1.2, 3.0
# No point of an island is further than this from a pillar's middle.
_REACH_MM = 3.0
# The ends of a pillar are sought in more and more layers at a time.
_FIRST_LAYERS, _MOST_LAYERS, _TOPS_AT_ONCE = 32, 128, 512
_RIM_POINTS, _UP = 8, np.array([0.0, 0.0, 1.0])


def pillars_in(call: Call, grid: Grid, cavity: RingSet, z: Vectors, wall: float) -> Region | None:
    """The sections of upright pillars, each from the material below up into its island."""
    if not cavity.ring_count:
        return None
    call.expect_more_layers(len(z))
    # What holds only by a thread is an island on a printer's screen, and shows as one in a wider cavity.
    wider = shaping.offset(call, grid, Region(cavity), _LEAST_HOLD_MM / 2, mitred=True).rings
    radius = float(np.clip(wall, *_DIAMETERS_MM)) / 2
    # Each has its x and y, and its lower and upper end.
    pillars = np.empty((0, 4))
    for islands in _islands(call, grid, [wider, cavity]):
        tops = _tops(call, grid, islands, z)
        for some in chunks(len(tops), _TOPS_AT_ONCE):
            free = tops[some][~_are_held(tops[some], pillars, radius).any(axis=1)]
            new = np.c_[free[:, :2], _spans(call, grid, cavity, z, free, radius)]
            holds, is_needed = _are_held(free, new, radius), np.zeros(len(free), bool)
            for number, holders in enumerate(holds):
                is_needed[number] = not (holders & is_needed).any()
            pillars = np.concatenate([pillars, new[is_needed]])
    if not len(pillars):
        return None
    call.expect_more_layers(len(z))
    return shaping.filled(
        call, grid, upright_sections(pillars[:, :2], pillars[:, 2:], radius, z, grid), "positive"
    )


def _are_held(points: Vectors, pillars: Vectors, radius: float) -> Flags:
    """(points, pillars)."""
    (x, y, heights), (middle_x, middle_y, low, high) = points.T[..., None], pillars.T
    is_near: Flags = (x - middle_x) ** 2 + (y - middle_y) ** 2 < (0.8 * radius) ** 2
    return is_near & (low < heights) & (heights < high)


def _islands(call: Call, grid: Grid, cavities: Sequence[RingSet]) -> list[RingSet]:
    """The islands of the material that each cavity surrounds. The outer wall rests on the wall below."""
    count, doubtful = cavities[0].layer_count, [_doubtful_layers(call, one) for one in cavities]
    if not np.any(doubtful):
        return [one.in_layers(layers) for one, layers in zip(cavities, doubtful, strict=True)]
    call.expect_more_layers(2 * count * len(cavities))
    corners = np.concatenate([shapes_of(call, one).bounds for one in cavities])
    (left, low), (right, high) = corners.min(axis=0) - 100, corners.max(axis=0) + 100
    frame = np.array([(left, low), (right, low), (right, high), (left, high)], np.int32)

    def material(cavity: RingSet, layers: Flags) -> Rings:
        frames = Rings(np.tile(frame, (layers.sum(), 1)), 4 * np.arange(layers.sum() + 1), offsets_of(layers))
        return frames.with_holes(on_host(call, cavity.in_layers(layers)))

    # One cavity's layers follow the other's, since a check costs nearly as much for few as for many.
    upper, lower = (
        RingSet.of(
            Rings.stacked(
                [
                    material(one, np.roll(layers, shift))
                    for one, layers in zip(cavities, doubtful, strict=True)
                ]
            )
        )
        for shift in (0, -1)
    )
    upper, lower = upper.layers(1, upper.layer_count), lower.layers(0, lower.layer_count - 1)
    is_frame = np.isin(outers_of(call, upper), upper.layer_offsets[:-1])
    found = unsupported(call, grid, upper.selected(~is_frame), lower).rings.above_empty_layer()
    return [found.layers(start, start + count) for start in range(0, found.layer_count, count)]


def _doubtful_layers(call: Call, cavity: RingSet) -> Flags:
    is_inner = shapes_of(call, cavity).doubled_areas < 0
    return cavity.layers_with(
        in_doubt(call, cavity, is_inner & (cavity.ring_layers > 0), np.append(is_inner, True))
    )


def _tops(call: Call, grid: Grid, islands: RingSet, z: Vectors) -> Vectors:
    """Points in the islands, from the highest down, with every part of an island in reach of one."""
    if not islands.ring_count:
        return np.empty((0, 3))
    outer_of = outers_of(call, islands)
    edges = RingEdges.of(on_host(call, islands), np.arange(islands.ring_count), outer_of)
    middles, corners = (grid.to_mm(as_pairs(points)) for points in (inner_points(edges), edges.starts))
    is_wide = (
        edges.by_polygon(np.maximum, np.linalg.norm(corners - middles[edges.polygons], axis=1)) > _REACH_MM
    )
    heights, wide = z[islands.ring_layers[edges.outers]], np.flatnonzero(is_wide)
    tops = [np.c_[middles, heights][~is_wide]]
    for polygon, inner in zip(
        wide.tolist(), _lattices_in(call, grid, islands, edges.outers[wide]), strict=True
    ):
        call.cancel.raise_if_cancelled()
        places = np.concatenate([middles[polygon : polygon + 1], inner, _along(edges, polygon, grid)])
        while len(places):
            tops.append(np.append(places[0], heights[polygon]))
            places = places[np.linalg.norm(places - places[0], axis=1) > _REACH_MM]
    found = np.vstack(tops)
    return found[np.lexsort((*found[:, 1::-1].round(2).T, -found[:, 2]))]


def _lattices_in(call: Call, grid: Grid, islands: RingSet, outers: Indices) -> list[Vectors]:
    """For each of these polygons, points a millimetre apart within it."""
    if not len(outers):
        return []
    shapes = shapes_of(call, islands)
    lattices = [
        np.stack(np.meshgrid(*(np.arange(low + 0.5, high, 1.0) for low, high in box.T)), axis=-1).reshape(
            -1, 2
        )
        for box in grid.to_mm(shapes.boxes[outers])
    ]
    sizes = [len(nodes) for nodes in lattices]
    owners, steps = np.repeat(outers, sizes), grid.from_mm(np.concatenate(lattices)).astype(np.int64)
    is_inside = rings_around(call, islands, islands.ring_layers[owners], steps) == owners
    return [
        nodes[own] for nodes, own in zip(lattices, np.split(is_inside, np.cumsum(sizes)[:-1]), strict=True)
    ]


def _along(edges: RingEdges, polygon: int, grid: Grid) -> Vectors:
    """Points about a millimetre apart on a polygon's edges, for its parts too narrow for a lattice."""
    own = slice(*edges.polygon_offsets[polygon : polygon + 2])
    travelled = np.append(0, np.cumsum(edges.lengths[own]))
    marks = np.arange(0, travelled[-1], 1 / grid.resolution)
    at = np.searchsorted(travelled, marks, "right") - 1
    shares = (marks - travelled[at]) / edges.lengths[own][at]
    return grid.to_mm(as_pairs(edges.starts[own][at] + shares * edges.along[own][at]))


def _spans(call: Call, grid: Grid, cavity: RingSet, z: Vectors, tops: Vectors, radius: float) -> Vectors:
    """(n, 2): from the first layer below in which all a pillar's section is material, to the first above."""
    rim = radius * rims(_UP[None], _RIM_POINTS)[0, :, :2]
    ends = np.c_[np.full(len(tops), z[0]), tops[:, 2] + 2 * radius].ravel()
    starts, places = np.repeat(np.searchsorted(z, tops[:, 2]), 2), np.repeat(tops[:, :2], 2, axis=0)
    going, steps = np.arange(len(ends)), np.arange(1, _FIRST_LAYERS + 1)
    while len(going):
        layers = starts[going, None] + (going[:, None] % 2 * 2 - 1) * steps
        is_in_stack = (layers >= 0) & (layers < len(z))
        rows, tried = np.nonzero(is_in_stack)[0], layers[is_in_stack]
        # The middle rules out most layers.
        for face in (np.zeros((1, 2)), rim):
            points = (places[going[rows], None] + face).reshape(-1, 2)
            is_free = is_within(call, grid, cavity, np.repeat(tried, len(face)), points)
            rows, tried = (one[~is_free.reshape(-1, len(face)).any(axis=1)] for one in (rows, tried))
        nearest = run_offsets(rows)[:-1]
        ends[going[rows[nearest]]] = z[tried[nearest]]
        is_in_stack[rows] = False
        going, steps = (
            going[is_in_stack[:, -1]],
            steps[-1] + np.arange(1, min(2 * len(steps), _MOST_LAYERS) + 1),
        )
    return ends.reshape(-1, 2) + np.array([0, grid.resolution])
