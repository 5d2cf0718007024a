"""Joins open chains, nearest ends first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import CrossSection
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.cpu.chains import chain_length, keys_of, path_of
from gpu_pipeline.geometry.rings import Segments

_MOST_ENDS_WITHOUT_TREE = 128
_UNJOINED = -1
# A lobe with less than this share of its loop's area is ignored.
_NEGLIGIBLE_LOBE = 1e-3


@dataclass(frozen=True, eq=False)
class JoinedChains:
    """Chains one after another. The whole runs the way that most of its length did."""

    chains: list[int]
    backwards: list[bool]
    walked: list[Segments]
    """The chains' segments, in the direction in which they are walked."""
    is_loop: bool

    @cached_property
    def path(self) -> NDArray[np.int32]:
        return np.concatenate(list(map(path_of, self.walked)))

    @cached_property
    def bridges(self) -> Segments:
        """The gaps from each chain to the next, and from the last to the first."""
        following = self.walked[1:] + self.walked[:1]
        return np.array(
            [(one[-1, 1], other[0, 0]) for one, other in zip(self.walked, following, strict=True)]
        )

    @cached_property
    def area(self) -> float:
        x, y = (self.path - self.path[0]).T.astype(float)
        return float((x[:-1] * y[1:] - x[1:] * y[:-1]).sum()) / 2

    def runs_against(self, outward: int) -> bool:
        """Whether the loop, or just one lobe of a figure of eight, runs the way that a cavity does."""
        if self.area * outward <= 0:
            return True
        loop = (self.path - self.path[0]).astype(float)[::-outward]
        return CrossSection([loop]).area() > _NEGLIGIBLE_LOBE * abs(self.area)

    @property
    def is_flat(self) -> bool:
        """A flat sheet that closes on itself encloses nothing but rounding."""
        offsets = (self.path - self.path[0]).astype(float)
        reach = offsets[np.abs(offsets).sum(axis=1).argmax()]
        return bool(np.abs(offsets @ [reach[1], -reach[0]]).max() <= 1.5 * np.hypot(*reach))

    @property
    def is_only_cracked(self) -> bool:
        """Whether the gaps are small beside the loop's width and length.

        Area over length is half a circle's radius, and half the distance between two parallel walls.
        """
        gaps = np.hypot(*(self.bridges[:, 1] - self.bridges[:, 0]).T)
        length = sum(map(chain_length, self.walked))
        return bool(gaps.max() <= abs(self.area) / (length + gaps.sum()) and 2 * gaps.sum() <= length)


def join_chains(chains: list[Segments], max_gap: float, barred: NDArray[np.int32]) -> Iterator[JoinedChains]:
    """Chain c has the ends 2c, where it starts, and 2c + 1. No bridge ends at a `barred` point."""
    ends = np.array([point for chain in chains for point in (chain[0, 0], chain[-1, 1])])
    partners = _pair_ends(ends, np.isin(keys_of(ends), keys_of(barred)), max_gap)
    for entries in _walks(partners):
        is_loop = partners[entries[0]] != _UNJOINED
        if sum(chain_length(chains[end // 2]) * (-1 if end & 1 else 1) for end in entries) < 0:
            entries = [end ^ 1 for end in reversed(entries)]
        walked = [chains[end // 2][::-1, ::-1] if end & 1 else chains[end // 2] for end in entries]
        yield JoinedChains([end // 2 for end in entries], [bool(end & 1) for end in entries], walked, is_loop)


def _pair_ends(ends: NDArray[np.int32], is_barred: NDArray[np.bool_], max_gap: float) -> list[int]:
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
        order = order[(gaps <= np.where(is_barred[first] | is_barred[second], 0, radius))[order]]
        for a, b in zip(first[order].tolist(), second[order].tolist(), strict=True):
            if partners[a] == partners[b] == _UNJOINED:
                partners[a], partners[b] = b, a
        if radius == max_gap:
            break
        free = np.flatnonzero((np.array(partners) == _UNJOINED) & ~is_barred)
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
