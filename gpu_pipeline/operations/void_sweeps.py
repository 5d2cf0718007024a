"""Sweeps upward through the polygons of void, joining them as the print grows.

Polygons are numbered so that they rise with the layers. A link is a polygon and one in the layer above, and
either may be `OUTSIDE`.
"""

import numpy as np

from gpu_pipeline.arrays.ragged import Flags, Floats, Indices, run_offsets
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.surface.grouping import components

OUTSIDE = -1
"""The open air. As an index it is the last item, so arrays about polygons can have one more row for it."""

NEVER = np.iinfo(np.int64).max

_LINKS_PER_CHECKPOINT = 4096


def venting_layers(layers: Indices, links: Indices, cancel: CancelToken) -> Indices:
    """For each polygon, the layer whose printing first joins it to the outside, or `NEVER`."""
    count = len(layers)
    # Each shaft is one node of the sweep.
    continues, shafts = _shafts(count, links, cancel)
    lower, upper = links[:, ~continues]
    times = np.where(upper == OUTSIDE, layers[lower] + 1, layers[upper])
    events = np.stack([times, shafts[lower], shafts[upper]], axis=1)[np.argsort(times, kind="stable")]

    vented, groups = np.full(count + 1, NEVER), _UnionFind()
    for number, (layer, one, other) in enumerate(events.tolist()):
        if number % _LINKS_PER_CHECKPOINT == 0:
            cancel.raise_if_cancelled()
        one, other = sorted((groups.root(one), groups.root(other)))
        if one != other:
            if one == OUTSIDE:
                vented[groups.members(other)] = layer
            groups.join(one, other)
    return vented[shafts[:-1]]


def small_basins(
    layers: Indices,
    volumes: Floats,
    links: Indices,
    least: Floats,
    cancel: CancelToken,
) -> Flags:
    """The polygons of every basin that holds less than its `least` where it runs into a larger one.

    A basin begins at each polygon with nothing below it. The links are those among sealed polygons.
    """
    is_small, groups = np.zeros(len(layers), bool), _UnionFind()
    held: dict[int, float] = {}
    links = _abridged(volumes, links, least, cancel)
    links = links[:, np.argsort(links[1], kind="stable")]
    polygons = np.flatnonzero(np.bincount(links.ravel(), minlength=len(layers)))
    levels = np.unique(layers[polygons])
    parts = (np.searchsorted(layers[one], levels[1:]) for one in (polygons, links[1]))
    for level, own, arriving in zip(
        levels.tolist(), np.split(polygons, next(parts)), np.split(links.T, next(parts)), strict=False
    ):
        cancel.raise_if_cancelled()
        for lower, upper in arriving.tolist():
            one, other = groups.root(lower), groups.root(upper)
            if one == other:
                continue
            amounts = held.pop(one, 0.0), held.pop(other, 0.0)
            if 0 < min(amounts) < least[lower]:
                members = np.array(groups.members(one if amounts[0] < amounts[1] else other))
                is_small[members[layers[members] < level]] = True
            held[groups.join(one, other)] = sum(amounts)
        for polygon, volume in zip(own.tolist(), volumes[own].tolist(), strict=True):
            root = groups.root(polygon)
            held[root] = held.get(root, 0.0) + volume
    return is_small


def _shafts(count: int, links: Indices, cancel: CancelToken) -> tuple[Flags, Indices]:
    """The links that only continue a shaft, which neither forks nor opens, and each polygon's shaft."""
    is_only = [np.bincount(end % (count + 1))[end % (count + 1)] == 1 for end in links]
    continues = is_only[0] & is_only[1] & (links != OUTSIDE).all(axis=0)
    return continues, np.append(components(count, links[0, continues], links[1, continues], cancel), OUTSIDE)


def _abridged(volumes: Floats, links: Indices, least: Floats, cancel: CancelToken) -> Indices:
    """Links each shaft straight to its top once it holds its `least`, since more makes no difference."""
    continues, shafts = _shafts(len(volumes), links, cancel)
    inner = links[:, continues]
    lower, upper = inner[:, np.lexsort((inner[0], shafts[inner[0]]))]
    offsets, held = run_offsets(shafts[lower]), np.append(0, volumes[lower].cumsum())
    firsts, lasts = (np.repeat(ends, np.diff(offsets)) for ends in (offsets[:-1], offsets[1:] - 1))
    was_full, is_full = (own - held[firsts] > least[lower] for own in (held[:-1], held[1:]))
    return np.hstack(
        [links[:, ~continues], np.stack([lower, np.where(is_full, upper[lasts], upper)])[:, ~was_full]]
    )


class _UnionFind:
    """A union-find that can list a group. `OUTSIDE` stays a root, and its group is not listed."""

    def __init__(self) -> None:
        self._roots: dict[int, int] = {}
        self._members: dict[int, list[int]] = {}

    def root(self, node: int) -> int:
        return self._roots.get(node, node)

    def members(self, root: int) -> list[int]:
        return self._members.setdefault(root, [root])

    def join(self, kept: int, other: int) -> int:
        """Takes two roots, of which only the first may be `OUTSIDE`. Returns the joined group's root."""
        if kept != OUTSIDE and len(self.members(kept)) < len(self.members(other)):
            kept, other = other, kept
        moved = self._members.pop(other, [other])
        self._roots.update(dict.fromkeys(moved, kept))
        if kept != OUTSIDE:
            self.members(kept).extend(moved)
        return kept
