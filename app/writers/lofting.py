"""A closed surface whose section at each layer's cut is that layer's outline.

Seen from above, the surface between a layer A and the next, B, covers just what only one of them has: it
faces up over A − B, and down under B − A. So those regions are triangulated in the plane, and each corner is
lifted to its own layer. A point where the outlines cross goes to the boundary between the layers, and an
upright fan joins it to both. No outlines need to be matched, so branches and holes are no special case, and
the surface cannot pass through itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import manifold3d
import numpy as np
import shapely
from numpy.typing import NDArray

from app.writers.mesh_booleans import box_between, evaluated, united
from gpu_pipeline import CancelToken, Progress, toolkit

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

# Every other layer is moved by this, so that no corner lies on an edge of the next.
_SHIFT_MM = 1e-6 * np.array([np.cos(1), np.sin(1)])
# A gentler slope is taken for a level face, and is laid on the boundary between its layers.
_LEAST_SLOPE = 1 / 8
# In layers: a level triangle that is narrower only cuts a corner of a slope.
_WIDEST_EAR = 2
# In layers: how far such a triangle keeps from the cut, on which slicers would disagree about it.
_CLEARANCE = 0.1
_SIMPLIFIED_MM, _EXACT_MM = 0.03, 0.002
# Bounds the memory, and the wait for a cancel.
_POINTS_PER_SLAB = 25_000
_SPARE_LAYERS = 2
# Slabs overlap by this.
_WELD_MM = 0.001


@dataclass(eq=False)
class _Outline:
    """Point i has two vertices: number `2 * (first + i)` at or below the cut, and the next at or above it."""

    shape: shapely.Geometry
    z: float
    first: int

    def __post_init__(self) -> None:
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(self.shape)))
        points, owners = shapely.get_coordinates(rings, return_index=True)
        is_open = np.diff(owners, append=-1) == 0
        self.points: Floats = points[is_open]
        self.following = toolkit.cyclic_next(toolkit.offsets_of(np.bincount(owners[is_open])))
        self.heights = np.full((len(self.points), 2), self.z)
        self.vertices = 2 * (self.first + np.arange(len(self.points)))[:, None] + (0, 1)

    @cached_property
    def edges(self) -> Floats:
        return np.stack([self.points, self.points[self.following]], axis=1)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.linestrings(self.edges))


def lofted_solid(
    shapes: Sequence[shapely.Geometry],
    z: Floats,
    boundaries: Floats,
    advance: Progress,
    cancel: CancelToken,
    *,
    is_exact: bool = False,
) -> manifold3d.Manifold:
    """Each layer's shape must be valid. Unless `is_exact`, the solid is simplified by hundredths of a mm."""
    totals = toolkit.offsets_of(shapely.get_num_coordinates(shapes))
    runs, slabs = toolkit.split_by_weight(totals, _POINTS_PER_SLAB, len(shapes)), {}

    def take(run: range, arrays: tuple[Floats, Indices]) -> None:
        slab = manifold3d.Manifold(manifold3d.Mesh64(arrays[0], arrays[1].astype(np.uint64)))
        if runs[1:] and not slab.is_empty():
            low, high = boundaries[run.start] - _WELD_MM * bool(run.start), boundaries[run.stop]
            slab = evaluated(slab ^ box_between(slab, low, high), cancel)
        slabs[run] = slab
        advance(len(slabs) / len(runs))

    with toolkit.Tasks(toolkit.SIMPLIFIERS, len(runs), int(totals[-1]), cancel.raise_if_cancelled) as tasks:
        for run in runs:
            # Each slab is cut from a taller one, so that its surface runs on into the next's.
            first, stop = max(run.start - _SPARE_LAYERS, 0), min(run.stop + _SPARE_LAYERS, len(shapes))
            surface = _surface(shapes[first:stop], z[first:stop], boundaries[first : stop + 1], cancel)
            arguments = *surface, _EXACT_MM if is_exact else _SIMPLIFIED_MM
            tasks.add(arguments, int(totals[stop] - totals[first]), partial(take, run))
        tasks.finish()
    return united(slabs[run] for run in runs)


def _surface(
    shapes: Sequence[shapely.Geometry], z: Floats, boundaries: Floats, cancel: CancelToken
) -> tuple[Floats, Indices]:
    """Vertices and faces."""
    empty = shapely.MultiPolygon()
    padded, heights = [empty, *shapes, empty], np.r_[boundaries[0] - 1, z, boundaries[-1] + 1]
    differs = [not shapely.equals_exact(*pair, normalize=True) for pair in pairwise(padded)]
    # Within a run of equal layers, the walls need no vertices.
    kept = np.flatnonzero(np.r_[True, differs] | np.r_[differs, True]).tolist()
    count = int(shapely.get_num_coordinates(padded)[kept].sum())
    vertices, crossings, faces = np.zeros((count, 2, 3)), [], []
    lower, next_crossing = _Outline(empty, heights[0], 0), 2 * count
    for number, (below, at) in enumerate(pairwise(kept)):
        shape = shapely.transform(padded[at], _SHIFT_MM.__add__) if number % 2 else padded[at]
        upper = _Outline(shape, heights[at], lower.first + len(lower.points))
        points, triangles = _between(lower, upper, boundaries[below], next_crossing)
        own = vertices[lower.first : upper.first]
        own[..., :2], own[..., 2] = lower.points[:, None], lower.heights
        (a, d), (b, c) = lower.vertices.T, lower.vertices[lower.following].T
        faces += [triangles, np.c_[a, b, c], np.c_[a, c, d]]
        crossings.append(points)
        lower, next_crossing = upper, next_crossing + len(points)
        cancel.raise_if_cancelled()
    merged = np.arange(next_crossing)
    merged[1 : 2 * count : 2] -= vertices[:, 0, 2] == vertices[:, 1, 2]
    joined = merged[np.concatenate(faces)]
    is_proper = (joined != np.roll(joined, 1, axis=1)).all(axis=1)
    return np.concatenate([vertices.reshape(-1, 3), *crossings]), joined[is_proper]


def _between(lower: _Outline, upper: _Outline, boundary: float, first: int) -> tuple[Floats, Indices]:
    """The crossings, which are the vertices from `first` on, and the faces. It sets the outlines' heights.

    The nodes are the lower points, the crossings, the upper points, and the crossings again.
    """
    if not len(lower.points) + len(upper.points):
        return np.empty((0, 3)), np.empty((0, 3), np.int64)
    (ours, theirs), (along_ours, along_theirs), enters = _crossings(lower, upper)
    starts, ends = lower.edges[ours].transpose(1, 0, 2)
    crossings, numbers = starts + (ends - starts) * along_ours[:, None], first + np.arange(len(ours))
    counts = len(lower.points), len(ours), len(upper.points), len(ours)
    _, first_crossing, first_upper, last_crossings, _ = toolkit.offsets_of(np.array(counts)).tolist()

    # The surface runs along the lower outline, and against the upper one. At a crossing it changes over.
    forward, lower_fans = _chain(lower, ours, along_ours)
    backward, upper_fans = _chain(upper, theirs, along_theirs)
    following = np.r_[forward, np.argsort(backward) + first_upper]
    pairs = np.arange(len(ours)) + np.array([[first_crossing], [last_crossings]])
    following[pairs] = following[pairs[::-1]]

    points = np.concatenate([lower.points, crossings, upper.points, crossings])
    faces_up = np.r_[~_holds(upper, lower.points), enters, _holds(lower, upper.points), ~enters]
    triangles = _triangulated(points, _cycles(following), faces_up)
    heights = np.repeat([lower.z, boundary, upper.z, boundary], counts)
    heights += (boundary - heights) * _lifts(points, heights, triangles, upper.z - lower.z)
    lower.heights[:, 1], upper.heights[:, 0] = heights[:first_crossing], heights[first_upper:last_crossings]
    vertices = np.r_[lower.vertices[:, 1], numbers, upper.vertices[:, 0], numbers]
    faces = np.concatenate([triangles, lower_fans, upper_fans[:, ::-1] + first_upper])
    return np.c_[crossings, np.full(len(ours), boundary)], vertices[faces]


def _crossings(lower: _Outline, upper: _Outline) -> tuple[Indices, Floats, NDArray[np.bool_]]:
    """(2, n): the edges that cross, and how far along each. Also whether the lower enters the upper shape."""
    pairs = upper.tree.query(lower.tree.geometries)
    ours, theirs = lower.edges[pairs[0]], upper.edges[pairs[1]]
    sides = np.array([_lefts(theirs, ours), _lefts(ours, theirs)])
    cross = ((sides[..., 0] > 0) != (sides[..., 1] > 0)).all(axis=0)
    start, end = sides[:, cross, 0], sides[:, cross, 1]
    return pairs[:, cross], start / (start - end), end[0] > 0


def _lefts(edges: Floats, points: Floats) -> Floats:
    """(n, 2): positive where a point lies to the left of its edge."""
    along, away = edges[:, 1:] - edges[:, :1], points - edges[:, :1]
    return along[..., 0] * away[..., 1] - along[..., 1] * away[..., 0]


def _holds(outline: _Outline, points: Floats) -> NDArray[np.bool_]:
    shapely.prepare(outline.shape)
    return np.asarray(shapely.contains_xy(outline.shape, points), bool)


def _chain(outline: _Outline, edges: Indices, shares: Floats) -> tuple[Indices, Indices]:
    """For the points and then the crossings, the next along the outline. Also the fan over each edge."""
    count = len(outline.points)
    owners = np.r_[np.arange(count), edges]
    order = np.lexsort((np.r_[np.full(count, -1.0), shares], owners))
    following = np.empty(len(order), np.int64)
    is_last = np.diff(owners[order], append=-1) != 0
    following[order] = np.where(is_last, outline.following[owners[order]], np.roll(order, -1))
    return following, np.c_[edges, following[count:], np.arange(count, len(order))]


def _cycles(following: Indices) -> list[list[int]]:
    left, cycles = following.tolist(), []
    for node in range(len(left)):
        cycle = []
        while left[node] >= 0:
            cycle.append(node)
            left[node], node = -1, left[node]
        if cycle:
            cycles.append(cycle)
    return cycles


def _triangulated(points: Floats, loops: list[list[int]], faces_up: NDArray[np.bool_]) -> Indices:
    """The loops around what faces down run clockwise, and so are mirrored."""
    found = [np.empty((0, 3), np.int64)]
    for side, seen in ((True, points), (False, points * (1, -1))):
        if own := [np.array(loop) for loop in loops if faces_up[loop[0]] == side]:
            found.append(
                np.concatenate(own)[manifold3d.triangulate([seen[one] for one in own], 1e-10, False)]
            )
    return np.concatenate(found)


def _lifts(points: Floats, heights: Floats, triangles: Indices, thickness: float) -> Floats:
    """For each node, the share of the way from its cut to the boundary by which it is moved."""
    corners = np.c_[points, heights][triangles]
    sides = corners - np.roll(corners, 1, axis=1)
    normals = np.cross(sides[:, 0], sides[:, 1])
    tilts, areas = np.hypot(normals[:, 0], normals[:, 1]), np.abs(normals[:, 2])
    is_low = tilts <= _LEAST_SLOPE * areas
    low, lifts = triangles[is_low], np.zeros(len(points))
    if not len(low):
        return lifts
    is_wide = (tilts > 0) | (areas > _WIDEST_EAR * thickness * np.linalg.norm(sides, axis=2).max(axis=1))
    patches = toolkit.components(len(points), low[:, :2].ravel(), low[:, 1:].ravel(), CancelToken())
    is_level = np.isin(patches, patches[triangles[is_low & is_wide, 0]])
    is_level |= ~np.isin(patches, patches[triangles[~is_low]])
    lifts[low] = np.where(is_level[low], 1, 2 * _CLEARANCE)
    return lifts
