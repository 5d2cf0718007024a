"""Brings two stacks of any resolutions onto one grid."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.stack import LayerStack, stack_bounds
from gpu_pipeline.operations.shaping import filled


def grid_for_both(stacks: Sequence[LayerStack], reach: float) -> Grid:
    """A grid in the last one's coordinates, with room for an offset by `reach`.

    Its step divides theirs, so that no point moves, unless the two together are too wide for that.
    """
    corners = np.concatenate([stack_bounds(one) for one in stacks if len(one.points)] or [np.zeros((1, 2))])
    bounds = np.pad([corners.min(axis=0), corners.max(axis=0)], ((0, 0), (0, 1)))
    own, growth = stacks[-1]._grid, min(reach, float(np.ptp(bounds, axis=0).max()))

    def covering(resolution: float) -> Grid:
        return Grid.covering(bounds, own.floor, np.array(own.orientation), resolution, growth)

    steps = [_as_typed(one.resolution) for one in stacks]
    divisor = math.gcd(*(step.numerator for step in steps)) / math.lcm(*(step.denominator for step in steps))
    exact = covering(divisor)
    return exact if exact.resolution == divisor else covering(float(min(steps)))


def rings_on(call: Call, grid: Grid, stack: LayerStack) -> tuple[Rings, NDArray[np.int32]]:
    """The stack's rings in the grid's steps, and the shift that takes them to its origin."""
    factor, rings, own = _as_typed(stack.resolution) / _as_typed(grid.resolution), stack._rings, stack._grid
    # Sums may wrap around 32 bits on the way, since the shifted points lie within the grid.
    if factor.denominator == 1:
        shift = np.multiply(own.origin, factor.numerator) - grid.origin
        if factor != 1:
            rings = replace(rings, points=rings.points * np.array(factor.numerator).astype(np.int32))
        return rings, shift.astype(np.int32)
    rounded = replace(rings, points=grid.from_mm(stack.to_mm(rings.points)).astype(np.int32))
    call.expect_more_layers(len(stack))
    # Rounding can make edges cross.
    return on_host(call, filled(call, grid, rounded, "positive", fetch=True).rings), np.zeros(2, np.int32)


def _as_typed(resolution: float) -> Fraction:
    return Fraction(repr(float(resolution)))
