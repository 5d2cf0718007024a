"""Changes to a cut, which close its open layers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.geometry.segments import Segments


@dataclass(frozen=True, eq=False)
class Amendments:
    """Bridges, which follow the cut's own segments, and changes to those. Both are in layer order."""

    bridge_layers: Indices
    bridges: Segments
    changed_layers: Indices
    changed_triangles: Indices
    signs: Indices
    """-1 to reverse the triangle's segment, and 0 to drop it."""

    @staticmethod
    def none() -> Amendments:
        nothing = np.empty(0, np.int64)
        return Amendments(nothing, np.empty((0, 2, 2), np.int32), nothing, nothing, nothing)

    def __len__(self) -> int:
        return len(self.bridges) + len(self.signs)

    def within(self, start: int, stop: int) -> Amendments:
        """Of these layers."""
        added, changed = (
            slice(*np.searchsorted(layers, [start, stop]))
            for layers in (self.bridge_layers, self.changed_layers)
        )
        return Amendments(
            self.bridge_layers[added],
            self.bridges[added],
            self.changed_layers[changed],
            self.changed_triangles[changed],
            self.signs[changed],
        )

    def applied(self, layer: int, segments: Segments, triangles: NDArray[np.int32]) -> Segments:
        """To one layer's cut, whose triangles rise. The twin of stages/cut/amend.wgsl."""
        own = self.within(layer, layer + 1)
        signs = np.ones(len(segments), np.int8)
        signs[np.searchsorted(triangles, own.changed_triangles)] = own.signs
        turned = np.where((signs < 0)[:, None, None], segments[:, ::-1], segments)
        return np.concatenate([turned.compress(signs != 0, axis=0), own.bridges])
