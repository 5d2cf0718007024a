"""Lets the automatic supports outlast edits by hand, and a slide of the whole plate."""

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.model.supports import Unsupportable
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.memo import Memo, fingerprints_of, key_of
from gpu_pipeline.operations.supporting.plate import Sites
from gpu_pipeline.operations.supporting.surroundings import FURTHEST

_ROUTE_BYTES = 2048


def recalled_or_planned(plate: Sites, memo: Memo) -> list[Unsupportable]:
    """What `plate.planned` gives, from the memo if the plate is the same but for a slide."""
    planners, corner = plate.planners, plate.planners[0].site.corner
    if (known := memo.get(key := _key(plate, corner))) is None:
        left = plate.planned()
        routes = [[*planner.routes] for planner in planners]
        memo.put(key, (corner, routes, left, plate.had_islands), _ROUTE_BYTES * sum(map(len, routes)))
        return left
    then, routes, left, plate.had_islands = known
    for planner, own in zip(planners, routes, strict=True):
        planner.routes[:] = [route.moved(corner - then) for route in own]
    return [one._replace(point=tuple((one.point + (corner - then)).tolist())) for one in left]


def _key(plate: Sites, corner: Vectors) -> bytes:
    sites = [planner.site for planner in plate.planners]
    call, parts, rings = sites[0].call, sites[0].parts, sites[0].parts.region.rings
    settings, shapes = call.settings, shapes_of(call, rings)
    planned = [route for planner in plate.planners for route in planner.routes]
    in_reach = parts.grid.to_mm(shapes.bounds) + np.array([[-FURTHEST], [FURTHEST]])
    places: list[ArrayLike] = [
        np.pad(np.clip(settings.support_area or in_reach, *in_reach), ((0, 0), (0, 1))),
        *([route.contact] for route in planned),
        *((hole.outer_end, hole.inner_end) for hole in parts.drilled),
        *([plate.free.data] if plate.free else []),
    ]
    moved = np.rint((np.concatenate(places) - corner) / parts.grid.resolution).astype(np.int64)
    facts = (
        ("supports", parts.grid.resolution, settings.layer_height, settings.pixel),
        (plate.wall, round(parts.hollowed_volume, 3), [hole.diameter for hole in parts.drilled]),
        [(site.strength, site.ground, len(site.members)) for site in sites],
        [(route.position, route.diameter) for route in planned],
    )
    layers = fingerprints_of(call, rings), shapes.boxes - shapes.bounds[0], rings.layer_offsets
    return key_of(call, facts, *layers, moved)
