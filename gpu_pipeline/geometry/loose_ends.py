"""Links rings that end to rings that begin just above and nearby, as the strips along a slope do."""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next, offsets_of, ranges, run_offsets
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.edges import as_points, map_layers, rings_in
from gpu_pipeline.geometry.rings import Rings

# With two of these and the slab, a key fits 64 bits.
_CELL_BITS = 19
_THREADS = 4


def link_loose_ends(
    rings: Rings, ends: Flags, begins: Flags, last_neighbours: Indices, cell: float, checkpoint: Checkpoint
) -> Indices:
    """(2, n): a ring that ends and one that begins, whose outlines pass through cells that touch.

    The second is in a higher layer, up to the first's in `last_neighbours`. Points may not be negative.
    Each outline takes only one partner from a cell, which keeps the work linear where rings crowd.
    """
    cell = max(cell, float(rings.points.max(initial=1)) / ((1 << _CELL_BITS) - 4))
    count = rings.layer_count
    visits = map_layers(lambda run: _visits(rings, run, ends | begins, cell, checkpoint), rings)
    numbers, cells = np.hstack(visits)
    keys = cells * count + rings.ring_layers[numbers]
    order = np.argsort(keys, kind="stable")
    keys, numbers = keys[order], numbers[order]
    lower, upper = numbers[ends[numbers]], numbers[begins[numbers]]
    lower_keys, upper_keys = keys[ends[numbers]], keys[begins[numbers]]
    if len(lower) == 0 or len(upper) == 0:
        return np.empty((2, 0), np.int64)
    rises = (last_neighbours - np.arange(count))[rings.ring_layers[lower]]

    def pairs_at(step: int) -> Indices:
        checkpoint()
        moved = lower_keys + step * count
        next_up = np.searchsorted(upper_keys, moved, "right").clip(max=len(upper) - 1)
        next_down = (np.searchsorted(moved, upper_keys) - 1).clip(min=0)
        below = np.append(np.arange(len(lower)), next_down)
        above = np.append(next_up, np.arange(len(upper)))
        rise = upper_keys[above] - moved[below]
        is_near = (rise > 0) & (rise <= rises[below])
        return _distinct(lower[below[is_near]] * rings.ring_count + upper[above[is_near]])

    steps = [(across << _CELL_BITS) + along for across in (-1, 0, 1) for along in (-1, 0, 1)]
    pairs = _distinct(np.concatenate(map_threads(pairs_at, steps, _THREADS)))
    return np.stack(np.divmod(pairs, rings.ring_count))


def _visits(rings: Rings, layers: range, wanted: Flags, cell: float, checkpoint: Checkpoint) -> Indices:
    """(2, n): the wanted rings of these layers, and the cells that they pass through."""
    checkpoint()
    chosen = rings_in(rings, layers)
    chosen = chosen[wanted[chosen]]
    firsts = rings.ring_offsets[chosen]
    sizes = rings.ring_offsets[chosen + 1] - firsts
    corners = as_points(rings.points.take(ranges(firsts, sizes), axis=0)) / cell
    sides = corners[cyclic_next(offsets_of(sizes))] - corners
    counts = np.abs(sides).astype(np.int64) + 1
    edges = np.repeat(np.arange(len(counts)), counts)
    samples = corners[edges] + (sides / counts)[edges] * ranges(np.zeros_like(counts), counts)
    cells = (samples.real.astype(np.int64) + 1 << _CELL_BITS) + samples.imag.astype(np.int64) + 1
    numbers = np.repeat(chosen, sizes)[edges]
    is_new = (np.diff(cells, prepend=-1) != 0) | (np.diff(numbers, prepend=-1) != 0)
    return np.stack([numbers[is_new], cells[is_new]])


def _distinct(values: Indices) -> Indices:
    values = np.sort(values)
    return values[run_offsets(values)[:-1]]
