"""The part that opens when no file is given: a geared rotor, generated here.

Its bodies overlap and are left ununited, and one patch is missing from the shaft, so that the
layers through that patch are open and need the CPU.
"""

import numpy as np
from numpy.typing import NDArray

Body = tuple[NDArray[np.float64], NDArray[np.int64]]

TEETH = 28
SPOKES = 5
BLADES = 7
SHAFT_SIDES = 64
# The missing patch: rows of the shaft's profile, and sides of its circle.
HOLE_ROWS = slice(3, 4)
HOLE_SIDES = slice(52, 58)


def sample_arrays() -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Vertices in millimetres, and faces."""
    bodies = [
        _gear_rim(),
        _shaft(),
        _crown(),
        *(_spoke(2 * np.pi * turn / SPOKES) for turn in range(SPOKES)),
        *(_blade(2 * np.pi * turn / BLADES) for turn in range(BLADES)),
    ]
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in bodies[:-1])])
    faces = [faces + first for (_, faces), first in zip(bodies, firsts, strict=True)]
    return np.concatenate([vertices for vertices, _ in bodies]), np.concatenate(faces)


def _gear_rim() -> Body:
    angles = _circle(TEETH * 12)
    teeth = 30 + 1.7 * np.clip(1.5 * np.sin(TEETH * angles), -1, 1)
    outside = [_polar(teeth, angles + 0.018 * abs(z - 4), z) for z in np.linspace(0, 8, 9)]
    inside = [_polar(22.5, angles + 0.072, z) for z in (8, 0)]
    return _surface(np.array([*outside, *inside, outside[0]]))


def _shaft() -> Body:
    profile = [(9, 0), (9, 9), (6.5, 13), (6.5, 22), (6.5, 26), (6.5, 43), (5.5, 44), (3.5, 44), (3.5, 0)]
    sections = np.array([_polar(radius, _circle(SHAFT_SIDES), z) for radius, z in [*profile, profile[0]]])
    vertices, faces = _surface(sections)
    kept = np.ones((len(profile), SHAFT_SIDES, 2), bool)
    kept[HOLE_ROWS, HOLE_SIDES] = False
    return vertices, faces[kept.ravel()]


def _crown() -> Body:
    turns = [*_circle(24), 0.0]
    return _surface(
        np.array([_polar(15 + 2.4 * np.cos(t), _circle(96), 38 + 2.4 * np.sin(t)) for t in turns])
    )


def _spoke(angle: float) -> Body:
    corners = np.array([(7 - 2.6j), (24 - 1.8j), (24 + 1.8j), (7 + 2.6j)]) * np.exp(1j * angle)
    return _capped(np.array([_lifted(corners, z) for z in (0, 6)]))


def _blade(angle: float) -> Body:
    around = _circle(32)
    sections = []
    for rise in np.linspace(0, 1, 41):
        middle = 25.4 - 10.4 * rise**1.6
        width = 2.0 + 4.2 * np.sin(np.pi * rise) ** 2
        ellipse = (width * np.cos(around) + 1.5j * np.sin(around)) * np.exp(0.9j * np.sin(np.pi * rise))
        sections.append(_lifted((middle + ellipse) * np.exp(1j * (angle + 1.05 * rise)), 6.5 + 31.5 * rise))
    return _capped(np.array(sections))


def _circle(count: int) -> NDArray[np.float64]:
    return np.arange(count, dtype=np.float64) * (2 * np.pi / count)


def _polar(radius: float | NDArray[np.float64], angles: NDArray[np.float64], z: float) -> NDArray[np.float64]:
    return _lifted(radius * np.exp(1j * angles), z)


def _lifted(points: NDArray[np.complexfloating], z: float) -> NDArray[np.float64]:
    return np.stack([points.real, points.imag, np.full(len(points), float(z))], axis=1)


def _surface(sections: NDArray[np.float64]) -> Body:
    """The skin over counter-clockwise loops of equal length. It faces outward where the loops rise."""
    here = np.arange(sections[..., 0].size).reshape(sections.shape[:2])
    ahead = np.roll(here, -1, axis=1)
    corners = [here[:-1], ahead[:-1], ahead[1:], here[:-1], ahead[1:], here[1:]]
    return sections.reshape(-1, 3), np.stack(corners, axis=-1).reshape(-1, 3)


def _capped(sections: NDArray[np.float64]) -> Body:
    """The skin over convex loops, closed at both ends."""
    vertices, sides = _surface(sections)
    count = sections.shape[1]
    fan = np.array([(0, corner, corner + 1) for corner in range(1, count - 1)])
    return vertices, np.concatenate([sides, fan[:, ::-1], fan + len(vertices) - count])
