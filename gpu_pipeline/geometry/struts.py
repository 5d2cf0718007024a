"""Struts: cones that are sheared so that every level section is a circle, and so join without a gap."""

import math

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Floats, ranges, rising_order
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings

Struts = NDArray[np.float64]
"""(n, 2, 4): the lower and the upper end of each, as x, y, z and the radius."""

_SIDES = 8
_ANGLES = (np.arange(_SIDES) + 0.5) * (2 * math.pi / _SIDES)
# A polygon with the area of the unit circle.
_RIM = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)] * math.sqrt(
    2 * math.pi / _SIDES / math.sin(2 * math.pi / _SIDES)
)


def strut_sections(struts: Struts, z: Floats, grid: Grid, wanted: Flags) -> Rings:
    """Counter-clockwise loops in the wanted layers. A strut has its lower end but not its upper one."""
    firsts, stops = np.searchsorted(z, struts[:, :, 2].T)
    layers = ranges(firsts, stops - firsts)
    order = rising_order(layers)
    order = order[wanted[layers[order]]]
    layers, numbers = layers[order], np.repeat(np.arange(len(struts)), stops - firsts)[order]
    lower, along = struts[numbers, 0], (struts[:, 1] - struts[:, 0])[numbers]
    cuts = lower + along * ((z[layers] - lower[:, 2]) / along[:, 2])[:, None]
    middles = grid.from_mm(cuts[:, :2]).astype(np.int32)
    points = np.multiply.outer((cuts[:, 3] / grid.resolution).astype(np.float32), _RIM.astype(np.float32))
    points = np.rint(points, out=points).astype(np.int32)
    points += middles[:, None]
    return Rings(
        points.reshape(-1, 2),
        _SIDES * np.arange(len(layers) + 1),
        np.searchsorted(layers, np.arange(len(z) + 1)),
    )


def strut_triangles(struts: Struts) -> tuple[Floats, NDArray[np.int64]]:
    """Vertices and faces: a closed shell for each strut, whose sections are those of `strut_sections`."""
    vertices = struts[:, :, None, :3] + struts[:, :, None, 3:] * np.pad(_RIM, ((0, 0), (0, 1)))
    own, following, fan = np.arange(_SIDES), np.roll(np.arange(_SIDES), -1), np.arange(1, _SIDES - 1)
    faces = np.concatenate(
        [
            np.c_[own, following, following + _SIDES],
            np.c_[own, following + _SIDES, own + _SIDES],
            np.c_[0 * fan, fan + 1, fan],
            np.c_[0 * fan, fan, fan + 1] + _SIDES,
        ]
    )
    return vertices.reshape(-1, 3), (faces + 2 * _SIDES * np.arange(len(struts))[:, None, None]).reshape(
        -1, 3
    )
