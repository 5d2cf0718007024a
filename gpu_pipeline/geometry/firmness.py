"""The plan of the sweep for firm material, which both engines follow.

Layers are drawn as bitmaps. Going up, what is firm grows within the material by a cell for each cell's side
of height. Material that has stood upright for longer than the reach is firm too, even on flagged material,
so a pillar counts without being known as a support.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, offsets_of
from gpu_pipeline.geometry.bitmaps import Raster
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import RingTable

CELL_MM = 0.1
STAGES = 4
"""Material becomes firm once it has stood through this many stages, which together outlast the reach."""

# These keep a kernel's loops within 4,096 turns. A larger print gets larger cells.
_MOST_CELLS_ACROSS, _MOST_STEPS_IN_A_LAYER = 4000, 64
# An octagon's corners lie 8 % further out than its sides. This splits the error.
_OCTAGON = 1.04
_THIN_CELLS = 6


@dataclass(frozen=True, eq=False)
class SweepPlan:
    """Layers are counted from the one on the plate."""

    raster: Raster
    reach: int
    """In steps of growth."""
    turns: Indices
    """The running number of steps of growth before each layer: one for each cell's side of height."""
    ends_stage: Flags
    tips: Indices
    """(n, 5), rising: the layer of each thin piece, its first column and row, and its last.

    Each is drawn as its box, within a moat of one cell. So a leaning tip always overlaps itself, and holds
    nothing before it touches.
    """

    @staticmethod
    def of(grid: Grid, rings: RingTable, shapes: RingShapes, z: Floats, reach: float) -> SweepPlan:
        box = shapes.bounds
        step = max(int(grid.steps(CELL_MM)), -(-int(np.ptp(box, axis=0).max()) // _MOST_CELLS_ACROSS), 1)
        raster, cell = Raster.around(box, step), step * grid.resolution
        # The quarter keeps the usual layer heights clear of the rounding.
        heights = np.floor((z - z[0]) / cell + 0.25).astype(np.int64)
        turns = offsets_of(np.diff(heights, prepend=0).clip(0, _MOST_STEPS_IN_A_LAYER))
        steps = max(1, round(reach / cell / _OCTAGON))
        stages = turns // math.ceil((steps + 1) / STAGES)

        sides = shapes.boxes[:, 1] - shapes.boxes[:, 0]
        thin = np.flatnonzero((shapes.doubled_areas > 0) & (np.maximum(*sides.T) <= _THIN_CELLS * step))
        corners = (shapes.boxes[thin] - np.array(raster.corner) + step // 2) // step
        tips = np.column_stack([rings.ring_layers[thin], corners.reshape(-1, 4)])
        return SweepPlan(raster, steps, turns, np.diff(stages) > 0, tips)

    def tips_in(self, layers: range) -> Indices:
        """With their layers counted from the first of these."""
        first, stop = self.tips[:, 0].searchsorted([layers.start, layers.stop])
        return self.tips[first:stop] - np.array([layers.start, 0, 0, 0, 0])
