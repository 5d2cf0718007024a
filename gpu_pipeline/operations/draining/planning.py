"""Which polygons of the voids get a hole.

Resin runs down, so a hole vents its own polygon and all that can be reached from there by going up. Each
floor is tried. Where no hole fits, the search climbs, and what it has passed stays without one.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, ranges, run_offsets
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.geometry.cylinders import Cylinder, Vectors, distances_to_axes
from gpu_pipeline.operations.draining.fitting import MARGIN_MM, Fit, Fitter
from gpu_pipeline.operations.draining.probe import is_one_of
from gpu_pipeline.operations.draining.ways import Ways, ways_out
from gpu_pipeline.operations.void_sweeps import OUTSIDE, small_basins

# The search climbs by this share of what it has climbed already, within these millimetres.
_CLIMB_SHARE, _CLIMBS_MM = 0.25, (0.2, 2.0)
# A face this smooth ends the search for a better one.
_SMOOTH_MM = 0.04
# At the fringe of a cavity, a polygon narrower than this would cure shut, and so passes no resin.
_SLIVER_MM = 0.15
_FLOORS_AT_ONCE, _WAYS_AT_ONCE, _FEW_WAYS = 256, 256, 6


class Planned(NamedTuple):
    polygon: int
    drill: Cylinder


class Planner:
    def __init__(self, fitter: Fitter, least: Vectors, barred: Sequence[Cylinder]) -> None:
        """`least` has, for each polygon, the mm³ that are worth a hole. `barred` holes have failed before."""
        self._fitter, self._probe, self._least, self._barred = fitter, fitter.probe, least, barred
        voids = self._probe.voids
        self._wanted = fitter.wanted & voids.is_polygon
        self._wanted &= ~self._probe.is_narrower(self._wanted & np.isfinite(fitter.longest), _SLIVER_MM)
        self._links = voids.links[:, self._wanted[voids.links].all(axis=0)]
        self._above: dict[int, list[int]] = {}
        for lower, upper in self._links.T.tolist():
            self._above.setdefault(lower, []).append(upper)
        self._holes: list[Planned] = []
        self._targets: dict[int, int] = {}
        """Where the hole of each polygon ends."""
        self._axes = np.empty((0, 2, 3))
        self._reach = np.zeros(len(self._wanted), np.int64)
        """For each polygon, how many holes vent it."""

    def plan(self) -> tuple[list[Planned], Flags]:
        """The holes, and the polygons that they vent."""
        probe, passed, waiting = self._probe, self._dips(), None
        heights = probe.z[probe.layers]
        climbed_from = heights.copy()
        while len(floors := self._floors(self._wanted & ~passed & (self._reach == 0))):
            is_worth = np.array([self._is_worth_a_hole(floor) for floor in floors.tolist()])
            for some in chunks(int(is_worth.sum()), _FLOORS_AT_ONCE):
                fitter = self._fitter
                ways = ways_out(
                    probe,
                    floors[is_worth][some],
                    fitter.radius,
                    self._wanted,
                    fitter.passable,
                    fitter.longest,
                )
                waiting = self._drilled(self._unbarred(ways if waiting is None else waiting + ways))
            for floor, climbs in zip(floors.tolist(), is_worth.tolist(), strict=True):
                start = climbed_from[floor]
                step = np.clip(_CLIMB_SHARE * (heights[floor] - start), *_CLIMBS_MM) if climbs else np.inf
                for polygon in self._upward(
                    floor, lambda polygon: not self._reach[polygon], heights[floor] + step
                ):
                    passed[polygon] = True
                    climbed_from[self._above.get(polygon, [])] = start
        self._prune()
        return self._holes, self._reach > 0

    def _dips(self) -> Flags:
        """The basins that are too small for a hole, where they run into a larger one."""
        probe, void_of = self._probe, self._probe.voids.void_of
        forks = np.bincount(void_of[self._floors(self._wanted)], minlength=len(void_of)) > 1
        links = self._links[:, forks[void_of[self._links[0]]]]
        return small_basins(probe.layers, probe.volumes, links, self._least, probe.call.cancel)

    def _floors(self, polygons: Flags) -> Indices:
        """The chosen polygons that have no chosen one below."""
        is_floor = polygons.copy()
        is_floor[self._links[1, polygons[self._links[0]]]] = False
        return np.flatnonzero(is_floor)

    def _upward(self, start: int, is_open: Callable[[int], bool], top: float = np.inf) -> Iterator[int]:
        """The polygons that are reached from this one by going up through open ones, below a height."""
        self._probe.call.cancel.raise_if_cancelled()
        z, layers = self._probe.z, self._probe.layers
        seen, waiting = {start}, [start] if is_open(start) else []
        while waiting:
            yield (polygon := waiting.pop())
            for upper in self._above.get(polygon, ()):
                if upper not in seen and is_open(upper) and z[layers[upper]] < top:
                    seen.add(upper)
                    waiting.append(upper)

    def _is_worth_a_hole(self, polygon: int, others: int = 0) -> bool:
        """Whether a hole there vents enough that no more than this many others do."""
        volume = 0.0
        for one in self._upward(polygon, lambda one: self._reach[one] <= others):
            if (volume := volume + self._probe.volumes[one]) >= self._least[polygon]:
                return True
        return False

    def _unbarred(self, ways: Ways) -> Ways:
        for drill in self._barred:
            axis = np.array([[drill.inner_end, drill.outer_end]])
            is_parallel = ways.directions @ (axis[0, 1] - axis[0, 0]) > 0.9 * np.linalg.norm(
                np.diff(axis, axis=1)
            )
            ways = ways[~(is_parallel & (distances_to_axes(ways.origins, axis)[:, 0] < 2 * drill.radius))]
        return ways

    def _drilled(self, ways: Ways) -> Ways:
        """Takes the best way of each polygon. Returns those that wait for the void in which they end."""
        while True:
            ways = ways[self._reach[ways.polygons] == 0]
            is_ready = (ways.targets == OUTSIDE) | is_one_of(ways.targets, self._reach > 0)
            if not is_ready.any():
                return ways
            self._take_best(ways[is_ready])
            ways = ways[~is_ready]

    def _take_best(self, ways: Ways) -> None:
        """For each polygon, the cheapest way through a smooth face, or else the smoothest."""
        ways = ways[np.lexsort((ways.costs, ways.polygons))]
        offsets = run_offsets(ways.polygons)
        ranks = ranges(np.zeros(len(offsets) - 1, np.int64), np.diff(offsets))
        best: dict[int, tuple[Fit, int]] = {}
        first, stop = 0, max(2, _FEW_WAYS // (len(offsets) - 1))
        while len(rows := np.flatnonzero((ranks >= first) & (ranks < stop))):
            settled = [polygon for polygon, (fit, _) in best.items() if fit.roughness <= _SMOOTH_MM]
            rows, first, stop = (
                rows[~np.isin(ways.polygons[rows], settled)],
                stop,
                max(8 * stop, _WAYS_AT_ONCE // (len(offsets) - 1)),
            )
            for some in chunks(len(rows), _WAYS_AT_ONCE):
                for polygon, fit, target in self._fits(ways[rows[some]]):
                    if polygon not in best or fit.roughness < best[polygon][0].roughness > _SMOOTH_MM:
                        best[polygon] = fit, target
        for polygon, (fit, target) in sorted(best.items()):
            if not self._reach[polygon] and self._is_clear(fit.drill):
                self._holes.append(Planned(polygon, fit.drill))
                self._targets[polygon] = target
                self._axes = np.append(self._axes, [[fit.drill.inner_end, fit.drill.outer_end]], axis=0)
                self._reach[list(self._upward(polygon, lambda _: True))] += 1

    def _fits(self, ways: Ways) -> Iterator[tuple[int, Fit, int]]:
        found = [(row, fit) for row, fit in self._fitter.fits(ways) if self._is_clear(fit.drill)]
        outward = [(row, fit) for row, fit in found if ways.targets[row] == OUTSIDE]
        is_open = np.ones(len(ways), bool)
        if outward:
            is_open[[row for row, _ in outward]] = self._fitter.is_in_the_open([fit for _, fit in outward])
        return ((int(ways.polygons[row]), fit, int(ways.targets[row])) for row, fit in found if is_open[row])

    def _is_clear(self, drill: Cylinder) -> bool:
        """Whether a hole keeps clear of the others. Its inner half may meet them, inside the void."""
        along = np.linspace(drill.inner_end, drill.outer_end, 5)[2:]
        return bool((distances_to_axes(along, self._axes) >= 2 * drill.radius + MARGIN_MM).all())

    def _prune(self) -> None:
        """Takes back the holes that later, lower ones have left too little to do."""
        for hole in self._holes[::-1]:
            if not self._is_worth_a_hole(hole.polygon, others=1):
                own = set(self._upward(hole.polygon, lambda polygon: self._reach[polygon] == 1))
                if not any(self._targets[other.polygon] in own for other in self._holes):
                    self._reach[list(self._upward(hole.polygon, lambda _: True))] -= 1
                    self._holes = [other for other in self._holes if other is not hole]
