"""Finds rims that border one and the same hole: the two lips of a crack, or a rim and one inside it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gpu_pipeline.arrays.ragged import cyclic_next, offsets_of, owners_of, ranges, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, chunks, map_threads
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import Array
from gpu_pipeline.surface.measures import crossed, face_areas, sums_by
from gpu_pipeline.surface.rims import Rims, unit
from gpu_pipeline.surface.topology import Topology

# A crack is narrower than this share of the width of what its lip goes round.
_CRACK_PER_WIDTH = 1 / 20
_SAMPLES_PER_RIM = 16
_NEIGHBOURS = 12
_ROWS_PER_QUERY, _ROWS_PER_THREAD = 1 << 13, 1 << 10
_TURNS_AT_ONCE = 1 << 17
# How far a rim may leave its plane, as a share of its radius.
_FLAT, _NEARLY_FLAT = 1e-3, 0.25
# Cosines: below the first, directions are opposite; below the second, a face stands steeply on a rim.
_OPPOSITE, _STEEP = -0.7, 0.7


def across_cracks(rims: Rims, topology: Topology, cancel: CancelToken) -> Array:
    """(2, n): pairs of rims, the first of which has others running back close beside most of it."""
    from scipy.spatial import KDTree  # Slow to import, and few meshes need it.

    middles, rim_of = rims.points + rims.steps / 2, rims.rim_of_side
    strides = -(-rims.sizes // _SAMPLES_PER_RIM)
    samples = np.flatnonzero((np.arange(len(rim_of)) - rims.offsets[rim_of]) % strides[rim_of] == 0)
    widest = _CRACK_PER_WIDTH * 2 * rims.fan_areas / rims.lengths
    tree, beside = KDTree(middles), np.full(len(samples), -1)
    is_behind = np.zeros(len(samples), bool)
    for block in chunks(len(samples), _ROWS_PER_QUERY):
        cancel.raise_if_cancelled()
        own = samples[block, None]
        query = partial(tree.query, k=min(_NEIGHBOURS, len(middles)))
        answers = map_threads(query, (middles[own[rows, 0]] for rows in chunks(len(own), _ROWS_PER_THREAD)))
        distances, near = map(np.concatenate, zip(*answers, strict=True))
        # Where a distance overflows, the tree finds no neighbour, and names one past the last.
        near = near.clip(max=len(middles) - 1)
        # Most samples have no other rim in reach.
        is_far = (rim_of[near] == rim_of[own]) | (distances > widest[rim_of[own]] + rims.side_lengths[near])
        rows = np.flatnonzero(~is_far.all(axis=1))
        own, near, rows = own[rows], near[rows], block.start + rows
        away, steps = middles[own] - rims.points[near], rims.steps[near]
        along = ((away * steps).sum(axis=2) / rims.side_lengths[near] ** 2).clip(0, 1)
        gaps = np.linalg.norm(away - along[..., None] * steps, axis=2)
        runs_back = (unit(steps) * unit(rims.steps[own])).sum(axis=2) < _OPPOSITE
        gaps[(rim_of[near] == rim_of[own]) | ~runs_back] = np.inf
        nearest = near[np.arange(len(near)), gaps.argmin(axis=1)]
        beside[rows] = np.where(gaps.min(axis=1) <= widest[rim_of[own[:, 0]]], rim_of[nearest], -1)
        across = unit(along[..., None] * steps - away)[np.arange(len(near)), gaps.argmin(axis=1)]
        is_behind[rows] = (across * rims.onwards[own[:, 0]]).sum(axis=1) < _OPPOSITE
    sampled, found = rim_of[samples], beside >= 0
    if (found & is_behind).any():
        # The edge of a thin coin is a narrow band too, but of faces: it is all that lies between its rims.
        bodies, count = topology.edges.bodies()
        areas = sums_by(bodies, face_areas(topology.vertices, topology.edges.faces), count)
        body = bodies[rims.sides[rims.offsets[:-1]] // 3]
        found &= ~(is_behind & (body[sampled] == body[beside]) & (areas[body] < rims.fan_areas)[sampled])
    is_lip = np.bincount(sampled, np.where(found, 1, -1), len(rims)) > 0
    return np.stack([sampled, beside])[:, found & is_lip[sampled]]


def one_inside_another(rims: Rims, cancel: CancelToken) -> Array:
    """(2, n): pairs of rims, the second of which goes round what a patch of the first must leave free.

    It lies in the plane of the first, or is the mouth of a bore not far from there.
    """
    areas = np.linalg.norm(rims.area_vectors, axis=1)
    # The walls of a bore stand steeply on its mouth, and face its middle.
    leaning = np.abs((rims.face_normals * rims.normals[rims.rim_of_side]).sum(axis=1))
    inward = (rims.face_normals * np.cross(rims.steps, rims.normals[rims.rim_of_side])).sum(axis=1) > 0
    is_bore = rims.mostly(inward & (leaning < _STEEP), 0.9)
    slabs = np.minimum(rims.warps, _NEARLY_FLAT * rims.radii) + _FLAT * rims.radii
    pairs = [np.empty((2, 0), np.int64)]
    for outer, inner in _facing_neighbours(rims):
        cancel.raise_if_cancelled()
        depths = np.abs(((rims.centres[inner] - rims.centres[outer]) * rims.normals[outer]).sum(axis=1))
        likely = (
            ((rims.normals[outer] * rims.normals[inner]).sum(axis=1) < _OPPOSITE)
            & (areas[inner] < areas[outer])
            & np.where(
                is_bore[inner], depths <= rims.radii[outer], depths + rims.warps[inner] <= 2 * slabs[outer]
            )
        )
        candidates = np.stack([outer, inner])[:, likely]
        work = offsets_of(_SAMPLES_PER_RIM * rims.sizes[candidates[0]])
        for run in split_by_weight(work, _TURNS_AT_ONCE, len(work)):
            cancel.raise_if_cancelled()
            some = candidates[:, run.start : run.stop]
            pairs.append(some[:, _goes_round(rims, *some)])
    return np.hstack(pairs)


def _facing_neighbours(rims: Rims) -> Iterator[tuple[Array, Array]]:
    """For each rim, a few of each greater size that are near it and face the other way."""
    from scipy.spatial import KDTree

    sizes = 2 ** np.ceil(np.log2(rims.radii))
    queries = []
    for size in np.unique(sizes):
        outers, inners = np.flatnonzero(sizes == size), np.flatnonzero(sizes <= size)
        tree = KDTree(np.c_[rims.centres[outers] / size, rims.normals[outers]])
        for rows in chunks(len(inners), _ROWS_PER_QUERY):
            own = inners[rows]
            queries.append((tree, np.c_[rims.centres[own] / size, -rims.normals[own]], outers, own))
    for some in chunks(len(queries), WORKERS):
        answers = map_threads(
            lambda one: one[0].query(one[1], _NEIGHBOURS, distance_upper_bound=1.7)[1], queries[some]
        )
        for (_, _, outers, own), near in zip(queries[some], answers, strict=True):
            row, column = np.nonzero(near < len(outers))
            yield outers[near[row, column]], own[row]


def plane_axes(normals: Array) -> Array:
    """(..., 3, 2): two directions from which, in this order, each normal is seen to point at the viewer."""
    first = unit(crossed(normals.T, np.eye(3)[np.abs(normals).argmin(axis=-1)].T).T)
    return np.stack([first, crossed(normals.T, first.T).T], axis=-1)


def _goes_round(rims: Rims, outers: Array, inners: Array) -> Array:
    """Whether each outer rim encloses its inner one. Sides' middles are tested, as corners may be shared."""
    strides = -(-rims.sizes[inners] // _SAMPLES_PER_RIM)
    sample_offsets = offsets_of(-(-rims.sizes[inners] // strides))
    pair = owners_of(sample_offsets)
    sides = rims.offsets[inners[pair]] + strides[pair] * (np.arange(len(pair)) - sample_offsets[pair])
    middles = rims.points[sides] + rims.steps[sides] / 2

    # Each sample looks at every corner of its outer rim.
    sizes = rims.sizes[outers[pair]]
    corner_offsets = offsets_of(sizes)
    sample = owners_of(corner_offsets)
    arms = rims.points[ranges(rims.offsets[outers[pair]], sizes)] - middles[sample]
    x, y = np.einsum("nk,nka->an", arms, plane_axes(rims.normals[outers])[pair[sample]])
    following = cyclic_next(corner_offsets)
    next_x, next_y = x[following], y[following]
    turns = np.add.reduceat(np.arctan2(x * next_y - y * next_x, x * next_x + y * next_y), corner_offsets[:-1])
    return np.logical_and.reduceat(np.abs(turns) > np.pi, sample_offsets[:-1])
