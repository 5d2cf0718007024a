"""How far each node lies beyond the wall: roughly everywhere, and exactly beside the cavity's surface."""

from collections.abc import Callable
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.operations.hollowing.samples import Samples

PER_PITCH = 256
Depths = NDArray[np.int16]
"""For each node, in parts of a pitch: positive in the cavity."""

_DEEPEST = 8 * PER_PITCH
# No point is further than this many pitches from its nearest node.
_HALF_DIAGONAL = sqrt(3) / 2
# A search ends when no point can be nearer by this many pitches.
_SLACK = 0.04
_QUERIES_BETWEEN_CANCELS = 1 << 15


def measure_depths(samples: Samples, wall: float, core: float, levels: slice, cancel: CancelToken) -> Depths:
    """The depths of some levels. `wall` is in pitches. Rough depths reach beyond `core` pitches."""
    from scipy.spatial import KDTree  # Slow to import, and few slices need it.

    start, stop = max(levels.start - 1, 0), min(levels.stop + 1, len(samples.inside))
    reach = ceil(wall + max(core, _HALF_DIAGONAL) + 2 / PER_PITCH)
    squares = _squared_distances(samples.nearest, start, stop, reach, cancel)
    squares *= samples.inside[start:stop]
    rough = np.sqrt(np.arange(reach**2 + 1)) - wall
    depths = _stored(rough)[squares]
    own = slice(levels.start - start, levels.stop - start)
    if squares.max() < max(wall - _HALF_DIAGONAL, 0) ** 2:
        return depths[own]
    points = samples.between(start - wall - 3, stop + wall + 2)
    tree = KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)

    def refine(chosen: NDArray[np.bool_]) -> None:
        nodes = np.flatnonzero(chosen)
        for first in range(0, len(nodes), _QUERIES_BETWEEN_CANCELS):
            cancel.raise_if_cancelled()
            some = nodes[first : first + _QUERIES_BETWEEN_CANCELS]
            places = np.stack(np.unravel_index(some, depths.shape), axis=1) + np.array([start, 0.0, 0.0])
            distances, _ = tree.query(places, eps=_SLACK / wall, distance_upper_bound=wall + 2)
            depths.ravel()[some] = _stored(np.minimum(distances - wall, 2))

    # First settle on which side each node lies, then measure the corners of the cells that the surface meets.
    is_uncertain = np.abs(depths) <= ceil(_HALF_DIAGONAL * PER_PITCH)
    refine(is_uncertain)
    is_cavity = depths > 0
    beside = with_neighbours(is_cavity, np.logical_or) & ~with_neighbours(is_cavity, np.logical_and)
    beside[: own.start] = beside[own.stop :] = False
    refine(beside & ~is_uncertain & samples.inside[start:stop])
    return depths[own]


def with_neighbours(flags: NDArray[np.bool_], join: Callable[..., NDArray[np.bool_]]) -> NDArray[np.bool_]:
    """Joins each node's flag with those of its 26 neighbours. A row runs on into the next."""
    for stride in flags.strides:
        source, flags = flags.ravel(), flags.copy()
        target = flags.ravel()
        join(target[stride:], source[:-stride], out=target[stride:])
        join(target[:-stride], source[stride:], out=target[:-stride])
    return flags


def _stored(pitches: NDArray[np.float64]) -> Depths:
    return np.rint((pitches * PER_PITCH).clip(-_DEEPEST, _DEEPEST)).astype(np.int16)


def _squared_distances(
    marked: NDArray[np.bool_], start: int, stop: int, reach: int, cancel: CancelToken
) -> NDArray[np.unsignedinteger]:
    """Squared distances from some levels' nodes to the nearest marked node, up to `reach`.

    A shift runs on from one row into the next. That misleads no node inside the solid, since the surface
    lies nearer to it than the lattice's side does.
    """
    kind = np.min_scalar_type(2 * reach**2).type
    first, last = max(start - reach, 0), min(stop + reach, len(marked))
    source = np.full((stop - start + 2 * reach, *marked.shape[1:]), reach**2, kind)
    source[first - start + reach : last - start + reach] *= ~marked[first:last]
    size = (stop - start) * marked[0].size
    flat, margin = source.ravel(), reach * marked[0].size
    pair = np.empty(size, kind)
    for stride in marked.strides:
        least = flat[margin : margin + size].copy()
        for shift in range(1, reach):
            cancel.raise_if_cancelled()
            before, after = margin - shift * stride, margin + shift * stride
            np.minimum(flat[before : before + size], flat[after : after + size], out=pair)
            pair += kind(shift**2)
            np.minimum(least, pair, out=least)
        flat[margin : margin + size] = least
    return least.reshape(-1, *marked.shape[1:])
