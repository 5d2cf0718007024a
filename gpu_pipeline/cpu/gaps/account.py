"""Says what was done to an open layer. Few are ever looked at, so each is put into words when it is."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.cpu.gaps.ends import Ends, upright
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.findings import Fallback, deferred

# An end's share of what is kept here, and of what is made from that.
_BYTES_PER_END, _BYTES_PER_CHAIN_POINT = 160, 24


@dataclass(frozen=True, eq=False)
class GapAccount:
    grid: Grid
    max_gap: float
    sides: NDArray[np.int32]
    ends: Ends
    bridges: Segments
    bridge_layers: Indices
    polylines: dict[int, list[NDArray[np.int32]]]

    def fallbacks(self, layers: list[int]) -> dict[int, Fallback]:
        sizes = (_BYTES_PER_END * np.bincount(self.ends.layers)).tolist()
        for layer, polylines in self.polylines.items():
            sizes[layer] += _BYTES_PER_CHAIN_POINT * sum(map(len, polylines))
        return {
            layer: deferred("open", partial(self._fallback, layer), sizes[layer], layer in self.polylines)
            for layer in layers
        }

    def _fallback(self, layer: int) -> Fallback:
        ends, to_mm = self.ends, self.grid.to_mm
        rows = slice(*np.searchsorted(ends.layers, [layer, layer + 1]))
        # As one number a point, which sorts by x and then y many times faster than rows do.
        x, y = ends.points[rows].T.astype(np.int64)
        _, firsts, place_of_end = np.unique((x << 32) + y, return_index=True, return_inverse=True)
        is_open = np.bincount(place_of_end, np.where(ends.is_stop[rows], 1, -1)) != 0
        bridges = to_mm(self.bridges[slice(*np.searchsorted(self.bridge_layers, [layer, layer + 1]))])
        polylines = self.polylines.get(layer, [])
        return Fallback(
            "open",
            self._describe(np.hypot(*(bridges[:, 1] - bridges[:, 0]).T), len(polylines)),
            places=to_mm(ends.points[rows][firsts[is_open]]),
            bridges=bridges,
            open_chains=tuple(map(to_mm, polylines)),
            mesh_edges=to_mm(upright(self.sides[ends.sides[rows][is_open[place_of_end]]])),
        )

    def _describe(self, bridge_lengths: NDArray[np.float64], open_count: int) -> str:
        gaps = bridge_lengths[bridge_lengths > 0]
        parts = []
        if open_count:
            chains = (
                "a chain stays open and adds" if open_count == 1 else f"{open_count} chains stay open and add"
            )
            parts.append(f"{chains} no area (a stray sheet, or a gap over {self.max_gap:g} mm)")
        if len(gaps) == 1:
            parts.append(f"a gap of {gaps[0]:.3g} mm was bridged")
        elif len(gaps):
            parts.append(f"{len(gaps)} gaps of up to {gaps.max():.3g} mm were bridged")
        if len(gaps) < len(bridge_lengths):
            parts.append("faces that point the wrong way were followed backwards")
        return f"Open contour: {'; '.join(parts)}."
