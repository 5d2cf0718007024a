"""From a solid's thin layers to the outlines of its cavity, by a field of distances on a coarse lattice."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.arrays.threads import WORKERS, chunks, map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.separating import separate_parts
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.operations.hollowing.cells import Cells, cells_of, surface_of
from gpu_pipeline.operations.hollowing.contours import CavityOutlines
from gpu_pipeline.operations.hollowing.depths import measure_depths
from gpu_pipeline.operations.hollowing.device_depths import cells_on_device
from gpu_pipeline.operations.hollowing.lattice import LEAST_WIDTH, Lattice, LatticePart, pitch_for
from gpu_pipeline.operations.hollowing.samples import sample_surface
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.memo import Memo, fingerprints_of, key_of
from gpu_pipeline.operations.region import Draft

MOST_NODES = 400_000_000
THINNEST_WALL = 0.2
PROGRESS_PER_LAYER = 4
"""Measuring a layer takes about as long as this many unions of it."""

# A wall that is too thin does more harm than one that is too thick.
_MARGIN = 0.02
_FEWEST_STEPS_PER_PITCH = 32
# Gaps between parts that are narrower than this save too few nodes to pay for a lattice more.
_GAP_PITCHES = 16
_FEWEST_LEVELS, _SLAB_NODES = 8, 1 << 21


@dataclass(frozen=True, eq=False)
class Cavity:
    outlines: CavityOutlines
    """At each height that was asked for."""
    meets_every_level: bool
    """Whether a layer lies on every level. If not, the layers may miss what joins the cavity's parts."""


def find_cavity(call: Call, solid: Draft, wall: float, heights: NDArray[np.float64], memo: Memo) -> Cavity:
    """A part is measured once, however it is moved on the bed, copied or drilled."""
    # Every part is held to the limit before any is worked on.
    parts = list(_parts(call, solid, max(wall, THINNEST_WALL) + _MARGIN, heights))
    prints = fingerprints_of(call, solid.region.rings) if parts else np.empty(0, np.int64)
    surfaces = []
    for members, part in parts:
        key = _key(call, part, prints.take(members, axis=0))
        if (surface := memo.get(key)) is None:
            surface = surface_of(_cells(call, part), part.lattice, call.cancel)
            memo.put(key, surface, surface.nbytes)
        surfaces.append((part.lattice, surface))
    return Cavity(
        CavityOutlines(surfaces, heights), all(_meets_every_level(one, heights) for one, _ in surfaces)
    )


def _meets_every_level(lattice: Lattice, heights: NDArray[np.float64]) -> bool:
    return bool(np.isin(np.arange(lattice.shape[0])[2:-3], lattice.levels_at(heights)).all())


def _key(call: Call, part: LatticePart, fingerprints: NDArray[np.int64]) -> bytes:
    lattice, layers = part.lattice, part.rings.ring_layers
    facts = "cavity", part.wall, lattice.pitch, lattice.step, lattice.floor, lattice.shape
    heights = part.z[layers[0] : layers[-1] + 1], part.boundaries[layers[0] : layers[-1] + 2]
    return key_of(call, facts, fingerprints, part.shapes.boxes - lattice.corner, layers - layers[0], *heights)


def _parts(
    call: Call, solid: Draft, wall: float, heights: NDArray[np.float64]
) -> Iterator[tuple[Indices, LatticePart]]:
    """Each part that has room for a cavity, and the numbers of its rings."""
    rings, resolution = solid.region.rings, solid.grid.resolution
    every, sizes, least_size = shapes_of(call, rings), rings.ring_sizes, 2 * wall + LEAST_WIDTH
    pitch = _pitch(wall, heights, resolution)
    for members in separate_parts(every.boxes, _GAP_PITCHES * pitch / resolution, least_size / resolution):
        layers = rings.ring_layers[members]
        low, high = solid.boundaries[[layers.min(), layers.max() + 1]].tolist()
        if high - low < least_size:
            continue
        shapes = every.picked(members)
        box = shapes.bounds
        highest_cut = float(heights[heights <= high].max(initial=0))
        lattice = Lattice.around(box, low, high, pitch, resolution, highest_cut)
        if lattice.size > MOST_NODES:
            width, depth = np.ptp(box, axis=0) * resolution
            raise InputError(
                f"A part of {width:,.0f} × {depth:,.0f} × {high - low:,.0f} mm is too large to hollow with "
                f"this wall: its box may hold at most {MOST_NODES * pitch**3 / 1e6:.3g} litres."
            )
        layer_offsets = np.searchsorted(members, rings.layer_offsets)
        own = RingSet(rings.store, rings.numbers[members], offsets_of(sizes[members]), layer_offsets)
        share = PROGRESS_PER_LAYER * len(solid.z) * len(members) // rings.ring_count
        yield members, LatticePart(own, shapes, solid.z, solid.boundaries, lattice, wall / pitch, share)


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


def _cells(call: Call, part: LatticePart) -> Cells:
    return (cells_on_device(call, part) if call.pipeline else None) or _cells_on_host(call, part)


def _cells_on_host(call: Call, part: LatticePart) -> Cells:
    samples = sample_surface(on_host(call, part.rings), part.z, part.boundaries, part.lattice, call.cancel)
    depths, slabs = np.empty(part.lattice.shape, np.int16), _slabs(part.lattice)

    def measure(levels: slice) -> None:
        depths[levels] = measure_depths(samples, part.wall, part.core, levels, call.cancel)

    # Progress is told by the caller's thread alone, so between waves.
    waves = chunks(len(slabs), WORKERS)
    for wave in waves:
        map_threads(measure, slabs[wave])
        call.finish_layers(part.progress // len(waves))
    return Cells.joined(map_threads(lambda levels: cells_of(depths, part.lattice, levels), slabs))


def _slabs(lattice: Lattice) -> list[slice]:
    """Runs of levels: one for each thread, unless they would take too much memory."""
    levels, rows, columns = lattice.shape
    return chunks(levels, max(_FEWEST_LEVELS, min(-(-levels // WORKERS), _SLAB_NODES // (rows * columns))))
