"""Says what was done to an open layer. The words are made on demand, since few layers are looked at."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.cpu.gaps.ends import Ends, upright
from gpu_pipeline.cpu.gaps.holding import lie_in_material
from gpu_pipeline.cpu.gaps.loose import OpenChain
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings, Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.findings import Fallback, deferred

# The memory that an open end and a point of a chain take, here and in the `Fallback` made from them.
_BYTES_PER_END, _BYTES_PER_CHAIN_POINT = 176, 24


@dataclass(frozen=True, eq=False)
class GapAccount:
    grid: Grid
    max_gap: float
    sides: NDArray[np.int32]
    ends: Ends
    bridges: Segments
    bridge_layers: Indices
    chains: dict[int, list[OpenChain]]
    inner: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """By layer: the numbers of the chains that lose nothing."""

    def judged(self, material: Rings, cancel: CancelToken) -> "GapAccount":
        """Tells the chains that lie in the finished layers, and lose nothing, from those that stick out."""
        inner = {}
        for layer, chains in self.chains.items():
            cancel.raise_if_cancelled()
            is_held = lie_in_material([one.path for one in chains], material.layer(layer).segments())
            inner[layer] = tuple(n for n, one in enumerate(chains) if is_held[n] and not one.may_bound_void)
        return replace(self, inner=inner)

    def fallbacks(self) -> dict[int, Fallback]:
        sizes = _BYTES_PER_END * np.bincount(self.ends.layers)
        for layer, chains in self.chains.items():
            sizes[layer] += _BYTES_PER_CHAIN_POINT * sum(len(one.path) for one in chains)
        lost = {
            layer for layer, chains in self.chains.items() if len(chains) > len(self.inner.get(layer, ()))
        }
        return {
            layer: deferred("open", partial(self._fallback, layer), size, layer in lost)
            for layer, size in enumerate(sizes.tolist())
            if size
        }

    def _fallback(self, layer: int) -> Fallback:
        ends, to_mm = self.ends, self.grid.to_mm
        rows = slice(*np.searchsorted(ends.layers, [layer, layer + 1]))
        # A point is packed into one number, which sorts many times faster than a row does.
        x, y = ends.points[rows].T.astype(np.int64)
        _, firsts, place_of_end = np.unique((x << 32) + y, return_index=True, return_inverse=True)
        is_open = np.bincount(place_of_end, np.where(ends.is_stop[rows], 1, -1)) != 0
        bridges = to_mm(self.bridges[slice(*np.searchsorted(self.bridge_layers, [layer, layer + 1]))])
        chains, inner = self.chains.get(layer, []), self.inner.get(layer, ())
        paths = tuple(to_mm(one.path) for one in chains)
        chain_boxes = np.reshape([(path.min(axis=0), path.max(axis=0)) for path in paths], (-1, 2, 2))
        return Fallback(
            "open",
            self._describe(
                np.hypot(*(bridges[:, 1] - bridges[:, 0]).T), len(chains) - len(inner), len(inner)
            ),
            places=to_mm(ends.points[rows][firsts[is_open]]),
            bridges=bridges,
            open_chains=paths,
            mesh_edges=to_mm(upright(self.sides[ends.sides[rows][is_open[place_of_end]]])),
            inner_chains=inner,
            boxes=np.concatenate([np.sort(bridges, axis=1), chain_boxes]),
        )

    def _describe(self, bridge_lengths: NDArray[np.float64], open_count: int, inner_count: int) -> str:
        gaps = bridge_lengths[bridge_lengths > 0]
        parts = []
        if open_count:
            chains = (
                "a chain stays open and adds" if open_count == 1 else f"{open_count} chains stay open and add"
            )
            parts.append(f"{chains} no area (a stray sheet, or a gap over {self.max_gap:g} mm)")
        if inner_count:
            walls = "an inner wall lies" if inner_count == 1 else f"{inner_count} inner walls lie"
            parts.append(f"{walls} in material, so nothing is lost there")
        if len(gaps) == 1:
            parts.append(f"a gap of {gaps[0]:.3g} mm was bridged")
        elif len(gaps):
            parts.append(f"{len(gaps)} gaps of up to {gaps.max():.3g} mm were bridged")
        if len(gaps) < len(bridge_lengths):
            parts.append("faces that point the wrong way were followed backwards")
        return f"Open contour: {'; '.join(parts)}."
