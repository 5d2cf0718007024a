"""Chooses the slabs that stand for a range of a stack's layers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack
from viewer.slabs.outlines import CUT_BELOW, CUT_ON_TOP, EXACT, SEAMED, Indices, Slabs, slab_table

_MOST_SLABS_IN_A_DRAFT = 512

SlabRange = tuple[Slabs, range]
"""Some slabs, and those of them that are to be drawn."""


def draft_stride(stack: LayerStack, most_points: int) -> int:
    return max(math.ceil(len(stack.points) / most_points), math.ceil(len(stack) / _MOST_SLABS_IN_A_DRAFT), 1)


@dataclass(frozen=True, eq=False)
class Level:
    """A stack with one slab for every `stride` layers. A slab's tag is the code of its layer's state."""

    stack: LayerStack
    stride: int
    _layers: Indices
    _table: NDArray[np.void]

    @staticmethod
    def of(stack: LayerStack, stride: int) -> "Level":
        count = len(stack) // stride
        layers = np.arange(count) * stride + stride // 2
        # A fallback layer stands for its neighbours, so that a draft does not hide it.
        flagged = np.fromiter(stack.fallbacks, int)
        flagged = flagged[flagged < count * stride]
        flagged = flagged[np.argsort(stack.states[flagged], kind="stable")]
        layers[flagged // stride] = flagged
        heights = stack.boundaries[: count * stride + 1 : stride]
        table = slab_table(
            heights[:-1], heights[1:], stack.states[layers].astype(int), SEAMED * (stride == 1)
        )
        return Level(stack, stride, layers, table)

    @cached_property
    def body(self) -> Slabs:
        return Slabs.of_layers(self.stack, self._layers, self._table)

    def between(self, bottom: int, top: int) -> list[SlabRange]:
        """The range as two parts: the body, which stays on the device while scrubbing, and the ends."""
        inside, gaps = self._divided(bottom, top)
        return [(self.body, inside), self._transient(*self._ends(bottom, top, gaps))]

    def once_between(self, bottom: int, top: int) -> SlabRange:
        """The slabs of `between` as one part, which is quicker for a stack that is drawn only once."""
        inside, gaps = self._divided(bottom, top)
        layers, table = self._ends(bottom, top, gaps)
        at, rows = int(np.searchsorted(layers, inside.start * self.stride)), slice(inside.start, inside.stop)
        return self._transient(
            np.concatenate([layers[:at], self._layers[rows], layers[at:]]),
            np.concatenate([table[:at], self._table[rows], table[at:]]),
        )

    def ends(self, bottom: int, top: int) -> SlabRange:
        return self._transient(*self._ends(bottom, top, ()))

    def _divided(self, bottom: int, top: int) -> tuple[range, list[range]]:
        """The body's slabs between the end layers, and the leftover layers that do not fill a slab."""
        stride, lowest = self.stride, bottom + 1 if bottom else 0
        inside = range(-(-lowest // stride), top // stride)
        gaps = [range(lowest, inside.start * stride), range(inside.stop * stride, top)]
        return inside, gaps if inside else [range(lowest, top)]

    def _transient(self, layers: Indices, table: NDArray[np.void]) -> SlabRange:
        slabs = Slabs.of_layers(self.stack, layers, table)
        slabs.is_transient = True
        return slabs, range(len(slabs))

    def _ends(self, bottom: int, top: int, between: Sequence[range]) -> tuple[Indices, NDArray[np.void]]:
        """The layers at which the range is cut, never simplified, and a slab for each range between them."""
        spans = [*filter(None, between), range(top, top + 1)]
        if 0 < bottom < top:
            spans.insert(0, range(bottom, bottom + 1))
        layers = np.array([self._standing_for(span) for span in spans])
        flags = np.full(len(spans), SEAMED * (self.stride == 1))
        flags[-1] |= EXACT | CUT_ON_TOP
        if bottom:
            flags[0] |= EXACT | CUT_BELOW
        lows, highs = self.stack.boundaries[np.array([(span.start, span.stop) for span in spans]).T]
        return layers, slab_table(lows, highs, self.stack.states[layers].astype(int), flags)

    def _standing_for(self, span: range) -> int:
        middle, states = len(span) // 2, self.stack.states[span.start : span.stop]
        return span[int(states.argmax()) if states.max() > states[middle] else middle]
