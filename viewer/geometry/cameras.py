"""Where each view looks. Sizes and pixels are logical ones, counted from the top left."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Size = tuple[int, int]

FIELD_OF_VIEW = 28.0
# Degrees around the vertical from the front, and above the horizon.
STANDARD_VIEWS = {
    "isometric": (-28.0, 30.0),
    "top": (0.0, 90.0),
    "bottom": (0.0, -90.0),
    "front": (0.0, 0.0),
    "back": (180.0, 0.0),
    "left": (-90.0, 0.0),
    "right": (90.0, 0.0),
}
_DEGREES_PER_PIXEL = 0.4
_FIT_MARGIN = 1.14
_MOST_PIXELS_PER_STEP = 80
_WIDEST_MM = 1e9


@dataclass(frozen=True)
class PlanCamera:
    """Looks straight down on a box of this width and height, as large as the view allows."""

    x: float = 0.0
    y: float = 0.0
    width: float = 100.0
    height: float = 100.0
    axes = np.eye(3)

    @property
    def eye(self) -> NDArray[np.float64]:
        return np.array([self.x, self.y, 0.0])

    @staticmethod
    def framing(bounds: NDArray[np.float64]) -> PlanCamera:
        low, high = bounds[:, :2]
        return PlanCamera(
            *((low + high) / 2).tolist(), *(np.maximum(high - low, 1e-6) * _FIT_MARGIN).tolist()
        )

    def mm_per_pixel(self, size: Size) -> float:
        return max(self.width / size[0], self.height / size[1])

    def to_mm(self, pixels: ArrayLike, size: Size) -> NDArray[np.float64]:
        offsets = (np.asarray(pixels) - np.divide(size, 2)) * [1, -1] * self.mm_per_pixel(size)
        return offsets + np.array([self.x, self.y])

    def to_pixels(self, points: ArrayLike, size: Size) -> NDArray[np.float64]:
        offsets = np.asarray(points)[..., :2] - [self.x, self.y]
        return offsets * [1, -1] / self.mm_per_pixel(size) + np.divide(size, 2)

    def panned(self, right: float, down: float, size: Size) -> PlanCamera:
        scale = self.mm_per_pixel(size)
        return replace(self, x=self.x - right * scale, y=self.y + down * scale)

    def zoomed(self, factor: float, pixel: ArrayLike, size: Size, grid_step: float) -> PlanCamera:
        """Zooms in by `factor`, with the point under `pixel` staying there."""
        scale = self.mm_per_pixel(size)
        shrink = min(max(scale / factor, grid_step / _MOST_PIXELS_PER_STEP), _WIDEST_MM / size[0]) / scale
        x, y = self.to_mm(pixel, size).tolist()
        return PlanCamera(
            x + (self.x - x) * shrink, y + (self.y - y) * shrink, self.width * shrink, self.height * shrink
        )


@dataclass(frozen=True)
class OrbitCamera:
    """Looks at a ball of this radius, as large as the view allows, with z up."""

    target: tuple[float, ...] = (0.0, 0.0, 0.0)
    radius: float = 50.0
    azimuth: float = STANDARD_VIEWS["isometric"][0]
    elevation: float = STANDARD_VIEWS["isometric"][1]

    def framing(self, bounds: NDArray[np.float64], radius: float | None = None) -> OrbitCamera:
        """`radius` is that of the part's bounding sphere, which fits closer than its `bounds`."""
        radius = radius or float(np.linalg.norm(bounds[1] - bounds[0])) / 2
        return replace(self, target=tuple(bounds.mean(axis=0).tolist()), radius=max(radius * 1.06, 1e-3))

    def turned_to(self, view: str) -> OrbitCamera:
        azimuth, elevation = STANDARD_VIEWS[view]
        return replace(self, azimuth=azimuth, elevation=elevation)

    @cached_property
    def axes(self) -> NDArray[np.float64]:
        """Unit vectors as rows: right, up, and towards the eye."""
        around, above = math.radians(self.azimuth), math.radians(self.elevation)
        right = (math.cos(around), math.sin(around), 0.0)
        up = (-right[1] * math.sin(above), right[0] * math.sin(above), math.cos(above))
        back = (right[1] * math.cos(above), -right[0] * math.cos(above), math.sin(above))
        return np.array([right, up, back])

    @property
    def distance(self) -> float:
        return self.radius / math.tan(math.radians(FIELD_OF_VIEW / 2))

    @property
    def nearest_depth(self) -> float:
        """Nothing closer to the eye is drawn."""
        return self.distance / 20

    @cached_property
    def eye(self) -> NDArray[np.float64]:
        return self.target + self.axes[2] * self.distance

    def mm_per_pixel(self, size: Size) -> float:
        """The scale at the target's depth."""
        return 2 * self.radius / min(size)

    def to_pixels(self, points: ArrayLike, size: Size) -> NDArray[np.float64]:
        """Points behind the eye have no pixel: NaN."""
        seen = (np.asarray(points) - self.eye) @ self.axes.T
        depth = np.where(seen[..., 2:] < 0, -seen[..., 2:], np.nan)
        return seen[..., :2] * [1, -1] * self.distance / depth / self.mm_per_pixel(size) + np.divide(size, 2)

    def orbited(self, right: float, down: float) -> OrbitCamera:
        elevation = min(max(self.elevation + down * _DEGREES_PER_PIXEL, -90.0), 90.0)
        return replace(self, azimuth=self.azimuth - right * _DEGREES_PER_PIXEL, elevation=elevation)

    def panned(self, right: float, down: float, size: Size) -> OrbitCamera:
        shift = np.array([-right, down]) @ self.axes[:2] * self.mm_per_pixel(size)
        return replace(self, target=tuple((self.target + shift).tolist()))

    def zoomed(self, factor: float, pixel: ArrayLike, size: Size) -> OrbitCamera:
        """Zooms in by `factor`, towards what is under `pixel`."""
        radius = min(max(self.radius / factor, 0.01), _WIDEST_MM)
        right, down = (np.divide(size, 2) - np.asarray(pixel)) * (1 - radius / self.radius)
        return replace(self.panned(right, down, size), radius=radius)


def decade_above(length: float) -> float:
    """The least power of ten that is not below `length`."""
    return 10.0 ** math.ceil(math.log10(length))


def power_of_two_above(length: float) -> float:
    return math.ldexp(1, math.frexp(length)[1])
