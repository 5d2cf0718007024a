"""Takes films and crumbs out of the cavity."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, ranges
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.cpu.cavity.depths import PER_PITCH, Depths, with_neighbours
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import components

_FILM_DEPTH = PER_PITCH // 4


def tidy(depths: Depths, slabs: list[slice], core: float, least_nodes: float, cancel: CancelToken) -> None:
    """Keeps the cavities that are `core` pitches deep somewhere, and have enough nodes."""
    flat = depths.ravel()
    flat[np.concatenate(map_threads(lambda levels: _films(depths, levels), slabs))] = -PER_PITCH
    changes = _changes(depths, slabs)
    if not len(changes):
        return
    starts, stops = changes[::2], changes[1::2]
    parts = _parts(starts, stops, depths.shape, cancel)
    deepest = np.zeros(parts.max() + 1, np.int16)
    np.maximum.at(deepest, parts, np.maximum.reduceat(flat, changes)[::2])
    is_kept = ((deepest >= core * PER_PITCH) & (np.bincount(parts, stops - starts) >= least_nodes))[parts]
    flat[ranges(starts[~is_kept], (stops - starts)[~is_kept])] = -PER_PITCH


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
