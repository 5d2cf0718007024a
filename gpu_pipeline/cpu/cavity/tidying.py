"""Takes films and crumbs out of the cavity, and loose material too."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, ranges
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.cpu.cavity.depths import PER_PITCH, Depths, with_neighbours
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import components

_FILM_DEPTH = PER_PITCH // 4


def tidy(depths: Depths, slabs: list[slice], core: float, least_nodes: float, cancel: CancelToken) -> bool:
    """Keeps the cavities that are `core` pitches deep somewhere, and have enough nodes.

    Says whether one has swallowed a void of the model's own, whose wall would have hung in it.
    """
    flat = depths.ravel()
    flat[np.concatenate(map_threads(lambda levels: _films(depths, levels), slabs))] = -PER_PITCH
    changes = _changes(depths, slabs)
    if not len(changes):
        return False
    starts, stops = changes[::2], changes[1::2]
    parts = _parts(starts, stops, depths.shape, cancel)
    deepest = np.zeros(parts.max() + 1, np.int16)
    np.maximum.at(deepest, parts, np.maximum.reduceat(flat, changes)[::2])
    is_kept = ((deepest >= core * PER_PITCH) & (np.bincount(parts, stops - starts) >= least_nodes))[parts]
    flat[ranges(starts[~is_kept], (stops - starts)[~is_kept])] = -PER_PITCH
    # What lies between the runs of cavity is material, or outside. The first node is outside.
    starts, stops = np.append(0, stops[is_kept]), np.append(starts[is_kept], len(flat))
    parts = _parts(starts, stops, depths.shape, cancel)
    is_loose = parts != parts[0]
    loose = ranges(starts[is_loose], (stops - starts)[is_loose])
    has_swallowed = bool((flat[loose] < -PER_PITCH).any())
    flat[loose] = PER_PITCH
    return has_swallowed


def _films(depths: Depths, levels: slice) -> Indices:
    """The nodes of the cavity that have no deep one beside them."""
    start = max(levels.start - 1, 0)
    near_deep = with_neighbours(depths[start : levels.stop + 1] >= _FILM_DEPTH, np.logical_or)
    is_film = (depths[levels] > 0) > near_deep[levels.start - start : levels.stop - start]
    return np.flatnonzero(is_film) + levels.start * depths[0].size


def _changes(depths: Depths, slabs: list[slice]) -> Indices:
    """Where runs of cavity start and stop, by turns, along the rows."""

    def of_slab(levels: slice) -> Indices:
        is_cavity = depths[levels].ravel() > 0
        return np.flatnonzero(is_cavity[1:] != is_cavity[:-1]) + 1 + levels.start * depths[0].size

    return np.concatenate(map_threads(of_slab, slabs))


def _parts(starts: Indices, stops: Indices, shape: tuple[int, ...], cancel: CancelToken) -> Indices:
    """Numbers the runs alike that share a face, in the next row or on the next level."""
    links = []
    for stride in (shape[2], shape[1] * shape[2]):
        firsts = np.searchsorted(stops, starts + stride, "right")
        sizes = np.searchsorted(starts, stops + stride) - firsts
        links.append(np.stack([np.repeat(np.arange(len(starts)), sizes), ranges(firsts, sizes)]))
    lower, upper = np.concatenate(links, axis=1)
    return components(len(starts), lower, upper, cancel)
