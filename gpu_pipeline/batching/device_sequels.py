"""Finds on the device the polygons that surely run on into just one polygon of the next layer."""

from contextlib import suppress

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import sequels as stage
from gpu_pipeline.stages.common import LAYER_COUNT

UNSURE = -2

# A raster is about as many cells across as its ring has points, within these.
_FEWEST_CELLS, _MOST_CELLS = 32, 256
# An overlap that holds a cell is so wide that no rounding or slit decides it.
_LEAST_CELL_STEPS = 8 * HAIRLINE_STEPS
# These keep loops within 4,096 turns, and arrays within what any adapter binds.
_MOST_LAYER_RASTERS, _MOST_WORDS = 2048, 1 << 24
# This is far lighter than uniting, and a box is tested sooner than a pair of segments.
_POINTS_PER_BATCH_SEGMENT, _BOXES_PER_TEST = 3, 4
# Buffers keep an earlier batch's rasters, which would look sound. These first words must be cleared.
_STALE = np.ones(2, np.uint32)


def sure_sequels(call: Call, rings: RingSet, shapes: RingShapes, polygon_of: Indices) -> Indices:
    """(2, rings): the only polygon that each overlaps in the layer below and in the one above, or `UNSURE`.

    A polygon goes by the number of the ring around it. A ring of none has a negative `polygon_of`. A polygon
    that reaches beyond all those of the other layer is unsure.
    """
    found, sizer = np.full((2, rings.ring_count), UNSURE), call.gpu.sizer
    is_drawn = polygon_of == np.arange(rings.ring_count)
    is_drawn &= (rings.sum_by_layer(is_drawn) <= _MOST_LAYER_RASTERS)[rings.ring_layers]
    polygons, layer_rasters = np.flatnonzero(is_drawn), offsets_of(is_drawn)[rings.layer_offsets]
    raster_of = np.append(np.where(is_drawn, is_drawn.cumsum() - 1, -1), -1)[polygon_of.clip(-1)]
    rasters, words = _rasters(shapes.boxes[polygons], rings.ring_sizes[polygons])

    counts, points = np.pad(np.diff(layer_rasters), 1), np.diff(rings.layer_point_offsets)
    shares = np.maximum.reduce(
        [
            np.diff(words[layer_rasters]) / _MOST_WORDS,
            points / (_POINTS_PER_BATCH_SEGMENT * sizer.segments),
            points * (counts[:-2] + counts[2:]) / (_BOXES_PER_TEST * sizer.batch_tests),
        ]
    )
    # Each batch also has the first layer of the next.
    for run in split_by_weight(np.append(0, shares.cumsum()), 1, len(shares)):
        start, stop = run.start, min(run.stop + 1, rings.layer_count)
        first, last = layer_rasters[[start, stop]].tolist()
        if last - first < 2 or shares[start:stop].max() > 1:
            continue
        call.cancel.raise_if_cancelled()
        own = rasters[first:last].copy()
        own["first_word"] = words[first:last] - words[first]
        values = (raster_of[slice(*rings.layer_offsets[[start, stop]])] - first).clip(-1)
        with suppress(CorruptError, TooLargeError):
            offsets, size = layer_rasters[start : stop + 1] - first, int(words[last] - words[first])
            sequels = _sequels(call, rings.layers(start, stop), values, own, offsets, size)
            ways, rows = np.nonzero(sequels >= 0)
            found[ways, polygons[first + rows]] = polygons[first + sequels[ways, rows]]
    return found


def _rasters(boxes: np.ndarray, sizes: Indices) -> tuple[np.ndarray, Indices]:
    """Their records, and the running number of their words."""
    widths = (boxes[:, 1] - boxes[:, 0]).max(axis=1)
    # Cells lie at multiples of their size, so a box may need two more than it is wide.
    least_steps = (widths / (sizes.clip(_FEWEST_CELLS, _MOST_CELLS) - 2)).clip(_LEAST_CELL_STEPS)
    shifts = np.ceil(np.log2(least_steps)).astype(np.int32)[:, None]
    cells = (boxes[:, 1] >> shifts) - (boxes[:, 0] >> shifts) + 1
    rasters = np.zeros(len(boxes), stage.RASTERS.dtype)
    rasters["origin"], rasters["last"] = boxes[:, 0] >> shifts << shifts, (cells << shifts) - 1
    rasters["shift"] = shifts[:, 0]
    return rasters, offsets_of(2 * -(-cells[:, 0] // 32) * cells[:, 1])


def _sequels(
    call: Call, rings: RingSet, values: Indices, rasters: np.ndarray, layer_rasters: Indices, words: int
) -> Indices:
    """(2, rasters): the number of another raster, or -1."""
    recording = Recording()
    SentRings(recording, [rings]).send_table(recording, [values])
    recording.set_count(LAYER_COUNT, rings.layer_count + 2)
    recording.set_count(stage.RASTER_COUNT, len(rasters))
    recording.set_count(stage.SIDE_COUNT, 2 * len(rasters))
    recording.set_count(stage.WORD_COUNT, words + len(_STALE))
    recording.upload(stage.LAYER_RASTERS, np.pad(layer_rasters, 1, "edge").astype(np.uint32))
    rasters["first_word"] += len(_STALE)
    recording.upload(stage.RASTERS, rasters)
    recording.upload(stage.WORDS, _STALE)
    recording.upload(stage.SIDES, np.zeros(2 * len(rasters), stage.SIDES.dtype))
    recording.run("search", *stage.KERNELS)
    recording.download(stage.WORDS, len(_STALE))
    recording.download(stage.SIDES, 2 * len(rasters))
    outcome = call.gpu.submit(call, recording)
    sequels = outcome.downloads[stage.SIDES]["sequel"].reshape(-1, 2).T.astype(np.int64) - 1
    layers = np.searchsorted(layer_rasters, [np.arange(len(rasters)), *sequels], "right")
    is_sound = (sequels < 0) | (sequels < len(rasters)) & (layers[1:] - layers[0] == [[-1], [1]])
    if not (outcome.counts.consistent and is_sound.all()) or outcome.downloads[stage.WORDS].any():
        raise CorruptError
    return sequels
