"""Guesses whether a model was made with Y up, from the sides on which it could stand."""

from functools import partial

import numpy as np

from app.mending.faces import Array
from gpu_pipeline import Mesh

_MOST_FACES, _MOST_VERTICES = 4_000, 50_000
_X, _Y, _Z = range(3)
_LOW, _HIGH = range(2)
_ANGLES = np.arange(16) * np.pi / 8
_AROUND = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
# Shares of the height. A scan's base is uneven, and only a flat one lies within the smaller.
_BASE, _FLAT_BASE = 0.01, 0.002
# A figure on its feet has about 0.1.
_LEAST_STEADINESS = 0.06
_PLAINLY = 2
_ALIKE = 1.25


def looks_y_up(mesh: Mesh) -> bool:
    """Whether it stands on -Y, not on -Z, and far worse on its other sides. Its top may be flat too."""
    count = len(mesh.faces)
    # Every nth face of a regular mesh could lie along one line.
    chosen = (
        np.random.default_rng(0).integers(count, size=_MOST_FACES)
        if count > _MOST_FACES
        else np.arange(count)
    )
    a, b, c = corners = mesh.vertices[mesh.faces[chosen].T].astype(float)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    middle = areas @ (a + b + c) / (3 * areas.sum())
    points = corners.reshape(-1, 3) if len(mesh.vertices) > _MOST_VERTICES else mesh.vertices
    if not (np.isfinite(middle).all() and np.ptp(mesh.bounds, axis=0).all()):
        return False
    on = partial(_steadiness, mesh.bounds, middle)
    if (upright := on(points, _Y, _LOW)) < _LEAST_STEADINESS:
        return False
    # A shape with two like ends, such as a pipe, may well be meant to lie.
    if 1 / _ALIKE < on(points, _Y, _HIGH) / upright < _ALIKE:
        return False
    if any(_PLAINLY * on(points, axis, end) > upright for axis in (_X, _Z) for end in (_LOW, _HIGH)):
        return False
    # A sample can miss a plinth of a few large faces.
    return on(mesh.vertices, _Z, _LOW, _FLAT_BASE) < _LEAST_STEADINESS


def _steadiness(
    bounds: Array, middle: Array, points: Array, axis: int, end: int, share: float = _BASE
) -> float:
    """The tangent of the tilt at which it falls from that end. Negative if it cannot stand there."""
    floor, far = bounds[[end, 1 - end], axis].tolist()
    top = floor + share * (far - floor)
    base = points[np.flatnonzero(points[:, axis] <= top if end == _LOW else points[:, axis] >= top)]
    reaches = np.delete(base - middle, axis, axis=1) @ _AROUND
    return float(reaches.max(axis=0, initial=-np.inf).min() / abs(middle[axis] - floor))
