"""Fills and drains traps and cups, as the settings ask. docs/guide/resin.md has the rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, first_greatest
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.cylinders import Cylinder, Vectors
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.model.drains import DrilledHole, Fill, Point
from gpu_pipeline.model.settings import Settings, is_supported, treats_voids
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.draining.drilling import drill_for, drilled, makes_islands
from gpu_pipeline.operations.draining.fitting import Fitter
from gpu_pipeline.operations.draining.planning import Planned, Planner
from gpu_pipeline.operations.draining.probe import Probe, is_one_of
from gpu_pipeline.operations.draining.remembering import Plans
from gpu_pipeline.operations.memo import Memo
from gpu_pipeline.operations.region import Draft, Region
from gpu_pipeline.operations.searching import areas_around, is_within
from gpu_pipeline.operations.voids import recalled_voids, voids_of, with_openings_shut
from gpu_pipeline.surface.grouping import components

_MOST_RETRIES, _RESERVED_UNIONS = 4, 3
# A narrower hole would be taken for a slit.
_LEAST_DIAMETER_STEPS = 3 * HAIRLINE_STEPS
# A cure may be for a void that is sealed only on a printer's screen. No printer has a coarser pixel.
_COARSE_PIXEL_MM = 0.06
# The longest hole into a hollowing, in walls. One that is 50° from square to the wall is this long.
_LONGEST_HOLE = 1.6
_NOTABLE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class _ChosenVoids:
    """Some of a region's voids. `chosen` has a row for each ring."""

    region: Region
    probe: Probe
    chosen: Flags
    pixel: float | None = None


def draining_work(settings: Settings, layers: int) -> int:
    """Progress held back for draining, whose steps announce their unions only as they begin."""
    return _RESERVED_UNIONS * layers * treats_voids(settings)


def fill_traps(call: Call, stack: Draft, memo: Memo) -> Draft:
    """The stack with its sealed cavities filled, if the settings ask for that. Comes before hollowing."""
    if not call.settings.fill_traps:
        return stack
    drainer, region = _Drainer(call, stack, memo), stack.region
    with call.timed("fill traps"):
        # A printer's pixels seal more voids, but miss the narrowest.
        for pixel in dict.fromkeys((None, call.settings.pixel)):
            probe = drainer.probe(region, pixel)
            region = drainer.with_filled(region, probe, probe.voids.is_trap, "fill_traps")
    return drainer.draft_of(region)


def drain(call: Call, stack: Draft, groups: Sequence[tuple[Settings, Draft]], memo: Memo) -> Draft:
    """The groups' union with the given holes, the cures, and then holes for whatever was sealed."""
    asked = [settings for settings, _ in groups]
    if not (call.settings.holes or call.settings.cures or any(one.drain for one in asked)):
        return stack
    drainer = _Drainer(call, stack, memo, is_raised=any(map(is_supported, asked)))
    wall, offset = max(one.hollow or 0 for one in asked), max(abs(one.offset) for one in asked)
    with call.timed("drain"):
        with call.under(replace(call.settings, hollow=wall or None, offset=offset)):
            region = drainer.cured(drainer.with_holes(stack.region))
        for own in {(one.drain, one.hollow): one for one in asked if one.drain}.values():
            with call.under(own):
                region = drainer.with_traps_vented(region, groups)
    return drainer.draft_of(region)


class _Drainer:
    """Keeps the account of one operation. Each step gives back the very region if it has nothing to do."""

    def __init__(self, call: Call, stack: Draft, memo: Memo, *, is_raised: bool = False) -> None:
        self._is_raised = is_raised
        self._call, self._stack, self._grid, self._memo = call, stack, stack.grid, memo
        self._drilled, self._filled, self._left_solid = [*stack.drilled], [*stack.filled], [*stack.left_solid]
        self._warnings = [*stack.warnings]

    def draft_of(self, region: Region) -> Draft:
        saved = self._stack.hollowed_volume - _total(self._left_solid)
        return replace(
            self._stack,
            region=region,
            hollowed_volume=saved if saved > 1e-3 * self._stack.hollowed_volume else 0.0,
            drilled=tuple(self._drilled),
            filled=largest_first(self._filled),
            left_solid=largest_first(self._left_solid),
            warnings=tuple(self._warnings),
        )

    def with_holes(self, region: Region) -> Region:
        drills = []
        for index, hole in enumerate(self._call.settings.holes):
            drill, fault = drill_for(self.probe(region), hole)
            if fault:
                self._warnings.append(f"Drain hole {index + 1} {fault}")
            if drill:
                drills.append(drill)
                self._record(drill, "holes", index)
        return drilled(self._call, self._grid, region, self._stack.z, drills)

    def with_traps_vented(self, region: Region, groups: Sequence[tuple[Settings, Draft]]) -> Region:
        """Vents the traps of the groups that have the call's `drain` and `hollow`."""
        own, probe = self._call.settings, self.probe(region)
        traps, filled, solid = self._was_trap(region, probe), len(self._filled), len(self._left_solid)
        is_ours = np.array([(one.drain, one.hollow) == (own.drain, own.hollow) for one, _ in groups])
        if traps.any() and not is_ours.all():
            lowest = np.unique(probe.voids.void_of[traps])
            holds = self._holders(probe.middles(lowest), [draft for _, draft in groups])
            traps = traps & np.isin(probe.voids.void_of, lowest[holds[is_ours].any(axis=0)])
        assert own.drain
        region = self._vented(_ChosenVoids(region, probe, traps), own.drain, None)
        self._warnings += self._remarks(self._filled[filled:], self._left_solid[solid:])
        return region

    def cured(self, region: Region) -> Region:
        cures = self._call.settings.cures
        points = self._grid.from_mesh(np.reshape([cure.point for cure in cures], (-1, 3)))
        # A diameter of 0 stands for filling, so fills come before holes.
        diameters = np.array([cure.diameter * (cure.action == "drain") for cure in cures])
        for diameter in np.unique(diameters).tolist():
            left = np.flatnonzero(diameters == diameter)
            for pixel in (None, _COARSE_PIXEL_MM):
                if not len(left):
                    break
                probe = self.probe(region, pixel)
                polygons = probe.at(points[left])
                is_held = is_one_of(polygons, probe.voids.is_sealed)
                by_void = np.full(len(probe.layers) + 1, -1)
                by_void[probe.voids.void_of[polygons[is_held]][::-1]] = left[is_held][::-1]
                cure_of, left = by_void[probe.voids.void_of], left[~is_held & (polygons >= -1)]
                if diameter:
                    region = self._vented(_ChosenVoids(region, probe, cure_of >= 0, pixel), diameter, cure_of)
                else:
                    region = self.with_filled(region, probe, cure_of >= 0, "cures")
        return region

    def _vented(self, voids: _ChosenVoids, diameter: float, cure_of: Indices | None) -> Region:
        """`cure_of` has the cure that asks for each ring. Without it, `drain` does."""
        probe, wanted, found = voids.probe, voids.chosen, voids.probe.voids
        if not wanted.any():
            return voids.region
        polygons, count = np.flatnonzero(wanted & found.is_polygon), len(wanted)
        least = np.full(count, math.pi / 6 * diameter * diameter * diameter)
        if cure_of is not None:
            # A void that was singled out gets its hole however small it is.
            totals = np.bincount(found.void_of[polygons], probe.volumes[polygons], count)
            least = np.minimum(least, totals[found.void_of] / 2)
        # Once the user has opened the hollowing by hand, it is not taken away again.
        lowest = polygons[found.is_trap[polygons] & (found.void_of[polygons] == polygons)]
        may_stay_solid = np.isin(found.void_of, lowest[self._is_hollowing(probe.middles(lowest))])
        wall = (self._call.settings.hollow or 0) + np.diff(self._stack.boundaries).max()
        longest = np.where(may_stay_solid, _LONGEST_HOLE * wall + 0.5, np.inf)
        may_be_filled = wanted if cure_of is None else self._was_trap(voids.region, probe, wanted)
        # A cure of the model's own void gets the hole that it would get in the solid part.
        passable = self._hollowing_among(
            probe, ~wanted & (cure_of is not None and not may_stay_solid[wanted].all())
        )

        plans = Plans(self._memo, probe, diameter, wanted, passable, longest, least, may_be_filled)
        source, barred, hopeless = (
            "drain" if cure_of is None else "cures",
            list[Cylinder](),
            ~wanted | plans.is_known,
        )
        if diameter <= _LEAST_DIAMETER_STEPS * self._grid.resolution:
            hopeless = np.ones(count, bool)
        for attempt in range(count + _MOST_RETRIES + 1):
            fitter = Fitter(probe, diameter / 2, ~hopeless, passable, longest)
            new, is_vented = Planner(fitter, least, barred).plan()
            # Sorted, so that the order does not depend on which holes were remembered.
            holes = sorted(plans.holes + new, key=lambda hole: hole.polygon)
            is_vented |= plans.is_vented
            left = wanted & ~np.append(is_vented, False)[found.polygon_of]
            to_fill = left & may_stay_solid
            to_fill |= self._too_small(probe, left & ~to_fill, least, diameter) & may_be_filled
            region, failed = self._tried(voids, to_fill, holes, new)
            if not failed:
                break
            barred += [hole.drill for hole in failed]
            if attempt >= _MOST_RETRIES:
                hopeless = hopeless | np.isin(found.void_of, found.void_of[[hole.polygon for hole in failed]])
        plans.keep(new, is_vented)
        for hole in holes:
            self._record(hole.drill, source, None if cure_of is None else int(cure_of[hole.polygon]))
        self._record_fills(probe, to_fill, source)
        if unvented := largest_first(self._pockets(probe, left & ~to_fill, source)):
            self._warnings.append(
                f"No hole of {diameter:g} mm fits {len(unvented):,} of the traps and cups, "
                f"with {_account(unvented)}. Try another diameter, place a hole by hand, or turn the part."
            )
        return region

    def _tried(
        self, voids: _ChosenVoids, to_fill: Flags, holes: list[Planned], new: list[Planned]
    ) -> tuple[Region, list[Planned]]:
        """The region with the holes, and the new ones that make an island or do not vent their polygon."""
        call, grid = self._call, self._grid
        filled = self._plugged(voids.region, voids.probe, to_fill)
        region = drilled(call, grid, filled, self._stack.z, [hole.drill for hole in holes])
        if not new:
            return region, []
        before, drills = replace(self._stack, region=filled), [hole.drill for hole in new]
        fails = makes_islands(call, before, region, drills, is_raised=self._is_raised)
        if not fails.any():
            fails = self._stay_sealed(voids, region, new)
        return region, [hole for hole, has_failed in zip(new, fails.tolist(), strict=True) if has_failed]

    def _stay_sealed(self, voids: _ChosenVoids, region: Region, holes: list[Planned]) -> Flags:
        """Which holes fail to vent. Their own layers are tried first: a vent there is one in the whole."""
        call, grid, z, drills = self._call, self._grid, self._stack.z, [hole.drill for hole in holes]
        polygons = np.array([hole.polygon for hole in holes])
        middles, layers = voids.probe.middles(polygons), voids.probe.layers[polygons]
        # A level hole opens its polygon within that one's layer, which takes no links to show.
        if all(drill.inner_end[2] == drill.outer_end[2] for drill in drills):
            own = region.rings.in_layers(np.isin(np.arange(len(z)), layers))
            shut = with_openings_shut(call, grid, own, voids.pixel)[0].rings
            if not areas_around(call, grid, shut, layers, middles[:, :2]).any():
                return np.zeros(len(holes), bool)
        start = max(min(layers.min(), *np.searchsorted(z, [drill.box[0, 2] for drill in drills])) - 1, 0)
        stop = min(layers.max() + 2, len(z))
        some = voids_of(call, grid, region.rings.layers(start, stop), voids.pixel, is_raised=self._is_raised)
        after = Probe(call, grid, some, z[start:stop], self._stack.boundaries[start : stop + 1])
        if is_one_of(after.at(middles), some.is_sealed).any():
            after = self.probe(region, voids.pixel)
        return is_one_of(after.at(middles), after.voids.is_sealed)

    def _was_trap(self, region: Region, probe: Probe, among: Flags | None = None) -> Flags:
        """The sealed rings that lie in what was a trap before any hole. All other voids are open ones."""
        voids = probe.voids
        if region is self._stack.region:
            return voids.is_trap
        polygons = np.flatnonzero((voids.is_sealed if among is None else among) & voids.is_polygon)
        before = self.probe(self._stack.region)
        return np.isin(
            voids.polygon_of, polygons[is_one_of(before.at(probe.middles(polygons)), before.voids.is_trap)]
        )

    def _holders(self, points: Vectors, groups: Sequence[Draft]) -> Flags:
        """(groups, points): those with a point in their cavity, or else in the smallest hole, or else all."""
        where = np.searchsorted(self._stack.z, points[:, 2]), points[:, :2]
        holes = -np.array([areas_around(self._call, self._grid, one.region.rings, *where) for one in groups])
        sizes = np.where(holes > 0, holes, np.inf)
        for size, group in zip(sizes, groups, strict=True):
            if group.cavity:
                size[is_within(self._call, self._grid, group.cavity, *where)] = 0
        holds: Flags = sizes == sizes.min(axis=0)
        return holds

    def _is_hollowing(self, points: Vectors) -> Flags:
        if self._stack.cavity is None:
            return np.zeros(len(points), bool)
        layers = np.searchsorted(self._stack.z, points[:, 2])
        return is_within(self._call, self._grid, self._stack.cavity, layers, points[:, :2])

    def _hollowing_among(self, probe: Probe, rings: Flags) -> Flags:
        polygons = np.flatnonzero(rings & probe.voids.is_polygon)
        return np.isin(probe.voids.polygon_of, polygons[self._is_hollowing(probe.middles(polygons))])

    def with_filled(self, region: Region, probe: Probe, chosen: Flags, source: str) -> Region:
        self._record_fills(probe, chosen, source)
        return self._plugged(region, probe, chosen)

    def _plugged(self, region: Region, probe: Probe, chosen: Flags) -> Region:
        if not chosen.any():
            return region
        call, grid, voids = self._call, self._grid, probe.voids
        plugs = Region(RingSet.of(voids.rings_of(chosen)))
        # Where a layer was grown for the search, the void that was found is smaller than the real one.
        growth = np.where(voids.growth > 0, voids.growth + HAIRLINE_STEPS / 2 * grid.resolution, 0)
        call.expect_more_layers(len(self._stack.z))
        plugs = shaping.offset(call, grid, plugs, growth * voids.outlines.layers_with(chosen), mitred=True)
        return shaping.only_where_present(call, grid, shaping.union, region, plugs)

    def _pocket_numbers(self, probe: Probe, chosen: Flags) -> Indices:
        """For each polygon, the lowest of the chosen polygons that hang together with it."""
        links = probe.voids.links[:, chosen[probe.voids.links].all(axis=0)]
        return components(len(chosen), links[0], links[1], self._call.cancel).astype(np.int64)

    def _too_small(self, probe: Probe, chosen: Flags, least: Vectors, diameter: float) -> Flags:
        """The rings of the pockets that hold too little for a hole, or are slits that surround nothing."""
        numbers = self._pocket_numbers(probe, chosen)[probe.voids.polygon_of]
        is_wide = chosen & ~probe.is_narrower(chosen & probe.voids.is_polygon, diameter / 2)
        volumes = np.bincount(numbers, probe.volumes * chosen)[numbers]
        return chosen & ((volumes < least) | ~np.isin(numbers, numbers[is_wide]))

    def _pockets(self, probe: Probe, chosen: Flags, source: str) -> list[Fill]:
        """The chosen polygons that hang together, each with a point in its largest polygon."""
        polygons = np.flatnonzero(chosen & probe.voids.is_polygon)
        if not len(polygons):
            return []
        numbers = self._pocket_numbers(probe, chosen)
        polygons = polygons[np.argsort(numbers[polygons], kind="stable")]
        largest = polygons[first_greatest(numbers[polygons], probe.volumes[polygons], 0.002)]
        volumes = np.bincount(numbers[polygons], probe.volumes[polygons])[numbers[largest]].tolist()
        return [
            Fill(_point(place), round(volume, 9), source)
            for place, volume in zip(probe.middles(largest), volumes, strict=True)
        ]

    def _record_fills(self, probe: Probe, chosen: Flags, source: str) -> None:
        fills = self._pockets(probe, chosen, source)
        in_cavity = self._is_hollowing(np.reshape([one.place for one in fills], (-1, 3)))
        for fill, is_hollowing in zip(fills, in_cavity.tolist(), strict=True):
            (self._left_solid if is_hollowing else self._filled).append(fill)

    def _record(self, drill: Cylinder, source: str, index: int | None) -> None:
        ends = _point(drill.outer_end), _point(drill.inner_end)
        self._drilled.append(DrilledHole(*ends, 2 * drill.radius, source, index))

    def _remarks(self, *fills: Sequence[Fill]) -> Iterator[str]:
        """Warnings about what `drain` filled, and what it left solid, in place of drilling."""
        diameter, (filled, solid) = self._call.settings.drain, map(largest_first, fills)
        if filled:
            yield f"Sealed voids too small for a hole of {diameter:g} mm were filled: {_account(filled)}."
        if solid and (share := _total(solid) / self._stack.hollowed_volume) > _NOTABLE_SHARE:
            yield (
                f"{share:.0%} of the hollowing stays solid, since no hole of {diameter:g} mm reaches it: "
                f"{_account(solid)}. Try a smaller hole, place one by hand, or turn the part."
            )

    def probe(self, region: Region, pixel: float | None = None) -> Probe:
        voids = recalled_voids(
            self._call, self._grid, region.rings, pixel, self._memo, is_raised=self._is_raised
        )
        return Probe(self._call, self._grid, voids, self._stack.z, self._stack.boundaries)


def _point(values: Vectors) -> Point:
    x, y, z = (values.round(9) + 0.0).tolist()
    return x, y, z


def _total(fills: Sequence[Fill]) -> float:
    return sum(one.volume for one in fills)


def largest_first(fills: Sequence[Fill]) -> tuple[Fill, ...]:
    return tuple(sorted(fills, key=lambda one: -one.volume))


def _account(fills: Sequence[Fill]) -> str:
    total, place = _total(fills), ", ".join(f"{value:.1f}" for value in fills[0].place)
    volume = f"{total:,.0f} mm³" if total >= 10 else f"{total:.2g} mm³"
    return f"{volume} at ({place})" if len(fills) == 1 else f"{volume} in all, the most at ({place})"
