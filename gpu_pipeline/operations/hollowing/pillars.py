"""Pillars under what would begin as an island inside a cavity, such as the wall below a dimple."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.cylinders import Cylinder, Vectors, rims, sections
from gpu_pipeline.geometry.edges import RingEdges, as_pairs
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.hatching import inner_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.islands import unsupported
from gpu_pipeline.operations.measuring import is_within, shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.region import Region

# A narrower overlap holds nothing. It is two pixels of any printer, so the cavity suits them all.
_LEAST_HOLD_MM = 0.12
_DIAMETERS_MM = 1.2, 3.0
# No point of an island is further than this from a pillar's middle.
_REACH_MM = 3.0
_RIM_POINTS, _UP = 8, np.array([0.0, 0.0, 1.0])


def pillars_in(call: Call, grid: Grid, cavity: RingSet, z: Vectors, wall: float) -> Region | None:
    """The sections of upright pillars, each from the material below up into its island."""
    if not cavity.ring_count:
        return None
    call.expect_more_layers(len(z))
    # What holds only by a thread is an island on a printer's screen, and shows as one in a wider cavity.
    wider = shaping.offset(call, grid, Region(cavity), _LEAST_HOLD_MM / 2, mitred=True).rings
    radius, pillars = float(np.clip(wall, *_DIAMETERS_MM)) / 2, list[Cylinder]()
    for rings in (wider, cavity):
        for top in _tops(call, grid, _islands(call, grid, rings), z):
            if not any(_holds(pillar, top) for pillar in pillars):
                pillars.append(_pillar(call, grid, cavity, z, top, radius))
    if not pillars:
        return None
    call.expect_more_layers(len(z))
    return shaping.filled(call, grid, sections(pillars, z, grid, call.cancel.raise_if_cancelled), "positive")


def _islands(call: Call, grid: Grid, cavity: RingSet) -> RingSet:
    """The islands of the material that the cavity surrounds. The outer wall rests on the wall below."""
    shapes, count = shapes_of(call, cavity), cavity.layer_count
    has_inner = cavity.layers_with(shapes.doubled_areas < 0)
    if not has_inner[1:].any():
        return cavity.in_layers(np.zeros(count, bool))
    call.expect_more_layers(2 * count)
    (left, low), (right, high) = shapes.bounds + np.array([[-100], [100]])
    frame = np.array([(left, low), (right, low), (right, high), (left, high)], np.int32)

    def material(layers: Flags) -> RingSet:
        frames = Rings(np.tile(frame, (layers.sum(), 1)), 4 * np.arange(layers.sum() + 1), offsets_of(layers))
        return RingSet.of(frames.with_holes(on_host(call, cavity.in_layers(layers))))

    upper, lower = material(has_inner).layers(1, count), material(np.append(has_inner[1:], False))
    is_frame = np.isin(outers_of(call, upper), upper.layer_offsets[:-1])
    return unsupported(
        call, grid, upper.selected(~is_frame), lower.layers(0, count - 1)
    ).rings.above_empty_layer()


def _tops(call: Call, grid: Grid, islands: RingSet, z: Vectors) -> list[Vectors]:
    """Points in the islands, from the highest down, with every part of an island in reach of one."""
    if not islands.ring_count:
        return []
    outer_of = outers_of(call, islands)
    edges = RingEdges.of(on_host(call, islands), np.arange(islands.ring_count), outer_of)
    middles, corners = (grid.to_mm(as_pairs(points)) for points in (inner_points(edges), edges.starts))
    tops = []
    for polygon, layer in enumerate(islands.ring_layers[edges.outers].tolist()):
        call.cancel.raise_if_cancelled()
        outline = corners[edges.polygon_offsets[polygon] : edges.polygon_offsets[polygon + 1]]
        places = middles[polygon : polygon + 1]
        if np.linalg.norm(outline - places, axis=1).max() > _REACH_MM:
            own = islands.selected(outer_of == edges.outers[polygon])
            inner = _lattice_in(call, grid, own, layer, outline)
            places = np.concatenate([places, inner, _along(edges, polygon, grid)])
        while len(places):
            tops.append(np.append(places[0], z[layer]))
            places = places[np.linalg.norm(places - places[0], axis=1) > _REACH_MM]
    return sorted(tops, key=lambda top: (-top[2], *top[:2].round(2)))


def _lattice_in(call: Call, grid: Grid, island: RingSet, layer: int, outline: Vectors) -> Vectors:
    x, y = (np.arange(values.min() + 0.5, values.max(), 1.0) for values in outline.T)
    nodes = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return nodes[is_within(call, grid, island, np.full(len(nodes), layer), nodes)]


def _along(edges: RingEdges, polygon: int, grid: Grid) -> Vectors:
    """Points about a millimetre apart on a polygon's edges, for its parts too narrow for a lattice."""
    own = slice(*edges.polygon_offsets[polygon : polygon + 2])
    travelled = np.append(0, np.cumsum(edges.lengths[own]))
    marks = np.arange(0, travelled[-1], 1 / grid.resolution)
    at = np.searchsorted(travelled, marks, "right") - 1
    shares = (marks - travelled[at]) / edges.lengths[own][at]
    return grid.to_mm(as_pairs(edges.starts[own][at] + shares * edges.along[own][at]))


def _holds(pillar: Cylinder, point: Vectors) -> bool:
    is_near = np.linalg.norm(point[:2] - pillar.outer_end[:2]) < 0.8 * pillar.radius
    return bool(is_near and pillar.outer_end[2] < point[2] < pillar.inner_end[2])


def _pillar(call: Call, grid: Grid, cavity: RingSet, z: Vectors, top: Vectors, radius: float) -> Cylinder:
    """A pillar from the first layer below in which all its section is material, to the first such above."""
    face = top[:2] + radius * np.pad(rims(_UP[None], _RIM_POINTS)[0, :, :2], ((0, 1), (0, 0)))
    layers = np.repeat(np.arange(len(z)), len(face))
    is_free: NDArray[np.bool_] = is_within(call, grid, cavity, layers, np.tile(face, (len(z), 1)))
    solid = z[~is_free.reshape(len(z), -1).any(axis=1)]
    low = solid[solid < top[2]].max(initial=z[0])
    high = solid[solid > top[2]].min(initial=top[2] + 2 * radius)
    return Cylinder(np.append(top[:2], low), np.append(top[:2], high + grid.resolution), radius)
