"""Carries holding area up from the plate to the loads of each layer, and finds the cuts that fall short.

It is a flow. Each link carries at most its own area, in either direction, so nothing counts twice where a
body splits and rejoins. What a node was sent and no longer needs stays there, for any node to draw on. If a
node lacks some and can reach none, the nodes that it can reach lie behind a cut that is full: the weakest.
"""

from heapq import heappop, heappush
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from gpu_pipeline.arrays.ragged import Floats, Indices
from gpu_pipeline.geometry.box_tree import Checkpoint

PLATE = 0
"""The node that has no end of holding area. The others are numbered as they begin, from the lowest."""

# Of layers that are equal but for rounding, the lowest is named.
_WORSE = 1.001
# A starved body is searched whole in every layer. So one of more nodes becomes one, and loses its inner cuts.
_MOST_APART = 500


class Shortfall(NamedTuple):
    ratio: float
    """What the nodes need, over what the cut carries."""
    layer: int
    nodes: Indices
    """The body's nodes in that layer."""
    cut: list[int]
    """The numbers of the links that are full."""


class Links(NamedTuple):
    """In the order of their layers."""

    layers: Indices
    lowers: Indices
    uppers: Indices
    capacities: Floats


def shortfalls(
    links: Links, layer_offsets: Indices, nodes: Indices, needs: Floats, least: float, checkpoint: Checkpoint
) -> list[Shortfall]:
    """The worst of each body that needs at least `least`. Floating bodies have none.

    `nodes` and their `needs` are listed layer by layer. Needs and capacities are whole numbers.
    """
    flow = _Flow(links, nodes, needs)
    link_offsets = links.layers.searchsorted(np.arange(len(layer_offsets))).tolist()
    worst: dict[int, Shortfall] = {}
    body_of: dict[int, int] = {}
    for layer, (start, stop) in enumerate(pairwise(layer_offsets.tolist())):
        checkpoint()
        flow.add_links(link_offsets[layer], link_offsets[layer + 1])
        own, starved = flow.aliases[nodes[start:stop]], set[int]()
        np.add.at(flow.needs, own, needs[start:stop])
        for node in own[flow.needs[own] > flow.supplies[own]].tolist():
            if node not in starved:
                starved.update(flow.supply(node))
        for group, cut in flow.groups(starved):
            if cut and (need := flow.needs[group].sum()) >= least:
                bodies = sorted({body_of[node] for node in group if node in body_of} & worst.keys())
                kept = max(map(worst.pop, bodies), key=attrgetter("ratio"), default=None)
                ratio = float(need / links.capacities[cut].sum())
                if kept is None or ratio > kept.ratio * _WORSE:
                    kept = Shortfall(ratio, layer, nodes[start:stop][np.isin(own, group)], cut)
                body = bodies[0] if bodies else start + int(np.isin(own, group).argmax())
                worst[body] = kept
                body_of |= dict.fromkeys(group, body)
            if len(group) > _MOST_APART:
                flow.merge(group)
        flow.needs[flow.aliases[own]] = 0
    return [worst[body] for body in sorted(worst)]


class _Flow:
    """Link n is arc 2n upward and arc 2n + 1 downward."""

    def __init__(self, links: Links, nodes: Indices, needs: Floats) -> None:
        count = int(max(nodes.max(initial=PLATE), links.uppers.max(initial=PLATE))) + 1
        self.supplies, self.needs, self._peaks = np.zeros((3, count))
        self.supplies[PLATE] = np.inf
        np.maximum.at(self._peaks, nodes, needs)
        self.aliases = np.arange(count)
        """The node that each has been merged into."""
        self._ends = np.column_stack([links.lowers, links.uppers]).ravel()
        self._tails: list[int] = []
        self._room: list[float] = np.repeat(links.capacities, 2).tolist()
        self._arcs_to: list[list[int]] = [[] for _ in range(count)]

    def add_links(self, start: int, stop: int) -> None:
        self._tails += self.aliases[self._ends[2 * start : 2 * stop]].tolist()
        for arc in range(2 * start, 2 * stop):
            self._arcs_to[self._tails[arc ^ 1]].append(arc)

    def supply(self, node: int) -> list[int]:
        """Meets the node's need, or returns the nodes that it could draw on."""
        supplies, room, tails = self.supplies, self._room, self._tails
        while supplies[node] < self.needs[node]:
            source, ways = self._search(node)
            if source is None:
                return list(ways)
            path, at = [], source
            while at != node:
                path.append(ways[at])
                at = tails[ways[at] ^ 1]
            most = max(self._peaks[node], self.needs[node])
            wanted = min(most - supplies[node], supplies[source] - self.needs[source])
            amount = min(float(wanted), *(room[arc] for arc in path))
            for arc in path:
                room[arc] -= amount
                room[arc ^ 1] += amount
            supplies[source] -= amount
            supplies[node] += amount
        return []

    def _search(self, node: int) -> tuple[int | None, dict[int, int]]:
        """A node with some to spare, and the arc that leaves each node found. The lowest are tried first."""
        ways, waiting, room, tails = {node: -1}, [node], self._room, self._tails
        while waiting:
            if self.supplies[at := heappop(waiting)] > self.needs[at]:
                return at, ways
            for arc in self._arcs_to[at]:
                if room[arc] and tails[arc] not in ways:
                    ways[tails[arc]] = arc
                    heappush(waiting, tails[arc])
        return None, ways

    def groups(self, starved: set[int]) -> list[tuple[list[int], list[int]]]:
        """Each set of the starved nodes that is linked together, and its links to other nodes."""
        found, left = [], set(starved)
        while left:
            group, cut = [left.pop()], []
            for node in group:
                for arc in self._arcs_to[node]:
                    if (other := self._tails[arc]) in left:
                        left.remove(other)
                        group.append(other)
                    elif other not in starved:
                        cut.append(arc >> 1)
            found.append((sorted(group), sorted(cut)))
        return sorted(found)

    def merge(self, group: list[int]) -> None:
        members, first = set(group), group[0]
        outer = [arc for node in group for arc in self._arcs_to[node] if self._tails[arc] not in members]
        self._arcs_to[first] = outer
        for arc in outer:
            self._tails[arc ^ 1] = first
        self.supplies[first] = self.supplies[group].sum()
        self.aliases[group] = first
        self.aliases = self.aliases[self.aliases]
