"""Chooses the slabs that stand for a range of a stack's layers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack
from viewer.slabs.outlines import CUT_BELOW, CUT_ON_TOP, EXACT, SEAMED, Indices, Slabs, slab_table

_MOST_SLABS_IN_A_DRAFT = 512

Part = tuple[Slabs, range]
"""Some slabs, and those of them that are to be drawn."""


def made_on_cpu(stack: LayerStack) -> NDArray[np.bool_]:
    flagged = np.full(len(stack), stack.engine == "cpu")
    flagged[np.fromiter(stack.fallbacks, int)] = True
    return flagged


def draft_stride(stack: LayerStack, most_points: int) -> int:
    return max(math.ceil(len(stack.points) / most_points), math.ceil(len(stack) / _MOST_SLABS_IN_A_DRAFT), 1)


@dataclass(frozen=True, eq=False)
class Level:
    """A stack with one slab for every `stride` layers. A slab's tag is 1 if the CPU made its layer."""

    stack: LayerStack
    stride: int
    on_cpu: NDArray[np.bool_]
    body: Slabs

    @staticmethod
    def of(stack: LayerStack, stride: int) -> "Level":
        on_cpu = made_on_cpu(stack)
        count = len(stack) // stride
        layers = np.arange(count) * stride + stride // 2
        # A fallback layer stands for its neighbours, so that a draft does not hide it.
        flagged = np.fromiter(stack.fallbacks, int)
        flagged = flagged[flagged < count * stride]
        layers[flagged // stride] = flagged
        heights = stack.boundaries[: count * stride + 1 : stride]
        table = slab_table(heights[:-1], heights[1:], on_cpu[layers].astype(int), SEAMED * (stride == 1))
        return Level(stack, stride, on_cpu, Slabs.of_layers(stack, layers, table))

    def between(self, bottom: int, top: int) -> list[Part]:
        """Both end layers are their own slabs, never simplified. So are any that fill no slab of the body."""
        inside = range(bottom // self.stride + 1, top // self.stride)
        if inside:
            layers = np.r_[bottom : inside.start * self.stride, inside.stop * self.stride : top + 1]
        else:
            layers = np.arange(bottom, top + 1)
        return [(self.body, inside), self._single_layers(layers, bottom > 0)]

    def ends(self, bottom: int, top: int) -> Part:
        """The layers at which the range is cut."""
        return self._single_layers(np.array([bottom, top] if 0 < bottom < top else [top]), bottom > 0)

    def _single_layers(self, layers: Indices, is_cut_below: bool) -> Part:
        flags = np.full(len(layers), SEAMED * (self.stride == 1))
        flags[-1] |= EXACT | CUT_ON_TOP
        if is_cut_below:
            flags[0] |= EXACT | CUT_BELOW
        heights = self.stack.boundaries
        table = slab_table(heights[layers], heights[layers + 1], self.on_cpu[layers].astype(int), flags)
        slabs = Slabs.of_layers(self.stack, layers, table)
        slabs.is_passing = True
        return slabs, range(len(layers))

    @property
    def thickness(self) -> float:
        """Of an average slab."""
        return float(self.stack.boundaries[-1] - self.stack.boundaries[0]) / len(self.stack) * self.stride
