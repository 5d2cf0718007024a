"""Cylinders, and their sections in the layers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import offsets_of, ranges
from gpu_pipeline.geometry.box_tree import Checkpoint
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.offsetting import ARC_TOLERANCE_MM
from gpu_pipeline.geometry.rings import Rings

Vectors = NDArray[np.float64]

_MOST_SIDES = 256


class Cylinder(NamedTuple):
    """In millimetres, in the coordinates of the layers."""

    outer_end: Vectors
    inner_end: Vectors
    radius: float

    @property
    def box(self) -> Vectors:
        """(2, 3): a box that holds the whole cylinder."""
        ends = np.array([self.outer_end, self.inner_end])
        return np.array([ends.min(axis=0) - self.radius, ends.max(axis=0) + self.radius])

    @property
    def prism(self) -> Vectors:
        """(2, sides, 3): the corners at the outer and the inner end of the prism that stands for it."""
        axis = self.inner_end - self.outer_end
        rim = rims(axis[None] / np.linalg.norm(axis), _sides_for(self.radius))[0]
        outer = self.outer_end + self.radius * rim
        return np.array([outer, outer + axis])


def rims(directions: Vectors, count: int) -> Vectors:
    """(n, count, 3): evenly spaced unit vectors square to each unit direction. The first is level."""
    level = np.cross(directions, [0.0, 0.0, 1.0])
    level[np.abs(level).max(axis=1) < 1e-9] = 1, 0, 0
    level /= np.linalg.norm(level, axis=1, keepdims=True)
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None]
    return level[:, None] * np.cos(angles) + np.cross(directions, level)[:, None] * np.sin(angles)


def distances_to_axes(points: Vectors, axes: Vectors) -> Vectors:
    """(points, axes): to the nearest point between the two ends of each axis."""
    away, along = points[:, None] - axes[:, 0], axes[:, 1] - axes[:, 0]
    shares = ((away * along).sum(axis=2) / (along * along).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(away - shares[..., None] * along, axis=2)


def edges_within(cylinder: Cylinder, ends: Vectors) -> tuple[Vectors, NDArray[np.int64]]:
    """Of (n, 2, 3) edges, the parts that lie in the cylinder, and which edges those are.

    An edge's point at t is within the radius where |p + t d|² ≤ r², for the parts p and d of its start and
    its direction that lie across the axis. That is between the roots of a quadratic.
    """
    axis = cylinder.outer_end - cylinder.inner_end
    length = np.linalg.norm(axis)
    start, along = ends[:, 0] - cylinder.inner_end, ends[:, 1] - ends[:, 0]
    depth, rise = start @ axis / length, along @ axis / length
    p, d = start - np.outer(depth, axis / length), along - np.outer(rise, axis / length)
    # The tiny terms keep an edge that runs exactly along or across the axis from dividing by zero.
    a, b, c = (d * d).sum(axis=1) + 1e-18, (p * d).sum(axis=1), (p * p).sum(axis=1) - cylinder.radius**2
    root, rise = np.sqrt((b * b - a * c).clip(0)), np.where(rise == 0, 1e-18, rise)
    caps = np.sort([-depth / rise, (length - depth) / rise], axis=0)
    first, last = (
        np.maximum((-b - root) / a, caps[0]).clip(0),
        np.minimum((-b + root) / a, caps[1]).clip(None, 1),
    )
    rows = np.flatnonzero(first < last)
    return ends[rows, :1] + np.stack([first, last], axis=1)[rows, :, None] * along[rows, None], rows


def sections(cylinders: Sequence[Cylinder], z: Vectors, grid: Grid, checkpoint: Checkpoint) -> Rings:
    """Counter-clockwise loops, which may overlap and repeat points."""
    parts = []
    for cylinder in cylinders:
        checkpoint()
        parts.append(_sections_of(cylinder, z))
    layer, size, points = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(layer, kind="stable")
    corners = points[ranges(offsets_of(size)[order], size[order])]
    return Rings(
        grid.from_mm(corners).astype(np.int32),
        offsets_of(size[order]),
        np.searchsorted(layer[order], np.arange(len(z) + 1)),
    )


def upright_sections(middles: Vectors, spans: Vectors, radius: float, z: Vectors, grid: Grid) -> Rings:
    """`sections` for upright cylinders of one radius. `spans` has the two heights of each."""
    rim = radius * rims(np.array([[0.0, 0.0, 1.0]]), _sides_for(radius))[0, :, :2]
    loops = grid.from_mm(middles[:, None] + rim).astype(np.int32)
    firsts, stops = np.searchsorted(z, spans.T)
    layers = ranges(firsts, stops - firsts)
    order = np.argsort(layers, kind="stable")
    return Rings(
        loops.take(np.repeat(np.arange(len(loops)), stops - firsts)[order], axis=0).reshape(-1, 2),
        len(rim) * np.arange(len(layers) + 1),
        np.searchsorted(layers[order], np.arange(len(z) + 1)),
    )


def _sides_for(radius: float) -> int:
    """A multiple of four puts a corner at the very bottom of a level cylinder."""
    return min(4 * math.ceil(math.pi / 4 * math.sqrt(radius / (2 * ARC_TOLERANCE_MM)) + 1), _MOST_SIDES)


def _sections_of(cylinder: Cylinder, z: Vectors) -> tuple[NDArray[np.int64], NDArray[np.int64], Vectors]:
    """The layers that it meets, the number of corners in each, and those corners.

    It is cut as a prism. That is convex, so the points where its edges meet a plane are just sorted by angle.
    """
    outer, inner = cylinder.prism
    starts = np.concatenate([outer, outer, inner])
    ends = np.concatenate([inner, np.roll(outer, 1, axis=0), np.roll(inner, 1, axis=0)])
    # As in the cut of a mesh, an edge has its lower end but not its upper one.
    firsts, stops = np.searchsorted(z, np.sort([starts[:, 2], ends[:, 2]], axis=0))
    layer, edge = ranges(firsts, stops - firsts), np.repeat(np.arange(len(starts)), stops - firsts)
    along = (ends - starts)[edge]
    points = (starts[edge] + along * ((z[layer] - starts[edge, 2]) / along[:, 2])[:, None])[:, :2]
    layers, number, sizes = np.unique(layer, return_inverse=True, return_counts=True)
    x, y = (values - (np.bincount(number, values) / sizes)[number] for values in points.T)
    return layers, sizes, points[np.lexsort((np.arctan2(y, x), layer))]
