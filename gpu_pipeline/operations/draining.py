"""Fills and drains traps and cups, as the settings ask."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.bores import Bore, Vectors
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS, Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.drains import DrilledHole
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.boring import bored, bored_without_islands
from gpu_pipeline.operations.given_holes import bore_for
from gpu_pipeline.operations.hole_choosing import choose_holes, middles_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.sounding import Sounder
from gpu_pipeline.operations.void_sweeps import OUTSIDE, small_basins
from gpu_pipeline.operations.voids import Voids, voids_of

_MOST_ROUNDS, _RESERVED_UNIONS = 6, 3
# Anything narrower would be taken for a slit.
_LEAST_DIAMETER_STEPS = 3 * HAIRLINE_STEPS


class Draining:
    """Keeps the account of one slice. Each step gives back the very region if it has nothing to do."""

    def __init__(self, job: Job, grid: Grid, z: NDArray[np.float64], boundaries: NDArray[np.float64]) -> None:
        self._job, self._grid, self._z, self._boundaries = job, grid, z, boundaries
        self._drilled: list[DrilledHole] = []
        self._filled_volume = 0.0
        self.warnings: list[str] = []
        settings = job.settings
        self._drills = bool(settings.holes or settings.cures or settings.drain)
        # Each step announces its unions only as it begins, so this keeps the progress from ending early.
        job.expect_more_layers(_RESERVED_UNIONS * len(z) * (self._drills or settings.fill_traps))

    @property
    def account(self) -> dict[str, Any]:
        """Fields of the stack."""
        return {"drilled": tuple(self._drilled), "filled_volume": self._filled_volume}

    def with_traps_filled(self, region: Region) -> Region:
        """Comes before hollowing."""
        if not self._job.settings.fill_traps:
            return region
        with self._job.timed("fill traps"):
            return self._filled(region, self._voids(region).is_trap)

    def drained(self, region: Region) -> Region:
        """The given holes, the cures, and then holes for whatever is left."""
        settings = self._job.settings
        if not self._drills:
            return region
        with self._job.timed("drain"):
            region = self._cured(self._with_given_holes(region))
            return self._vented(region, settings.drain, None) if settings.drain else region

    def _with_given_holes(self, region: Region) -> Region:
        bores = []
        for index, hole in enumerate(self._job.settings.holes):
            bore, warning = bore_for(self._sounder(region), hole, f"Drain hole {index + 1}")
            self.warnings += [warning] if warning else []
            if bore:
                bores.append(bore)
                self._record(bore, "holes", index)
        return bored(self._job, self._grid, region, self._z, bores)

    def _cured(self, region: Region) -> Region:
        cures, transform = self._job.settings.cures, self._grid.transform
        if not cures:
            return region
        points = np.array([cure.point for cure in cures]) @ transform[:3, :3].T + transform[:3, 3]
        to_fill = np.array([cure.action == "fill" for cure in cures])
        region = self._filled(region, self._holding(region, points[to_fill]) >= 0)
        diameters = np.array([cure.diameter for cure in cures])
        for diameter in np.unique(diameters[~to_fill]).tolist():
            indices = np.flatnonzero(~to_fill & (diameters == diameter))
            holding = self._holding(region, points[indices])
            # A hole may vent only the upper part of a void, so it is followed by its floors.
            floors = _floors(self._voids(region), holding >= 0)
            marks = middles_of(self._sounder(region), floors), indices[holding[floors]]
            region = self._vented(region, diameter, marks)
        return region

    def _vented(self, region: Region, diameter: float, marks: tuple[Vectors, Indices] | None) -> Region:
        """`marks` are points in the voids to vent, each with its cure. Without them, all are vented."""

        def wanted(region: Region) -> Flags:
            return self._voids(region).is_sealed if marks is None else self._holding(region, marks[0]) >= 0

        failed: list[Bore] = []
        filled_before, least = self._filled_volume, math.pi / 6 * diameter * diameter * diameter
        can_vent = diameter > _LEAST_DIAMETER_STEPS * self._grid.resolution
        for _ in range(_MOST_ROUNDS if can_vent else 0):
            # A void that was singled out gets its hole however small it is.
            region = self._filled(region, self._too_small(region, wanted(region), least, whole=marks is None))
            chosen = wanted(region)
            floors = _floors(self._voids(region), chosen)
            holes = (
                choose_holes(self._sounder(region), floors, chosen, diameter / 2, failed)
                if len(floors)
                else []
            )
            if not holes:
                break
            cures = None if marks is None else marks[1][self._holding(region, marks[0])]
            region, is_kept = bored_without_islands(
                self._job, self._grid, region, self._z, [bore for _, bore in holes]
            )
            for (piece, bore), kept in zip(holes, is_kept.tolist(), strict=True):
                if kept:
                    self._record(bore, *(("drain", None) if cures is None else ("cures", int(cures[piece]))))
                # If its void is still sealed in the next round, the same hole would fail again.
                failed.append(bore)
        self._warn(region, wanted(region), diameter, self._filled_volume - filled_before)
        return region

    def _warn(self, region: Region, left: Flags, diameter: float, filled: float) -> None:
        if filled > 0:
            self.warnings.append(
                f"Traps and cups too small for a hole of {diameter:g} mm were filled instead: "
                f"{_mm3(filled)} in all."
            )
        if left.any():
            voids = self._voids(region)
            count = len(np.unique(voids.void_of[left]))
            volume = voids.volumes(self._grid, self._boundaries)[left].sum()
            self.warnings.append(
                f"No hole of {diameter:g} mm was found for {count:,} of the traps and cups, "
                f"with {_mm3(volume)}. Try another diameter, or turn the part."
            )

    def _too_small(self, region: Region, wanted: Flags, least: float, *, whole: bool) -> Flags:
        """Dips in the floors of voids, and with `whole`, voids that hold less than `least` themselves."""
        voids = self._voids(region)
        if not wanted.any():
            return wanted
        layers, count = voids.outlines.ring_layers, len(wanted)
        volumes = np.bincount(
            voids.piece_of[wanted], voids.volumes(self._grid, self._boundaries)[wanted], count
        )
        is_small = np.zeros(count, bool)
        if whole:
            is_small = wanted & (
                np.bincount(voids.void_of[wanted], volumes[wanted], count)[voids.void_of] < least
            )
        forked = np.bincount(voids.void_of[_floors(voids, wanted & ~is_small)], minlength=count) > 1
        links = voids.links[:, forked[voids.void_of[voids.links[0]]]]
        is_small |= small_basins(layers, volumes.astype(float), links, least, self._job.cancel)
        return wanted & is_small[voids.piece_of]

    def _filled(self, region: Region, chosen: Flags) -> Region:
        if not chosen.any():
            return region
        job, grid, voids = self._job, self._grid, self._voids(region)
        self._filled_volume += float(voids.volumes(grid, self._boundaries)[chosen].sum())
        plugs = Region(RingSet.of(voids.rings_of(chosen)))
        job.expect_more_layers(2 * len(self._z))
        # In a layer with slits, the void that was found is half a hairline smaller than the real one.
        is_slit = voids.is_slit & voids.outlines.layers_with(chosen)
        plugs = shaping.offset(job, grid, plugs, is_slit * HAIRLINE_STEPS * grid.resolution, mitred=True)
        return shaping.union(job, grid, region, plugs)

    def _holding(self, region: Region, points: Vectors) -> Indices:
        """For each ring, the first point that lies in its trap or cup, or else -1."""
        voids, pieces = self._voids(region), self._sounder(region).at(points)
        inside = np.flatnonzero(np.append(voids.is_sealed, False)[pieces.clip(OUTSIDE)])[::-1]
        first = np.full(len(voids.void_of) + 1, -1)
        first[voids.void_of[pieces[inside]]] = inside
        return first[voids.void_of]

    def _record(self, bore: Bore, source: str, index: int | None) -> None:
        outer, inner = (tuple(end.round(9).tolist()) for end in (bore.outer_end, bore.inner_end))
        self._drilled.append(DrilledHole(outer, inner, 2 * bore.radius, source, index))

    def _voids(self, region: Region) -> Voids:
        return voids_of(self._job, self._grid, region.rings)

    def _sounder(self, region: Region) -> Sounder:
        return Sounder(self._job, self._grid, self._voids(region), self._z, self._boundaries)


def _floors(voids: Voids, wanted: Flags) -> Indices:
    """The pieces with none below them."""
    is_floor = wanted & (voids.shapes.doubled_areas < 0)
    is_floor[voids.links[1]] = False
    return np.flatnonzero(is_floor)


def _mm3(volume: float) -> str:
    return f"{volume:,.0f} mm³" if volume >= 10 else f"{volume:.2g} mm³"
