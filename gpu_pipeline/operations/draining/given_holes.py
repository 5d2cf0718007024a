"""Finds the depth of the holes that the settings place."""

import numpy as np

from gpu_pipeline.geometry.bores import Bore, Vectors, rims
from gpu_pipeline.model.drains import Hole
from gpu_pipeline.operations.draining.probe import MATERIAL, Probe

_STEP_MM, _MOST_STEPS = 0.05, 20_000
_RIM_POINTS = 8
# In radii. A wall that leans by 70° from square to the hole is still cleared.
_OVERRUNS = np.linspace(0, 3, 13)

# What can be said of a hole. Where groups disagree, the one that got furthest with it is right.
OUTCOMES = (
    "was not drilled: it is not on the surface of the part.",
    "was not drilled: it meets no cavity, and would only go right through the part.",
    None,
    "ends on the build plate, so it vents nothing while the part is printed.",
)
_OFF_SURFACE, _NO_CAVITY, _DRILLED, _ON_PLATE = range(len(OUTCOMES))


def bore_for(probe: Probe, hole: Hole) -> tuple[Bore | None, int]:
    """The cylinder through the wall into the first void behind it, if any, and a row of `OUTCOMES`."""
    transform, radius = probe.grid.transform, hole.diameter / 2
    point = transform[:3, :3] @ hole.point + transform[:3, 3]
    way = transform[:3, :3] @ (hole.direction / np.abs(hole.direction).max())
    way /= np.linalg.norm(way)
    # Stair steps and an offset move the layers' surface from the mesh's.
    thickest = float(np.diff(probe.boundaries).max())
    slack = thickest + abs(probe.job.settings.offset)
    reach = np.linalg.norm(np.ptp(probe.bounds, axis=0)) + 2 * slack + radius
    depths = np.arange(-slack, reach, max(_STEP_MM, reach / _MOST_STEPS))
    line = point + way * depths[:, None]
    found = probe.at(line)
    is_solid = found == MATERIAL
    if not (is_solid & (depths <= slack + radius)).any():
        return None, _OFF_SURFACE
    entry = int(is_solid.argmax())
    # A line that grazes stair steps leaves the material and enters it again, which is no way through.
    exit_ = entry + int((~is_solid & ((depths > slack) | (found >= 0)))[entry:].argmax())
    # Open air with more of the part behind it is a cavity that is vented in this layer.
    if not (found[exit_:] >= 0).any() and not is_solid[exit_:].any():
        return None, _NO_CAVITY
    ends = _cleared(probe, line[[max(entry - 1, 0), exit_]], np.array([-way, way]), radius)
    is_on_plate = line[entry, 2] < probe.bounds[0, 2] + thickest and way[2] > 0.99
    return Bore(ends[0], ends[1], radius), _ON_PLATE if is_on_plate else _DRILLED


def _cleared(probe: Probe, ends: Vectors, directions: Vectors, radius: float) -> Vectors:
    """Moves the ends of a hole on until the wall is clear of their rims, but not into another wall."""
    face = np.pad(rims(directions, _RIM_POINTS), ((0, 0), (0, 1), (0, 0))) * radius
    centres = ends[:, None] + directions[:, None] * (_OVERRUNS * radius)[:, None]
    is_clear = probe.at(centres[:, :, None] + face[:, None]) != MATERIAL
    meets_another = (np.logical_or.accumulate(is_clear, axis=1) & ~is_clear).any(axis=2)
    scores = np.where(np.logical_or.accumulate(meets_another, axis=1), -1, is_clear.sum(axis=2))
    return centres[np.arange(len(ends)), scores.argmax(axis=1)]
