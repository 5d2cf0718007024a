"""Remembers the holes of each separate part, for as long as it and all in sight of it stay the same."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags
from gpu_pipeline.geometry.cylinders import Cylinder, Vectors
from gpu_pipeline.geometry.separating import separate_parts
from gpu_pipeline.operations.draining.fitting import sight_mm
from gpu_pipeline.operations.draining.planning import Planned
from gpu_pipeline.operations.draining.probe import Probe
from gpu_pipeline.operations.memo import Memo, fingerprints_of, key_of

# What Python spends on the objects of one hole.
_HOLE_BYTES = 512


class Plans:
    """Holes that were proved before. Rings are numbered, and places given, within their part."""

    def __init__(
        self, memo: Memo, probe: Probe, diameter: float, wanted: Flags, *terms: NDArray[Any]
    ) -> None:
        """`terms` have, for each ring, whatever else the holes depend on."""
        call, grid, boxes, layers = probe.call, probe.grid, probe.voids.shapes.boxes, probe.layers
        self._memo, self._grid = memo, grid
        self.holes: list[Planned] = []
        self.is_known, self.is_vented = np.zeros((2, len(wanted)), bool)
        self._unknown: dict[int, bytes] = {}
        # Across a gap this wide, no hole is in another's way.
        self._parts = parts = separate_parts(boxes, diameter / grid.resolution)
        self._bounds = bounds = np.array(
            [(boxes[one, 0].min(axis=0), boxes[one, 1].max(axis=0)) for one in parts]
        )
        prints, sight = fingerprints_of(call, probe.rings), sight_mm(diameter / 2) / grid.resolution
        thickest = round(float(np.diff(probe.boundaries).max()), 6)

        @cache
        def shape_of(part: int) -> bytes:
            own, stop = parts[part], layers[parts[part][-1]] + 1
            places = boxes[own] - bounds[part, 0], layers[own], probe.z[:stop], probe.boundaries[: stop + 1]
            return key_of(call, None, prints[own], *places)

        for part, own in enumerate(parts):
            if not wanted[own].any():
                continue
            call.cancel.raise_if_cancelled()
            low, high = bounds[part]
            near = np.flatnonzero(
                ((bounds[:, 0] <= high + sight) & (bounds[:, 1] >= low - sight)).all(axis=1)
            )
            in_sight = sorted(((bounds[one, 0] - low).tolist(), shape_of(one)) for one in near.tolist())
            facts = (
                "holes",
                diameter,
                grid.resolution,
                thickest,
                probe.voids.printed.start,
                shape_of(part),
                in_sight,
            )
            key = key_of(call, facts, *(one[own] for one in (wanted, *terms)))
            if (known := memo.get(key)) is None:
                self._unknown[part] = key
                continue
            self.is_known[own], self.is_vented[own] = True, known[1]
            self.holes += [
                Planned(int(own[hole.polygon]), _moved(hole.drill, self._corner(part))) for hole in known[0]
            ]

    def keep(self, holes: list[Planned], is_vented: Flags) -> None:
        """Takes the outcome for the parts that were not known."""
        polygons = np.array([hole.polygon for hole in holes], np.int64)
        for part, key in self._unknown.items():
            own, back = self._parts[part], -self._corner(part)
            places = np.searchsorted(own, polygons).clip(max=len(own) - 1)
            kept = [
                Planned(int(places[row]), _moved(holes[row].drill, back))
                for row in np.flatnonzero(own[places] == polygons).tolist()
            ]
            self._memo.put(key, (kept, is_vented[own]), _HOLE_BYTES * len(kept) + len(own))

    def _corner(self, part: int) -> Vectors:
        return np.append(self._grid.to_mm(self._bounds[part, 0]), 0)


def _moved(drill: Cylinder, shift: Vectors) -> Cylinder:
    return Cylinder(drill.outer_end + shift, drill.inner_end + shift, drill.radius)
