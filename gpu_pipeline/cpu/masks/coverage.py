"""One layer's rings as runs of equal grey. docs/design/derivations.md derives the coverage."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import (
    Indices,
    cyclic_next_values,
    offsets_of,
    ranges,
    run_offsets,
    split_by_weight,
)
from gpu_pipeline.geometry.pixels import Raster
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import LayerscopeError

# A layer is taken in bands of rows, so that memory does not grow with its outline.
_STEPS_PER_BAND = 1 << 16


class _RasterEdges(NamedTuple):
    """Edges in fine steps, each from its upper end."""

    x: Indices
    y: Indices
    run: Indices
    drop: Indices
    sign: Indices
    first_row: Indices
    stop_row: Indices


class _Spans(NamedTuple):
    """The parts of edges within one row."""

    row: Indices
    left: Indices
    right: Indices
    height: Indices
    sign: Indices


def runs_of(rings: Rings, raster: Raster, cancel: CancelToken) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The pixel at which each run starts, and last the number of pixels; and each run's grey."""
    edges = _edges(rings, raster)
    starts, greys = [np.zeros(1, np.int32)], [np.zeros(1, np.uint8)]
    for rows in _bands(edges, raster):
        cancel.raise_if_cancelled()
        band_starts, band_greys = _greys(*_steps(_spans(edges, rows, raster), raster), raster)
        starts.append(band_starts)
        greys.append(band_greys)
    return _merged(np.concatenate(starts), np.concatenate(greys), raster.size)


def _edges(rings: Rings, raster: Raster) -> _RasterEdges:
    bits = raster.fine_bits
    x0, y0 = rings.points.T.astype(np.int64, order="C")
    x1, y1 = cyclic_next_values(rings.points, rings.ring_offsets).T.astype(np.int64, order="C")
    sign, top, bottom = np.sign(y1 - y0), np.minimum(y0, y1), np.maximum(y0, y1)
    if raster.antialias:
        first = top >> bits
        stop = np.where(sign, (bottom - 1 >> bits) + 1, first)
    else:
        first, stop = _next_centre(top, bits), _next_centre(bottom, bits)
    return _RasterEdges(
        np.where(sign > 0, x0, x1), top, (x1 - x0) * sign, bottom - top, sign * raster.sign, first, stop
    )


def _next_centre(fine: Indices, bits: int) -> Indices:
    """The first row or column whose centre is not before this."""
    return fine + (1 << bits - 1) - 1 >> bits


def _bands(edges: _RasterEdges, raster: Raster) -> list[range]:
    rows = edges.stop_row - edges.first_row
    steps = 2 * rows + (np.abs(edges.run) >> raster.fine_bits)
    if steps.sum() <= _STEPS_PER_BAND:
        return [range(raster.height)]
    per_row = steps / np.maximum(rows, 1)
    begun, ended = (np.bincount(row, per_row, raster.height + 1) for row in (edges.first_row, edges.stop_row))
    return split_by_weight(offsets_of(np.rint(np.cumsum(begun - ended)[:-1])), _STEPS_PER_BAND, raster.height)


def _spans(edges: _RasterEdges, rows: range, raster: Raster) -> _Spans:
    bits = raster.fine_bits
    first = np.maximum(edges.first_row, rows.start)
    counts = np.maximum(np.minimum(edges.stop_row, rows.stop) - first, 0)
    row, owners = ranges(first, counts), np.repeat(np.arange(len(counts)), counts)
    x, y, run, drop, sign = (field.take(owners) for field in edges[:5])
    upper = (row << bits) - y
    if not raster.antialias:
        border = _next_centre(x + run * (upper + (1 << bits - 1)) // drop, bits) << bits
        return _Spans(row, border, border, np.full(len(row), 1 << bits), sign)
    upper, lower = np.maximum(upper, 0), np.minimum(upper + (1 << bits), drop)
    enters, leaves = x + run * upper // drop, x + run * lower // drop
    return _Spans(row, np.minimum(enters, leaves), np.maximum(enters, leaves), lower - upper, sign)


def _steps(spans: _Spans, raster: Raster) -> tuple[Indices, Indices]:
    """The pixels at which the doubled coverage changes, and by how much."""
    bits = raster.fine_bits
    first = np.minimum(spans.left >> bits, raster.width - 1)
    counts = np.maximum(spans.right - 1 >> bits, first) - first + 2
    offsets = offsets_of(counts)
    column, owners = ranges(first, counts), np.repeat(np.arange(len(counts)), counts)
    row, left, right, height, sign = (field.take(owners) for field in spans)
    border = column + 1 << bits
    enters, leaves = np.maximum(left, column << bits), np.minimum(right, border)
    passed = height * (leaves - left) // np.maximum(right - left, 1)
    # An upright span has no width to share its height by.
    passed[offsets[1:] - 2] = passed[offsets[1:] - 1] = spans.height
    within = _differences(passed, offsets)
    covered = (passed - within << bits + 1) + within * (2 * border - enters - leaves)
    return row * raster.stride + column + raster.margin, _differences(covered, offsets) * sign


def _differences(values: Indices, offsets: Indices) -> Indices:
    """Each value less the one before it in its list. The first of a list stays as it is."""
    differences = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=differences[1:])
    differences[offsets[:-1]] = values[offsets[:-1]]
    return differences


def _greys(pixels: Indices, changes: Indices, raster: Raster) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The pixels that have a step, and the grey from each up to the next."""
    # Sorting both as one number is several times quicker than an argsort.
    steps = np.sort(pixels << 32 | changes & 0xFFFFFFFF)
    starts, coverage = (steps >> 32).astype(np.int32), np.cumsum(steps.astype(np.int32), dtype=np.int32)
    if coverage[-1:].any():
        raise LayerscopeError("A layer's outline is not closed, so it has no mask.")
    last, area_bits = run_offsets(starts)[1:] - 1, 2 * raster.fine_bits + 1
    greys = 255 * coverage.take(last).clip(0, 1 << area_bits) + (1 << area_bits - 1) >> area_bits
    return starts.take(last), raster.shown.take(greys)


def _merged(
    starts: NDArray[np.int32], greys: NDArray[np.uint8], size: int
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The runs with equal neighbours joined, less the empty ones that bands leave where they meet."""
    has_length = starts != np.append(starts[1:], np.int32(size))
    starts, greys = starts[has_length], greys[has_length]
    is_new = np.append(True, greys[1:] != greys[:-1])
    return np.append(starts[is_new], np.int32(size)), greys[is_new]
