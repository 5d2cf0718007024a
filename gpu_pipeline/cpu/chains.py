"""Follows segments from end to start: into closed loops, or to find the chains that cannot close."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, cycles_of, offsets_of
from gpu_pipeline.geometry.rings import Segments

# The weight of length beside area, in the cost of removing a segment. A solid's skin outweighs any area.
_SOLID_COST, _SHEET_COST = 10, 0.001
# An assignment is fifty times quicker than a linear program, but its table grows with the square.
_MOST_EDGES_ASSIGNED = 1000


def keys_of(points: NDArray[np.int32]) -> Indices:
    """One integer for each point."""
    return np.ascontiguousarray(points).view(np.int64).ravel()


def end_keys(segments: Segments) -> tuple[Indices, Indices]:
    """One integer for each start and each end."""
    keys = keys_of(segments).reshape(-1, 2)
    return keys[:, 0], keys[:, 1]


def has_length(segments: Segments) -> NDArray[np.bool_]:
    starts, ends = end_keys(segments)
    return starts != ends


def is_closed(segments: Segments) -> bool:
    starts, ends = end_keys(segments)
    return np.array_equal(np.sort(starts), np.sort(ends))


def any_successors(segments: Segments) -> Indices:
    """The segment after each. Where several leave one point, any pairing gives the same winding numbers."""
    starts, ends = end_keys(segments)
    successors = np.empty(len(segments), np.int64)
    successors[stable_order(ends)] = stable_order(starts)
    return successors


def loops_of(segments: Segments) -> tuple[NDArray[np.int32], Indices]:
    """The points of closed loops, and their offsets. Segments that were made from rings need no sorting."""
    starts, ends = end_keys(segments)
    offsets = np.flatnonzero(np.concatenate([[True], starts[1:] != ends[:-1], [True]]))
    if (starts[offsets[:-1]] == ends[offsets[1:] - 1]).all():
        return starts.copy().view(np.int32).reshape(-1, 2), offsets
    order, offsets = cycles_of(any_successors(segments))
    return starts[order].view(np.int32).reshape(-1, 2), offsets


def stable_order(keys: Indices) -> Indices:
    """A stable argsort. numpy's unstable one is several times quicker, and few keys are equal."""
    order = np.argsort(np.ascontiguousarray(keys))
    rising = keys[order]
    if (is_tied := rising[1:] == rising[:-1]).any():
        groups = offsets_of(~is_tied) << 32
        order = np.sort(groups | order) & 0xFFFFFFFF
    return order


def open_chains(segments: Segments, is_solid: NDArray[np.bool_], outward: int) -> list[Indices]:
    """The chains, as segment numbers, without which the rest is closed.

    The rest keeps as much as it can of the skins of solids, and then encloses as much as it can.
    `outward` is the sign of the area of material.
    """
    starts, ends = end_keys(segments)
    runs = runs_between_junctions(segments)
    tails, heads = [int(starts[run[0]]) for run in runs], [int(ends[run[-1]]) for run in runs]
    reached, left = set(heads), set(tails)
    is_open = [tail not in reached or head not in left for tail, head in zip(tails, heads, strict=True)]
    undecided = [number for number, decided in enumerate(is_open) if not decided]
    surplus = Counter(heads[number] for number in undecided)
    surplus.subtract(tails[number] for number in undecided)
    if any(surplus.values()) or not all(is_solid[runs[number]].all() for number in undecided):
        costs = _costs_of_removing(segments, is_solid, outward)
        edges = np.array([(tails[n], heads[n], round(costs[runs[n]].sum())) for n in undecided])
        for number in np.compress(_cheapest_removal(*edges.T), undecided):
            is_open[number] = True
    return [run for run, flagged in zip(runs, is_open, strict=True) if flagged]


def path_of(chain: Segments) -> NDArray[np.int32]:
    return np.concatenate([chain[:, 0], chain[-1:, 1]])


def chain_length(segments: Segments) -> float:
    return float(np.hypot(*(segments[:, 1] - segments[:, 0]).T).sum())


def _costs_of_removing(segments: Segments, is_solid: NDArray[np.bool_], outward: int) -> NDArray[np.float64]:
    """The area that each segment adds, and a little for its length. A sheet's cost may be negative.

    A segment's doubled area is at most its length times the radius, so a solid's cost is never negative.
    """
    starts, ends = (segments - segments.mean(axis=(0, 1))).transpose(1, 0, 2)
    doubled_areas = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    radius = max(np.hypot(*starts.T).max(), 1)
    weights = np.where(is_solid, _SOLID_COST, _SHEET_COST)
    return weights * np.hypot(*(ends - starts).T) + outward * doubled_areas / radius


def runs_between_junctions(segments: Segments) -> list[Indices]:
    """Chains of segment numbers. A junction is any point without just one segment in and one out."""
    if len(segments) == 0:
        return []
    starts, ends = end_keys(segments)
    by_start, by_end = np.argsort(starts), np.argsort(ends)
    sorted_starts, sorted_ends = starts[by_start], ends[by_end]
    found = np.searchsorted(sorted_starts, sorted_ends).clip(max=len(starts) - 1)
    plain = (sorted_starts[found] == sorted_ends) & _is_single(sorted_ends) & _is_single(sorted_starts)[found]
    successors = np.full(len(starts), -1)
    successors[by_end[plain]] = followers = by_start[found[plain]]
    begins_run = np.ones(len(starts), bool)
    begins_run[followers] = False
    following, runs = successors.data, []
    for index in np.flatnonzero(begins_run).tolist():
        run = [index]
        while (index := following[index]) >= 0:
            run.append(index)
        runs.append(np.array(run))
    return runs


def _is_single(sorted_keys: Indices) -> NDArray[np.bool_]:
    differs = np.concatenate([[True], sorted_keys[1:] != sorted_keys[:-1], [True]])
    return differs[1:] & differs[:-1]


def _cheapest_removal(tails: Indices, heads: Indices, costs: Indices) -> NDArray[np.bool_]:
    """The edges to remove, at least cost, so that as many of the others leave each point as arrive.

    That tells a stray wall across a ring from the ring's own sides. It is a minimum-cost flow.
    """
    from scipy import optimize, sparse  # Slow to import, and few meshes need it.

    own = np.arange(len(costs))
    # Of two copies of an edge, the first goes, whatever the solver. These fractions add up to less than one.
    prices = costs + own / len(own) ** 2
    if len(costs) <= _MOST_EDGES_ASSIGNED:
        # Each edge is assigned one that follows it, for free, or else itself, which removes it.
        table = np.where(heads[:, None] == tails, 0, np.inf)
        table[own, own] = np.minimum(table[own, own], prices)
        return (optimize.linear_sum_assignment(table)[1] == own) & ((heads != tails) | (costs < 0))
    points = np.unique(np.append(tails, heads), return_inverse=True)[1]
    arriving = sparse.csc_array((np.repeat([-1.0, 1.0], len(own)), (points, np.tile(own, 2))))
    surplus = arriving.sum(axis=1)
    return (
        optimize.milp(prices, constraints=(arriving, surplus, surplus), bounds=(0, 1), integrality=1).x > 0.5
    )
