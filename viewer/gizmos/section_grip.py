"""Moves a section with the mouse, by its frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from viewer.geometry.cameras import OrbitCamera, Size
from viewer.geometry.picking import nearest_on_segments
from viewer.geometry.section import SectionPlane

DEGREES_PER_TURN = 15
_PIXELS_PER_TURN = 25
_REACH_PIXELS = 8
# Foreshortened to less than this, a plane that followed the cursor would race through the part.
_LEAST_FORESHORTENING = 0.3
_REFINEMENTS = 5


@dataclass(frozen=True, eq=False)
class SectionGrip:
    """The state of the view when a drag of the section's frame began."""

    plane: SectionPlane
    bounds: NDArray[np.float64]
    camera: OrbitCamera
    size: Size
    pixel: NDArray[np.float64]
    point: NDArray[np.float64]
    """The point of the frame that was under the cursor."""

    @staticmethod
    def at(
        pixel: tuple[float, float],
        plane: SectionPlane,
        bounds: NDArray[np.float64],
        camera: OrbitCamera,
        size: Size,
    ) -> SectionGrip | None:
        corners = plane.frame(bounds)
        seen = camera.to_pixels(corners, size)
        distances, along = nearest_on_segments(np.array(pixel), seen, np.roll(seen, -1, axis=0))
        side = int(distances.argmin())
        if distances[side] > _REACH_PIXELS:
            return None
        ends = corners[[side, (side + 1) % 4]]
        # Dividing by depth turns a fraction of the side in the picture into a fraction of it in space.
        weights = np.array([1 - along[side], along[side]]) / ((camera.eye - ends) @ camera.axes[2])
        return SectionGrip(plane, bounds, camera, size, np.array(pixel), weights @ ends / weights.sum())

    def moved_to(self, pixel: tuple[float, float]) -> SectionPlane:
        """Slides the plane so that `point` follows the cursor. If it is seen face on, up pushes it away."""
        dragged, scale = pixel - self.pixel, self.camera.mm_per_pixel(self.size)
        start, per_mm = self._seen(0)
        if not np.linalg.norm(per_mm) * scale >= _LEAST_FORESHORTENING:
            return self._shifted(dragged[1] * scale * np.sign(self.plane.towards(self.camera)))
        plane = self.plane
        # Newton's method, since perspective makes the speed in the picture vary along the way.
        for _ in range(_REFINEMENTS):
            place, per_mm = self._seen(moved := plane.shift - self.plane.shift)
            if np.isfinite(step := (start + dragged - place) @ per_mm / (per_mm @ per_mm)):
                plane = self._shifted(moved + float(step))
        return plane

    def turned_to(self, pixel: tuple[float, float]) -> SectionPlane:
        turns = round((pixel[0] - self.pixel[0]) / _PIXELS_PER_TURN)
        return self.plane.turned(turns * DEGREES_PER_TURN).within(self.bounds)

    def _shifted(self, mm: float) -> SectionPlane:
        return replace(self.plane, shift=float(self.plane.shift + mm)).within(self.bounds)

    def _seen(self, moved: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The point's pixel once the plane has moved so far, and its pixels for each further millimetre."""
        nudge = self.camera.mm_per_pixel(self.size)
        points = self.point + np.outer([moved, moved + nudge], np.append(self.plane.normal, 0))
        here, further = self.camera.to_pixels(points, self.size)
        return here, (further - here) / nudge
