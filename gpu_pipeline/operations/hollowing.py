"""Takes the cavity out of a solid's layers. See docs/design/methods.md."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.batching.device_depths import depths_on_device
from gpu_pipeline.batching.host_feed import HostFeed
from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.cpu.cavity.depths import Depths
from gpu_pipeline.cpu.cavity.finding import (
    LEAST_VOLUME,
    PROGRESS_PER_LAYER,
    Cavity,
    Part,
    Solid,
    depths_on_host,
    find_cavity,
)
from gpu_pipeline.cpu.cavity.keeping import KeptFields
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.findings import Fallback, loses_contour
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.operations.pillars import pillars_in
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.touching import find_graph
from gpu_pipeline.surface.grouping import components

THICKEST_MEASURED_LAYER = 0.05
IN_DOUBT = "Hollowed within a wall's thickness of a layer whose contour was open, so its wall may be wrong."

# In walls: how far the layers above and below must reach past a cavity. One that is within half a wall of it
# reaches √¾ of a wall anyway, so this only matters for thicker layers.
_OVERLAP = 0.8


class Layers(NamedTuple):
    region: Region
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]


class Hollowed(NamedTuple):
    region: Region
    saved: float
    """In mm³."""
    warnings: tuple[str, ...]
    cavity: RingSet | None = None


def hollowing_work(layers: int, measured_layers: int) -> int:
    """For `expect_layers`."""
    return layers + PROGRESS_PER_LAYER * measured_layers


def hollow(job: Job, grid: Grid, layers: Layers, measured: Layers, wall: float, kept: KeptFields) -> Hollowed:
    """`measured` is the same solid in these layers and thin ones between them."""
    solid = _solid(job, grid, layers, measured)
    found = find_cavity(solid, wall, layers.z, partial(_depths, job), kept, job)
    cavity = unite(job, grid, _GivenSegments(found.outlines), "positive", fetch=True)
    # Cut heights that were given are sections, which need not cover each other.
    are_sections = job.settings.heights is not None
    is_leaky = not are_sections and np.diff(layers.boundaries).max() > wall / 2
    if is_leaky and cavity.rings.ring_count:
        cavity = _covered(job, grid, cavity, layers.region, wall)
    pillars = None if are_sections else pillars_in(job, grid, cavity.rings, layers.z, wall)
    if pillars:
        cavity = shaping.only_where_present(job, grid, shaping.difference, cavity, pillars)
    if is_leaky or pillars or not (are_sections or found.meets_every_level):
        cavity = _without_crumbs(job, grid, cavity, layers.boundaries)
    is_hollow = np.diff(cavity.rings.layer_offsets) > 0
    if not is_hollow.any():
        region = layers.region
    elif is_leaky:
        region = shaping.only_where_present(
            job, grid, shaping.difference, Region(layers.region.rings), cavity
        )
    else:
        rings = RingSet.of(on_host(job, layers.region.rings).with_holes(on_host(job, cavity.rings)))
        region = Region(rings, cavity.fallbacks)
    doubts = _doubts(layers, measured, is_hollow, wall)
    lost = _areas(job, grid, layers.region.rings) - _areas(job, grid, region.rings)
    return Hollowed(
        Region(region.rings, doubts).flagged_as(layers.region, region),
        float(lost @ np.diff(layers.boundaries)),
        tuple(_warnings(bool(is_hollow.any()), found, wall, are_sections)),
        cavity.rings,
    )


def saved_in_union(job: Job, grid: Grid, cavities: Sequence[RingSet], whole: Layers) -> float:
    """The mm³ of the groups' cavities that are empty in their union, where one may fill another's."""
    job.expect_more_layers(2 * len(whole.z))
    empty = shaping.difference(job, grid, shaping.union(job, grid, *map(Region, cavities)), whole.region)
    return float(_areas(job, grid, empty.rings) @ np.diff(whole.boundaries))


def _depths(job: Job, part: Part) -> Depths:
    depths = depths_on_device(job, part) if job.pipeline else None
    return depths_on_host(job, part) if depths is None else depths


def _solid(job: Job, grid: Grid, layers: Layers, measured: Layers) -> Solid:
    rings = measured.region.rings
    if measured is not layers:
        # Thick layers may disagree with thin ones on what is a trap to fill. The cavity must keep off both.
        own, places = on_host(job, layers.region.rings), np.searchsorted(measured.z, layers.z).tolist()
        rings = RingSet.of(
            on_host(job, rings).with_layers({at: own.layer(row) for row, at in enumerate(places)})
        )
    boxes, adapter = shapes_of(job, rings).boxes, job.pipeline.adapter if job.pipeline else None
    return Solid(on_host(job, rings), boxes, measured.z, measured.boundaries, grid.resolution, adapter)


@dataclass(frozen=True, eq=False)
class _GivenSegments:
    by_layer: list[Segments]

    @property
    def layer_count(self) -> int:
        return len(self.by_layer)

    @property
    def offsets(self) -> Indices:
        return offsets_of([len(segments) for segments in self.by_layer])

    def contours(self, layers: range) -> list[Segments]:
        return self.by_layer[layers.start : layers.stop]

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        return _GivenSegments([self.by_layer[index] for index in layers.tolist()])

    def on_device(self, job: Job) -> DeviceOutlines:
        return HostFeed(job, self)


def _covered(job: Job, grid: Grid, cavity: Region, solid: Region, wall: float) -> Region:
    """The part that has material in the layers above and below, however thick they are."""
    count = solid.rings.layer_count
    job.expect_more_layers(3 * count)
    shrunk = shaping.offset(job, grid, Region(solid.rings), -_OVERLAP * wall).rings
    padded = RingSet(
        shrunk.store, shrunk.numbers, shrunk.ring_offsets, np.pad(shrunk.layer_offsets, 1, "edge")
    )
    for neighbours in (padded.layers(0, count), padded.layers(2, count + 2)):
        cavity = shaping.intersection(job, grid, cavity, Region(neighbours))
    return cavity


def _without_crumbs(job: Job, grid: Grid, cavity: Region, boundaries: NDArray[np.float64]) -> Region:
    """A pillar, or layers that pass over a narrow place, can part a scrap from its cavity."""
    rings = cavity.rings
    if not rings.ring_count:
        return cavity
    job.expect_more_layers(2 * rings.layer_count)
    graph = find_graph(job, grid, rings)
    parts = components(rings.ring_count, graph.links[0], graph.links[1], job.cancel)[graph.outer_of]
    volumes = grid.to_mm2(shapes_of(job, rings).doubled_areas) * np.diff(boundaries)[rings.ring_layers]
    return Region(rings.selected(np.bincount(parts, volumes)[parts] >= LEAST_VOLUME), cavity.fallbacks)


def _areas(job: Job, grid: Grid, rings: RingSet) -> NDArray[np.float64]:
    return grid.to_mm2(rings.sum_by_layer(shapes_of(job, rings).doubled_areas))


def _doubts(
    layers: Layers, measured: Layers, is_hollow: NDArray[np.bool_], wall: float
) -> Mapping[int, Fallback]:
    """A bridge may move the cavity near it. A lost contour may also take it away."""

    def near(indices: list[int]) -> NDArray[np.bool_]:
        heights = measured.z[sorted(indices)]
        return np.searchsorted(heights, layers.z + wall, "right") > np.searchsorted(heights, layers.z - wall)

    opened = {index: one for index, one in measured.region.fallbacks.items() if one.kind == "open"}
    lost = [index for index, one in opened.items() if loses_contour(one)]
    doubted, own = np.flatnonzero(near(list(opened)) & is_hollow | near(lost)), layers.region.fallbacks
    doubt = Fallback("open", IN_DOUBT)
    return {index: doubt for index in doubted.tolist() if index not in own or own[index].kind != "open"}


def _warnings(is_hollow: bool, found: Cavity, wall: float, are_sections: bool) -> Iterator[str]:
    if not is_hollow and any(map(len, found.outlines)):
        yield "The layers are too thick to seal a cavity in this model, so it stays solid."
    elif not is_hollow:
        where = " at these heights" if are_sections else ""
        yield f"The model is too thin{where} to hollow with a wall of {wall:g} mm, so it stays solid."
