"""Links rings that end to rings that begin just above and nearby, as the strips along a slope do."""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next, distinct, offsets_of, ranges
from gpu_pipeline.arrays.threads import chunks, map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.edges import as_points, map_layers, rings_in
from gpu_pipeline.geometry.rings import Rings

# With two of these and the slab, a key fits 64 bits.
_CELL_BITS = 19
_VISITS_AT_ONCE, _THREADS = 1 << 16, 8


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
    steps = [((across << _CELL_BITS) + along) * count for across in (-1, 0, 1) for along in (-1, 0, 1)]

    def pairs_of(below: Indices, above: Indices, step: int) -> Indices:
        rise = upper_keys[above] - lower_keys[below] - step
        is_near = (rise > 0) & (rise <= rises[below])
        return lower[below[is_near]] * rings.ring_count + upper[above[is_near]]

    def look_up(part: slice) -> Indices:
        checkpoint()
        own = np.arange(part.start, part.stop)
        found = (np.searchsorted(upper_keys[:-1], lower_keys[part] + step, "right") for step in steps)
        return _distinct([pairs_of(own, above, step) for above, step in zip(found, steps, strict=True)])

    def look_down(part: slice) -> Indices:
        checkpoint()
        own = np.arange(part.start, part.stop)
        found = (np.searchsorted(lower_keys[1:], upper_keys[part] - step) for step in steps)
        return _distinct([pairs_of(below, own, step) for below, step in zip(found, steps, strict=True)])

    upward = map_threads(look_up, chunks(len(lower), _VISITS_AT_ONCE), _THREADS)
    downward = map_threads(look_down, chunks(len(upper), _VISITS_AT_ONCE), _THREADS)
    return np.stack(np.divmod(_distinct(upward + downward), rings.ring_count))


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


def _distinct(parts: list[Indices]) -> Indices:
    return distinct(np.concatenate(parts))
