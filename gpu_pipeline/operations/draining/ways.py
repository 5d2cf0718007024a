"""The lines along which a hole might leave a polygon of void, and how far each runs through material."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Indices, first_greatest
from gpu_pipeline.geometry.cylinders import Vectors
from gpu_pipeline.geometry.edges import Points, RingEdges, as_pairs
from gpu_pipeline.operations.draining.probe import MATERIAL, Probe, is_one_of
from gpu_pipeline.operations.void_sweeps import OUTSIDE

_PLACES, _STEPS_PER_PASS, _FIRST_STEP_MM = 32, 16, 0.25
_FALLS = np.radians([30, 60])
# In radii: how far a falling hole's axis passes from the point of the floor that it must take in.
_ASIDE = 0.7
# A hole that falls leaves by a downward face, and is worth up to three times the length of a level one.
_FALL_WORTH = 2
# A hole that is longer than so many times the shortest way out crosses more than the wall.
_MOST_DETOUR = 2
# Among holes of one length, this prefers the middle of a wall to its corners.
_DISTANCE_COST = 0.01
# The sides of a model are unlikely to run this way, so one corner is furthest along it.
_ASKEW = np.exp(1j)
_DOWN = np.array([0.0, 0.0, -1.0])


@dataclass(frozen=True, eq=False)
class Ways:
    polygons: Indices
    origins: Vectors
    """The point of each way's axis that is abreast of where it leaves its polygon."""
    directions: Vectors
    lengths: Vectors
    targets: Indices
    """`OUTSIDE`, or the polygon of another void in which it ends."""
    costs: Vectors

    def __len__(self) -> int:
        return len(self.polygons)

    def __getitem__(self, rows: Indices | Flags) -> Ways:
        return Ways(*(getattr(self, one.name)[rows] for one in fields(self)))

    def __add__(self, other: Ways) -> Ways:
        return Ways(
            *(np.concatenate([getattr(ways, one.name) for ways in (self, other)]) for one in fields(self))
        )


def ways_out(
    probe: Probe, polygons: Indices, radius: float, wanted: Flags, passable: Flags, longest: Vectors
) -> Ways:
    """The ways that reach the outside within the length that their polygon allows.

    From a polygon that allows any length, they may also end in another of the `wanted` polygons, but are
    not much longer than its shortest way out. All run on through the `passable` ones.
    """
    polygons, starts, origins, directions = _lines(probe, polygons, radius)
    owners, middles = np.repeat(polygons, starts.shape[1]), starts[:, -1:]
    distances = np.linalg.norm((origins - middles)[..., :2], axis=2).ravel()
    starts, origins, directions = (one.reshape(-1, 3) for one in (starts, origins, directions))
    falls = -directions[:, 2]
    usable = np.ones(len(owners), bool)
    usable[falls == 1] = probe.at(starts[falls == 1]) == owners[falls == 1]
    # In thick layers the sections of a slanting hole would not overlap.
    usable &= (falls % 1 == 0) | (np.diff(probe.boundaries)[probe.layers[owners]] <= radius)
    rows = np.flatnonzero(usable)
    lengths, targets = _march(
        probe, owners[rows], starts[rows], directions[rows], radius, wanted, passable, longest
    )
    costs = lengths / (1 + _FALL_WORTH * falls[rows]) + _DISTANCE_COST * distances[rows]
    ways = Ways(owners[rows], origins[rows], directions[rows], lengths, targets, costs.round(4))
    shortest = np.full(len(longest), np.inf)
    np.minimum.at(shortest, ways.polygons[targets == OUTSIDE], lengths[targets == OUTSIDE])
    is_short = np.isfinite(longest[ways.polygons]) | (
        lengths <= _MOST_DETOUR * shortest[ways.polygons] + radius
    )
    # A slanting hole that ended in a void could leave a blind pit beside it.
    return ways[np.isfinite(lengths) & is_short & ((targets == OUTSIDE) | (falls[rows] % 1 == 0))]


def _lines(probe: Probe, polygons: Indices, radius: float) -> tuple[Indices, Vectors, Vectors, Vectors]:
    """For each polygon and way: a point of the polygon, the axis abreast of it, and the direction.

    Level and slanting ways are square to the outline. The last goes straight down from the middle.
    """
    edges = RingEdges.of(probe.voids.outlines, polygons)
    polygons, (on_wall, along) = edges.outers, _around(edges, radius / probe.grid.resolution)
    # The material is on the left of every edge.
    outward = np.pad(as_pairs(along * 1j), ((0, 0), (0, 0), (0, 1)))
    middles = probe.middles(polygons)[:, None]
    walls = np.dstack([probe.grid.to_mm(as_pairs(on_wall)), np.broadcast_to(middles[..., 2], on_wall.shape)])
    rises = _level_heights(probe, probe.layers[polygons], radius)[:, None, None] - middles[..., 2:]
    lines = [(walls, walls - rises * _DOWN, outward)]
    for fall in _FALLS.tolist():
        start, out = walls[:, ::2], outward[:, ::2]
        upward = out * np.sin(fall) - _DOWN * np.cos(fall)
        lines.append((start, start + _ASIDE * radius * upward, out * np.cos(fall) + _DOWN * np.sin(fall)))
    inset, out = (walls - 1.5 * radius * outward)[:, ::4], outward[:, ::4]
    lines += [
        (inset, inset, _DOWN),
        (middles, middles + _ASIDE * radius * out, _DOWN),
        (middles, middles, _DOWN),
    ]
    starts, origins, directions = map(
        np.hstack, zip(*(np.broadcast_arrays(*one) for one in lines), strict=True)
    )
    return polygons, starts, origins, directions


def _around(edges: RingEdges, reach: float) -> tuple[Points, Points]:
    """Evenly spaced points on each ring, and its direction there, smoothed over `reach` to either side."""
    travelled = np.append(0, np.cumsum(edges.lengths))
    starts = travelled[edges.polygon_offsets[:-1], None]
    lengths = edges.by_polygon(np.add, edges.lengths)[:, None]

    def at(distances: Vectors) -> Points:
        places = starts + distances % lengths
        edge = np.minimum(np.searchsorted(travelled, places, "right"), edges.polygon_offsets[1:, None]) - 1
        return edges.starts[edge] + edges.along[edge] / edges.lengths[edge] * (places - travelled[edge])

    # Engines begin a ring at different corners, and should still choose the same hole.
    corners = first_greatest(edges.polygons, (edges.starts * _ASKEW).real)
    distances = travelled[corners, None] - starts + lengths * np.arange(_PLACES) / _PLACES
    reaches = np.minimum(reach, lengths / _PLACES)
    return at(distances), np.exp(1j * np.angle(at(distances + reaches) - at(distances - reaches)))


def _level_heights(probe: Probe, layers: Indices, radius: float) -> Vectors:
    """As low as a level hole can lie without cutting the plate or the layer below, which it would trench."""
    z = probe.z
    below = np.where(layers > 0, z[layers - 1] + (z[layers] - z[layers - 1]) / 100, 0)
    return np.maximum(z[layers], np.maximum(below, probe.bounds[0, 2]) + radius)


def _march(
    probe: Probe,
    owners: Indices,
    starts: Vectors,
    directions: Vectors,
    radius: float,
    wanted: Flags,
    passable: Flags,
    longest: Vectors,
) -> tuple[Vectors, Indices]:
    """How far each line goes before it leaves the material, and into what. Infinite if that is no exit."""
    lengths, targets = np.full(len(owners), np.inf), np.full(len(owners), OUTSIDE)
    going, travelled, step = np.arange(len(owners)), 0.0, min(radius / 4, _FIRST_STEP_MM)
    # A level hole's axis is a radius above its start, where a leaning wall is nearer or further.
    limits = longest[owners] + radius
    while len(going):
        steps = travelled + step * np.arange(1, _STEPS_PER_PASS + 1)
        found = probe.at(starts[going, None] + directions[going, None] * steps[:, None])
        is_wanted, is_limited = is_one_of(found, wanted), np.isfinite(limits[going, None])
        stops = (found != MATERIAL) & (found != owners[going, None]) & ~(is_wanted & is_limited)
        stops &= ~is_one_of(found, passable)
        first, ends = (np.arange(len(going)), stops.argmax(axis=1)), stops.any(axis=1)
        is_exit = ends & ((found == OUTSIDE) | is_wanted)[first] & (steps[first[1]] <= limits[going])
        lengths[going[is_exit]], targets[going[is_exit]] = steps[first[1][is_exit]], found[first][is_exit]
        going, travelled, step = going[~ends & (steps[-1] < limits[going])], steps[-1], 2 * step
    return lengths, targets
