"""From stored masks' bytes to loops on a grid: the task that a worker process is given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import ranges
from gpu_pipeline.cpu.masks.outlines import Loops, half_grey_loops
from gpu_pipeline.cpu.masks.run_decoding import run_batches
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.masks import Screen
from gpu_pipeline.model.stored_masks import Bytes, Runs


class Batch(NamedTuple):
    code: str
    layers: Sequence[Bytes]
    first: int
    """The index of the first of them."""
    screen: Screen
    grid: Grid


def outlined(batch: Batch, most_runs: int) -> Rings:
    size = batch.screen.pixels
    parts = run_batches(batch.code, batch.layers, size, batch.first, most_runs)
    return Rings.stacked(
        [_on_grid(half_grey_loops(runs, *size), count, batch.screen, batch.grid) for count, runs in parts]
    )


def outlined_if_sound(batch: Batch, most_runs: int) -> Rings | None:
    """None if a layer is damaged, or has more runs."""
    try:
        return outlined(batch, most_runs)
    except InputError:
        return None


def warm_up() -> None:
    half_grey_loops(Runs(np.ones(1, np.int64), np.full(1, 255, np.uint8)), 1, 1)


def _on_grid(loops: Loops, count: int, screen: Screen, grid: Grid) -> Rings:
    to_mm = np.linalg.inv(screen.transform)
    # Each column has one entry that is not zero. A product of matrices would start threads of its own.
    axes = np.abs(to_mm[:2, :2]).argmax(axis=1)
    in_mm = loops.points[:, axes] * to_mm[[0, 1], axes] + to_mm[:2, 2]
    points = np.ascontiguousarray(grid.from_mm(in_mm), np.int32)
    rings = Rings(points, loops.offsets, loops.layers.searchsorted(np.arange(count + 1)))
    # The picture's rows run downward, so it has the model's hand if the matrix mirrors.
    if np.linalg.det(to_mm) < 0:
        return rings
    sizes = rings.ring_sizes
    return replace(rings, points=points.take(-ranges(1 - loops.offsets[1:], sizes), axis=0))
