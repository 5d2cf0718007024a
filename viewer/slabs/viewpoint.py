"""A camera as the slab shaders want it. common.wgsl describes their coordinates."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viewer.geometry.cameras import OrbitCamera, Size
from viewer.geometry.section import HalfPlane
from viewer.slabs.outlines import Slabs

STEP = np.dtype(
    [
        ("anchor", "i4", 2),
        *((name, "f4", 2) for name in ("anchor_seen", "right", "tilt", "focal")),
        ("size", "u4", 2),
        ("keep_normal", "f4", 2),
        *((name, "f4") for name in ("keep_limit", "eye_height", "near", "tolerance")),
        *((name, "u4") for name in ("first_stretch", "stretch_count", "first_run", "run_count")),
        *((name, "u4") for name in ("first_slab", "word_count")),
    ]
)
_GRID_STEPS = 1 << 30


@dataclass(frozen=True)
class Viewpoint:
    camera: OrbitCamera
    size: Size
    """In logical pixels."""
    samples: Size
    """The size of the depth map."""
    tolerance: float
    """How far a simplified outline may stray, in samples."""
    kept: HalfPlane | None

    @property
    def samples_per_pixel(self) -> float:
        return self.samples[1] / self.size[1]

    @property
    def focal(self) -> NDArray[np.float64]:
        return np.divide(self.samples, self.size) * self.camera.distance / self.camera.mm_per_pixel(self.size)

    def point_at(self, column: float, row: float, depth: float) -> NDArray[np.float64]:
        """What a sample shows, in the coordinates of the layers."""
        x, y = (np.array([column, row]) + 0.5 - np.divide(self.samples, 2)) / self.focal
        return self.camera.eye + depth * np.array([x, -y, -1]) @ self.camera.axes

    def step_for(self, slabs: Slabs) -> NDArray[Any]:
        """The shaders' `Step`, with every field set but those that choose the runs and slabs."""
        camera, step = self.camera, np.zeros((), STEP)
        eye, right, tilt = camera.eye, camera.axes[0, :2], math.radians(camera.elevation)
        turn = np.array([right, (-right[1], right[0])])
        anchor = np.clip(np.round((camera.target[:2] - slabs.zero) / slabs.resolution), 0, _GRID_STEPS)
        step["anchor"] = anchor
        step["anchor_seen"] = turn @ (slabs.zero + anchor * slabs.resolution - eye[:2])
        step["right"], step["tilt"] = right * slabs.resolution, (math.cos(tilt), math.sin(tilt))
        step["focal"], step["size"], step["tolerance"] = self.focal, self.samples, self.tolerance
        step["eye_height"], step["near"] = eye[2], camera.nearest_depth
        if self.kept is not None:
            step["keep_normal"] = turn @ self.kept.normal
            step["keep_limit"] = self.kept.limit - self.kept.normal @ eye[:2]
        return step
