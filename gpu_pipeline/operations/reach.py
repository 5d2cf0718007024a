"""New material that is further than the reach from firm material. geometry/firmness.py has the method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, offsets_of, owners_of, ranges
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_reach import far_words_on_device, fitting_layers
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.cpu.reach import far_words, on_plate
from gpu_pipeline.geometry.bitmaps import Bits, Raster, cells_in
from gpu_pipeline.geometry.cropping import cropped
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.firmness import SweepPlan
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import ABOVE_ONE, Rings, ring_boxes
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.noise import without_false_faults
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Region, compared_with_below
from gpu_pipeline.operations.ring_outlines import RingOutlines
from gpu_pipeline.operations.searching import outers_around
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.surface.grouping import components

_CPU_BATCH_WORDS, _CPU_BATCH_POINTS = 1 << 21, 1 << 21
_MOST_SOFTWARE_WORDS = 1 << 17


class _Runs(NamedTuple):
    """Runs of cells, which are numbered row by row through all layers. They rise, and none touch."""

    starts: Indices
    stops: Indices

    @staticmethod
    def covering(starts: Indices, stops: Indices) -> _Runs:
        order = np.argsort(starts, kind="stable")
        starts, stops = starts[order], np.maximum.accumulate(stops[order])
        gaps = np.flatnonzero(starts[1:] > stops[:-1])
        return _Runs(starts[np.append(0, gaps + 1)], stops[np.append(gaps, -1)])

    @staticmethod
    def of_words(words: Indices, bits: Bits) -> _Runs:
        ends = (
            cells_in((bits & ~beside)[:, None]) for beside in (bits << np.uint64(1), bits >> np.uint64(1))
        )
        firsts, lasts = (64 * words[rows] + columns for rows, columns in ends)
        return _Runs.covering(firsts, lasts + 1)


def unsupported(call: Call, grid: Grid, region: Region, z: Floats) -> Region:
    found = beyond_reach(call, grid, region, z, call.reach)
    return compared_with_below(found, region, int(region.rings.is_filled.argmax()))


def beyond_reach(call: Call, grid: Grid, region: Region, z: Floats, reach: float) -> Region:
    """The first layer with material lies on the plate. `reach` is in millimetres."""
    count, filled = region.rings.layer_count, np.flatnonzero(region.rings.is_filled)
    nothing = Region(RingSet.of(Rings.empty(count)), region.fallbacks)
    if len(filled) < 2:
        return nothing
    first, stop = int(filled[0]), int(filled[-1]) + 1
    rings = region.rings.layers(first, stop)
    plan = SweepPlan.of(grid, rings, shapes_of(call, rings), z[first:stop], reach)
    words, bits = _far_words(call, plan, rings)
    if not len(words):
        return nothing
    runs = _Runs.of_words(words, bits)
    if not (is_fault := _are_faults(call, plan, rings, runs)).any():
        return nothing

    zone = _rectangles(plan.raster, runs.starts[is_fault], runs.stops[is_fault], first, count)
    return _new_within(call, grid, region.rings, RingSet.of(zone)).flagged_as(region)


def _new_within(call: Call, grid: Grid, rings: RingSet, zone: RingSet) -> Region:
    """What each layer has in the zone, and the layer below has not. The zone's first layer is empty."""
    is_met = zone.is_filled
    zone, upper, lower = zone.packed(is_met), rings.packed(is_met), rings.packed(np.roll(is_met, -1))
    # The margin keeps what is found apart from the false areas that cropping leaves.
    boxes = (
        ring_boxes(on_host(call, zone).points, zone.layer_point_offsets)
        + np.array([[-1], [1]]) * HAIRLINE_STEPS
    )
    if not call.has_real_gpu:
        upper, lower = (RingSet.of(cropped(on_host(call, one), boxes)) for one in (upper, lower))
    call.expect_more_layers(zone.layer_count)
    found = unite(call, grid, RingOutlines([zone, upper], [lower]), ABOVE_ONE)
    own, around = shapes_of(call, found.rings).boxes, boxes[found.rings.ring_layers]
    is_within = ((own[:, 0] > around[:, 0]) & (own[:, 1] < around[:, 1])).all(axis=1)
    found = without_false_faults(call, grid, Region(found.rings.selected(is_within), found.fallbacks))
    layers = np.flatnonzero(is_met).tolist()
    return Region(found.rings.unpacked(is_met), {layers[at]: one for at, one in found.fallbacks.items()})


def _far_words(call: Call, plan: SweepPlan, rings: RingSet) -> tuple[Indices, Bits]:
    """Each batch begins with the last layer of the one before."""
    size, state, words, bits = plan.raster.rows * plan.raster.words, on_plate(plan), [], []
    start, count, points = 0, rings.layer_count, rings.layer_point_offsets
    most = count
    on_device = call.has_real_gpu or (call.pipeline is not None and size * count <= _MOST_SOFTWARE_WORDS)
    call.expect_more_layers(count - 1)
    while start < count - 1:
        call.cancel.raise_if_cancelled()
        if on_device:
            fitting = fitting_layers(call, plan, rings, start)
        else:
            fitting = min(
                _CPU_BATCH_WORDS // size, points[start:].searchsorted(points[start] + _CPU_BATCH_POINTS)
            )
        layers = range(start, min(start + max(min(fitting, most), 2), count))
        batch, found = rings.layers(layers.start, layers.stop), None
        try:
            found = far_words_on_device(call, plan, layers, batch, state) if on_device else None
        except (CorruptError, TooLargeError) as error:
            if isinstance(error, TooLargeError) and len(layers) > 2:
                most = len(layers) // 2
                continue
        if found is None:
            with call.timed("fallback" if on_device else "cpu reach"):
                found = far_words(plan, layers, on_host(call, batch), state, call.cancel.raise_if_cancelled)
        words.append(found[0] + start * size)
        bits.append(found[1])
        start, most = layers[-1], min(2 * most, count)
        call.finish_layers(len(layers) - 1)
    return np.concatenate(words), np.concatenate(bits)


def _are_faults(call: Call, plan: SweepPlan, rings: RingSet, runs: _Runs) -> Flags:
    """A patch that is smaller than the reach, and lies only in pieces as small, is at worst an island."""
    raster = plan.raster
    layers, rows, columns = np.unravel_index(runs.starts, (rings.layer_count, raster.rows, 64 * raster.words))
    patches = _patches(call, plan, runs, layers)
    sides = []
    for lows, highs in ((columns, columns + runs.stops - runs.starts), (rows, rows + 1)):
        low, high = np.full(len(patches), lows.max()), np.zeros(len(patches), np.int64)
        np.minimum.at(low, patches, lows)
        np.maximum.at(high, patches, highs)
        sides.append(high - low)
    is_fault = np.hypot(*sides) > plan.reach
    if len(small := np.flatnonzero(~is_fault[patches])):
        small = small[np.unique(patches[small] * rings.layer_count + layers[small], return_index=True)[1]]
        points = np.column_stack([columns[small], rows[small]]) * raster.step + raster.corner
        boxes = shapes_of(call, rings).boxes[outers_around(call, rings, layers[small], points)]
        is_wide = np.hypot(*(boxes[:, 1] - boxes[:, 0]).T) > plan.reach * raster.step
        is_fault[patches[small[is_wide]]] = True
    return np.asarray(is_fault[patches])


def _patches(call: Call, plan: SweepPlan, runs: _Runs, layers: Indices) -> Indices:
    """For each run, a number for those that it touches. Layers within a cell's height count as one."""
    row = 64 * plan.raster.words
    size = row * plan.raster.rows
    shifts = (offsets_of(np.diff(plan.turns) > 0)[layers + 1] - layers) * size
    starts, stops = _Runs.covering(runs.starts + shifts, runs.stops + shifts)
    links = []
    for way in (row, size - row, size, size + row):
        firsts = stops.searchsorted(starts + way)
        counts = starts.searchsorted(stops + way, "right") - firsts
        links.append([owners_of(offsets_of(counts)), ranges(firsts, counts)])
    ones, others = np.hstack(links)
    roots = components(len(starts), ones, others, call.cancel).astype(np.int64)
    return np.asarray(roots[stops.searchsorted(runs.starts + shifts)])


def _rectangles(raster: Raster, starts: Indices, stops: Indices, first_layer: int, count: int) -> Rings:
    """Rectangles around runs, out to the next cells' middles, since material may end anywhere between."""
    row = 64 * raster.words
    starts, stops = _Runs.covering(np.append(starts - row, starts) - 1, np.append(stops - row, stops))
    layers, rows, lefts = np.unravel_index(starts, (count, raster.rows, row))
    rights = lefts + stops - starts
    corners = np.column_stack([lefts, rows, rights, rows, rights, rows + 1, lefts, rows + 1]).reshape(-1, 2)
    points = (corners * raster.step + raster.corner).astype(np.int32)
    return Rings(
        points, 4 * np.arange(len(starts) + 1), layers.searchsorted(np.arange(count + 1) - first_layer)
    )
