"""From the side that goes down to the rotation that takes it there."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]

DOWN = np.array([0.0, 0.0, -1.0])
# In radians. A file's rounded corners tilt a level face by less, and 100 mm of it rise by 5 µm.
LEVEL = 5e-5


def snapped(directions: Array) -> Array:
    """Makes unit vectors that almost lie along an axis do so exactly."""
    return np.where((np.abs(directions) < LEVEL).sum(axis=1)[:, None] == 2, directions.round(), directions)


def tilts() -> Array:
    """Directions all round, about 15° apart, at whole multiples of that from `DOWN`."""
    found: list[ArrayLike] = [DOWN, -DOWN]
    for tilt in np.radians(np.arange(15, 180, 15)):
        ways = np.sin(tilt) * np.exp(
            1j * np.linspace(0, 2 * np.pi, 8 * math.ceil(3 * np.sin(tilt)), endpoint=False)
        )
        found += ([way.real, way.imag, -np.cos(tilt)] for way in ways)
    return snapped(np.array(found))


def least_turn(down: Array) -> Array:
    """The rotation that points `down` at the bed. Its axis is level, so the part is not spun on the bed."""
    axis = np.cross(down, DOWN)
    sine = np.linalg.norm(axis)
    # Below this the axis would be round-off, and turning over about it would spin the part.
    if sine <= 1e-12:
        return np.eye(3) if down[2] < 0 else np.diag([1.0, -1.0, -1.0])
    turn = Rotation.from_rotvec(axis / sine * np.arctan2(sine, down @ DOWN)).as_matrix()
    # Rounding makes quarter turns exact, and adding zero turns -0.0 into 0.0.
    return np.asarray(turn.round(15) + 0.0)


def affine(linear: Array, shift: Array | float = 0.0) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, shift
    return matrix
