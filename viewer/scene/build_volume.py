"""A printer's volume, and where it stands around the layers."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, Screen, toolkit

_BOUNDS: WeakKeyDictionary[LayerStack, NDArray[np.float64]] = WeakKeyDictionary()


@dataclass(frozen=True)
class BuildVolume:
    """It stands under the first layer with material, with its middle at the middle of the layers."""

    size: tuple[float, float, float]
    screen: Screen
    antialias: bool = True

    def screen_under(self, stack: LayerStack) -> Screen:
        x, y = flat_bounds(stack).mean(axis=0).tolist()
        return replace(self.screen, point=(x, y))

    def box_around(self, stack: LayerStack) -> NDArray[np.float64]:
        """(2, 3): the lowest and the highest corner."""
        corners = flat_bounds(stack).mean(axis=0) + np.outer([-0.5, 0.5], self.size[:2])
        return np.c_[corners, filled_heights(stack)[0] + np.array([0, self.size[2]])]


def flat_bounds(stack: LayerStack) -> NDArray[np.float64]:
    """(2, 2): the box around the layers from above. It is kept, since finding it reads every point."""
    if stack not in _BOUNDS:
        _BOUNDS[stack] = toolkit.stack_bounds(stack)
    return _BOUNDS[stack]


def filled_heights(stack: LayerStack) -> NDArray[np.float64]:
    """The bottom and the top of the material. A printer's file has no blank layers at its ends."""
    filled = np.flatnonzero(np.diff(stack.layer_offsets))
    return stack.boundaries[[filled[0], filled[-1] + 1] if len(filled) else [0, 0]]
