"""The area in which each polygon overlaps each of the layer below."""

from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.cpu.overlaps import sampled_overlaps
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.noise import holders_of, shrunk_by_half_a_hairline
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.shaping import intersection

_PITCH_MM, _MOST_LINES = 0.1, 4000
# An estimate from this many stretches is within a third, and this many show that a polygon lies in another.
_TO_ESTIMATE, _ESTIMATE_SLACK, _TO_CONTAIN = 10, 1.5, 3


class Overlaps(NamedTuple):
    """In the order of their upper polygons. Polygons go by their outers, and areas are mm²."""

    lowers: Indices
    uppers: Indices
    areas: Floats


def overlaps_of(
    call: Call, grid: Grid, rings: RingSet, outer_of: Indices, areas: Floats, ample: float | None
) -> Overlaps:
    """`areas` are the polygons'.

    With `ample`, the CPU may miss a sliver, and only estimates the overlaps that are surely larger than that.
    """
    is_wanted, keys, found = np.ones((2, rings.ring_count), bool), np.empty(0, np.int64), np.empty(0)
    # A real device intersects all layers sooner than the host can tell which need it.
    if ample is not None and not call.has_real_gpu and rings.layer_count > 1:
        with call.timed("cpu overlaps"):
            keys, found, is_wanted = _plain(call, grid, rings, outer_of, areas, ample)
    exact_keys, exact = _intersected(call, grid, rings, is_wanted)
    keys, rows = np.unique(np.append(exact_keys, keys), return_index=True)
    return Overlaps(keys & 0xFFFFFFFF, keys >> 32, np.append(exact, found)[rows])


def _plain(
    call: Call, grid: Grid, rings: RingSet, outer_of: Indices, areas: Floats, ample: float
) -> tuple[Indices, Floats, Flags]:
    """The overlaps that are ample or a whole polygon, and the rings that may have others above and below."""
    shapes, layers = shapes_of(call, rings), rings.ring_layers
    pitch = max(int(grid.steps(_PITCH_MM)), int(np.ptp(shapes.bounds, axis=0).max()) // _MOST_LINES + 1)
    lowers, uppers, stretches, lengths, rests = sampled_overlaps(
        on_host(call, rings), outer_of, shapes.bounds, pitch, call.cancel.raise_if_cancelled
    )
    found = grid.to_mm2(2 * lengths * pitch)
    is_plain = (stretches >= _TO_ESTIMATE) & (found >= _ESTIMATE_SLACK * ample)
    for inner, outer, rest in zip((lowers, uppers), (uppers, lowers), rests, strict=True):
        beyond = ((shapes.boxes[inner] - shapes.boxes[outer]) * np.array([[-1], [1]])).max(axis=(1, 2))
        is_within = (stretches >= _TO_CONTAIN) & (np.maximum(rest / stretches, beyond) <= HAIRLINE_STEPS)
        found, is_plain = np.where(is_within, areas[inner], found), is_plain | is_within

    is_wanted, is_loose = np.zeros((2, rings.ring_count), bool), np.ones((2, rings.ring_count), bool)
    is_wanted[0, lowers[~is_plain]] = is_wanted[1, uppers[~is_plain]] = True
    is_loose[0, lowers] = is_loose[1, uppers] = False
    # What seems to end or to begin may go on between the lines, into any polygon of the other layer.
    is_wanted, is_loose = is_wanted[:, outer_of], is_loose[:, outer_of]
    has_end, has_beginning = (np.append(rings.layers_with(one), False) for one in is_loose)
    is_wanted |= is_loose | np.stack([has_beginning[layers + 1], has_end[layers - 1]])
    return (uppers << 32 | lowers)[is_plain], found[is_plain], is_wanted


def _intersected(call: Call, grid: Grid, rings: RingSet, is_wanted: Flags) -> tuple[Indices, Floats]:
    count = rings.layer_count
    lower, upper = (rings.selected(own).layers(at, at + count - 1) for at, own in enumerate(is_wanted))
    is_met = lower.is_filled & upper.is_filled
    if not is_met.any():
        return np.empty(0, np.int64), np.empty(0)
    call.expect_more_layers(2 * int(is_met.sum()))
    both = intersection(call, grid, *(Region(one.packed(is_met)) for one in (lower, upper)))
    # Shrinking drops the overlaps that rounding made, and leaves each point safely inside both layers.
    shared = shrunk_by_half_a_hairline(call, grid, both).rings.unpacked(is_met)
    below, above = holders_of(call, rings, shared, layers_up=(0, 1)).reshape(2, -1)
    keys, rows = np.unique(above << 32 | below, return_inverse=True)
    boxes, doubled_areas = shapes_of(call, shared)
    # Gives back what the shrinking took, as if each ring were as long as its box.
    doubled_areas = doubled_areas + 2 * HAIRLINE_STEPS * (boxes[:, 1] - boxes[:, 0]).sum(axis=1)
    return keys, np.bincount(rows, grid.to_mm2(doubled_areas), len(keys)).astype(float)
