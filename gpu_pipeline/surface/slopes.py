"""What the thickness of layers depends on: how far a surface leans at each height, and where it is flat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.envelope import Intervals, upper_envelope
from gpu_pipeline.arrays.ragged import Floats
from gpu_pipeline.arrays.threads import chunks, map_threads, row_chunks
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh

# Single precision leaves a vertex this far out, in parts of its distance from the origin.
_ROUND_OFF = 2.0**-22
# Bounds on the noise, as shares of a mesh's size. It may have been rounded elsewhere, and then turned.
_LEAST_NOISE, _MOST_NOISE = 2.0**-17, 2.0**-12
# |n_z| at a tilt of 2 milliradians. In a fine mesh, steep faces too rise by less than the noise.
_FLAT = 1 - 2e-6
# |n_z| below which a face is upright.
_UPRIGHT = 1e-6
# So few faces keep the temporaries in the processor's cache.
_FACES_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class Slopes:
    sloped: Intervals
    """The greatest |n_z| of the sloped faces, between heights."""
    flats: Floats
    """The heights of the flat faces, rising."""
    flat_areas: Floats
    noise: float
    """Heights that differ by less may have been equal before they were rounded."""

    @staticmethod
    def merged(parts: Sequence[Slopes]) -> Slopes:
        if len(parts) == 1:
            return parts[0]
        noise = max(part.noise for part in parts)
        flats = np.concatenate([part.flats for part in parts])
        areas = np.concatenate([part.flat_areas for part in parts])
        sloped = upper_envelope(Intervals.joined([part.sloped for part in parts]))
        return Slopes(sloped, *_levels(flats, areas, noise), noise)

    def placed(self, factor: float, floor: float) -> Slopes:
        lows, highs, values = self.sloped
        sloped = Intervals(lows * factor - floor, highs * factor - floor, values)
        return Slopes(sloped, self.flats * factor - floor, self.flat_areas, self.noise * factor)


def slopes_of(meshes: Sequence[Mesh], transform: NDArray[np.float64], cancel: CancelToken) -> Slopes:
    """The meshes' slopes under a grid's `transform`, which scales, brings an axis up and moves along it."""
    axis = int(transform[2, :3].argmax())
    factor, floor = float(transform[2, axis]), float(-transform[2, 3])
    return Slopes.merged([_along(mesh, axis, cancel) for mesh in meshes]).placed(factor, floor)


def _along(mesh: Mesh, axis: int, cancel: CancelToken) -> Slopes:
    by_axis: dict[int, Slopes] = mesh._found.setdefault(Slopes, {})
    if axis not in by_axis:
        by_axis[axis] = _inherited(mesh, axis) or _measured(mesh, axis, cancel)
    return by_axis[axis]


def _measured(mesh: Mesh, axis: int, cancel: CancelToken) -> Slopes:
    faces = _Faces(mesh, axis)
    slopes = Slopes.merged(map_threads(partial(faces.slopes, cancel), row_chunks(len(mesh.faces))))
    mesh._lineage.found[Slopes] = slopes, axis, mesh._lineage.matrix
    return slopes


def _inherited(mesh: Mesh, axis: int) -> Slopes | None:
    """A part that is dragged, or turned about the axis, is a new mesh with the slopes of the one before.

    That is so if the two matrices give the same heights, and the same lengths and angles.
    """
    if Slopes not in mesh._lineage.found:
        return None
    (slopes, its_axis, before), now = mesh._lineage.found[Slopes], mesh._lineage.matrix
    old, new = (matrix[:3, :3] / (np.abs(before[:3, :3]).max() or 1) for matrix in (before, now))
    differences = np.vstack([new[axis] - old[its_axis], new.T @ new - old.T @ old])
    return slopes.placed(1, before[its_axis, 3] - now[axis, 3]) if np.abs(differences).max() < 1e-13 else None


class _Faces:
    def __init__(self, mesh: Mesh, axis: int) -> None:
        self._mesh, self._axes = mesh, [(axis + 1) % 3, (axis + 2) % 3, axis]
        # The round-off is the original's, wherever the mesh has been moved since.
        bounds, matrix = mesh._lineage.original_bounds, mesh._lineage.matrix
        bounds = bounds * np.linalg.norm(matrix[:3, :3], axis=0)
        size = float(np.ptp(bounds, axis=0).max()) or 1.0
        self._round_off = min(_ROUND_OFF * max(float(np.abs(bounds).max()), size), _MOST_NOISE * size)
        self._noise = max(2 * self._round_off, _LEAST_NOISE * size)

    def slopes(self, cancel: CancelToken, rows: slice) -> Slopes:
        cancel.raise_if_cancelled()
        faces = self._mesh.faces[rows]
        measures = np.empty((4, len(faces)))
        for few in chunks(len(faces), _FACES_AT_ONCE):
            self._measure(faces[few], *measures[:, few])
        lows, highs, leans, areas = measures
        is_flat = (leans > _FLAT) & (highs - lows <= self._noise)
        flat, sloped = np.flatnonzero(is_flat), np.flatnonzero(~is_flat & (leans > _UPRIGHT))
        return Slopes(
            upper_envelope(Intervals(lows, highs, leans).chosen(sloped)),
            *_levels((lows[flat] + highs[flat]) / 2, areas[flat], self._noise),
            self._noise,
        )

    @np.errstate(all="ignore")
    def _measure(
        self, faces: NDArray[np.uint32], lows: Floats, highs: Floats, leans: Floats, areas: Floats
    ) -> None:
        """Fills in each face's lowest and highest point, |n_z| and doubled area."""
        firsts, coordinates = faces.T.astype(np.intp, order="C") * 3, self._mesh.vertices.ravel()
        x, y, z = (coordinates[axis:].take(firsts).astype(float, copy=False) for axis in self._axes)
        z.min(axis=0, out=lows)
        z.max(axis=0, out=highs)
        (ux, vx), (uy, vy), (uz, vz) = x[1:] - x[0], y[1:] - y[0], z[1:] - z[0]
        upward = np.abs(ux * vy - uy * vx)
        squared = upward**2 + (uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2
        np.sqrt(squared, out=areas)
        np.divide(upward, areas, out=leans)
        # The normal of a face that is no wider than the round-off could point anywhere.
        squared_length = np.maximum(ux**2 + uy**2 + uz**2, vx**2 + vy**2 + vz**2)
        leans[squared <= squared_length * np.square(self._round_off)] = 0


def _levels(heights: Floats, areas: Floats, noise: float) -> tuple[Floats, Floats]:
    """One height and one area for the flat faces within each band as high as the noise."""
    _, bands = np.unique(np.round(heights / noise), return_inverse=True)
    totals = np.bincount(bands, areas).astype(float)
    return np.bincount(bands, areas * heights) / totals, totals
