"""A printer's volume, and where it stands around the layers."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, Screen, toolkit

_BOUNDS: WeakKeyDictionary[LayerStack, NDArray[np.float64]] = WeakKeyDictionary()


@dataclass(frozen=True)
class BuildVolume:
    """It stands under the first layer with material, and where the parts were placed, or else around them."""

    size: tuple[float, float, float]
    screen: Screen
    antialias: bool = True
    middle: tuple[float, float] | None = None

    def screen_under(self, stack: LayerStack) -> Screen:
        x, y = self._middle_for(stack).tolist()
        return replace(self.screen, point=(x, y))

    def box_around(self, stack: LayerStack) -> NDArray[np.float64]:
        """(2, 3): the lowest and the highest corner."""
        corners = self._middle_for(stack) + np.outer([-0.5, 0.5], self.size[:2])
        return np.c_[corners, filled_heights(stack)[0] + np.array([0, self.size[2]])]

    def _middle_for(self, stack: LayerStack) -> NDArray[np.float64]:
        return np.array(self.middle or flat_bounds(stack).mean(axis=0))


def flat_bounds(stack: LayerStack) -> NDArray[np.float64]:
    """(2, 2): the box around the layers from above. It is kept, since finding it reads every point."""
    if stack not in _BOUNDS:
        _BOUNDS[stack] = toolkit.stack_bounds(stack)
    return _BOUNDS[stack]


def filled_heights(stack: LayerStack) -> NDArray[np.float64]:
    """The bottom and the top of the material. A printer's file has no blank layers at its ends."""
    filled = np.flatnonzero(np.diff(stack.layer_offsets))
    return stack.boundaries[[filled[0], filled[-1] + 1] if len(filled) else [0, 0]]
