"""From a solid's thin layers to the outlines of its cavity."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import offsets_of, run_offsets
from gpu_pipeline.arrays.threads import WORKERS, chunks, map_threads
from gpu_pipeline.cpu.cavity.contours import outlines_at
from gpu_pipeline.cpu.cavity.depths import Depths, measure_depths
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
"""As many unions take about as long."""

_FEWEST_STEPS_PER_PITCH = 32
_FEWEST_LEVELS, _SLAB_NODES, _CONTOURED_LAYERS = 8, 1 << 21, 128


@dataclass(frozen=True, eq=False)
class Solid:
    rings: Rings
    boxes: NDArray[np.int32]
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]
    resolution: float


@dataclass(frozen=True, eq=False)
class Cavity:
    outlines: list[Segments]
    """For each height that was asked for."""
    has_swallowed: bool
    """Whether it takes in a sealed void of the solid."""
    meets_every_level: bool
    """If not, layers may miss what joins its parts."""


def find_cavity(solid: Solid, wall: float, heights: NDArray[np.float64], tracker: Tracker) -> Cavity:
    wall = max(wall, THINNEST_WALL)
    pitch = _pitch(solid, wall)
    least_size = 2 * wall + LEAST_WIDTH
    outlines, has_swallowed, meets_every_level = [np.empty((0, 2, 2), np.int32)] * len(heights), False, True
    for members in separate_parts(solid.boxes, pitch / solid.resolution, least_size / solid.resolution):
        rings, layers = _chosen(solid.rings, members), solid.rings.ring_layers[members]
        low, high = solid.boundaries[[layers.min(), layers.max() + 1]].tolist()
        if high - low < least_size:
            continue
        box = np.array([solid.boxes[members, 0].min(axis=0), solid.boxes[members, 1].max(axis=0)])
        lattice = Lattice.around(box, low, high, pitch, solid.resolution, float(solid.z[-1]))
        share = PROGRESS_PER_LAYER * len(solid.z) * len(members) // solid.rings.ring_count
        depths = _depths(solid, rings, lattice, wall, tracker, share)
        has_swallowed |= tidy(
            depths, _slabs(lattice), LEAST_WIDTH / 2 / pitch, LEAST_VOLUME / pitch**3, tracker.cancel
        )
        for index, segments in _contoured(depths, lattice, heights, tracker):
            outlines[index] = (
                np.concatenate([outlines[index], segments]) if len(outlines[index]) else segments
            )
        inner = np.arange(lattice.shape[0])[2:-3]
        meets_every_level &= bool(np.isin(inner, lattice.levels_at(heights)).all())
    return Cavity(outlines, has_swallowed, meets_every_level)


def _pitch(solid: Solid, wall: float) -> float:
    """A whole number of layers, so that even layers meet every level, and of grid steps."""
    pitch, thickness = pitch_for(wall), float(solid.boundaries[-1] - solid.boundaries[-2])
    if pitch < _FEWEST_STEPS_PER_PITCH * solid.resolution:
        raise InputError(
            f"A grid step of {solid.resolution:g} mm is too coarse to hollow with this wall, "
            f"which needs {pitch / _FEWEST_STEPS_PER_PITCH:.2g} mm or less."
        )
    if 0 < thickness <= pitch:
        pitch = int(pitch / thickness + 1e-6) * thickness
    return round(pitch / solid.resolution) * solid.resolution


def _chosen(rings: Rings, members: NDArray[np.int64]) -> Rings:
    if len(members) == rings.ring_count:
        return rings
    members = np.sort(members)
    layer_offsets = np.searchsorted(members, rings.layer_offsets)
    return Rings.gathered(
        rings.points, rings.ring_offsets[members], offsets_of(rings.ring_sizes[members]), layer_offsets
    )


def _depths(
    solid: Solid, rings: Rings, lattice: Lattice, wall: float, tracker: Tracker, share: int
) -> Depths:
    if lattice.size > MOST_NODES:
        height, depth, width = (count * lattice.pitch for count in lattice.shape)
        raise InputError(
            f"A part of about {width:,.0f} × {depth:,.0f} × {height:,.0f} mm is too large to hollow with "
            f"this wall: its box may hold at most {MOST_NODES * lattice.pitch**3 / 1e6:.3g} litres."
        )
    samples = sample_surface(rings, solid.z, solid.boundaries, lattice, tracker.cancel)
    depths, pitch = np.empty(lattice.shape, np.int16), lattice.pitch

    def measure(levels: slice) -> None:
        depths[levels] = measure_depths(
            samples, wall / pitch, LEAST_WIDTH / 2 / pitch, levels, tracker.cancel
        )

    _in_waves(measure, _slabs(lattice), tracker, share)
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

    def contour(layers: NDArray[np.int64]) -> list[tuple[int, Segments]]:
        tracker.cancel.raise_if_cancelled()
        segments, counts = outlines_at(depths, lattice, levels[layers])
        return list(zip(layers.tolist(), np.split(segments, counts.cumsum()[:-1]), strict=True))

    by_slab = np.split(within, run_offsets(levels[within] // _slabs(lattice)[0].stop)[1:-1])
    runs = [layers[some] for layers in by_slab for some in chunks(len(layers), _CONTOURED_LAYERS)]
    return [one for found in map_threads(contour, runs) for one in found]


def _in_waves(work: Callable[[slice], None], slabs: Sequence[slice], tracker: Tracker, share: int) -> None:
    """Progress is told by the caller's thread alone, so between waves."""
    waves = chunks(len(slabs), WORKERS)
    for wave in waves:
        map_threads(work, slabs[wave])
        tracker.finish_layers(share // len(waves))
