"""From a solid's thin layers to the outlines of its cavity."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, run_offsets
from gpu_pipeline.arrays.threads import WORKERS, chunks, map_threads
from gpu_pipeline.cpu.cavity.contours import outlines_at
from gpu_pipeline.cpu.cavity.depths import Depths, measure_depths
from gpu_pipeline.cpu.cavity.keeping import KeptFields
from gpu_pipeline.cpu.cavity.lattice import Lattice, pitch_for, separate_parts
from gpu_pipeline.cpu.cavity.samples import sample_surface
from gpu_pipeline.cpu.cavity.tidying import tidy
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.tracker import Tracker

MOST_NODES = 400_000_000
THINNEST_WALL = 0.2
LEAST_WIDTH, LEAST_VOLUME = 1.0, 8.0
"""A cavity is a crumb unless a ball this wide fits in it somewhere, and it holds so many mm³."""
PROGRESS_PER_LAYER = 4
"""Measuring a layer takes about as long as this many unions of it."""

# A wall that is too thin does more harm than one that is too thick.
_MARGIN = 0.02
_FEWEST_STEPS_PER_PITCH = 32
# More only queue for the GIL.
_CONTOURING_THREADS = 4
_FEWEST_LEVELS, _SLAB_NODES, _CONTOURED_LAYERS = 8, 1 << 21, 128


@dataclass(frozen=True, eq=False)
class Solid:
    rings: Rings
    boxes: NDArray[np.int32]
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]
    resolution: float
    measured_by: object
    """The adapter, or None. It decides between the kernels and the CPU, whose depths differ a little."""


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a solid's rings, with a lattice of their own."""

    rings: Rings
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]
    lattice: Lattice
    wall: float
    """In pitches."""
    progress: int
    """What measuring it counts for, in layers."""

    @property
    def core(self) -> float:
        """How many pitches deep a cavity must be somewhere."""
        return LEAST_WIDTH / 2 / self.lattice.pitch


Measure = Callable[[Part], Depths]


@dataclass(frozen=True, eq=False)
class Cavity:
    outlines: list[Segments]
    """For each height that was asked for."""
    meets_every_level: bool
    """If not, layers may miss what joins its parts."""


def find_cavity(
    solid: Solid,
    wall: float,
    heights: NDArray[np.float64],
    measure: Measure,
    kept: KeptFields,
    tracker: Tracker,
) -> Cavity:
    wall = max(wall, THINNEST_WALL) + _MARGIN
    # Every part is held to the limit before any is worked on.
    parts = list(_parts(solid, wall, heights))
    found: list[list[Segments]] = [[] for _ in heights]
    meets_every_level = True
    for members, lattice in parts:
        rings = _chosen(solid.rings, members)
        share = PROGRESS_PER_LAYER * len(solid.z) * len(members) // solid.rings.ring_count
        part = Part(rings, solid.z, solid.boundaries, lattice, wall / lattice.pitch, share)
        make = partial(_field, part, measure, tracker)
        field = kept.of(rings, np.append(solid.z, solid.boundaries), lattice, (wall, solid.measured_by), make)
        for index, segments in _contoured(field, lattice, heights, tracker):
            found[index].append(segments)
        inner_levels = np.arange(lattice.shape[0])[2:-3]
        meets_every_level &= bool(np.isin(inner_levels, lattice.levels_at(heights)).all())
    nothing = np.empty((0, 2, 2), np.int32)
    outlines = [some[0] if len(some) == 1 else np.concatenate([nothing, *some]) for some in found]
    return Cavity(outlines, meets_every_level)


def _parts(solid: Solid, wall: float, heights: NDArray[np.float64]) -> Iterator[tuple[Indices, Lattice]]:
    """The rings and the lattice of each part that has room for a cavity."""
    pitch, least_size = _pitch(wall, heights, solid.resolution), 2 * wall + LEAST_WIDTH
    for members in separate_parts(solid.boxes, pitch / solid.resolution, least_size / solid.resolution):
        layers = solid.rings.ring_layers[members]
        low, high = solid.boundaries[[layers.min(), layers.max() + 1]].tolist()
        if high - low < least_size:
            continue
        box = np.array([solid.boxes[members, 0].min(axis=0), solid.boxes[members, 1].max(axis=0)])
        highest_cut = float(heights[heights <= high].max(initial=0))
        lattice = Lattice.around(box, low, high, pitch, solid.resolution, highest_cut)
        if lattice.size > MOST_NODES:
            width, depth = np.ptp(box, axis=0) * solid.resolution
            raise InputError(
                f"A part of {width:,.0f} × {depth:,.0f} × {high - low:,.0f} mm is too large to hollow with "
                f"this wall: its box may hold at most {MOST_NODES * pitch**3 / 1e6:.3g} litres."
            )
        yield members, lattice


def _pitch(wall: float, heights: NDArray[np.float64], resolution: float) -> float:
    """A whole number of grid steps. Of layers too where that costs little, so that they meet every level."""
    widest = pitch_for(wall)
    if widest < _FEWEST_STEPS_PER_PITCH * resolution:
        raise InputError(
            f"A grid step of {resolution:g} mm is too coarse to hollow with this wall, "
            f"which needs {widest / _FEWEST_STEPS_PER_PITCH:.2g} mm or less."
        )
    thickness = float(np.ptp(heights[-2:])) or widest
    fitted = int(widest / thickness + 1e-6) * thickness
    return round((fitted if fitted > 0.8 * widest else widest) / resolution) * resolution


def _chosen(rings: Rings, members: Indices) -> Rings:
    if len(members) == rings.ring_count:
        return rings
    members = np.sort(members)
    layer_offsets = np.searchsorted(members, rings.layer_offsets)
    return Rings.gathered(
        rings.points, rings.ring_offsets[members], offsets_of(rings.ring_sizes[members]), layer_offsets
    )


def _field(part: Part, measure: Measure, tracker: Tracker) -> Depths:
    depths, least_nodes = measure(part), LEAST_VOLUME / part.lattice.pitch**3
    tidy(depths, _slabs(part.lattice), part.core, least_nodes, tracker.cancel)
    return depths


def depths_on_host(tracker: Tracker, part: Part) -> Depths:
    samples = sample_surface(part.rings, part.z, part.boundaries, part.lattice, tracker.cancel)
    depths, slabs = np.empty(part.lattice.shape, np.int16), _slabs(part.lattice)

    def measure(levels: slice) -> None:
        depths[levels] = measure_depths(samples, part.wall, part.core, levels, tracker.cancel)

    # Progress is told by the caller's thread alone, so between waves.
    waves = chunks(len(slabs), WORKERS)
    for wave in waves:
        map_threads(measure, slabs[wave])
        tracker.finish_layers(part.progress // len(waves))
    return depths


def _slabs(lattice: Lattice) -> list[slice]:
    """Runs of levels: one for each thread, unless they would take too much memory."""
    levels, rows, columns = lattice.shape
    return chunks(levels, max(_FEWEST_LEVELS, min(-(-levels // WORKERS), _SLAB_NODES // (rows * columns))))


def _contoured(
    depths: Depths, lattice: Lattice, heights: NDArray[np.float64], tracker: Tracker
) -> list[tuple[int, Segments]]:
    levels = lattice.levels_at(heights)
    within = np.flatnonzero((levels > 0) & (levels < lattice.shape[0] - 1))

    def contour(layers: Indices) -> list[tuple[int, Segments]]:
        tracker.cancel.raise_if_cancelled()
        segments, counts = outlines_at(depths, lattice, levels[layers])
        return list(zip(layers.tolist(), np.split(segments, counts.cumsum()[:-1]), strict=True))

    by_slab = np.split(within, run_offsets(levels[within] // _slabs(lattice)[0].stop)[1:-1])
    runs = [layers[some] for layers in by_slab for some in chunks(len(layers), _CONTOURED_LAYERS)]
    return [one for found in map_threads(contour, runs, min(WORKERS, _CONTOURING_THREADS)) for one in found]
