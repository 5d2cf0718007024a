"""The problems that the print checks find."""

import numpy as np

from app.problems.flags import is_flagged
from app.problems.kinds import BRIDGE, KINDS, VOLUME, number_of
from app.problems.located import Located
from app.problems.table import ProblemTable
from gpu_pipeline import CancelToken, LayerStack, Slicer


def check_problems(
    slicer: Slicer, stack: LayerStack, kind: str, flagged: LayerStack, cancel: CancelToken
) -> Located:
    """`flagged` is what the check of this kind made of the stack. Added and removed material make none."""
    names = [name for name, one in KINDS.items() if one.check == kind]
    if not names or len(flagged.points) == 0:
        return Located.joined([])
    places = slicer.places(stack, kind, flagged, cancel=cancel)
    table = ProblemTable.of(
        np.where(np.isnan(places.spans), number_of(names[0]), number_of(BRIDGE)),
        firsts=places.firsts,
        lasts=places.lasts,
        worsts=places.worsts,
        amounts=places.volumes if KINDS[names[0]].unit == VOLUME else places.areas,
        places=places.points,
        boxes=places.boxes,
        spans=places.spans,
        is_neck=places.is_neck,
        in_doubt=is_flagged(flagged, places.firsts, places.lasts),
    )
    return Located(table, ((flagged, places.of_rings),))
