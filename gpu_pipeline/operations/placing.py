"""Chooses grids, and brings stacks and plain polygons onto one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.geometry.grid import MAX_GRID_STEPS, Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.settings import Settings, orientation
from gpu_pipeline.model.stack import LayerStack
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.region import Region


def grid_for(bounds: NDArray[np.float64], floor: float, settings: Settings) -> Grid:
    """The grid for oriented `bounds`, with room for the settings' closing and offset."""
    growth = settings.closing + abs(settings.offset)
    if not np.isfinite(bounds[1] - bounds[0] + 2 * growth).all():
        raise InputError("The model is too large: its size is not a finite number of millimetres.")
    return Grid.covering(bounds, floor, orientation(settings), settings.resolution, growth)


def require_on_grid(grid: Grid, steps: float, what: str) -> None:
    if steps >= MAX_GRID_STEPS - 4:
        raise InputError(
            f"The {what} would be {steps * grid.resolution:,.0f} mm wide, past the limit of "
            f"{MAX_GRID_STEPS:,} grid steps of {grid.resolution:g} mm. Use a coarser resolution."
        )


def height_warnings(stacks: Sequence[LayerStack]) -> list[str]:
    """Refuses stacks whose layers do not pair up, neither in their meshes nor from their lowest points."""
    first, last = stacks[0], stacks[-1]
    rise = last._grid.floor - first._grid.floor
    if len(first) == len(last) and np.abs(last.z + rise - first.z).max() <= first.resolution / 2:
        return _thickness_warnings(first, last)
    if not np.array_equal(first.z, last.z):
        raise InputError(
            "The stacks must have the same cut heights. To combine two meshes, slice an Assembly."
            + (" Or slice the second with the boundaries of the first." if first.settings.adaptive else "")
        )
    return [
        *_thickness_warnings(first, last),
        f"The second model's lowest point is {rise:+g} mm from the first's, but their layers were paired "
        "from the bottom up. To combine them where they are, slice an Assembly.",
    ]


def _thickness_warnings(first: LayerStack, last: LayerStack) -> list[str]:
    """Warns of stacks that differ in thickness, unless one has only cut heights, which merely imply it."""
    is_implied = first.settings.heights or last.settings.heights
    if is_implied or np.abs(first.thicknesses - last.thicknesses).max() <= first.resolution:
        return []
    return ["The stacks are cut at the same heights, but differ in thickness. The result has the first's."]


def on_common_grid(call: Call, stacks: Sequence[LayerStack]) -> tuple[Grid, list[Region]]:
    """Moves the stacks onto one grid. Theirs differ by whole steps, so nothing is rounded again."""
    if len({stack.resolution for stack in stacks}) > 1:
        raise InputError("The stacks must have the same resolution.")
    regions = [Region(taken_up(call, stack._rings), stack.fallbacks) for stack in stacks]
    filled = [number for number, stack in enumerate(stacks) if len(stack.points)]
    # A slice lies within its own grid.
    if not filled or (len(stacks) == 1 and not stacks[0].derived):
        return stacks[0]._grid, regions
    corners = np.concatenate(
        [shapes_of(call, regions[at].rings).bounds + stacks[at]._grid.origin for at in filled]
    )
    if len(stacks) > 1:
        require_on_grid(stacks[0]._grid, np.ptp(corners, axis=0).max(), "two stacks together")
    origin = stacks[filled[0]]._grid.origin
    # No result is wider than the grid, so one that starts within a grid's width of zero fits 32 bits.
    # A chain of operations can carry its layers any distance, and then the origin must follow them.
    if np.abs(corners.min(axis=0) - origin).max() > MAX_GRID_STEPS:
        origin = tuple(corners.min(axis=0).tolist())
    for at in filled:
        if (shift := np.subtract(stacks[at]._grid.origin, origin)).any():
            moved = replace(stacks[at]._rings, points=stacks[at].points + shift.astype(np.int32))
            regions[at] = Region(RingSet.of(moved), stacks[at].fallbacks)
    return replace(stacks[0]._grid, origin=origin), regions


def plain_polygons(rings: Sequence[ArrayLike], settings: Settings) -> tuple[Grid, Rings, tuple[float, float]]:
    """A grid for the polygons, their loops rounded to it, and their width and depth."""
    try:
        loops = [np.asarray(ring, float) for ring in rings]
    except (TypeError, ValueError) as error:
        raise InputError("Each polygon must be a list of [x, y] points.") from error
    if any(loop.ndim != 2 or loop.shape[1] != 2 or len(loop) < 3 for loop in loops):
        raise InputError("Each polygon must be a list of three or more [x, y] points.")
    points = np.pad(np.concatenate(loops or [np.zeros((1, 2))]), ((0, 0), (0, 1)))
    if not np.isfinite(points).all():
        raise InputError("A polygon has a point whose coordinates are not finite numbers.")
    level = replace(settings, axis="z")
    bounds = np.array([points.min(axis=0), points.max(axis=0)]) @ orientation(level)
    grid = grid_for(bounds, 0.0, level)
    rounded = np.split(grid.rounding.rounded(points)[:, :2], np.cumsum([len(loop) for loop in loops]))[:-1]
    width, depth, _ = (bounds[1] - bounds[0]).tolist()
    return grid, Rings.of_loops(rounded), (width, depth)
