"""Estimates how far the polygons of neighbouring layers overlap, from the stretches of lines in them."""

from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import (
    Floats,
    Indices,
    cyclic_next_values,
    offsets_of,
    owners_of,
    ranges,
    split_by_weight,
)
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.bitmaps import crossings
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.rings import Rings

_POINTS_PER_CHUNK, _LAYERS_PER_CHUNK = 1 << 16, 256


class Sampled(NamedTuple):
    """A row for each pair of polygons, one above the other, that a line finds to overlap."""

    lowers: Indices
    uppers: Indices
    stretches: Indices
    """How many stretches of line lie in both polygons."""
    lengths: Floats
    """The total length of the shared stretches, in grid steps."""
    rests: Floats
    """(2, n): the length that the lower polygon has besides, and the upper."""


def sampled_overlaps(
    rings: Rings, outer_of: Indices, box: Indices, pitch: int, checkpoint: Checkpoint
) -> Sampled:
    """The lines are `pitch` steps apart, and a few thousand at most cross the `box` around the rings."""
    corner, (width, height) = box[0] - pitch // 2 - 1, box[1] - box[0] + pitch + 2
    layer_size = (width // pitch + 2) * height

    def sample(lower_layers: range) -> Sampled:
        checkpoint()
        some, first = (
            rings.layers(lower_layers.start, lower_layers.stop + 1),
            rings.layer_offsets[lower_layers.start],
        )
        if not some.ring_count:
            none = np.empty(0, np.int64)
            return Sampled(none, none, none, np.empty(0), np.empty((2, 0)))
        x, y = (some.points[:, axis] - corner[axis] for axis in range(2))
        edges, lines, heights = crossings(x, y, some.ring_offsets, pitch)
        owners = owners_of(some.ring_offsets)[edges]
        places = some.ring_layers[owners] * layer_size + lines * height + heights
        # Material lies above an edge that runs to the right.
        enters = (cyclic_next_values(x, some.ring_offsets) > x)[edges]
        order = np.flatnonzero(enters)[places[enters].argsort()]
        starts, stops, polygons = (
            places[order],
            np.sort(places[~enters]),
            outer_of[owners[order] + first] - first,
        )

        firsts = stops.searchsorted(starts + layer_size, "right")
        counts = (starts.searchsorted(stops + layer_size) - firsts).clip(0)
        below, above = owners_of(offsets_of(counts)), ranges(firsts, counts)
        shared = np.minimum(stops[below], stops[above] - layer_size)
        shared -= np.maximum(starts[below], starts[above] - layer_size)
        keys, rows, stretches = np.unique(
            polygons[above] << 32 | polygons[below], return_inverse=True, return_counts=True
        )
        pairs, lengths = np.stack([keys & 0xFFFFFFFF, keys >> 32]), np.bincount(rows, shared, len(keys))
        totals = np.bincount(polygons, stops - starts, some.ring_count).astype(float)
        lowers, uppers = pairs + first
        return Sampled(lowers, uppers, stretches, lengths.astype(float), totals[pairs] - lengths)

    runs = split_by_weight(rings.layer_point_offsets[:-1], _POINTS_PER_CHUNK, _LAYERS_PER_CHUNK)
    return Sampled(*map(np.hstack, zip(*map_threads(sample, runs), strict=True)))
