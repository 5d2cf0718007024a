"""Finds the inner walls and fins that leave a face too many on some edges.

A sheet is a stretch of surface between such edges, its seams. Nothing on a seam says which of its sheets is
the wall, and walls that cross each other must go together or not at all. So the choice is an integer program:
remove sheets that balance the seams on the rims of walls, and leave all other seams as they are.

Of those choices, the one that keeps the most volume is taken. It takes nothing from the skin: the winding
numbers that a choice may give two cells on either side of a sheet differ by 0 or 1, so the greater of any two
choices, cell by cell, is a choice too. The best is thus nowhere below the skin alone. It would also fill
every cavity, so those that show themselves as such are kept beforehand. And it keeps walls that happen to
enclose a cell of material a second time, so those are removed afterwards.

Walls that cross without a seam break that argument: a path of them can loop, and gain more than it cuts off.
A choice that leaves sheets outside the material is therefore made again, avoiding those seen to be no skin.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property, partial
from typing import Any

import numpy as np

from gpu_pipeline.arrays.ragged import first_greatest, offsets_of, owners_of, ranges, run_offsets
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array, components
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.measures import CORNER_WEIGHTS, face_areas, sums_by, windings
from gpu_pipeline.surface.rims import normals_of, unit
from gpu_pipeline.surface.sides import next_side

# A sheet bulges like a body if it has over this many times the area of a circle with as long an outline.
_MOST_AREA = 3
_MOST_BRANCHES, _MOST_RETRIES = 100, 4
_POLL_S = 0.02
# A seam with more sheets is not searched for the two that continue each other.
_MOST_ON_SEAM = 32
# Angles between sheets are equal if their sines and cosines differ by less than this.
_TIE = 1e-3
# So many sheets do not all face into one cell by chance.
_FEWEST_ROUND_VOID = 16
# Probes lie off a sheet by this share of the size of its group.
_PROBE_DEPTH = 1e-5
# Where on each face a choice is tested. Only a mesh of few faces gets them all.
_PROBE_WEIGHTS, _MOST_PROBES = np.random.default_rng(0).dirichlet([1, 1, 1], 32), 1 << 12
_VIEWS = unit(np.random.default_rng(0).normal(size=(12, 3)))


def inner_walls(holes: Holes, cancel: CancelToken) -> tuple[Array, Holes]:
    """A mask over the faces, and the holes of the mesh without those."""
    if not holes.is_of_wall.any():
        return np.zeros(len(holes.edges.faces), bool), holes
    sheets = _SeamedSheets(holes, cancel)
    is_skin, is_void = sheets.closed_surfaces()
    is_free = sheets.could_be_wall & ~is_void
    # Mostly the skin runs on smoothly past its walls, and they all lie in it. That needs no program.
    is_wall = is_free & ~is_skin
    is_plain = sheets.whole_groups(is_skin | is_void | sheets.is_fin | sheets.buried(is_wall, is_wall))
    costs = np.where(sheets.is_fin, -sheets.areas, sheets.signs * sheets.volumes / sheets.reaches)
    is_wall = _solved(sheets, is_wall & is_plain, is_free & ~is_plain, costs)
    is_buried = sheets.buried(is_free & ~is_wall, is_wall)
    is_wall |= sheets.cheapest(is_buried, -sheets.areas, np.zeros_like(sheets.excess))
    mask = sheets.of_faces(is_wall)
    if not (is_bare := sheets.bare(is_wall & ~is_plain & ~sheets.is_fin, is_wall)).any():
        return mask, sheets.holes_without(mask)
    # Among bodies that share corners, taking out one that lacks a side also balances the seams.
    bodies = holes.without(~sheets.of_faces(is_bare))
    is_body = ~np.isin(np.arange(bodies.part_count), bodies.part_of_hole[~bodies.is_small])
    is_body &= bodies.part_volumes * sheets.signs[is_bare].max() > 0
    mask &= ~(is_body[bodies.part_of_face] & sheets.of_faces(is_bare))
    return mask, sheets.holes_without(mask).with_torn(bodies, is_body[bodies.part_of_hole])


def _solved(sheets: "_SeamedSheets", is_known: Array, is_free: Array, costs: Array) -> Array:
    """The known walls, and those that the program takes from the free sheets."""
    best = is_known | sheets.cheapest(is_free, costs, sheets.excess)
    is_probed = is_free & ~sheets.is_fin
    is_covered, fewest = sheets.covered_and_lost(is_probed, best)
    for _ in range(_MOST_RETRIES):
        if not (is_retried := is_free & (fewest > 0)).any():
            break
        dear = np.where(is_covered, -np.abs(costs[is_retried]).sum(), costs)
        is_wall = np.where(is_retried, sheets.cheapest(is_retried, dear, sheets.excess), best)
        now_covered, lost = sheets.covered_and_lost(is_probed, is_wall)
        best, fewest = np.where(lost < fewest, is_wall, best), np.minimum(lost, fewest)
        if not (now_covered & ~is_covered).any():
            break
        is_covered |= now_covered
    return best


def _unless_cancelled(solve: Callable[[], Any], cancel: CancelToken) -> Any:
    """Waits for the solver. It can take seconds and cannot be stopped, so a cancel leaves it running."""
    pool = ThreadPoolExecutor(1)
    solving = pool.submit(solve)
    pool.shutdown(wait=False)
    while not wait([solving], _POLL_S).done:
        cancel.raise_if_cancelled()
    return solving.result()


def _unfolded(holes: Holes, matters: Array, cancel: CancelToken) -> tuple[Array, Array]:
    """The regions of faces, parted where a sheet meets a copy on its back, and the sides at those folds."""
    edges = holes.edges
    links = edges.plain_links_among(matters)
    normals = np.zeros((len(matters), 3))
    normals[matters] = normals_of(holes.vertices, edges.faces[matters])
    is_fold = np.linalg.norm(normals[links // 3].sum(axis=0), axis=1) < _TIE
    is_fold &= normals[links[0] // 3].any(axis=1)
    one, other = links[:, ~is_fold] // 3
    regions = components(len(matters), one, other, cancel) if is_fold.any() else edges.regions[0]
    return regions, links[:, is_fold]


class _SeamedSheets:
    """The sheets that are linked, through others, to a seam on a wall's rim. Linked sheets form a group."""

    def __init__(self, holes: Holes, cancel: CancelToken) -> None:
        self._holes, self._cancel, edges = holes, cancel, holes.edges
        self._last = np.zeros(len(edges.faces), bool), holes
        sides = edges.odd_sides[edges.uses_at(edges.odd_sides) > 2]
        rims = holes.rims
        is_crowded = edges.uses_at(rims.sides) > 2
        is_of_wall = holes.is_of_wall[holes.hole_of_rim] | ~rims.mostly(edges.uses_at(rims.sides) == 1)
        on_wall_rim = rims.sides[is_of_wall[rims.rim_of_side] & is_crowded]
        regions, count = edges.regions
        seam_faces = edges.edges_at(sides) // 3
        groups = components(count, regions[sides // 3], regions[seam_faces], cancel)[regions]
        matters = np.isin(groups, groups[on_wall_rim // 3])

        regions, self._folds = _unfolded(holes, matters, cancel)
        self._faces = np.flatnonzero(matters)
        _, firsts, self._sheet_of_face = np.unique(
            regions[self._faces], return_index=True, return_inverse=True
        )
        self.count = len(firsts)
        self._groups = np.unique(groups[self._faces[firsts]], return_inverse=True)[1]
        sides = sides[matters[sides // 3]]
        self._sides = sides = sides[np.argsort(edges.edges_at(sides), kind="stable")]
        self._sheet_of_side = self._sheets_at(sides)
        seams, self._seam_of_side = np.unique(edges.edges_at(sides), return_inverse=True)
        self._ways = np.sign(np.diff(edges.ends(sides)).ravel())
        self._seam_lengths = self._lengths(seams)
        self.excess = np.bincount(
            np.searchsorted(seams, edges.edges_at(on_wall_rim)),
            np.sign(np.diff(edges.ends(on_wall_rim)).ravel()),
            len(seams),
        )
        """By seam: the sides to be removed from it, each counted by its direction."""
        self._measure()

    def _measure(self) -> None:
        edges, group_of_face = self._holes.edges, self._groups[self._sheet_of_face]
        corners = self._holes.vertices[edges.faces[self._faces]].astype(float)
        self._centres = CORNER_WEIGHTS @ corners
        self._area_vectors = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        self.areas = self._summed(face_areas(self._holes.vertices, edges.faces[self._faces]))
        sizes = np.bincount(group_of_face)
        middles = sums_by(group_of_face, self._centres, len(sizes)) / sizes[:, None]
        arms, reaches = self._centres - middles[group_of_face], np.zeros(len(sizes))
        np.maximum.at(reaches, group_of_face, np.linalg.norm(arms, axis=1))
        self.reaches = np.maximum(reaches[self._groups], np.finfo(float).tiny)
        self.volumes = self._summed((arms * self._area_vectors).sum(axis=1) / 3)
        """The volume of each sheet's cones to the middle of its group. Over the reach, at most area / 3."""
        outline = np.append(edges.odd_sides[np.isin(edges.odd_sides // 3, self._faces)], self._folds)
        lengths = np.bincount(self._sheets_at(outline), self._lengths(outline), self.count)
        self.could_be_wall = self.areas <= _MOST_AREA * lengths**2 / (4 * np.pi)

    @cached_property
    def is_fin(self) -> Array:
        """Whether each sheet hangs from one straight seam. It then encloses nothing, despite its cone."""
        steps = sums_by(self._sheet_of_side, self._steps(self._sides), self.count)
        lengths = np.bincount(self._sheet_of_side, self._seam_lengths[self._seam_of_side], self.count)
        return np.linalg.norm(steps, axis=1) > 0.999 * lengths

    @cached_property
    def signs(self) -> Array:
        """By sheet: -1 if its group is a cavity or inside out, and else 1.

        Seen from all round, most of the nearest faces then turn their backs.
        """
        group_of_face = self._groups[self._sheet_of_face]
        order = np.argsort(group_of_face, kind="stable")
        facing = self._area_vectors * ~self.is_fin[self._sheet_of_face, None]
        votes = sum(
            np.sign(facing[order[first_greatest(group_of_face[order], self._centres[order] @ view)]] @ view)
            for view in (*_VIEWS, *-_VIEWS)
        )
        return np.where(votes < -1.4 * len(_VIEWS), -1, 1)[self._groups]

    def whole_groups(self, holds: Array) -> Array:
        """By sheet: whether `holds` is true of all its group."""
        return ~np.isin(self._groups, self._groups[~holds])

    def closed_surfaces(self) -> tuple[Array, Array]:
        """Whether each sheet is of a closed surface that adds volume, and of one that takes it away.

        Walls close by chance too, so only these count: one sheet, sheets that continue each other at every
        seam, and very many that face into one cell.
        """
        own = np.arange(self.count)
        is_whole = self._are_closed(own)
        straight, round_cell = (
            components(self.count, self._sheet_of_side[one], self._sheet_of_side[other], self._cancel)
            for one, other in self._links(is_whole)
        )
        is_large = np.bincount(round_cell, minlength=self.count)[round_cell] >= _FEWEST_ROUND_VOID
        found = [self._ways_round(own), self._ways_round(straight), self._ways_round(round_cell) * is_large]
        return np.max(found[:2], axis=0) > 0, np.min(found, axis=0) < 0

    def _links(self, is_whole: Array) -> tuple[Array, Array]:
        """(2, n) rows of sides that agree: each with its straightest continuation, and with what it faces."""
        rows = np.flatnonzero(~is_whole[self._sheet_of_side])
        sides, offsets = self._sides[rows], run_offsets(self._seam_of_side[rows])
        along = unit(self._steps(sides))
        normals = unit(np.cross(along, self._steps(next_side(sides))))
        inward = np.cross(normals, along)
        seam = owners_of(offsets)
        sizes = np.where(np.diff(offsets) <= _MOST_ON_SEAM, np.diff(offsets), 0)[seam]
        one, other = owners_of(offsets_of(sizes)), ranges(offsets[seam], sizes)
        one, other = one[one != other], other[one != other]
        if len(one) == 0:
            return np.empty((2, 0), np.int64), np.empty((2, 0), np.int64)
        cosines, sines = ((inward[other] * axis[one]).sum(axis=1) for axis in (inward, normals))
        agrees = self._ways[rows[one]] != self._ways[rows[other]]

        # Of copies of one face, the first that agrees is taken. Any other tie leaves the side unlinked.
        best = first_greatest(one, 2 - cosines + _TIE * agrees, _TIE / 100)
        own_best = np.zeros(len(rows), np.int64)
        own_best[one[best]] = best
        is_rival = (cosines < cosines[own_best[one]] + _TIE) & (np.abs(sines - sines[own_best[one]]) > _TIE)
        is_clear = np.bincount(one, is_rival, len(rows)) == 0
        best = best[is_clear[one[best]] & is_clear[other[best]] & (other[own_best[other[best]]] == one[best])]
        faced = first_greatest(one, -(np.arctan2(sines, cosines) % (2 * np.pi)))
        pairs = rows[np.stack([one, other])]
        return pairs[:, best[agrees[best]]], pairs[:, faced[agrees[faced]]]

    def _are_closed(self, surfaces: Array) -> Array:
        """By sheet: whether its surface, as `surfaces` numbers them, is balanced on every seam."""
        keys = surfaces[self._sheet_of_side].astype(np.int64) << 32 | self._seam_of_side
        keys, key_of_side = np.unique(keys, return_inverse=True)
        return ~np.isin(surfaces, keys[np.bincount(key_of_side, self._ways) != 0] >> 32)

    def _ways_round(self, surfaces: Array) -> Array:
        """By sheet: 1 if its surface is closed round material, -1 if round a void, and 0 if it is open."""
        volumes, areas = (
            np.bincount(surfaces, one, self.count)[surfaces] for one in (self.volumes, self.areas)
        )
        # A wall with free ends is balanced too, but it faces one way.
        facing = sums_by(surfaces[self._sheet_of_face], self._area_vectors, self.count)[surfaces]
        is_round = np.linalg.norm(facing, axis=1) < areas / 2
        return (self._are_closed(surfaces) & is_round) * np.sign(self.signs * volumes)

    def cheapest(self, is_free: Array, costs: Array, excess: Array) -> Array:
        """Which of the free sheets to remove, so that the seams lose their excess and no more."""
        chosen = np.zeros(self.count, bool)
        if not costs[is_free].any():
            return chosen
        from scipy.optimize import LinearConstraint, milp  # Slow to import, and few meshes need it.
        from scipy.sparse import coo_array, eye_array, hstack

        self._cancel.raise_if_cancelled()
        columns, rows = np.flatnonzero(is_free), np.unique(self._seam_of_side[is_free[self._sheet_of_side]])
        removes = coo_array(
            (self._ways, (self._seam_of_side, self._sheet_of_side)), (len(excess), self.count)
        )
        slack = eye_array(len(rows))
        # What is left over, either way, costs its length. All the sheets together cost a typical seam.
        tolls = self._seam_lengths[rows] / np.median(self._seam_lengths[rows])
        solve = partial(
            milp,
            np.concatenate([costs[columns] / np.abs(costs[columns]).sum(), tolls, tolls]) * len(columns),
            constraints=LinearConstraint(
                hstack([removes.tocsr()[rows][:, columns], slack, -slack]), excess[rows], excess[rows]
            ),
            integrality=np.arange(len(columns) + 2 * len(rows)) < len(columns),
            bounds=(0, np.append(np.ones(len(columns)), np.full(2 * len(rows), np.inf))),
            options={"node_limit": _MOST_BRANCHES, "mip_rel_gap": 0},
        )
        if (solved := _unless_cancelled(solve, self._cancel)).x is not None:
            chosen[columns] = solved.x[: len(columns)] > 0.5
        return chosen

    def buried(self, is_probed: Array, is_wall: Array) -> Array:
        """Which of the probed sheets lie wholly within what the others enclose, once the walls are gone."""
        if not is_probed.any():
            return is_probed
        sheets, (found,) = self._windings(is_probed, is_wall, CORNER_WEIGHTS[None], [1])
        return is_probed & (np.bincount(sheets, found <= 0, self.count) == 0)

    def bare(self, is_probed: Array, is_wall: Array) -> Array:
        """Which of the probed sheets have no material behind them, once the walls are gone."""
        if not is_probed.any():
            return is_probed
        sheets, (found,) = self._windings(is_probed, is_wall, CORNER_WEIGHTS[None], [-1])
        return is_probed & (np.bincount(sheets, found > 0, self.count) == 0)

    def covered_and_lost(self, is_probed: Array, is_wall: Array) -> tuple[Array, Array]:
        """By sheet, once the walls are gone: whether anything lies before it, and its group's bare probes."""
        if not is_probed.any():
            return np.zeros(self.count, bool), np.zeros(self.count)
        weights = _PROBE_WEIGHTS[: 1 + _MOST_PROBES // is_probed[self._sheet_of_face].sum()]
        sheets, (before, behind) = self._windings(is_probed, is_wall, weights, [1, -1])
        lost = np.bincount(self._groups[sheets], (before < 0) | (np.maximum(before, behind) <= 0), self.count)
        return np.bincount(sheets, before != 0, self.count) > 0, lost[self._groups]

    def _windings(
        self, is_probed: Array, is_wall: Array, weights: Array, sides: list[int]
    ) -> tuple[Array, Array]:
        """The sheet of each probe, and the winding numbers just before (1) or behind (-1) it, by side."""
        faces, origins = self.holes_without(self.of_faces(is_wall)).closed
        rows = np.flatnonzero(is_probed[self._sheet_of_face] & self._area_vectors.any(axis=1))
        points = (weights @ self._holes.vertices[self._holes.edges.faces[self._faces[rows]]]).reshape(-1, 3)
        rows = np.repeat(rows, len(weights))
        sheets, is_inward = self._sheet_of_face[rows], self.of_faces(self.signs < 0)[origins]
        steps = (_PROBE_DEPTH * self.signs * self.reaches)[sheets, None] * unit(self._area_vectors[rows])
        found = np.zeros((len(sides), len(rows)), np.int64)
        for sign in (1, -1):
            own = self.signs[sheets] == sign
            probes = np.concatenate([points[own] + side * steps[own] for side in sides])
            totals = windings(self._holes.vertices, faces[is_inward == (sign < 0)], probes, self._cancel)
            found[:, own] = sign * totals.reshape(len(sides), -1)
        return sheets, found

    def holes_without(self, is_dropped: Array) -> Holes:
        """The holes without these faces. The last answer is kept, since a choice is often tested twice."""
        if not np.array_equal(is_dropped, self._last[0]):
            self._last = is_dropped, self._holes.without(is_dropped)
        return self._last[1]

    def of_faces(self, by_sheet: Array) -> Array:
        mask = np.zeros(len(self._holes.edges.faces), bool)
        mask[self._faces] = by_sheet[self._sheet_of_face]
        return mask

    def _sheets_at(self, sides: Array) -> Array:
        return self._sheet_of_face[np.searchsorted(self._faces, sides // 3)]

    def _summed(self, by_face: Array) -> Array:
        return sums_by(self._sheet_of_face, by_face, self.count)

    def _steps(self, sides: Array) -> Array:
        return np.diff(self._holes.vertices[self._holes.edges.ends(sides)].astype(float), axis=1)[:, 0]

    def _lengths(self, sides: Array) -> Array:
        return np.linalg.norm(self._steps(sides), axis=1)
