"""Which polygons of void run on into which in the next layer."""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, distinct
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_sequels import UNSURE, sure_sequels
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.box_tree import meeting, nearby_order
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.locating import NO_RING
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.searching import rings_around
from gpu_pipeline.operations.shaping import LONGEST_MITRE, offset
from gpu_pipeline.operations.void_sweeps import OUTSIDE


def find_links(
    call: Call, grid: Grid, rings: RingSet, outlines: RingSet, polygon_of: Indices, growth: float
) -> tuple[Indices, dict[int, Fallback]]:
    """(2, n), rising: a polygon of `outlines` and one above it, of which either may be `OUTSIDE`.

    The outlines are the `rings`, grown by up to `growth`. The device's rasters settle most polygons.
    """
    shapes, size = shapes_of(call, outlines), outlines.ring_count + 1
    sequels = (
        sure_sequels(call, outlines, shapes, polygon_of) if call.pipeline else np.full((2, size - 1), UNSURE)
    )
    lowers, uppers = np.flatnonzero(sequels[1] != UNSURE), np.flatnonzero(sequels[0] != UNSURE)
    reach = growth + HAIRLINE_STEPS / 2 * grid.resolution
    shared, fallbacks = _overlaps(
        call, grid, rings, outlines, (sequels == UNSURE) & (shapes.doubled_areas < 0), reach
    )
    links = np.hstack([[lowers, sequels[1, lowers]], [sequels[0, uppers], uppers], shared])
    keys = distinct((links[0] + 1) * size + links[1] + 1)
    return np.stack(np.divmod(keys, size)) - 1, fallbacks


def _overlaps(
    call: Call, grid: Grid, rings: RingSet, outlines: RingSet, is_wanted: Flags, reach: float
) -> tuple[Indices, dict[int, Fallback]]:
    """The links of the polygons that are wanted with the layer below, and of those wanted with the one above.

    What is void in two layers is a hole in their union. Grown, that has its corners well inside both.
    """
    shapes, count = shapes_of(call, outlines), rings.layer_count
    ways, polygons = np.nonzero(is_wanted)
    # A pair of layers goes by the lower one.
    pairs = outlines.ring_layers[polygons] + ways - 1
    polygons, pairs = (one[(pairs >= 0) & (pairs < count - 1)] for one in (polygons, pairs))
    if not len(pairs):
        return np.empty((2, 0), np.int64), {}
    margin = int(LONGEST_MITRE * grid.steps(reach)) + HAIRLINE_STEPS
    near = _rings_near(call, rings, pairs, shapes.boxes[polygons] + np.array([[-margin], [margin]]))
    both = offset(call, grid, Region(near), reach, mitred=True, fetch=True)
    shared, host = np.flatnonzero(shapes_of(call, both.rings).doubled_areas < 0), on_host(call, both.rings)
    # Rounding can leave a corner just outside a hole, which would pass for a vent. So a second is tried.
    firsts, layers = host.ring_offsets[shared], host.ring_layers[shared]
    corners = host.points[np.tile(np.append(firsts, firsts + host.ring_sizes[shared] // 2), 2)]
    is_hole = shapes.doubled_areas < 0
    found = rings_around(
        call, outlines.selected(is_hole), np.concatenate([layers, layers, layers + 1, layers + 1]), corners
    )
    first, second = found.reshape(2, 2, -1).swapaxes(0, 1)
    links = np.append(np.flatnonzero(is_hole), OUTSIDE)[np.where(first == NO_RING, second, first)]
    # Elsewhere some rings were left out, so a hole may be none.
    is_sound = np.pad(is_wanted, ((0, 0), (0, 1)))[[[1], [0]], links].any(axis=0)
    return links[:, is_sound], dict(both.fallbacks)


def _rings_near(call: Call, rings: RingSet, pairs: Indices, boxes: Indices) -> RingSet:
    """For each pair of layers, as one layer: the rings of both whose boxes meet one of the pair's boxes."""
    own, is_met = shapes_of(call, rings).boxes, np.zeros(rings.layer_count, bool)
    is_met[pairs] = is_met[pairs + 1] = True
    numbers = np.flatnonzero(is_met[rings.ring_layers])
    numbers = numbers[nearby_order(rings.ring_layers[numbers], own[numbers, 0])]
    order = nearby_order(pairs, boxes[:, 0])
    pairs, boxes, layers, own = pairs[order], boxes[order], rings.ring_layers[numbers], own[numbers]
    is_near = np.zeros((2, rings.ring_count), bool)
    for box, ring in meeting(
        [(pairs, pairs + 1), *((boxes[:, 0, axis], boxes[:, 1, axis]) for axis in (0, 1))],
        [(layers, layers), *((own[:, 0, axis], own[:, 1, axis]) for axis in (0, 1))],
        call.cancel.raise_if_cancelled,
    ):
        is_near[layers[ring] - pairs[box], numbers[ring]] = True
    is_upper, numbers = np.nonzero(is_near)
    order = np.argsort(pairs := rings.ring_layers[numbers] - is_upper, kind="stable")
    layer_offsets = np.searchsorted(pairs[order], np.arange(rings.layer_count))
    near = RingSet.of(on_host(call, rings).picked(numbers[order], layer_offsets))
    near.store.shapes = shapes_of(call, rings).picked(numbers[order])
    return near
