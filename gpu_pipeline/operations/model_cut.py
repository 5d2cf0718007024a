"""Puts a model on the grid, and makes its layers: cuts of its meshes, combined as its assembly says."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import column_bounds
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.costs import Costs
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.grid import Placing
from gpu_pipeline.model.control import CancelToken, Tracker
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.findings import Fallback, StairComparison, loses_contour
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.mesh_arrays import used_vertices
from gpu_pipeline.model.plate import Plate
from gpu_pipeline.model.requirements import MAX_LAYERS, MAX_TRIANGLES, require_within
from gpu_pipeline.model.settings import Settings, is_uneven, lift_of, orientation
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.adapting import AdaptiveLayers
from gpu_pipeline.operations.grouping import Grouping, Meshes
from gpu_pipeline.operations.mesh_outlines import MeshOutlines, PlacedMeshes
from gpu_pipeline.operations.placing import grid_for
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.scheduling import Schedule, compare_stairs, schedule_layers
from gpu_pipeline.surface.directions import Directions, directions_of
from gpu_pipeline.surface.slopes import slopes_of

Placements = dict[tuple[Meshes, Placing], PlacedMeshes]

INSIDE_OUT = (
    "A shell of the mesh is inside out, and was sliced as it is. It cancels any body that it overlaps."
)
TWO_SIDED = "A body has every face twice, once each way, and was sliced as it is. It adds no area."
# Meshes that are this many grid steps apart do not meet after rounding.
_APART_STEPS = 4


class ModelCut:
    def __init__(self, plate: Plate, known: Placements, tracker: Tracker) -> None:
        """Takes over those of `known` that it shares, so that the CPU need not round them again."""
        self.groups, settings = plate.groups, plate.settings
        meshes = [mesh for group in self.groups for mesh in group.model.meshes(negatives=True)]
        with tracker.timed("round"):
            is_sunk = self._measure(meshes, plate)
        self.stairs: StairComparison | None = None
        if is_uneven(settings):
            with tracker.timed("layers"):
                self._schedule_uneven(meshes, settings, tracker.cancel)
        else:
            self.schedule = schedule_layers(settings, self.grid, self._top)
        if plate.is_supported and self.schedule.z[-1] < self._top - self.size[2]:
            raise InputError(
                f"The model is too thin to slice: its height is {self.size[2]:g} mm, and no cut meets it."
            )
        with tracker.timed("round"):
            # Among several meshes, one that moves shifts the grid, which must not make the others new.
            # The grid's own rounding is also wrong below the bed.
            self._place(len(meshes) > 1 or is_sunk, known)
        self.directions: list[Directions] = []
        """What was found in the meshes whose winding numbers suggested inside-out shells."""
        self._closed_areas: dict[tuple[Meshes, str], NDArray[np.float64]] = {}
        self.costs: dict[tuple[Meshes, str], Costs] = {}
        """The costs of each set of meshes that has been cut, by its meshes and fill rule."""

    def _measure(self, meshes: Sequence[Mesh], plate: Plate) -> bool:
        """Sets the grid and the size. Returns whether any material lies below the bed."""
        settings = plate.settings
        self.triangles = sum(len(mesh.faces) for mesh in meshes)
        require_within(self.triangles, MAX_TRIANGLES, "triangles")
        turn = orientation(settings)
        bodies = [mesh for group in self.groups for mesh in group.model.meshes()]
        material = _bounds([mesh.bounds for mesh in bodies], turn)
        everything = material if len(bodies) == len(meshes) else _bounds([one.bounds for one in meshes], turn)
        lowest, highest = material[:, 2].tolist()
        axis = int(turn[2].argmax())
        lift = lift_of(settings) if plate.is_supported else 0.0
        floor = lowest - lift if settings.bed is None else float(settings.bed) * float(turn[2, axis])
        if is_sunk := lowest < floor:
            assert settings.bed is not None
            if highest <= floor:
                raise InputError("There is nothing to slice: the whole model lies below the bed.")
            material = _bounds([_points_above(mesh, axis, settings.bed) for mesh in bodies], turn)
        everything[0, 2] = min(everything[0, 2], floor)
        widest = max((group.settings for group in self.groups), key=lambda own: abs(own.offset))
        self.grid, self._top = grid_for(everything, floor, widest), highest - floor
        width, depth, _ = (material[1] - material[0]).tolist()
        self.size = width, depth, highest - max(lowest, floor)
        return is_sunk

    def _schedule_uneven(self, meshes: Sequence[Mesh], settings: Settings, cancel: CancelToken) -> None:
        slopes = slopes_of(meshes, self.grid.transform, cancel)
        adaptive = AdaptiveLayers(settings, slopes, cancel) if settings.adaptive else None
        self.schedule = schedule_layers(settings, self.grid, self._top, adaptive)
        self.stairs = compare_stairs(self.schedule.boundaries, slopes, settings, self.grid, self._top)

    def _place(self, lasting: bool, known: Placements) -> None:
        # Meshes that touch may surround a space between them, which is no hole of either.
        gap = _APART_STEPS * self.grid.resolution / np.abs(self.grid.transform[:3, :3]).max()
        self.groupings = [
            Grouping.of(model.bodies, model.negatives, gap * own.close_holes) for model, own in self.groups
        ]
        self._rounding, shift = self.grid.lasting_rounding if lasting else (self.grid.rounding, (0, 0, 0))
        placing = Placing(self.grid, self._rounding, shift)
        keys = [(meshes, placing) for part in self._parts() for meshes in part.sets]
        self.placements: Placements = {key: known.get(key) or PlacedMeshes(*key) for key in keys}
        self._outlines = self._outlines_at(self.schedule)

    def _parts(self) -> Iterator[Grouping]:
        return (part for grouping in self.groupings for part in grouping.walk())

    def _outlines_at(self, schedule: Schedule) -> dict[tuple[Meshes, str], MeshOutlines]:
        """Keyed by meshes and fill rule, since the rule decides how gaps are bridged."""
        rules = {group.settings.fill for group in self.groups}
        return {
            (meshes, rule): MeshOutlines(one, schedule.planes)
            for (meshes, _), one in self.placements.items()
            for rule in rules
        }

    def in_layers_up_to(self, thickness: float, settings: Settings) -> "ModelCut":
        """This cut if its layers are that thin and cover the model, or else one with more cuts among them."""
        is_given = settings.heights or settings.boundaries
        if not is_given and np.diff(self.schedule.boundaries).max() <= thickness * (1 + 1e-6):
            return self
        height = self._top
        if height / thickness + len(self.schedule.z) > MAX_LAYERS:
            raise InputError(
                f"The model is too tall to hollow: {height:,.0f} mm in layers of {thickness:g} mm, "
                f"with its own, is past the limit of {MAX_LAYERS:,} layers."
            )
        z = np.union1d(self.schedule.z, np.arange(thickness / 2, height, thickness).round(9))
        finer = copy(self)
        finer.schedule = schedule_layers(Settings(heights=z.tolist(), bed=settings.bed), self.grid, height)
        finer._outlines, finer.directions, finer._closed_areas = self._outlines_at(finer.schedule), [], {}
        finer.costs = {}
        return finer

    @property
    def raw_cuts(self) -> tuple[Callable[[int], NDArray[np.float64]], ...]:
        return tuple(partial(one.raw_cut, self.schedule.planes) for one in self.placements.values())

    @property
    def closed_volume(self) -> float:
        """The mm³ that closing holes has added to the meshes that were cut."""
        thicknesses = np.diff(self.schedule.boundaries)
        return float(sum(areas @ thicknesses for areas in self._closed_areas.values()))

    def unions(self, group: int) -> int:
        """How many unions `region` takes for a group."""
        parts = self.groupings[group].walk()
        return sum(len(one.sets) + (one.parts > 1) + bool(one.negative) for one in parts)

    def prepare(self, call: Call) -> None:
        """Rounds the meshes, on their way to the device if it cuts them. Comes before any `region`."""
        if call.engine == "gpu":
            with call.timed("upload"):
                call.gpu.meshes.hold(
                    [mesh for one in self.placements.values() for mesh in one.meshes], self._rounding
                )
        else:
            with call.timed("round"):
                for placed in self.placements.values():
                    _ = placed.rounded

    def region(self, call: Call, group: int, *, fetch: bool) -> Region:
        """The layers of one group, under the call's fill rule. `fetch` is that of `unite`."""
        return self._region(call, self.groupings[group], fetch=fetch)

    def _region(self, call: Call, grouping: Grouping, *, fetch: bool = False) -> Region:
        """The layers of a model, or of what is taken from a part of it."""
        material = self._material(call, grouping, fetch=fetch and grouping.negative is None)
        # Open chains are judged only now, since any of the meshes may be the one that holds them.
        for meshes in _material_sets(grouping):
            bridging = self._outlines[meshes, call.settings.fill].bridging
            if bridging and (account := bridging.account):
                if account.chains:
                    rings = on_host(call, material.rings)
                    with call.timed("fallback"):
                        account = account.judged(rings, call.cancel)
                material = material.flagged_as(Region(material.rings, account.fallbacks()))
        return self._carved(call, grouping, material, fetch=fetch)

    def _material(self, call: Call, grouping: Grouping, *, fetch: bool) -> Region:
        """The grouping's layers, before its own negative is taken away."""
        fetch_part = fetch and grouping.parts == 1
        parts = [self._cut(call, meshes, fetch=fetch_part) for meshes in grouping.sets]
        parts += [
            self._carved(call, inner, self._material(call, inner, fetch=False), fetch=fetch_part)
            for inner in grouping.carved
        ]
        return shaping.union(call, self.grid, *parts, fetch=fetch) if parts[1:] else parts[0]

    def _carved(self, call: Call, grouping: Grouping, material: Region, *, fetch: bool) -> Region:
        if grouping.negative is None:
            return material
        own = call.settings
        with call.under(replace(own, close_holes=False) if own.close_holes else own):
            negative = self._region(call, grouping.negative)
        return shaping.difference(call, self.grid, material, negative, fetch=fetch)

    def _cut(self, call: Call, meshes: Meshes, *, fetch: bool) -> Region:
        outlines, from_host = self._outlines[meshes, call.settings.fill], call.engine == "hybrid"
        region = unite(
            call,
            self.grid,
            outlines,
            call.settings.fill,
            from_host=from_host,
            fetch=fetch and not call.settings.close_holes,
            close_gaps=outlines.close_gaps,
        )
        assert region.costs is not None
        self.costs[meshes, call.settings.fill] = region.costs
        if call.counts.pop("misdirected", 0):
            with call.timed("shells"):
                self.directions += [directions_of(mesh, call.cancel) for mesh in meshes]
        if call.settings.close_holes:
            region, added = shaping.without_holes(call, self.grid, region, fetch=fetch)
            self._closed_areas[meshes, call.settings.fill] = added
        return region


def _material_sets(grouping: Grouping) -> list[Meshes]:
    return [*grouping.sets, *(one for inner in grouping.carved for one in _material_sets(inner))]


def _points_above(mesh: Mesh, axis: int, bed: float) -> NDArray[np.float64]:
    """Points whose box is that of the part of the mesh above the bed."""
    if mesh.bounds[0, axis] >= bed:
        return mesh.bounds
    is_above = (mesh.vertices[:, axis] > np.float64(bed))[mesh.faces]
    faces, corners = np.nonzero(is_above != np.roll(is_above, -1, axis=1))
    a, b = (mesh.vertices[mesh.faces[faces, at]].astype(float) for at in (corners, (corners + 1) % 3))
    crossings = a + (b - a) * ((bed - a[:, axis]) / (b - a)[:, axis])[:, None]
    above = mesh.vertices[used_vertices(len(mesh.vertices), mesh.faces[is_above])]
    return np.concatenate([crossings, column_bounds(above)]) if len(above) else crossings


def _bounds(points: Sequence[NDArray[np.float64]], turn: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(over="ignore", invalid="ignore"):
        corners = np.concatenate(points) @ turn.T
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def cut_warnings(fallbacks: Mapping[int, Fallback], directions: Sequence[Directions]) -> Iterator[str]:
    if any(one.inside_out_shells for one in directions):
        yield INSIDE_OUT
    if any(one.back_faces for one in directions):
        yield TWO_SIDED
    if lost := [index for index, fallback in fallbacks.items() if loses_contour(fallback)]:
        first, last = min(lost) + 1, max(lost) + 1
        where = f"layer {first}" if first == last else f"{len(lost):,} layers, from {first} to {last}"
        yield f"A contour stayed open in {where}, and adds no area there."
