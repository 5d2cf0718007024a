"""Which overhanging polygons are bridges, and how far they span.

A polygon is hatched in a few directions, as a printer would fill it. A strand is bridged if it ends on
supports that face each other.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, first_greatest, run_offsets
from gpu_pipeline.arrays.threads import WORKERS, map_threads
from gpu_pipeline.geometry.box_tree import Checkpoint, meeting
from gpu_pipeline.geometry.contacts import Contacts
from gpu_pipeline.geometry.edges import Points, extents_of
from gpu_pipeline.geometry.hatching import Strands

_LINES = 24
# Supports are opposite if they face directions this far apart. The two walls of a corner, at 90°, are not.
OPPOSITE = math.radians(100)
# A support that a strand only grazes does not anchor it.
_GRAZING = math.sin(math.radians(28))
_LEAST_BRIDGED_SHARE = 0.6
# A strand whose middle is within this share of its length from a support lies on a ledge, and spans nothing.
_LEDGE = 1 / 20
_SAME_DIRECTION = math.sin(math.radians(0.5))
_POLYGONS_AT_ONCE, _EDGES_PER_THREAD = 1 << 12, 1 << 13
# More only queue for the GIL.
_THREADS = min(WORKERS, 3)


def bridge_spans(contacts: Contacts, checkpoint: Checkpoint) -> NDArray[np.float64]:
    """For each polygon, the longest bridged strand in the direction that makes it shortest.

    Only directions count in which most of the polygon is bridged. With none, the span is NaN.
    """

    def measure(task: tuple[Contacts, Indices, Points]) -> NDArray[np.float64]:
        checkpoint()
        some, chosen, directions = task
        return _spans(some.of_polygons(chosen), directions, checkpoint)

    spans = np.full(len(contacts.counts), np.nan)
    # A single contact faces itself only if it curls around the polygon.
    hopeful = np.flatnonzero((contacts.counts > 1) | (contacts.curls >= OPPOSITE))
    for start in range(0, len(hopeful), _POLYGONS_AT_ONCE):
        numbers = hopeful[start : start + _POLYGONS_AT_ONCE]
        some, tried = contacts.of_polygons(numbers), np.empty((0, len(numbers)), complex)
        tasks = []
        for directions in _directions(some):
            new = np.flatnonzero((np.abs((tried.conj() * directions).imag) > _SAME_DIRECTION).all(axis=0))
            tried = np.vstack([tried, directions])
            if len(new):
                tasks.append((some, new, directions[new]))
        threads = min(_THREADS, 1 + (len(some.held) + _LINES * len(numbers)) // _EDGES_PER_THREAD)
        for (_, new, _), found in zip(tasks, map_threads(measure, tasks, threads), strict=True):
            spans[numbers[new]] = np.fmin(spans[numbers[new]], found)
    return spans


def _directions(contacts: Contacts) -> Iterator[Points]:
    """Directions to try: across held edges and along free ones. Unlike x and y, they turn with the part."""
    edges, bases = contacts.edges, []
    for chosen, turn in ((contacts.held, 1j), (contacts.free, 1)):
        longest = edges.along[first_greatest(edges.polygons, edges.lengths * chosen)]
        # Squaring doubles the angles, so that edges which run opposite ways add up.
        mean = np.sqrt(edges.by_polygon(np.add, edges.along**2 / edges.lengths * chosen))
        # Where the edges cancel, as a square's do, their mean is only noise.
        mean = np.where(
            np.abs(mean) ** 2 > edges.by_polygon(np.add, edges.lengths * chosen) / 20, mean, longest
        )
        bases += [turn * np.exp(1j * np.angle(direction)) for direction in (longest, mean)]
    across, is_open = bases[0], edges.by_polygon(np.logical_or, contacts.free)
    yield from (across, bases[1], *(np.where(is_open, along, across) for along in bases[2:]))
    # A groove that bends, like an L, is best crossed at a slant.
    for slant in (1 + 1j, 1j, -1 + 1j):
        yield np.where(contacts.curls >= OPPOSITE, across * slant / abs(slant), across)


def _spans(contacts: Contacts, directions: Points, checkpoint: Checkpoint) -> NDArray[np.float64]:
    edges, free = contacts.edges, contacts.free
    strands, count = Strands.of(edges, directions, _LINES), len(directions)
    first, last = strands.first_edges, strands.last_edges
    is_open = edges.by_polygon(np.logical_or, free)[strands.polygons]
    lengths = edges.lengths[first] * edges.lengths[last]
    is_opposite = (edges.along[first].conj() * edges.along[last]).real <= math.cos(OPPOSITE) * lengths
    anchors = ~free & (
        np.abs((edges.along * directions.conj()[edges.polygons]).imag) > _GRAZING * edges.lengths
    )
    is_bridged = ~is_open | anchors[first] & anchors[last] & is_opposite

    def is_mostly_bridged() -> Flags:
        return np.bincount(strands.polygons, strands.lengths * (is_bridged - _LEAST_BRIDGED_SHARE), count) > 0

    # A support that runs along a strand must turn, to hold an end of it too.
    may_have_ledge = is_mostly_bridged() & (contacts.curls > math.pi / 4)
    if len(suspects := np.flatnonzero(is_bridged & is_open & may_have_ledge[strands.polygons])):
        is_bridged[suspects] = ~_on_ledge(contacts, strands, suspects, checkpoint)
    bridged, longest = strands.lengths * is_bridged, np.zeros(count)
    starts = run_offsets(strands.polygons)[:-1]
    longest[strands.polygons[starts]] = np.maximum.reduceat(bridged, starts)
    return np.where(is_mostly_bridged(), longest, np.nan)


def _on_ledge(contacts: Contacts, strands: Strands, chosen: Indices, checkpoint: Checkpoint) -> Flags:
    is_asked, edges = np.zeros(len(contacts.counts), bool), contacts.edges
    is_asked[strands.polygons[chosen]] = True
    held = np.flatnonzero(contacts.held & is_asked[edges.polygons])
    middles, reach = strands.middles(chosen), strands.lengths[chosen] * _LEDGE
    around = extents_of(strands.polygons[chosen], middles - reach * (1 + 1j), middles + reach * (1 + 1j))
    supports = extents_of(edges.polygons[held], edges.starts[held], edges.ends[held])
    found = np.zeros(len(chosen), bool)
    for strand, support in meeting(around, supports, checkpoint):
        found[strand[np.abs(edges.ways_to(held[support], middles[strand])) < reach[strand]]] = True
    return found
