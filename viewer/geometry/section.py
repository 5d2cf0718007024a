"""The upright plane that cuts the part open."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from viewer.geometry.cameras import OrbitCamera

_FRAME_MARGIN = 0.06
_LEAST_FACING = 0.5
_INSET = 1e-5


@dataclass(frozen=True)
class HalfPlane:
    """Keeps the points whose `point @ normal` is at most `limit`, in millimetres."""

    x: float
    y: float
    limit: float

    @property
    def normal(self) -> NDArray[np.float64]:
        return np.array([self.x, self.y])

    def holds(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        return points[..., :2] @ self.normal <= self.limit


@dataclass(frozen=True)
class SectionPlane:
    """It is placed from the middle of the part's `bounds`, so that it stays in a part that is moved."""

    angle: float = 90.0
    """The direction of its normal, in degrees from X towards Y."""
    shift: float = 0.0
    """Millimetres along the normal."""

    @property
    def normal(self) -> NDArray[np.float64]:
        # Rounded, so that a plane across X or Y is exactly so.
        return np.round([math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))], 15)

    def reach(self, bounds: NDArray[np.float64]) -> float:
        """The shift at which the plane leaves the bounds."""
        return float(np.abs(self.normal) @ (bounds[1] - bounds[0])[:2]) / 2

    def within(self, bounds: NDArray[np.float64]) -> SectionPlane:
        reach = self.reach(bounds)
        return replace(self, shift=min(max(self.shift, -reach), reach))

    def turned(self, degrees: float) -> SectionPlane:
        return replace(self, angle=(self.angle + degrees) % 360)

    def facing(self, camera: OrbitCamera) -> SectionPlane:
        """This plane, or if the camera sees it nearly edge on, the middle plane across X or Y."""
        if abs(self.towards(camera)) >= _LEAST_FACING:
            return self
        return SectionPlane(90.0 * (1 - round(camera.azimuth / 90) % 2))

    def towards(self, camera: OrbitCamera) -> float:
        """1 if the normal points to the camera, seen from above, and −1 if it points away."""
        right = camera.axes[0]
        return float(self.normal @ (right[1], -right[0]))

    def kept_half(self, bounds: NDArray[np.float64], camera: OrbitCamera) -> HalfPlane:
        """The half further from the camera, so that the cut faces can be seen from any side."""
        side = 1 if self.towards(camera) > -1e-9 else -1
        # A wall that lies just in the plane is removed, rather than left to rounding.
        inset = side * _INSET * np.ptp(bounds, axis=0).max()
        limit = self.normal @ bounds.mean(axis=0)[:2] + self.shift - inset
        return HalfPlane(*(side * np.append(self.normal, limit)).tolist())

    def frame(self, bounds: NDArray[np.float64]) -> NDArray[np.float64]:
        """(4, 3): a rectangle in the plane and around the part. The two lower corners come first."""
        size, along = bounds[1] - bounds[0], np.array([-self.normal[1], self.normal[0]])
        margin = _FRAME_MARGIN * size.max()
        middle = bounds.mean(axis=0)[:2] + self.shift * self.normal
        half = along * (np.abs(along) @ size[:2] / 2 + margin)
        low, high = bounds[0, 2] - margin, bounds[1, 2] + margin
        left, right = middle - half, middle + half
        return np.array([(*left, low), (*right, low), (*right, high), (*left, high)])
