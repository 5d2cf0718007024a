"""The gizmo that moves, turns and scales a part: where its handles are, and what dragging each means."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from viewer.geometry.cameras import OrbitCamera, Size, decade_above
from viewer.geometry.picking import nearest_on_segments
from viewer.geometry.rays import Ray
from viewer.gizmos.motions import Motion, Scale, Shift, Turn

Array = NDArray[np.float64]
Grip = Callable[[ArrayLike, bool], Motion]
"""Takes the cursor's pixel and whether to snap, and gives the whole motion since the drag began."""

_UP = np.array([0.0, 0.0, 1.0])
_RING_CORNERS = 72
_REACH_PIXELS = {"ring": 6, "arrow": 11, "square": 9}
# The rings' radius as a share of the view, and how many radii out the squares and the arrow are.
_RADIUS, _SQUARES, _ARROW = 0.27, 1.25, 1.55
# A plane or a line that is seen this near to edge on or end on would race away from the cursor.
_LEAST_FORESHORTENING = 0.15
_LEAST_PIXELS_PER_STEP = 2
# The steps of a turn and of a scale factor: with snapping, and without.
_DEGREES, _SHARES = (5.0, 0.1), (0.05, 0.001)


@dataclass(frozen=True, eq=False)
class Handle:
    form: Literal["ring", "arrow", "square"]
    axis: int | None
    """An axis of the layers for a ring or the arrow, and of the part for a square. None scales all three."""
    points: Array
    """A ring's corners, or the one point of an arrow or a square."""


@dataclass(frozen=True, eq=False)
class TransformGizmo:
    """Its handles keep their size in the picture, so that they can be reached at any zoom."""

    middle: Array
    camera: OrbitCamera
    size: Size
    own_axes: Array | None
    """The part's axes, as rows. Each gets a square that stretches the part along it."""

    @cached_property
    def all(self) -> list[Handle]:
        """Every handle. Of two that are equally near the cursor, the earlier one is taken."""
        camera, middle = self.camera, self.middle
        depth = (camera.eye - middle) @ camera.axes[2]
        if depth < camera.nearest_depth:
            return []
        radius = _RADIUS * min(self.size) * camera.mm_per_pixel(self.size) * depth / camera.distance

        def out(direction: Array, radii: float) -> Array:
            return middle + direction[None] * radius * radii

        handles = [Handle("square", None, out(camera.axes[:2].sum(axis=0) / math.sqrt(2), _ARROW))]
        if self._is_seen_lengthwise(_UP):
            handles.append(Handle("arrow", 2, out(_UP, _ARROW)))
        for number, axis in enumerate([] if self.own_axes is None else self.own_axes):
            if self._is_seen_lengthwise(axis):
                nearer = axis if (axis @ camera.axes.T).sum() >= 0 else -axis
                handles.append(Handle("square", number, out(nearer, _SQUARES)))
        around = np.linspace(0, 2 * np.pi, _RING_CORNERS + 1)
        circle = np.c_[np.zeros_like(around), np.cos(around), np.sin(around)] * radius
        return handles + [Handle("ring", axis, middle + np.roll(circle, axis, axis=1)) for axis in range(3)]

    def pixels(self, points: ArrayLike) -> Array:
        return self.camera.to_pixels(points, self.size)

    def is_in_front(self, ring: Handle) -> NDArray[np.bool_]:
        """Which corners are on the ring's near half. Three whole rings would hide the part."""
        towards = self._towards_eye
        return (ring.points - self.middle) @ towards >= -0.2 * np.linalg.norm(ring.points[0] - self.middle)

    def at(self, pixel: ArrayLike) -> Handle | None:
        near = [(handle.form == "ring", self._distance(handle, pixel), handle) for handle in self.all]
        near = [one for one in near if one[1] <= _REACH_PIXELS[one[2].form]]
        return min(near, key=lambda one: one[:2])[2] if near else None

    def grip(self, handle: Handle, pixel: ArrayLike) -> Grip:
        start = np.asarray(pixel, float)
        if handle.form == "ring":
            return partial(self._turn, handle, start)
        return partial(self._lift, start) if handle.form == "arrow" else partial(self._scale, handle, start)

    def grip_on_part(self, point: Array) -> Grip:
        """Slides the part level, so that this point of it stays under the cursor."""
        return partial(self._slide, point)

    @property
    def _towards_eye(self) -> Array:
        towards: Array = self.camera.eye - self.middle
        return towards / np.linalg.norm(towards)

    def _is_seen_lengthwise(self, direction: Array) -> bool:
        return bool(np.linalg.norm(np.cross(direction, self._towards_eye)) > 2 * _LEAST_FORESHORTENING)

    def _ray(self, pixel: ArrayLike) -> Ray:
        return Ray.through(pixel, self.camera, self.size)

    def _distance(self, handle: Handle, pixel: ArrayLike) -> float:
        """How far the handle is from the pixel."""
        seen = self.pixels(handle.points)
        if handle.form == "ring":
            seen[~self.is_in_front(handle)] = np.nan
        distances, _ = nearest_on_segments(np.asarray(pixel, float), seen, np.roll(seen, -1, axis=0))
        return float(distances.min())

    def _slide(self, point: Array, pixel: ArrayLike, snaps: bool) -> Motion:
        ray, first = self._ray(pixel), self._ray(self.pixels(point))
        if abs(first.direction[2]) < _LEAST_FORESHORTENING:
            right = self.camera.axes[0]
            shift = right * ((ray.at(ray.to_plane(point, self.camera.axes[2])) - point) @ right)
        else:
            # Near the horizon the part stops, and does not vanish into the distance.
            side = np.sign(first.direction[2])
            slope = side * max(side * ray.direction[2], _LEAST_FORESHORTENING / 2)
            shift = ray.at((point[2] - ray.origin[2]) / slope) - point
        return Shift(self._in_steps(shift[0], snaps), self._in_steps(shift[1], snaps), 0.0)

    def _lift(self, start: Array, pixel: ArrayLike, snaps: bool) -> Motion:
        # The upright plane through the arrow that faces the camera.
        normal = np.cross(self.camera.axes[0], _UP)
        before, after = (ray.at(ray.to_plane(self.middle, normal)) for ray in map(self._ray, (start, pixel)))
        return Shift(0.0, 0.0, self._in_steps(after[2] - before[2], snaps))

    def _scale(self, handle: Handle, start: Array, pixel: ArrayLike, snaps: bool) -> Motion:
        arm = self.pixels(handle.points[0]) - self.pixels(self.middle)
        step = _SHARES[not snaps]
        return Scale(
            max(_rounded(1 + (np.asarray(pixel) - start) @ arm / (arm @ arm), step), step), handle.axis
        )

    def _turn(self, ring: Handle, start: Array, pixel: ArrayLike, snaps: bool) -> Motion:
        assert ring.axis is not None
        axis = np.eye(3)[ring.axis]
        if abs(axis @ self._towards_eye) < 2 * _LEAST_FORESHORTENING:
            # The ring is nearly a line, so it is rolled like a wheel by its nearest point.
            radius = np.linalg.norm(ring.points[0] - self.middle)
            tangent = np.cross(axis, self._towards_eye) * radius
            per_radian = self.pixels(self.middle + tangent) - self.pixels(self.middle)
            angle = (np.asarray(pixel) - start) @ per_radian / (per_radian @ per_radian)
        else:
            before, after = (self._in_plane(axis, one) for one in (start, pixel))
            angle = math.atan2(np.cross(before, after) @ axis, before @ after)
        degrees = _rounded(math.degrees(angle), _DEGREES[not snaps])
        return Turn(ring.axis, round(180 - (180 - degrees) % 360, 9))

    def _in_plane(self, axis: Array, pixel: ArrayLike) -> Array:
        """The direction from the middle to the cursor, in a ring's plane, even beyond its horizon."""
        ray = self._ray(pixel)
        eye = ray.origin - self.middle
        # The point where the ray meets the plane, times the ray's slope to it.
        return np.asarray((ray.direction * (eye @ axis) - eye * (ray.direction @ axis)) * np.sign(eye @ axis))

    def _in_steps(self, mm: float, snaps: bool) -> float:
        """Rounds a distance to a power of ten that suits the zoom."""
        step = decade_above(_LEAST_PIXELS_PER_STEP * self.camera.mm_per_pixel(self.size))
        return _rounded(mm, step if snaps else step / 100)


def _rounded(number: float, step: float) -> float:
    return round(round(float(number) / step) * step, 9) + 0.0
