"""From a solid's thin layers to the outlines of its cavity, by a field of distances on a coarse lattice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, ranges, run_offsets
from gpu_pipeline.arrays.threads import WORKERS, chunks, map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.operations.hollowing.contours import outlines_at
from gpu_pipeline.operations.hollowing.depths import (
    PER_PITCH,
    DepthCache,
    Depths,
    measure_depths,
    with_neighbours,
)
from gpu_pipeline.operations.hollowing.device_depths import depths_on_device
from gpu_pipeline.operations.hollowing.lattice import (
    LEAST_WIDTH,
    Lattice,
    LatticePart,
    pitch_for,
    separate_parts,
)
from gpu_pipeline.operations.hollowing.samples import sample_surface
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.region import Draft
from gpu_pipeline.surface.grouping import components

MOST_NODES = 400_000_000
THINNEST_WALL = 0.2
LEAST_VOLUME = 8.0
"""In mm³. A cavity that holds less is left solid."""
PROGRESS_PER_LAYER = 4
"""Measuring a layer takes about as long as this many unions of it."""

# A wall that is too thin does more harm than one that is too thick.
_MARGIN = 0.02
_FEWEST_STEPS_PER_PITCH = 32
# More threads than this only queue for the GIL.
_CONTOURING_THREADS = 4
_FEWEST_LEVELS, _SLAB_NODES, _CONTOURED_LAYERS = 8, 1 << 21, 128

_FILM_DEPTH = PER_PITCH // 4


@dataclass(frozen=True, eq=False)
class Cavity:
    outlines: list[Segments]
    """The cavity's segments at each height that was asked for."""
    meets_every_level: bool
    """Whether a layer lies on every level. If not, the layers may miss what joins the cavity's parts."""


def find_cavity(
    call: Call, solid: Draft, wall: float, heights: NDArray[np.float64], cache: DepthCache
) -> Cavity:
    wall = max(wall, THINNEST_WALL) + _MARGIN
    # Every part is held to the limit before any is worked on.
    parts = list(_parts(call, solid, wall, heights))
    whole = on_host(call, solid.region.rings)
    # The adapter decides between the kernels and the CPU, whose depths differ a little.
    recipe = wall, call.pipeline.adapter if call.pipeline else None
    found: list[list[Segments]] = [[] for _ in heights]
    meets_every_level = True
    for members, lattice in parts:
        is_all = len(members) == whole.ring_count
        rings = whole if is_all else whole.picked(members, np.searchsorted(members, whole.layer_offsets))
        share = PROGRESS_PER_LAYER * len(solid.z) * len(members) // whole.ring_count
        part = LatticePart(rings, solid.z, solid.boundaries, lattice, wall / lattice.pitch, share)
        field = cache.of(part, recipe, partial(_field, call, part))
        for index, segments in _contoured(field, lattice, heights, call):
            found[index].append(segments)
        inner_levels = np.arange(lattice.shape[0])[2:-3]
        meets_every_level &= bool(np.isin(inner_levels, lattice.levels_at(heights)).all())
    nothing = np.empty((0, 2, 2), np.int32)
    outlines = [some[0] if len(some) == 1 else np.concatenate([nothing, *some]) for some in found]
    return Cavity(outlines, meets_every_level)


def _parts(
    call: Call, solid: Draft, wall: float, heights: NDArray[np.float64]
) -> Iterator[tuple[Indices, Lattice]]:
    """The rings and the lattice of each part that has room for a cavity."""
    rings, resolution = solid.region.rings, solid.grid.resolution
    boxes, least_size = shapes_of(call, rings).boxes, 2 * wall + LEAST_WIDTH
    pitch = _pitch(wall, heights, resolution)
    for members in separate_parts(boxes, pitch / resolution, least_size / resolution):
        layers = rings.ring_layers[members]
        low, high = solid.boundaries[[layers.min(), layers.max() + 1]].tolist()
        if high - low < least_size:
            continue
        box = np.array([boxes[members, 0].min(axis=0), boxes[members, 1].max(axis=0)])
        highest_cut = float(heights[heights <= high].max(initial=0))
        lattice = Lattice.around(box, low, high, pitch, resolution, highest_cut)
        if lattice.size > MOST_NODES:
            width, depth = np.ptp(box, axis=0) * resolution
            raise InputError(
                f"A part of {width:,.0f} × {depth:,.0f} × {high - low:,.0f} mm is too large to hollow with "
                f"this wall: its box may hold at most {MOST_NODES * pitch**3 / 1e6:.3g} litres."
            )
        yield np.sort(members), lattice


def _pitch(wall: float, heights: NDArray[np.float64], resolution: float) -> float:
    """A pitch of whole grid steps, and of whole layers if that costs little, so that layers meet levels."""
    widest = pitch_for(wall)
    if widest < _FEWEST_STEPS_PER_PITCH * resolution:
        raise InputError(
            f"A grid step of {resolution:g} mm is too coarse to hollow with this wall, "
            f"which needs {widest / _FEWEST_STEPS_PER_PITCH:.2g} mm or less."
        )
    thickness = float(np.ptp(heights[-2:])) or widest
    fitted = int(widest / thickness + 1e-6) * thickness
    return round((fitted if fitted > 0.8 * widest else widest) / resolution) * resolution


def _field(call: Call, part: LatticePart) -> Depths:
    depths = depths_on_device(call, part) if call.pipeline else None
    depths = _depths_on_host(call, part) if depths is None else depths
    tidy(depths, _slabs(part.lattice), part.core, LEAST_VOLUME / part.lattice.pitch**3, call.cancel)
    return depths


def _depths_on_host(call: Call, part: LatticePart) -> Depths:
    samples = sample_surface(part.rings, part.z, part.boundaries, part.lattice, call.cancel)
    depths, slabs = np.empty(part.lattice.shape, np.int16), _slabs(part.lattice)

    def measure(levels: slice) -> None:
        depths[levels] = measure_depths(samples, part.wall, part.core, levels, call.cancel)

    # Progress is told by the caller's thread alone, so between waves.
    waves = chunks(len(slabs), WORKERS)
    for wave in waves:
        map_threads(measure, slabs[wave])
        call.finish_layers(part.progress // len(waves))
    return depths


def _slabs(lattice: Lattice) -> list[slice]:
    """Runs of levels: one for each thread, unless they would take too much memory."""
    levels, rows, columns = lattice.shape
    return chunks(levels, max(_FEWEST_LEVELS, min(-(-levels // WORKERS), _SLAB_NODES // (rows * columns))))


def _contoured(
    depths: Depths, lattice: Lattice, heights: NDArray[np.float64], call: Call
) -> list[tuple[int, Segments]]:
    levels = lattice.levels_at(heights)
    within = np.flatnonzero((levels > 0) & (levels < lattice.shape[0] - 1))

    def contour(layers: Indices) -> list[tuple[int, Segments]]:
        call.cancel.raise_if_cancelled()
        segments, counts = outlines_at(depths, lattice, levels[layers])
        return list(zip(layers.tolist(), np.split(segments, counts.cumsum()[:-1]), strict=True))

    by_slab = np.split(within, run_offsets(levels[within] // _slabs(lattice)[0].stop)[1:-1])
    runs = [layers[some] for layers in by_slab for some in chunks(len(layers), _CONTOURED_LAYERS)]
    return [one for found in map_threads(contour, runs, min(WORKERS, _CONTOURING_THREADS)) for one in found]


def tidy(depths: Depths, slabs: list[slice], core: float, least_nodes: float, cancel: CancelToken) -> None:
    """Keeps the cavities that are `core` pitches deep somewhere, and have enough nodes."""
    flat = depths.ravel()
    flat[np.concatenate(map_threads(lambda levels: _films(depths, levels), slabs))] = -PER_PITCH
    changes = _changes(depths, slabs)
    if not len(changes):
        return
    starts, stops = changes[::2], changes[1::2]
    parts = _connected(starts, stops, depths.shape, cancel)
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


def _connected(starts: Indices, stops: Indices, shape: tuple[int, ...], cancel: CancelToken) -> Indices:
    """A label for each run, equal for runs that share a face in the next row or on the next level."""
    links = []
    for stride in (shape[2], shape[1] * shape[2]):
        firsts = np.searchsorted(stops, starts + stride, "right")
        sizes = np.searchsorted(starts, stops + stride) - firsts
        links.append(np.stack([np.repeat(np.arange(len(starts)), sizes), ranges(firsts, sizes)]))
    lower, upper = np.concatenate(links, axis=1)
    return components(len(starts), lower, upper, cancel)
