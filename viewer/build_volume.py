"""A printer's volume around the layers, and what of them lies outside it."""

import math
from dataclasses import dataclass, replace
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, Screen, toolkit
from viewer.paths import Paths
from viewer.sketch import Sketch

_MOST_LAYERS, _MOST_EDGES = 120, 60_000
_NO_LINES = Paths.of_rows(np.empty((0, 2, 3)))
_BOUNDS: WeakKeyDictionary[LayerStack, NDArray[np.float64]] = WeakKeyDictionary()


@dataclass(frozen=True)
class BuildVolume:
    """It stands under the first layer with material, with its middle at the middle of the layers."""

    size: tuple[float, float, float]
    screen: Screen
    antialias: bool = True

    def screen_under(self, stack: LayerStack) -> Screen:
        x, y = _bounds(stack).mean(axis=0).tolist()
        return replace(self.screen, point=(x, y))

    def box_around(self, stack: LayerStack) -> NDArray[np.float64]:
        """(2, 3): the lowest and the highest corner."""
        corners = _bounds(stack).mean(axis=0) + np.outer([-0.5, 0.5], self.size[:2])
        return np.c_[corners, _heights(stack)[0] + np.array([0, self.size[2]])]


class PlacedVolume:
    """Slow to prepare for a large stack, and quick to draw."""

    def __init__(self) -> None:
        self._placed: object = None
        self._clear = self._crossed = self._outside = _NO_LINES
        self.reach = 0.0
        """How far from the model it may be drawn."""

    def prepare(self, volume: BuildVolume | None, stack: LayerStack) -> bool:
        """Whether the reach has changed."""
        if (placed := volume and (volume.size, stack)) == self._placed:
            return False
        before, self._placed, self.reach = self.reach, placed, math.hypot(*volume.size) if volume else 0.0
        self._clear = self._crossed = self._outside = _NO_LINES
        if volume:
            self._place(volume, stack)
        return self.reach != before

    def _place(self, volume: BuildVolume, stack: LayerStack) -> None:
        box = volume.box_around(stack)
        needed = np.append(np.ptp(_bounds(stack), axis=0), np.ptp(_heights(stack)))
        too_large = needed > np.add(volume.size, stack.resolution)
        corners = np.array(list(product((0, 1), repeat=3)))
        edges = np.array([(one, one + step) for one in corners for step in np.eye(3, dtype=int)[one == 0]])
        # Both ends of an edge lie on a face that the model goes through. It cannot go through the plate.
        on_face = (edges[:, 0] == edges[:, 1]) & ((edges[:, 0] == 1) | [True, True, False])
        is_crossed, lines = (on_face & too_large).any(axis=1), box[edges, np.arange(3)]
        self._clear, self._crossed = Paths.of_rows(lines[~is_crossed]), Paths.of_rows(lines[is_crossed])
        if too_large.any():
            self._outside = Paths.of_rows(_outside(stack, box))

    def draw_frame(self, sketch: Sketch) -> None:
        sketch.lines(self._clear, "volume", 1.25)

    def draw_excess(self, sketch: Sketch) -> None:
        sketch.lines(self._crossed, "outside", 2)
        sketch.lines(self._outside, "outside", 1.5)


def _bounds(stack: LayerStack) -> NDArray[np.float64]:
    if stack not in _BOUNDS:
        _BOUNDS[stack] = toolkit.stack_bounds(stack)
    return _BOUNDS[stack]


def _heights(stack: LayerStack) -> NDArray[np.float64]:
    """The bottom and the top of the material. A printer's file has no blank layers at its ends."""
    filled = np.flatnonzero(np.diff(stack.layer_offsets))
    return stack.boundaries[[filled[0], filled[-1] + 1] if len(filled) else [0, 0]]


def _outside(stack: LayerStack, box: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 2, 3): the parts of the outlines that are outside the box, in a sample of the layers."""
    count = int(np.clip(len(stack) * 4 * _MOST_EDGES / max(len(stack.points), 1), 2, _MOST_LAYERS))
    parts = [np.empty((0, 2, 3))]
    for index in np.unique(np.linspace(0, len(stack) - 1, count).round().astype(int)).tolist():
        offsets = stack.ring_offsets[stack.layer_offsets[index] : stack.layer_offsets[index + 1] + 1]
        flat = stack.to_mm(stack.points[offsets[0] : offsets[-1]])
        starts = np.c_[flat, np.full(len(flat), stack.boundaries[index + 1])]
        steps = starts[toolkit.cyclic_next(offsets - offsets[0])] - starts
        # Along each edge from 0 to 1, where it enters the box and where it leaves.
        margin = [[-stack.resolution], [stack.resolution]]
        at_faces = ((box + margin)[:, None] - starts) / np.where(steps == 0, 1e-30, steps)
        enters = at_faces.min(axis=0).max(axis=1).clip(0, 1)
        leaves = at_faces.max(axis=0).min(axis=1).clip(0, 1)
        misses = enters >= leaves
        enters[misses] = leaves[misses] = 1
        for ends in (np.c_[0 * enters, enters], np.c_[leaves, 0 * leaves + 1]):
            kept = ends[:, 0] < ends[:, 1]
            parts.append(starts[kept, None] + ends[kept, :, None] * steps[kept, None])
    edges = np.concatenate(parts)
    return edges[:: 1 + len(edges) // _MOST_EDGES]
