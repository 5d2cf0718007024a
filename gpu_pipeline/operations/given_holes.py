"""Finds the depth of the holes that the settings place."""

import numpy as np

from gpu_pipeline.geometry.bores import Bore, Vectors
from gpu_pipeline.model.drains import Hole
from gpu_pipeline.operations.sounding import MATERIAL, Sounder

_STEP_MM, _MOST_STEPS = 0.05, 20_000


def bore_for(sounder: Sounder, hole: Hole, name: str) -> tuple[Bore | None, str | None]:
    """Through the wall into the first void behind it, and a warning if there is cause for one."""
    transform, radius = sounder.grid.transform, hole.diameter / 2
    point = transform[:3, :3] @ hole.point + transform[:3, 3]
    way = transform[:3, :3] @ (hole.direction / np.abs(hole.direction).max())
    way /= np.linalg.norm(way)
    # Stair steps and an offset move the layers' surface from the mesh's.
    slack = float(np.diff(sounder.boundaries).max()) + abs(sounder.job.settings.offset)
    reach = np.linalg.norm(np.ptp(sounder.bounds, axis=0)) + 2 * slack + radius
    depths = np.arange(-slack, reach, max(_STEP_MM, reach / _MOST_STEPS))
    line = point + way * depths[:, None]
    found = sounder.at(line)
    is_solid = found == MATERIAL
    if not (is_solid & (depths <= slack + radius)).any():
        return None, f"{name} was not drilled: it is not on the surface of the part."
    entry = int(is_solid.argmax())
    # A line that grazes stair steps leaves the material and enters it again, which is no way through.
    exit_ = entry + int((~is_solid & ((depths > slack) | (found >= 0)))[entry:].argmax())
    # Open air with more of the part behind it is a cavity that is vented in this layer.
    if not (found[exit_:] >= 0).any() and not is_solid[exit_:].any():
        return None, f"{name} was not drilled: it meets no cavity, and would only go right through the part."
    ends: Vectors = sounder.cleared(line[[max(entry - 1, 0), exit_]], np.array([-way, way]), radius)[0]
    warning = None
    if line[entry, 2] < sounder.boundaries[1] and way[2] > 0.99:
        warning = f"{name} ends on the build plate, so it vents nothing while the part is printed."
    return Bore(ends[0], ends[1], radius), warning
