"""The sites of a plate together: plans their supports, and mends what the checks find in the sliced whole."""

from collections.abc import Sequence

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, first_greatest
from gpu_pipeline.arrays.threads import Spread
from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.supports import Unsupportable
from gpu_pipeline.operations.loads import overloads
from gpu_pipeline.operations.reach import beyond_reach
from gpu_pipeline.operations.region import Draft
from gpu_pipeline.operations.supporting.planner import Findings, Planner
from gpu_pipeline.operations.supporting.proof import Proof, Spots, islands_in, loose_cores
from gpu_pipeline.operations.supporting.site import Pieces, sites_of, tree_of
from gpu_pipeline.operations.supporting.surroundings import Surroundings, points_of_faces
from gpu_pipeline.surface.grouping import components

TOO_HEAVY = "No more tips fit, and the body is too heavy for those that it has."
ON_SURFACE = 0.6
"""A point of a site's surface lies within this many millimetres of one of its samples."""

_MOST_ROUNDS, _MOST_PLUGGINGS = 5, 3
_LEAST_SLIVER, _YOUNG_MM = 0.015, 0.2
# Findings this close together are one place.
_ONE_PLACE = 2.0


class Sites:
    def __init__(self, call: Call, parts: Draft, groups: Sequence[tuple[Settings, Draft]]) -> None:
        self._call, self._parts = call, parts
        self._pieces = Pieces(call, parts)
        sites = sites_of(call, parts, self._pieces, groups)
        self.free = points_of_faces(call.settings.keep_free, parts.grid)
        self.wall = min((own.hollow for own, _ in groups if own.hollow), default=np.inf)
        self.planners = [Planner(site, Surroundings(site, sites, self.free), self.wall) for site in sites]
        self._is_automatic = np.array([site.strength is not None for site in sites])
        self.proof, self.had_islands = Proof(call, parts), np.zeros(len(parts.z), bool)

    def planned(self) -> list[Unsupportable]:
        """Plans the automatic supports. Then it slices, checks and mends, while a tip can be added."""
        self._hold_islands()
        for planner in self.planners:
            planner.plan()
        for _ in range(_MOST_ROUNDS):
            # The reach is the quickest to check, and the likeliest to need mending.
            overhangs = self._overhangs()
            if not sum(map(Planner.mend_overhangs, self.planners, overhangs)):
                findings = self._findings(overhangs)
                if not sum(map(Planner.mend, self.planners, findings)):
                    return self._places(findings)
        return self._places(self._findings(self._overhangs()))

    def _hold_islands(self) -> None:
        call, parts, pieces, rings = self._call, self._parts, self._pieces, self._parts.region.rings
        sites = [planner.site for planner in self.planners if planner.site.strength]
        if is_begun := any(planner.routes for planner in self.planners):
            self.proof.slice([planner.tree for planner in self.planners])
        # The sites' surfaces are the host's work, and the islands the device's.
        surveys = Spread(lambda site: site.surface, [site.fetched() for site in sites], helpers=1)
        try:
            islands, self.had_islands = loose_cores(
                call, parts, self.proof.whole.rings, np.any([site.rings.is_filled for site in sites], axis=0)
            )
            # A sliver is no finding of the check, but a long one still prints.
            is_open = (rings.ring_layers > 0) & (not is_begun)
            firsts = pieces.are_young(0, is_open) & (pieces.areas[pieces.outer_of] >= _LEAST_SLIVER)
            islands = Spots.joined([islands, Spots.of(call, parts, rings.selected(firsts))])
            # An edge that is nearly level grows by a long sliver in each of its first layers.
            young = pieces.are_young(round(_YOUNG_MM / call.settings.layer_height), is_open)
            edges = Spots.along(call, parts, rings.selected(young))
            surveys.finish()
        finally:
            surveys.stop()
        self.had_islands[islands.layers] = True
        for planner, own, along in zip(self.planners, *map(self._shared_out, (islands, edges)), strict=True):
            planner.hold_islands(own, along)

    def _overhangs(self) -> list[Spots]:
        """Slices the supports as they now are, and gives what lies beyond each site's reach."""
        call, parts = self._call, self._parts
        self.proof.slice([planner.tree for planner in self.planners])
        reaches = [planner.site.strength.reach if planner.site.strength else 0 for planner in self.planners]
        found = {}
        for reach in set(reaches) - {0}:
            rings = beyond_reach(call, parts.grid, self.proof.whole, parts.z, reach).rings
            found[reach] = self._shared_out(
                Spots.joined([Spots.of(call, parts, rings), Spots.along(call, parts, rings)])
            )
        return [found[reach or max(reaches)][number] for number, reach in enumerate(reaches)]

    def _findings(self, overhangs: Sequence[Spots]) -> list[Findings]:
        """The findings of each site. Supports only add material, so they make no island in a new layer."""
        call, parts, whole = self._call, self._parts, self.proof.whole.rings
        islands = self._shared_out(islands_in(call, parts, whole, self.had_islands))
        loads = overloads(call, parts.grid, whole)
        heavy = np.reshape([(*one.point, parts.z[one.layer]) for one in loads], (-1, 3))
        layers, found = np.array([one.layer for one in loads], np.int64), []
        for site, *spots in zip((planner.site for planner in self.planners), islands, overhangs, strict=True):
            polygons = site.polygons_at(heavy, layers).tolist() if site.strength and loads else []
            own = [
                (self._pieces.bodies[at], one) for at, one in zip(polygons, loads, strict=False) if at >= 0
            ]
            found.append(Findings(spots[0], spots[1], own))
        return found

    def plug(self) -> None:
        planners = self.planners
        self.proof.slice([planner.tree for planner in planners])
        for _ in range(_MOST_PLUGGINGS):
            if not len(plugs := self.proof.plugs()):
                break
            ends = [planner.tree.struts[..., :3].reshape(-1, 3) for planner in planners]
            owners = np.repeat(np.arange(len(ends)), list(map(len, ends)))
            owners = owners[tree_of(np.concatenate(ends)).query(plugs[:, 0, :3])[1]]
            for number, planner in enumerate(planners):
                planner.plugs = np.r_[planner.plugs, plugs[owners == number]]
            self.proof.slice([planner.tree for planner in planners])

    def _places(self, findings: Sequence[Findings]) -> list[Unsupportable]:
        places = []
        for planner, own in zip(self.planners, findings, strict=True):
            for _, load in own.overloads:
                x, y = load.cut_point.tolist()
                places.append(
                    Unsupportable((x, y, float(self._parts.z[load.cut_layer])), load.area, TOO_HEAVY)
                )
            islands, overhangs = (spots.picked(spots.areas > 0) for spots in (own.islands, own.overhangs))
            points, areas = np.r_[islands.points, overhangs.points], np.r_[islands.areas, overhangs.areas]
            if not len(points):
                continue
            pairs = tree_of(points).query_pairs(_ONE_PLACE, output_type="ndarray")
            groups = components(len(points), pairs[:, 0], pairs[:, 1], self._call.cancel)
            # An island may be beyond the reach as well, and must not count twice.
            is_island, order = np.arange(len(areas)) < len(islands.areas), np.argsort(groups, kind="stable")
            totals = np.maximum(
                np.bincount(groups, areas * is_island), np.bincount(groups, areas * ~is_island)
            )
            for at in order[first_greatest(groups[order], areas[order], 0.01)].tolist():
                x, y, z = points[at].tolist()
                places.append(
                    Unsupportable((x, y, z), float(totals[groups[at]]), planner.reason_at(points[at]))
                )
        return places

    def still_left(self, left: Sequence[Unsupportable]) -> list[Unsupportable]:
        """Which of `left` the user's edits have not cured. New faults are for the checks to list."""
        if not left or not (now := self._places(self._findings(self._overhangs()))):
            return []
        found = tree_of(np.array([one.point for one in now]))
        return [one for one in left if found.query(one.point)[0] < 2 * _ONE_PLACE]

    def owners(self, points: Vectors, distance: float) -> Indices:
        """The site whose surface is nearest to each point, or -1 if none is within the distance."""
        owners, least = np.full(len(points), -1), np.full(len(points), distance)
        for number, site in enumerate(planner.site for planner in self.planners):
            near = np.flatnonzero(
                ((points > site.bounds[0] - distance) & (points < site.bounds[1] + distance)).all(axis=1)
            )
            if len(near):
                found = site.surface.query(points[near], distance_upper_bound=distance)[0]
                nearer = near[is_nearer := found < least[near]]
                owners[nearer], least[nearer] = number, found[is_nearer]
        return owners

    def _shared_out(self, spots: Spots) -> list[Spots]:
        """The spots of each site. Those of parts without automatic supports are dropped."""
        owners = self.owners(spots.points, ON_SURFACE)
        # A speck may have no point of the surface near it.
        for number, (low, high) in enumerate(planner.site.bounds for planner in self.planners):
            owners[(owners < 0) & ((spots.points >= low) & (spots.points <= high)).all(axis=1)] = number
        return [spots.picked((owners == number) & is_on) for number, is_on in enumerate(self._is_automatic)]
