"""Supports as the views want them: trees that can move with their bodies, tips, and faces kept free."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit
from viewer.geometry.paths import DrawnRings
from viewer.scene.surface import MovingPart, Surface


class DrawnTree(NamedTuple):
    tree: toolkit.SupportTree
    surface: Surface
    motion: NDArray[np.float64] | None
    """(4, 4): a slide and a spin, from where it was made. None if it cannot follow its bodies."""


@dataclass(frozen=True, eq=False)
class SupportScene:
    trees: Sequence[DrawnTree] = ()
    layers: LayerStack | None = None
    """What the trees add to each layer, where they were made."""
    free_faces: Sequence[MovingPart] = ()
    loose_tips: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))
    """During a drag: the tips of the trees that cannot follow."""
    edited_tips: Mapping[str, NDArray[np.float64]] | None = None
    """By palette name: (n, 4), a point and a diameter. With these the trees are ghosts, and hide no tip."""

    @property
    def meshes(self) -> list[MovingPart]:
        return [MovingPart(one.surface, one.motion, False) for one in self.trees if one.motion is not None]

    def rings_at(self, index: int) -> list[DrawnRings]:
        """The supports' rings in one layer, for each tree that can follow a drag, and moved with it."""
        if self.layers is None or index >= len(self.layers) or not self.meshes:
            return []
        rings = DrawnRings.of_layer(self.layers[index])
        points = rings.in_mm()
        firsts = points[rings.offsets[:-1], None]
        feet = (one.tree.struts[:, 0, :2] for one in self.trees)
        distances = [np.linalg.norm(firsts - own, axis=2).min(axis=1, initial=np.inf) for own in feet]
        owners = np.argmin(distances, axis=0)
        return [
            DrawnRings(points @ motion[:2, :2].T + motion[:2, 3], rings.offsets).only(owners == number)
            for number, (_, _, motion) in enumerate(self.trees)
            if motion is not None
        ]
