"""Bodies that have a layer too large for the weakest cut between them and the plate."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Floats, Indices, first_greatest, offsets_of, ranges, run_offsets
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.flows import PLATE, Links, shortfalls
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.findings import Places
from gpu_pipeline.operations.measuring import polygon_areas, shapes_of
from gpu_pipeline.operations.nesting import outers_of
from gpu_pipeline.operations.overlaps import Overlaps, overlaps_of
from gpu_pipeline.operations.places import points_in
from gpu_pipeline.operations.region import Region, compared_with_below
from gpu_pipeline.operations.shaping import intersection
from gpu_pipeline.surface.grouping import components

MOST_LOAD = 150
"""The area of layer that a unit of cut can pull off the film."""

# In mm². Anything smaller is a fleck, and at worst an island.
_LEAST_LOAD = 1.0
# Flows are whole numbers of this many mm², so that no rounding leaves a full link with room.
_UNIT = 1e-6
# Links that differ by less than this share are alike, so that rounding makes no waists in a pillar.
_ALIKE = 0.005
_ON_PLATE = -1


class Overload(NamedTuple):
    """Points are (x, y) in millimetres, and areas are mm². Pieces go by the numbers of their outers."""

    cut_layer: int
    """The layer just above the cut. Of a cut in several parts, such as tips, that of the largest."""
    cut_point: Floats
    cut_area: float
    layer: int
    """The layer that overloads the cut most."""
    area: float
    """What the body has in that layer."""
    point: Floats
    """Inside the body, in that layer."""
    pieces: Indices
    """The body's, in that layer."""
    cut_pieces: Indices
    """For each part of the cut, from the largest, the smaller of the two pieces that meet there."""


def overloaded(call: Call, grid: Grid, region: Region, z: Floats) -> Region:
    """The pieces of each heavy layer and of its cut. A place has the layer's area, and lies at the cut."""
    rings, found = region.rings, overloads(call, grid, region.rings)
    place_of = np.full(rings.ring_count, -1)
    nothing = compared_with_below(
        Region(rings.selected(place_of >= 0)), region, int(rings.is_filled.argmax())
    )
    if not found:
        return nothing
    for number, one in enumerate(found):
        place_of[one.pieces] = place_of[one.cut_pieces] = number
    place_of = place_of[outers_of(call, rings)]
    layers, mains = rings.ring_layers, np.array([one.cut_pieces[0] for one in found])
    heavy, areas = np.array([one.layer for one in found]), np.array([one.area for one in found])
    places = Places(
        of_rings=place_of[place_of >= 0],
        firsts=np.array([layers[one.cut_pieces].min() for one in found]),
        lasts=heavy,
        worsts=layers[mains],
        areas=areas,
        volumes=areas * np.gradient(z)[heavy],
        points=np.c_[[one.cut_point for one in found], z[layers[mains]]],
        boxes=grid.to_mm(shapes_of(call, rings).boxes[mains]),
        spans=np.full(len(found), np.nan),
        is_neck=np.zeros(len(found), bool),
        engine=call.engine,
        reason=call.reason,
    )
    return Region(rings.selected(place_of >= 0), nothing.fallbacks, places=places)


def overloads(call: Call, grid: Grid, rings: RingSet) -> list[Overload]:
    """The first layer with material lies on the plate. A body that floats has no cut, and is not listed."""
    if np.count_nonzero(rings.is_filled) < 2:
        return []
    found = _overloads(call, grid, rings, may_sample=True)
    # Samples may miss a narrow overlap, which makes a cut seem weaker than it is.
    return _overloads(call, grid, rings, may_sample=False) if found and not call.has_real_gpu else found


def _overloads(call: Call, grid: Grid, rings: RingSet, *, may_sample: bool) -> list[Overload]:
    outer_of, layers = outers_of(call, rings), rings.ring_layers
    areas = polygon_areas(call, grid, rings, outer_of)
    pieces = np.flatnonzero(outer_of == np.arange(rings.ring_count))
    feet, heaviest = pieces[layers[pieces] == layers[0]], float(np.bincount(layers, areas).max())
    between = overlaps_of(call, grid, rings, outer_of, areas, heaviest / MOST_LOAD if may_sample else None)
    links = Overlaps(
        np.append(np.full(len(feet), _ON_PLATE), between.lowers),
        np.append(feet, between.uppers),
        # Of an upright post, the foot is the cut.
        np.append(areas[feet] * (1 - _ALIKE / 2), between.areas),
    )

    with call.timed("loads"):
        node_of = _nodes(call, links, areas, heaviest)
        kept = np.flatnonzero(node_of[links.lowers] != node_of[links.uppers])
        lowers, uppers, capacities = links.lowers[kept], links.uppers[kept], links.areas[kept]
        carried = np.maximum(np.rint(capacities * (MOST_LOAD / _UNIT)), 1)
        pieces = pieces[node_of[pieces] != PLATE]
        keys, rows = np.unique(layers[pieces] << 32 | node_of[pieces], return_inverse=True)
        short = shortfalls(
            Links(layers[uppers], node_of[lowers], node_of[uppers], carried),
            keys.searchsorted(np.arange(rings.layer_count + 1) << 32),
            keys & 0xFFFFFFFF,
            np.rint(np.bincount(rows, areas[pieces], len(keys)) / _UNIT),
            _LEAST_LOAD / _UNIT,
            call.cancel.raise_if_cancelled,
        )

    if not short:
        return []
    cuts = [
        np.roll(one.cut, -first_greatest(np.zeros(len(one.cut)), capacities[one.cut], _ALIKE)[0])
        for one in short
    ]
    in_layers = (pieces[slice(*pieces.searchsorted(rings.layer_offsets[one.layer :][:2]))] for one in short)
    bodies = [own[np.isin(node_of[own], one.nodes)] for own, one in zip(in_layers, short, strict=True)]
    lowers = np.where(lowers == _ON_PLATE, uppers, lowers)
    smaller = np.where(areas[lowers] < areas[uppers], lowers, uppers)
    mains, largest = [cut[0] for cut in cuts], [own[areas[own].argmax()] for own in bodies]
    points = _shared_points(
        call, grid, rings, outer_of, np.r_[lowers[mains], largest], np.r_[uppers[mains], largest]
    )
    return [
        Overload(
            cut_layer=int(layers[uppers[cut[0]]]),
            cut_point=at_cut,
            cut_area=float(capacities[cut].sum()),
            layer=int(layers[own[0]]),
            area=float(areas[own].sum()),
            point=inside,
            pieces=own,
            cut_pieces=smaller[cut],
        )
        for cut, own, at_cut, inside in zip(cuts, bodies, *np.split(points, 2), strict=True)
    ]


def _nodes(call: Call, links: Overlaps, areas: Floats, heaviest: float) -> Indices:
    """The node of each piece, and last that of the plate. Pieces share one if no weakest cut parts them.

    A piece joins the one below by a link too wide for any layer to overload. In a chain of pieces, it also
    does where the link before is no wider, or where the next is narrower and the piece itself is no overload.
    """
    count = len(areas) + 1
    lowers, uppers = links.lowers + 1, links.uppers + 1
    is_joined = np.zeros(len(uppers), bool)
    is_joined[first_greatest(uppers, links.areas)] = True
    is_joined &= MOST_LOAD * links.areas >= heaviest

    is_only = np.bincount(uppers, minlength=count)[uppers] == 1
    goes_on = is_only & (np.bincount(lowers, minlength=count)[lowers] == 1) & (lowers > 0)
    chains = components(count, lowers[goes_on], uppers[goes_on], call.cancel)
    order = np.flatnonzero(is_only)
    order = order[np.argsort(chains[uppers[order]], kind="stable")]
    chains, widths = chains[uppers[order]], np.rint(np.log(links.areas[order].clip(_UNIT)) / _ALIKE)
    # Of a run of links that are alike, only the first can be a waist.
    firsts = np.union1d(run_offsets(chains), run_offsets(widths))[:-1]
    loads = np.maximum.reduceat(areas[links.uppers[order]], firsts)
    order, chains, widths = order[firsts], chains[firsts], widths[firsts]
    is_needless = is_only.copy()
    is_needless[order] = False
    is_chained, narrows = chains[1:] == chains[:-1], widths[1:] < widths[:-1]
    is_needless[order[1:]] = is_chained & ~narrows
    is_light = loads <= MOST_LOAD * links.areas[order]
    is_needless[order[:-1]] |= is_chained & narrows & is_light[:-1]

    is_joined |= is_needless
    roots = components(count, lowers[is_joined], uppers[is_joined], call.cancel)
    return np.roll(np.unique(roots, return_inverse=True)[1], -1)


def _shared_points(
    call: Call, grid: Grid, rings: RingSet, outer_of: Indices, ones: Indices, others: Indices
) -> Floats:
    """For each pair of pieces that overlap, a point inside both."""
    is_wanted = np.isin(outer_of, [ones, others])
    hosted, outers = on_host(call, rings.selected(is_wanted)), outer_of[is_wanted]
    order = np.argsort(outers, kind="stable")

    def as_layers(pieces: Indices) -> Region:
        firsts, stops = (outers[order].searchsorted(one) for one in (pieces, pieces + 1))
        return Region(
            RingSet.of(hosted.picked(order[ranges(firsts, stops - firsts)], offsets_of(stops - firsts)))
        )

    call.expect_more_layers(len(ones))
    shared = intersection(call, grid, as_layers(ones), as_layers(others), fetch=True).rings
    largest = first_greatest(shared.ring_layers, shapes_of(call, shared).doubled_areas)
    return grid.to_mm(points_in(call, on_host(call, shared), outers_of(call, shared), largest))
