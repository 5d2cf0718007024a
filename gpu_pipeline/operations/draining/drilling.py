"""Takes holes out of the layers."""

from collections.abc import Sequence

import numpy as np

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.bores import Bore, Vectors, sections
from gpu_pipeline.geometry.edges import Flags
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.islands import unsupported
from gpu_pipeline.operations.measuring import shapes_of, unchanged_in
from gpu_pipeline.operations.placing import require_on_grid
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.voids import printed_layers


def drilled(job: Job, grid: Grid, region: Region, z: Vectors, bores: Sequence[Bore]) -> Region:
    if not bores:
        return region
    bounds = grid.to_mm(shapes_of(job, region.rings).bounds)
    corners = np.concatenate([bounds, *(bore.box[:, :2] for bore in bores)])
    require_on_grid(grid, np.ptp(corners, axis=0).max() / grid.resolution, "part with its drain holes")
    job.expect_more_layers(len(z))
    loops = sections(bores, z, grid, job.cancel.raise_if_cancelled)
    return shaping.only_where_present(
        job, grid, shaping.difference, region, shaping.filled(job, grid, loops, "positive")
    )


def makes_islands(
    job: Job,
    grid: Grid,
    before: Region,
    after: Region,
    z: Vectors,
    bores: Sequence[Bore],
    on_plate: int | None,
) -> Flags:
    """Which of the holes that lie between the two make or change an island."""
    boxes = np.array([bore.box for bore in bores])
    firsts, stops = np.searchsorted(z, boxes[:, :, 2].T)
    near = np.zeros(len(z), bool)
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        near[first : stop + 1] = True
    new = _islands_in(job, grid, after.rings, near, on_plate)
    if new.ring_count:
        new = new.selected(~unchanged_in(job, new, _islands_in(job, grid, before.rings, near, on_plate)))
    is_guilty = np.zeros(len(bores), bool)
    for layer, (low, high) in zip(new.ring_layers, grid.to_mm(shapes_of(job, new).boxes), strict=True):
        meets = ((boxes[:, 0, :2] <= high) & (boxes[:, 1, :2] >= low)).all(axis=1)
        is_guilty |= meets & (firsts <= layer) & (layer <= stops)
    return is_guilty


def _islands_in(job: Job, grid: Grid, rings: RingSet, layers: Flags, on_plate: int | None) -> RingSet:
    count = rings.layer_count
    judged = layers[1:] & (np.arange(count - 1) >= printed_layers(rings, on_plate).start)
    if not judged.any():
        return rings.in_layers(np.zeros(count, bool))
    job.expect_more_layers(2 * count)
    upper, lower = rings.layers(1, count).in_layers(judged), rings.layers(0, count - 1).in_layers(judged)
    return unsupported(job, grid, upper, lower).rings.above_empty_layer()
