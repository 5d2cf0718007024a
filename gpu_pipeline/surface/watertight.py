"""The cheap check that spares a clean mesh the search for faults."""

import numpy as np

from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.model.mesh import Triangles
from gpu_pipeline.surface.grouping import point_keys

_FACES_PER_CHUNK = 1 << 15


def is_watertight(triangles: Triangles) -> bool:
    """Whether every edge is run as often in one direction as in the other.

    Each vertex is moved to a point in the plane given by a hash of its position. The signed areas of a
    closed surface's triangles then cancel, and any other's almost surely do not: all but once in 2^30.
    """
    keys = point_keys(triangles.vertices)

    def doubled_area(rows: slice) -> int:
        a, b, c = keys.take(triangles.faces[rows].T).view(np.uint32)
        b -= a
        c -= a
        return int((b[0::2] * c[1::2] - b[1::2] * c[0::2]).sum(dtype=np.uint32))

    return sum(map_threads(doubled_area, chunks(len(triangles.faces), _FACES_PER_CHUNK))) % (1 << 32) == 0
