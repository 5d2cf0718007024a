"""Joins open chains, nearest ends first."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.cpu.chains import chain_length
from gpu_pipeline.geometry.segments import Segments

_MOST_ENDS_WITHOUT_TREE = 128
_UNJOINED = -1


@dataclass
class Joining:
    """Chain c has the ends 2c, where it starts, and 2c + 1."""

    loops: list[Segments] = field(default_factory=list)
    polylines: list[NDArray[np.int32]] = field(default_factory=list)
    bridges: list[NDArray[np.int32]] = field(default_factory=list)
    open_ends: list[int] = field(default_factory=list)


def join_chains(chains: list[Segments], max_gap: float) -> Joining:
    ends = np.array([point for chain in chains for point in (chain[0, 0], chain[-1, 1])])
    partners = _pair_ends(ends, max_gap)
    # Chains that merely run on through a junction have no gap between them.
    runs_on = [
        partner != _UNJOINED and (partner ^ end) & 1 and (ends[end] == ends[partner]).all()
        for end, partner in enumerate(partners)
    ]
    joining = Joining(open_ends=[end for end in range(len(ends)) if not runs_on[end]])
    for entries in _walks(partners):
        turned = [chains[end // 2][::-1, ::-1] if end & 1 else chains[end // 2] for end in entries]
        path = _path_through(turned)
        if partners[entries[0]] == _UNJOINED or _is_flat(path):
            joining.polylines.append(path)
            entries = entries[1:]
        else:
            loop = np.stack([path, np.roll(path, -1, axis=0)], axis=1)
            # The loop runs the way that most of its length did.
            votes = [
                chain_length(chain) * (-1 if end & 1 else 1)
                for chain, end in zip(turned, entries, strict=True)
            ]
            joining.loops.append(loop if sum(votes) >= 0 else loop[::-1, ::-1])
        joining.bridges += [ends[[partners[end], end]] for end in entries if not runs_on[end]]
    return joining


def _pair_ends(ends: NDArray[np.int32], max_gap: float) -> list[int]:
    partners = [_UNJOINED] * len(ends)
    free = np.arange(len(ends))
    # The search widens in steps. Ends left free by one step are far apart, so the next finds few pairs.
    radius = 0.0
    while len(free) > 1:
        radius = max_gap if len(free) <= _MOST_ENDS_WITHOUT_TREE else min(radius, max_gap)
        first, second = free[_candidate_pairs(ends[free], radius)]
        gaps = np.hypot(*(ends[first] - ends[second]).T)
        reverses = (first ^ second) & 1 == 0
        order = np.lexsort((second, first, reverses, gaps))
        order = order[gaps[order] <= radius]
        for a, b in zip(first[order].tolist(), second[order].tolist(), strict=True):
            if partners[a] == partners[b] == _UNJOINED:
                partners[a], partners[b] = b, a
        if radius == max_gap:
            break
        free = np.flatnonzero(np.array(partners) == _UNJOINED)
        radius = max(2.0, 4 * radius)
    return partners


def _candidate_pairs(points: NDArray[np.int32], radius: float) -> Indices:
    if len(points) <= _MOST_ENDS_WITHOUT_TREE:
        return np.array(np.triu_indices(len(points), 1))
    from scipy.spatial import KDTree  # Slow to import, and few meshes need it.

    return KDTree(points).query_pairs(radius + 1, output_type="ndarray").T


def _walks(partners: list[int]) -> Iterator[list[int]]:
    """For each joined line or loop, the ends by which it enters its chains."""
    visited = [False] * (len(partners) // 2)
    loose = [end for end, partner in enumerate(partners) if partner == _UNJOINED]
    for end in [*sorted(loose, key=lambda end: end & 1), *range(0, len(partners), 2)]:
        entries = []
        while end != _UNJOINED and not visited[end // 2]:
            visited[end // 2] = True
            entries.append(end)
            end = partners[end ^ 1]
        if entries:
            yield entries


def _path_through(chains: list[Segments]) -> NDArray[np.int32]:
    return np.concatenate([part for chain in chains for part in (chain[:, 0], chain[-1:, 1])])


def _is_flat(path: NDArray[np.int32]) -> bool:
    """A flat sheet that would close on itself encloses nothing but rounding, and is better shown as open."""
    offsets = (path - path[0]).astype(float)
    reach = offsets[np.abs(offsets).sum(axis=1).argmax()]
    return bool(np.abs(offsets @ [reach[1], -reach[0]]).max() <= 1.5 * np.hypot(*reach))
