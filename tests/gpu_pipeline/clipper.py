"""pyclipper as the independent polygon library. Loops go in and come out in grid steps."""

from contextlib import suppress

import numpy as np
import pyclipper

from tests.gpu_pipeline.exact import doubled_area

# Clipper rounds its crossings too, so it works on a finer grid.
_FINER = 1024
_FILLS = {
    "nonzero": pyclipper.PFT_NONZERO,
    "evenodd": pyclipper.PFT_EVENODD,
    "positive": pyclipper.PFT_POSITIVE,
    "negative": pyclipper.PFT_NEGATIVE,
}
_OPERATIONS = {
    "union": pyclipper.CT_UNION,
    "difference": pyclipper.CT_DIFFERENCE,
    "intersection": pyclipper.CT_INTERSECTION,
    "xor": pyclipper.CT_XOR,
}


def combined(operation, a, b=(), fill="nonzero"):
    clipper, added = pyclipper.Pyclipper(), False
    for loops, role in ((a, pyclipper.PT_SUBJECT), (b, pyclipper.PT_CLIP)):
        for path in _paths(loops):
            # Clipper refuses a path that only runs out and back.
            with suppress(pyclipper.ClipperException):
                added = clipper.AddPath(path, role)
    return _loops(clipper.Execute(_OPERATIONS[operation], _FILLS[fill], _FILLS[fill]) if added else [])


def filled(loops, fill="nonzero"):
    return combined("union", loops, fill=fill)


def offset(rings, distance):
    offsetter = pyclipper.PyclipperOffset(arc_tolerance=abs(distance) * _FINER / 5000)
    offsetter.AddPaths(_paths(rings), pyclipper.JT_ROUND, pyclipper.ET_CLOSEDPOLYGON)
    return _loops(offsetter.Execute(distance * _FINER))


def area(rings):
    return doubled_area(_paths(rings)) / (2 * _FINER**2)


def area_between(a, b):
    return area(combined("xor", a, b))


def length(loops):
    return sum(np.hypot(*(loop - np.roll(loop, 1, axis=0)).T).sum() for loop in map(np.asarray, loops))


def _paths(loops):
    return [np.rint(np.multiply(loop, _FINER)).astype(np.int64).tolist() for loop in loops]


def _loops(paths):
    return [np.divide(path, _FINER) for path in paths]
