"""Finds rims that match, and judges each pair: are they the ends of a missing band, or two holes to cap?

A band gives a post its lost middle, or a window its walls. The faces along the rims tell which is meant:

    they run towards the other rim, as on a post         joined, even if the rims are ragged
    they lie across the way to it, as round a window     joined, if the rims are alike and cleanly cut
    they come from it, as on the edge of a coin          capped

A band is never led through anything else.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpu_pipeline.arrays.ragged import cyclic_next, ranges
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array, marked
from gpu_pipeline.surface.holes import Holes
from gpu_pipeline.surface.measures import sums_by, windings
from gpu_pipeline.surface.patches import band, centroid, superposed
from gpu_pipeline.surface.rims import normals_of, unit
from gpu_pipeline.surface.sides import next_side

_NEIGHBOURS = 4
# Cosines: of the rims' normals, and of the way that the surface runs on with the way to the other rim.
_OPPOSITE, _TOWARDS, _ACROSS, _BACK = -0.7, 0.3, -0.02, -0.7
_LEAST_AREA_SHARE = 0.4
# How far two rims may differ, as a share of their radius: on a post, on a drawn part, and in a fine mesh.
_ROUGHLY_ALIKE, _ALIKE, _EQUAL = 0.3, 0.12, 0.02
# A rim with so many corners does not match another by chance.
_MANY_CORNERS = 12
# In radii: the longest band between rims of few corners, and of very many.
_SHORT, _LONG = 4, 16
# The shares of a band's length at which it is probed. A thin wall may lie close to an end.
_STATIONS = np.array([1e-3, 0.01, *np.linspace(0.04, 0.96, 14), 0.99, 1 - 1e-3]) * (1 - 1e-4 * np.pi)
_PROBED_TRIANGLES, _PROBE_DEPTH = 6, 1e-4


@dataclass(frozen=True, eq=False)
class Twins:
    """(2, n) pairs of rims."""

    joined: Array
    capped: Array
    """The pairs that match and could have been joined, but are taken for two holes."""


def twins_of(holes: Holes, cancel: CancelToken) -> Twins:
    none = np.empty((2, 0), np.int64)
    if len(holes.rims) < 2 or not (pairs := _facing_pairs(holes)).size:
        return Twins(none, none)
    judge = _Judge(holes, cancel)
    verdicts = [(judge.verdict(*pair), pair) for pair in pairs.T.tolist()]
    matches = sorted((verdict, pair) for verdict, pair in verdicts if verdict is not None)
    if not matches:
        return Twins(none, none)
    pairs, is_wanted = np.array([pair for _, pair in matches]).T, np.array([one.joins for one, _ in matches])
    is_free = judge.have_free_way(pairs[:, is_wanted])
    joined = _each_rim_once(pairs[:, is_wanted][:, is_free])
    # The rims of one hole, such as the two of a pipe's end, are all joined or none is.
    while True:
        is_left = holes.any_rim(~np.isin(np.arange(len(holes.rims)), joined))
        if not (spoilt := is_left[holes.hole_of_rim[joined]].any(axis=0)).any():
            break
        joined = joined[:, ~spoilt]
    capped = pairs[:, ~is_wanted]
    return Twins(joined, _each_rim_once(capped[:, ~np.isin(capped, joined).any(axis=0)]))


@dataclass(frozen=True, order=True)
class _PairVerdict:
    """Of the pairs that share a rim, the first in this order is taken."""

    rank: int
    """0 for the middle of a post or a bore, 1 for a window, 2 for a whole post, and 3 for unlike holes."""
    distance: float
    joins: bool


class _Judge:
    def __init__(self, holes: Holes, cancel: CancelToken) -> None:
        self._holes, self._rims, self._cancel = holes, holes.rims, cancel
        self._outward = -1 if holes.part_volumes.sum() < 0 else 1

    def verdict(self, one: int, other: int) -> _PairVerdict | None:
        """How the two rims are to be closed, or None if they do not match."""
        import shapely  # Slow to import, and few meshes need it.

        self._cancel.raise_if_cancelled()
        rims, pair = self._rims, [one, other]
        radius, corners = rims.radii[pair].max(), rims.sizes[pair].min()
        loops = [rims.points[rims.rows(rim)] for rim in pair]
        normal, offset = (
            unit(rims.normals[one] - rims.normals[other]),
            centroid(loops[1]) - centroid(loops[0]),
        )
        distance = abs(offset @ normal)
        aside = np.linalg.norm(np.cross(offset, normal))
        way = unit(offset if aside > _ROUGHLY_ALIKE * radius else normal * (offset @ normal))
        outlines = superposed(*loops)
        misfit = shapely.hausdorff_distance(*map(shapely.linearrings, outlines))
        (runs, least, steep), (other_runs, other_least, other_steep) = (
            self._heading(one, way),
            self._heading(other, -way),
        )
        is_short = distance <= radius * np.clip(corners / 2, _SHORT, _LONG)
        if min(runs, other_runs) > _TOWARDS and steep and other_steep:
            is_near = distance <= _SHORT * radius or (is_short and misfit <= _EQUAL * radius)
            return _PairVerdict(0, distance, is_near) if misfit <= _ROUGHLY_ALIKE * radius else None

        is_meshed = bool(self._is_meshed[pair].any())
        side = (rims.lengths[pair] / rims.sizes[pair]).min()
        may_lean = corners >= _MANY_CORNERS and not is_meshed
        is_window = self._is_window(one, other)
        if (
            corners < 4
            or misfit > (min(_EQUAL * radius, side / 4) if is_meshed else _ALIKE * radius)
            or aside > (distance if may_lean else 0) + _EQUAL * (radius + distance)
        ):
            # Holes on the two sides of a thin wall might be meant as one, however they differ.
            is_through = is_window and corners >= _MANY_CORNERS and max(distance, 2 * aside) <= radius
            return _PairVerdict(3, distance, False) if is_through else None
        if is_window and self._is_of_sheet[pair].all():
            return None  # Two inner walls make no cavity.
        joins = min(least, other_least) > _BACK and not self._is_ragged[pair].any()
        joins = joins and (is_short or (is_window and not is_meshed)) and not self._are_linked(one, other)
        if min(runs, other_runs) < _ACROSS:
            # A window in a curved wall, or a ball that lacks its poles? The lesser patch is the likelier.
            is_shallow = distance * rims.lengths[pair].mean() <= rims.fan_areas[pair].sum()
            joins = joins and is_shallow and bool(self._holes.is_small[self._holes.hole_of_rim[pair]].all())
        return _PairVerdict(1 if is_window else 2, distance, bool(joins))

    def have_free_way(self, pairs: Array) -> Array:
        """Whether, with every hole capped, a window's band lies all in material, and a post's all in air."""
        holes, rims, probes, wanted = self._holes, self._rims, [], []
        if not pairs.size:
            return np.empty(0, bool)
        for one, other in pairs.T.tolist():
            self._cancel.raise_if_cancelled()
            triangles = band(holes.vertices, *(rims.corners[rims.rows(rim)][::-1] for rim in (one, other)))
            picked = np.linspace(0, len(triangles), _PROBED_TRIANGLES, endpoint=False).astype(int)
            a, b, c = holes.vertices[triangles[picked].T].astype(float)
            # Where a pipe lacks its middle, the bore's band lies in air too.
            in_material = self._is_window(one, other) and holes.rim_counts[holes.hole_of_rim[one]] == 1
            depth = _PROBE_DEPTH * rims.radii[one] * self._outward * (-1 if in_material else 1)
            base = a + (b - a) * np.sqrt(0.2)
            probes.append(base + (c - base) * _STATIONS[:, None, None] + depth * unit(np.cross(b - a, c - a)))
            wanted.append(in_material)
        found = windings(holes.vertices, holes.closed[0], np.reshape(probes, (-1, 3)), self._cancel) != 0
        return (found.reshape(len(wanted), -1) == np.array(wanted)[:, None]).all(axis=1)

    def _heading(self, rim: int, way: Array) -> tuple[float, float, bool]:
        """How far the surface runs on along `way`, on average and at least, and whether it lies along it."""
        rims, rows = self._rims, self._rims.rows(rim)
        cosines, weights = rims.onwards[rows] @ way, rims.side_lengths[rows] / rims.lengths[rim]
        return cosines @ weights, cosines.min(), np.abs(rims.face_normals[rows] @ way) @ weights < 0.5

    def _is_window(self, one: int, other: int) -> bool:
        """Whether the caps would be back to back, with material between them."""
        rims = self._rims
        return bool(self._outward * (rims.centres[other] - rims.centres[one]) @ rims.normals[one] < 0)

    def _are_linked(self, one: int, other: int) -> bool:
        """Whether an edge runs from the one rim to the other. A band would touch the skin there."""
        starts, stops = self._holes.edges_between_rims
        here, there = (self._rims.corners[self._rims.rows(rim)] for rim in (one, other))
        firsts, lasts = np.searchsorted(starts, [here, here + 1])
        return bool(np.isin(stops[ranges(firsts, lasts - firsts)], there).any())

    @cached_property
    def _is_of_sheet(self) -> Array:
        """By rim: whether it is the only one of its part, and large beside it."""
        holes, parts = self._holes, self._holes.part_of_hole[self._holes.hole_of_rim]
        return (np.bincount(parts)[parts] == 1) & ~holes.is_small[holes.hole_of_rim]

    @cached_property
    def _is_meshed(self) -> Array:
        """By rim: whether its mesh has vertices on smooth surfaces. A drawn part has them on edges."""
        holes, corners = self._holes, self._holes.edges.faces.ravel()
        apexes = corners[next_side(next_side(self._rims.sides))]
        is_apex = np.zeros(len(holes.vertices), bool)
        is_apex[apexes] = True
        around = marked(is_apex, corners)
        # Only the apexes are numbered, since a soup has very many vertices.
        numbered, own = np.unique(corners[around], return_inverse=True)
        normals, count = normals_of(holes.vertices, holes.edges.faces[around // 3]), len(numbered)
        means = unit(sums_by(own, normals, count))
        is_sharp = sums_by(own, (normals * means[own]).sum(axis=1) < 0.9, count) > 0
        is_smooth = ~is_sharp[np.searchsorted(numbered, apexes)]
        return self._rims.mostly(is_smooth & ~np.isin(apexes, self._rims.corners), 0.25)

    @cached_property
    def _is_ragged(self) -> Array:
        """By rim: whether it zigzags along the edges of a fine mesh, as where faces were lost."""
        rims = self._rims
        ways = unit(rims.steps)
        sines = (np.cross(ways, ways[cyclic_next(rims.offsets)]) * rims.normals[rims.rim_of_side]).sum(axis=1)
        return self._is_meshed & (rims.summed((sines > 0.3).astype(int)) >= np.maximum(2, rims.sizes / 10))


def _facing_pairs(holes: Holes) -> Array:
    """(2, n): rims of much the same size that face opposite ways, one before the other."""
    from scipy.spatial import KDTree  # Slow to import, and few meshes need it.

    rims, areas = holes.rims, np.linalg.norm(holes.rims.area_vectors, axis=1)
    # A missing triangle is no window, but it may be the end of a post.
    is_steep = rims.mostly(np.abs((rims.onwards * rims.normals[rims.rim_of_side]).sum(axis=1)) > 0.7, 0.99)
    is_hole = ~(holes.is_crack | holes.is_of_wall | holes.is_of_flipped)[holes.hole_of_rim]
    own = np.flatnonzero(is_hole & rims.is_open & (areas > 0) & ((rims.sizes > 3) | is_steep))
    if len(own) < 2:
        return np.empty((2, 0), np.int64)
    normals, sizes = rims.normals[own], np.log(rims.radii[own])
    places = (rims.centres[own] - rims.centres[own].mean(axis=0)) / (_SHORT * np.median(rims.radii[own]))
    along = (places * normals).sum(axis=1, keepdims=True) * normals
    found = []
    # The nearest rims, and then the nearest of those on the same axis, however far along it.
    for spots in (places, places - 0.999 * along):
        tree = KDTree(np.c_[spots, 2 * normals, sizes])
        near = tree.query(np.c_[spots, -2 * normals, sizes], min(_NEIGHBOURS, len(own)))[1]
        found.append(np.stack([np.repeat(own, near.shape[1]), own[near.ravel()]]))
    one, other = pairs = np.unique(np.sort(np.hstack(found), axis=0), axis=1)
    offsets, axes = rims.centres[other] - rims.centres[one], unit(rims.normals[one] - rims.normals[other])
    distances = np.abs((offsets * axes).sum(axis=1))
    return pairs[
        :,
        ((rims.normals[one] * rims.normals[other]).sum(axis=1) < _OPPOSITE)
        & (holes.hole_of_rim[one] != holes.hole_of_rim[other])
        & (areas[pairs].min(axis=0) >= _LEAST_AREA_SHARE * areas[pairs].max(axis=0))
        & (distances > 0)
        & (np.linalg.norm(np.cross(offsets, axes), axis=1) <= distances + _ROUGHLY_ALIKE * rims.radii[one]),
    ]


def _each_rim_once(pairs: Array) -> Array:
    taken: set[int] = set()
    kept = []
    for number, pair in enumerate(pairs.T.tolist()):
        if taken.isdisjoint(pair):
            taken.update(pair)
            kept.append(number)
    return pairs[:, kept]
