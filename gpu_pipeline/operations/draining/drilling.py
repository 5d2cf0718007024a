"""Finds how deep a given hole goes, takes holes out of the layers, and tests what they leave."""

from collections.abc import Sequence

import numpy as np

from gpu_pipeline.arrays.ragged import Flags
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.cylinders import Cylinder, Vectors, rims, sections
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.drains import Hole
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.draining.probe import MATERIAL, Probe
from gpu_pipeline.operations.islands import unsupported
from gpu_pipeline.operations.measuring import ring_counts, shapes_of, unchanged_in
from gpu_pipeline.operations.placing import require_on_grid
from gpu_pipeline.operations.region import Draft, Region
from gpu_pipeline.operations.resting import in_doubt
from gpu_pipeline.operations.voids import printed_layers

_STEP_MM, _MOST_STEPS = 0.05, 20_000
_RIM_POINTS = 8
# How far, in radii, a hole may run on. That clears a wall which leans by 70° from square to it.
_OVERRUNS = np.linspace(0, 3, 13)


def drilled(call: Call, grid: Grid, region: Region, z: Vectors, drills: Sequence[Cylinder]) -> Region:
    if not drills:
        return region
    bounds = grid.to_mm(shapes_of(call, region.rings).bounds)
    corners = np.concatenate([bounds, *(drill.box[:, :2] for drill in drills)])
    require_on_grid(grid, np.ptp(corners, axis=0).max() / grid.resolution, "part with its drain holes")
    call.expect_more_layers(len(z))
    loops = sections(drills, z, grid, call.cancel.raise_if_cancelled)
    return shaping.only_where_present(
        call, grid, shaping.difference, region, shaping.filled(call, grid, loops, "positive")
    )


def makes_islands(
    call: Call, before: Draft, after: Region, drills: Sequence[Cylinder], *, is_raised: bool
) -> Flags:
    """Which of the holes that turned `before` into `after` make or change an island.

    The bottom of a part that `is_raised` is an island itself, so there they may change one.
    """
    grid, z = before.grid, before.z
    boxes = np.array([drill.box for drill in drills])
    firsts, stops = np.searchsorted(z, boxes[:, :, 2].T)
    rings, shapes = after.rings, shapes_of(call, after.rings)
    is_outer, is_near, extents = (
        shapes.doubled_areas > 0,
        np.zeros(rings.ring_count, bool),
        grid.to_mm(shapes.boxes),
    )
    lowest = printed_layers(rings).start + 1
    for box, first, stop in zip(boxes, firsts.tolist(), stops.tolist(), strict=True):
        own = slice(*rings.layer_offsets[np.minimum([max(first, lowest), stop + 1], len(z))])
        is_near[own] |= ((extents[own, 0] <= box[1, :2]) & (extents[own, 1] >= box[0, :2])).all(axis=1)
    near = rings.layers_with(in_doubt(call, rings, is_near & is_outer, np.append(is_outer, False)))
    new = _islands_in(call, grid, rings, near)
    if new.ring_count:
        old = _islands_in(call, grid, before.region.rings, near)
        if is_raised:
            new = new.in_layers(ring_counts(call, new)[0] > ring_counts(call, old)[0])
        new = new.selected(~unchanged_in(call, new, old))
    is_guilty = np.zeros(len(drills), bool)
    for layer, (low, high) in zip(new.ring_layers, grid.to_mm(shapes_of(call, new).boxes), strict=True):
        meets = ((boxes[:, 0, :2] <= high) & (boxes[:, 1, :2] >= low)).all(axis=1)
        is_guilty |= meets & (firsts <= layer) & (layer <= stops)
    return is_guilty


def _islands_in(call: Call, grid: Grid, rings: RingSet, layers: Flags) -> RingSet:
    count = rings.layer_count
    judged = layers[1:] & (np.arange(count - 1) >= printed_layers(rings).start)
    if not judged.any():
        return rings.in_layers(np.zeros(count, bool))
    call.expect_more_layers(2 * count)
    upper, lower = rings.layers(1, count).in_layers(judged), rings.layers(0, count - 1).in_layers(judged)
    return unsupported(call, grid, upper, lower).rings.above_empty_layer()


def drill_for(probe: Probe, hole: Hole) -> tuple[Cylinder | None, str]:
    """The cylinder through the wall into the first void behind it, if any, and what is wrong."""
    transform, radius = probe.grid.transform, hole.diameter / 2
    point = transform[:3, :3] @ hole.point + transform[:3, 3]
    way = transform[:3, :3] @ (hole.direction / np.abs(hole.direction).max())
    way /= np.linalg.norm(way)
    # Stair steps and an offset move the layers' surface from the mesh's.
    thickest = float(np.diff(probe.boundaries).max())
    slack = thickest + abs(probe.call.settings.offset)
    reach = np.linalg.norm(np.ptp(probe.bounds, axis=0)) + 2 * slack + radius
    depths = np.arange(-slack, reach, max(_STEP_MM, reach / _MOST_STEPS))
    line = point + way * depths[:, None]
    found = probe.at(line)
    is_solid = found == MATERIAL
    if not (is_solid & (depths <= slack + radius)).any():
        return None, "was not drilled: it is not on the surface of the part."
    entry = int(is_solid.argmax())
    # A line that grazes stair steps leaves the material and enters it again, which is no way through.
    exit_ = entry + int((~is_solid & ((depths > slack) | (found >= 0)))[entry:].argmax())
    # Open air with more of the part behind it is a cavity that is vented in this layer.
    if not (found[exit_:] >= 0).any() and not is_solid[exit_:].any():
        return None, "was not drilled: it meets no cavity, and would only go right through the part."
    ends = _cleared(probe, line[[max(entry - 1, 0), exit_]], np.array([-way, way]), radius)
    is_on_plate = line[entry, 2] < probe.bounds[0, 2] + thickest and way[2] > 0.99
    fault = "ends on the build plate, so it vents nothing while the part is printed." if is_on_plate else ""
    return Cylinder(ends[0], ends[1], radius), fault


def _cleared(probe: Probe, ends: Vectors, directions: Vectors, radius: float) -> Vectors:
    """Moves the ends of a hole on until the wall is clear of their rims, but not into another wall."""
    face = np.pad(rims(directions, _RIM_POINTS), ((0, 0), (0, 1), (0, 0))) * radius
    centres = ends[:, None] + directions[:, None] * (_OVERRUNS * radius)[:, None]
    is_clear = probe.at(centres[:, :, None] + face[:, None]) != MATERIAL
    meets_another = (np.logical_or.accumulate(is_clear, axis=1) & ~is_clear).any(axis=2)
    scores = np.where(np.logical_or.accumulate(meets_another, axis=1), -1, is_clear.sum(axis=2))
    return centres[np.arange(len(ends)), scores.argmax(axis=1)]
