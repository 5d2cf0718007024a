"""An asymmetric part away from the origin, and its rings at a layer height of 1 mm."""

import numpy as np

from gpu_pipeline import Mesh
from tests.app.parts import prism, rectangle

_OUTER = [(100, -40), (130, -40), (130, -30), (108, -30), (108, -20), (100, -20)]
_HOLE = rectangle(118, -38, 126, -32)[::-1]
_PIN = rectangle(120, -36, 122.0625, -34)
_PLATE = rectangle(100, -40, 110, -30)
_NOTCH = [(104, -40), (102, -36), (107, -36)]
_PLATE_TOUCHED_BY_NOTCH = [_PLATE[0], *_NOTCH, _NOTCH[0], *_PLATE[1:]]

RINGS = [[_OUTER, _HOLE, _PIN], [_OUTER, _HOLE, _PIN], [], [_PLATE_TOUCHED_BY_NOTCH]]
AREAS = [336.125, 336.125, 0, 90]


def bracket():
    lower = [prism(ring, 0, 2) for ring in (_PIN, _OUTER, _HOLE)]
    return Mesh.joined([*lower, prism(_PLATE, 3, 4), prism(_NOTCH, 3, 4)])


def canonical(rings):
    """Forgets the order of rings and where each starts, but not its direction or place."""

    def least_rotation(ring):
        points = [tuple(point) for point in np.round(np.array(ring, float), 4).tolist()]
        return min(points[start:] + points[:start] for start in range(len(points)))

    return sorted(map(least_rotation, rings))
