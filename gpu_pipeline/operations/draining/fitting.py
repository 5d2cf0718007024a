"""Whether a hole along a way would be whole and round, cross only the wall, and come out in free air.

Rays along the hole find its ends. They can miss a fine groove or slit, so the layers' own edges, which
miss nothing, then have the last word.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, cyclic_next_values, offsets_of
from gpu_pipeline.geometry.cylinders import Cylinder, Vectors, edges_within, rims
from gpu_pipeline.geometry.edges import as_pairs, rings_in
from gpu_pipeline.operations.draining.probe import MATERIAL, PLATE, Probe, is_one_of
from gpu_pipeline.operations.draining.ways import Ways
from gpu_pipeline.operations.void_sweeps import OUTSIDE

MARGIN_MM = 0.4
"""The material that must lie all round a hole, and behind its inner end."""

# A gap in front of the mouth that is narrower than this is a clearance.
_FREE_MM = 1.5
_INNER_STEPS, _OUTER_STEPS, _HALVINGS = 24, 40, 3
_CORE_RAYS = 19
_LEAST_OPEN_SHARE = 0.5
# A hole reaches this far into its floor. Less could open only a corner, narrower than a printer's pixels.
_LEAST_BITE_MM = 0.1
# A hole goes a radius deeper only if that opens this much more of its end. It could gouge the void's side.
_GAIN_PER_RADIUS = 0.15
# The angle of a hole to its face's normal. One that falls must be about square, or the face is not downward.
_MOST_SLANT_LEVEL, _MOST_SLANT_FALLING = math.radians(55), math.radians(25)
# A letter's flank stands this steeply on its face, and at least this high.
_FLANK_SINE, _FLANK_MM = math.sin(math.radians(50)), 0.04
# A mouth may be this rough, as a share of the radius with its margin. A crease of 60° is rougher.
_ROUGHEST_SHARE = 0.13
_WIDEST_GROOVE_MM = 12.0
_SIGHT_MM = np.r_[0.25:6:0.25, 6:31:1.0]


def sight_mm(radius: float) -> float:
    """Nothing that is further than this from a part bears on the holes in it."""
    return float(_SIGHT_MM[-1]) + 4 * (radius + MARGIN_MM) + _FREE_MM


class Fit(NamedTuple):
    drill: Cylinder
    roughness: float
    """How far the face strays from a smooth one around the mouth, in millimetres."""
    mouth: Vectors
    normal: Vectors


class _Crossings(NamedTuple):
    """Where the rays of each way cross the wall, in millimetres along it."""

    is_sound: Flags
    inner_ends: Vectors
    outer_ends: Vectors
    """Only meaningful for the ways that end in another void."""
    last_inside: Vectors
    exits: Vectors
    """(ways, rays): the surface lies between these two. A ray that runs in the plate has none."""


@dataclass(frozen=True, eq=False)
class Fitter:
    probe: Probe
    radius: float
    wanted: Flags
    """The rings of the voids that are being drained."""
    passable: Flags
    """The rings of a hollowing that lies in the way. All other rings are the model's surface."""
    longest: Vectors
    """For each polygon: the longest hole that it may have, which is finite only in the hollowing."""

    def fits(self, ways: Ways) -> Iterator[tuple[int, Fit]]:
        """The row and the fit of each way that a hole fits."""
        across = rims(ways.directions, 4)[:, :2]
        starts = ways.origins[:, None] + self._disc @ across
        is_sound, inner_ends, outer_ends, last_inside, exits = self._crossings(ways, starts)
        rows = np.flatnonzero(is_sound)
        if len(outward := rows[ways.targets[rows] == OUTSIDE]):
            exits[outward] = self._refined(
                ways[outward], starts[outward], last_inside[outward], exits[outward]
            )
        for row in rows.tolist():
            self.probe.call.cancel.raise_if_cancelled()
            origin, axis = ways.origins[row], ways.directions[row]
            if ways.targets[row] == OUTSIDE:
                found = self._outward_fit(origin, np.vstack([across[row], axis]), inner_ends[row], exits[row])
            else:
                found = self._inward_fit(origin, axis, inner_ends[row], outer_ends[row])
            if found:
                yield row, found

    def is_in_the_open(self, fits: list[Fit]) -> Flags:
        """Looks around from each mouth, in four planes through its normal, for a bore, pocket or groove."""
        mouths, normals = np.array([one.mouth for one in fits]), np.array([one.normal for one in fits])
        along, normals = rims(normals, 8)[:, None], normals[:, None, None]
        heights, angles = np.array([0.1, 0.3, 0.3, 0.3, 0.3]), np.radians([0, 0, 30, 60, 90])
        eyes = mouths[:, None, None] + heights[:, None, None] * normals
        sights = along * np.cos(angles)[:, None, None] + normals * np.sin(angles)[:, None, None]
        is_hit = self.probe.at(eyes[..., None, :] + sights[..., None, :] * _SIGHT_MM[:, None]) == MATERIAL
        first, meets = is_hit.argmax(axis=3), is_hit.any(axis=3)
        # Opposite directions are four apart.
        in_bore = meets[:, 1:].reshape(len(fits), -1, 4).all(axis=1).any(axis=1)
        # A wall meets both low rays at one distance. A face that only curves up meets the lower far sooner.
        is_wall = meets[:, :2].all(axis=1) & (np.abs(first[:, 0] - first[:, 1]) <= 1)
        spans = np.where(is_wall, _SIGHT_MM[first[:, 0]], np.inf).reshape(-1, 2, 4).sum(axis=1)
        # A bore that is open along one side lets a sight or two out. A round groove stops both at 30°.
        distances = np.where(meets, _SIGHT_MM[first], np.inf)
        is_near = distances <= _WIDEST_GROOVE_MM
        in_bore |= (is_near[:, 1:4].reshape(len(fits), -1, 4).sum(axis=1) + is_near[:, 4, :4] >= 5).any(
            axis=1
        )
        in_bore |= (distances[:, 2].reshape(-1, 2, 4).sum(axis=1) <= _WIDEST_GROOVE_MM).any(axis=1)
        return ~in_bore & (spans.min(axis=1) > _WIDEST_GROOVE_MM) & (np.isfinite(spans).sum(axis=1) < 3)

    @cached_property
    def _inner(self) -> Flags:
        return self.wanted | self.passable

    @property
    def _wide(self) -> float:
        return self.radius + MARGIN_MM

    @property
    def _disc(self) -> Vectors:
        """Where the rays lie across the hole: first those within it, then those on its margin."""
        circles = (0, 1), (0.55 * self.radius, 6), (0.98 * self.radius, 12), (self._wide, 12)
        return as_pairs(np.concatenate([size * np.exp(2j * np.pi * np.arange(n) / n) for size, n in circles]))

    def _crossings(self, ways: Ways, starts: Vectors) -> _Crossings:
        probe, wide, lengths = self.probe, self._wide, ways.lengths
        middles = np.minimum(2 * wide, lengths / 2)
        inner = np.linspace(-2 * wide, middles, _INNER_STEPS, endpoint=False, axis=1)
        outer = np.linspace(
            np.maximum(lengths - 3 * wide, middles), lengths + 3 * wide + _FREE_MM, _OUTER_STEPS
        )
        depths = np.hstack([inner, outer.T])[:, None]
        found = probe.at(starts[:, :, None] + ways.directions[:, None, None] * depths[..., None])
        is_wanted, is_air = is_one_of(found, self.wanted), found == OUTSIDE
        # Beside a hole that lies on the plate, the plate is as good as material.
        on_plate = (found == PLATE).all(axis=2) & (np.arange(found.shape[1]) >= _CORE_RAYS)
        is_inside = (found == MATERIAL) | is_one_of(found, self._inner) | on_plate[..., None]
        leaves = np.pad(is_inside[..., :-1] & is_air[..., 1:], ((0, 0), (0, 0), (1, 0)))
        steps = np.where(leaves, np.abs(depths - lengths[:, None, None]), np.inf).argmin(axis=2)
        rows, is_outward = np.arange(len(ways))[:, None], ways.targets == OUTSIDE
        last_inside, exits = depths[rows, 0, steps - 1], depths[rows, 0, steps]
        outer_ends, far_shares = self._far_ends(found, depths, lengths)
        exits[~is_outward] = outer_ends[~is_outward, None] + MARGIN_MM
        is_before = depths < exits[..., None]

        # What lies below the polygon may yet be filled, so it counts as wall.
        is_low = np.append(probe.layers, 0)[found.clip(OUTSIDE)] < probe.layers[ways.polygons, None, None]
        is_void = (is_wanted & ~is_low & is_before)[:, :_CORE_RAYS]
        inner_ends, shares = _inner_ends(is_void, depths[:, 0], self.radius)
        is_behind = depths < inner_ends[:, None, None] - MARGIN_MM
        is_in_wall = (is_inside | ~is_before | is_behind).all(axis=(1, 2))

        walls = np.sort(last_inside[:, :_CORE_RAYS] - np.where(is_void, depths, -np.inf).max(axis=2), axis=1)
        longest = self.longest[ways.polygons]
        is_short = np.isinf(longest) | (shares >= _LEAST_OPEN_SHARE) & (walls[:, _CORE_RAYS // 3] <= longest)

        is_ahead = ~is_before & (depths < exits[..., None] + _FREE_MM) & ~on_plate[..., None]
        # Only the axis must keep its distance from the plate.
        is_free = is_air | ((found == PLATE) & (np.arange(found.shape[1]) > 0)[:, None])
        comes_out = (leaves.any(axis=2) | on_plate).all(axis=1) & (is_free | ~is_ahead).all(axis=(1, 2))
        is_sound = is_in_wall & is_short & np.where(is_outward, comes_out, far_shares >= _LEAST_OPEN_SHARE)
        return _Crossings(is_sound, inner_ends, outer_ends, last_inside, np.where(on_plate, np.nan, exits))

    def _far_ends(self, found: Indices, depths: Vectors, lengths: Vectors) -> tuple[Vectors, Vectors]:
        """Where each way ends in the void beyond the wall, and the share of its rays that reach that void."""
        rays = found[:, :_CORE_RAYS]
        is_beyond = np.logical_or.accumulate((rays == MATERIAL) & (depths > 0), axis=2)
        is_void = is_beyond & is_one_of(rays, self.wanted)
        ends, shares = _inner_ends(is_void[..., ::-1], lengths[:, None] - depths[:, 0, ::-1], self.radius)
        return lengths - ends, shares

    def _refined(self, ways: Ways, starts: Vectors, inside: Vectors, outside: Vectors) -> Vectors:
        """Bisects each ray. Every point that it might come to is probed at once, in one trip."""
        depths = np.stack([inside, outside], axis=2)
        for _ in range(_HALVINGS):
            halfway = np.fmax((depths[..., :-1] + depths[..., 1:]) / 2, depths[..., :-1])
            depths = np.insert(depths, np.arange(1, depths.shape[2]), halfway, axis=2)
        points = starts[:, :, None] + ways.directions[:, None, None] * depths[..., :-1, None]
        is_air, at = self.probe.at(points) == OUTSIDE, np.zeros((*inside.shape, 1), np.int64)
        for halving in reversed(range(_HALVINGS)):
            at += ~np.take_along_axis(is_air, at + 2**halving, axis=2) * 2**halving
        return np.take_along_axis(depths, at + 1, axis=2)[..., 0]

    def _inward_fit(self, origin: Vectors, axis: Vectors, inner: float, outer: float) -> Fit | None:
        """A hole into another void that is drained. It must keep off the model's surface altogether."""
        drill = Cylinder(origin + axis * outer, origin + axis * inner, self.radius)
        around = Cylinder(drill.outer_end + axis * MARGIN_MM, drill.inner_end - axis * MARGIN_MM, self._wide)
        if len(self._surface_in(around)[1]) or self._crosses_a_gap(origin, axis, outer):
            return None
        return Fit(drill, 0.0, drill.outer_end, axis)

    def _outward_fit(self, origin: Vectors, frame: Vectors, inner: float, exits: Vectors) -> Fit | None:
        """The rows of `frame` are two directions across the hole, and the one along it."""
        probe, axis = self.probe, frame[2]
        ahead, behind = np.nanmax(exits) + _FREE_MM, inner - MARGIN_MM
        ends, rings = self._surface_in(Cylinder(origin + axis * ahead, origin + axis * behind, self._wide))
        # A void that its layer encloses is a bore or an engraving.
        if (probe.voids.polygon_of[rings] != OUTSIDE).any() or self._crosses_a_gap(origin, axis, exits[0]):
            return None
        points = (np.concatenate([ends, ends.mean(axis=1, keepdims=True)], axis=1) - origin) @ frame.T
        height, slopes, errors, ray_errors = _smooth_face(points, np.c_[self._disc, exits])
        normal = np.append(-slopes, 1) @ frame / math.hypot(1, *slopes)
        thickness = np.diff(probe.boundaries)[probe.layers_at(origin[2:])[0]]
        roughness = max(np.abs(errors).max(initial=0), np.abs(ray_errors).max() - thickness * -axis[2])
        if (
            roughness > _ROUGHEST_SHARE * self._wide
            or normal @ axis < math.cos(_MOST_SLANT_FALLING if axis[2] else _MOST_SLANT_LEVEL)
            or _has_flanks(ends, errors, probe.layers[rings], normal, thickness)
        ):
            return None
        # A little further, so that no face lies in the plane of a cut.
        outer = points[..., 2].max(initial=exits[:_CORE_RAYS].max()) + 4 * probe.grid.resolution
        drill = Cylinder(origin + axis * outer, origin + axis * inner, self.radius)
        return Fit(drill, roughness, origin + axis * height, normal)

    def _surface_in(self, cylinder: Cylinder) -> tuple[Vectors, Indices]:
        """(n, 2, 3): the parts of the model's edges that lie in it, and their rings."""
        probe, (low, high) = self.probe, cylinder.box
        outlines, layers = probe.voids.outlines, np.searchsorted(probe.z, [low[2], high[2]])
        rings = rings_in(outlines, range(*layers))
        boxes = probe.grid.to_mm(probe.voids.shapes.boxes[rings])
        rings = rings[
            ~self._inner[rings] & ((boxes[:, 0] <= high[:2]) & (boxes[:, 1] >= low[:2])).all(axis=1)
        ]
        if not len(rings):
            return np.empty((0, 2, 3)), rings
        firsts, offsets = outlines.ring_offsets[rings], offsets_of(outlines.ring_sizes[rings])
        stops = outlines.ring_offsets[rings + 1].tolist()
        points = np.concatenate(
            [outlines.points[first:stop] for first, stop in zip(firsts.tolist(), stops, strict=True)]
        )
        # An edge misses the box if both its ends are beyond one side. Few are left to measure.
        (left, bottom), (right, top) = probe.grid.from_mm(cylinder.box[:, :2]).astype(int).tolist()
        x, y = points.T.copy()
        sides = _bits(x < left - 1, x > right + 1, y < bottom - 1, y > top + 1)
        near = np.flatnonzero(sides & cyclic_next_values(sides, offsets) == 0)
        rows = np.searchsorted(offsets, near, "right") - 1
        owners, following = rings[rows], np.where(near + 1 == offsets[rows + 1], offsets[rows], near + 1)
        ends = probe.grid.to_mm(np.stack([points[near], points[following]], axis=1))
        heights = np.repeat(probe.z[probe.layers[owners], None], 2, axis=1)
        parts, rows = edges_within(cylinder, np.dstack([ends, heights]))
        return parts, owners[rows]

    def _crosses_a_gap(self, origin: Vectors, axis: Vectors, length: float) -> bool:
        """A level clearance has no edges where a falling hole crosses it, and may be one layer high."""
        if not axis[2]:
            return False
        depths = (self.probe.z - origin[2]) / axis[2]
        depths = depths[(depths > 0) & (depths < length - np.diff(self.probe.boundaries).max() / -axis[2])]
        found = self.probe.at(origin + axis * depths[:, None])
        return bool(((found != MATERIAL) & ~is_one_of(found, self._inner)).any())


def _bits(*flags: Flags) -> NDArray[np.uint8]:
    packed = np.zeros(len(flags[0]), np.uint8)
    for one in flags:
        packed += packed + one
    return packed


def _inner_ends(is_void: Flags, depths: Vectors, radius: float) -> tuple[Vectors, Vectors]:
    """Where most rays of each way are in the void, short of its far wall, and the share of them that are."""
    is_void, depths = is_void[..., ::-1], depths[:, ::-1]
    meets_far_wall = (np.logical_or.accumulate(is_void, axis=2) & ~is_void).any(axis=1) & (depths < 0)
    is_too_deep = np.logical_or.accumulate(meets_far_wall, axis=1)
    is_past = depths < -min(_LEAST_BITE_MM, radius / 4)
    gains = np.where(
        is_too_deep | ~is_past, -np.inf, is_void.mean(axis=1) + _GAIN_PER_RADIUS * depths / radius
    )
    rows = np.arange(len(depths))
    best = np.where(np.isfinite(gains).any(axis=1), gains.argmax(axis=1), is_past.argmax(axis=1))
    return depths[rows, best], is_void[rows, :, best].mean(axis=1)


def _smooth_face(points: Vectors, rays: Vectors) -> tuple[float, Vectors, Vectors, Vectors]:
    """Fits a quadratic height over the disc: its height and slopes at the axis, and the errors of both sets.

    The points of edges lie on the mesh itself. Rays end on stair steps, so they count for less.
    """
    rays = rays[~np.isnan(rays[:, 2])]
    a, b, heights = np.concatenate([points.reshape(-1, 3), rays]).T
    terms = np.stack([np.ones_like(a), a, b, a * a, a * b, b * b], axis=1)
    weights = np.where(np.arange(len(a)) < len(a) - len(rays), 1, 0.1)
    factors = np.linalg.lstsq(terms * weights[:, None], heights * weights)[0]
    errors = heights - terms @ factors
    return factors[0], factors[1:3], errors[: -len(rays)].reshape(points.shape[:2]), errors[-len(rays) :]


def _has_flanks(ends: Vectors, errors: Vectors, layers: Indices, normal: Vectors, thickness: float) -> bool:
    """Whether the face has steps, as shallow lettering does: within a layer, or from one to the next."""
    if not len(ends):
        return False
    along = ends[:, 1] - ends[:, 0]
    lengths, rises = np.linalg.norm(along, axis=1), np.abs(along @ normal)
    layers = layers - layers.min()
    if np.bincount(layers, rises * (rises > _FLANK_SINE * lengths)).max() > _FLANK_MM:
        return True
    # A level flank has no edges of its own, but parts those of two layers.
    totals = np.bincount(layers, lengths)
    means = np.bincount(layers, errors[:, 2] * lengths)[totals > 0] / totals[totals > 0]
    return bool(np.abs(np.diff(means)).max(initial=0) > max(1.5 * _FLANK_MM, 1.2 * thickness))
