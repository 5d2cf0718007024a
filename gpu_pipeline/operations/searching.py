"""What lies near what, within a layer. The GPU searches where it can, and leaves the rest to the CPU."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, distinct, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_search import Tree, search_layers
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import on_host
from gpu_pipeline.geometry.box_tree import nearby_order
from gpu_pipeline.geometry.edges import RingEdges, as_pairs, map_layers, rings_in
from gpu_pipeline.geometry.grid import MAX_GRID_STEPS, Grid
from gpu_pipeline.geometry.locating import NO_RING, innermost
from gpu_pipeline.geometry.necks import Chords, Corners
from gpu_pipeline.geometry.proximity import middles_near, near_rings
from gpu_pipeline.geometry.sight import Looks, sightings
from gpu_pipeline.geometry.spans import OPPOSITE
from gpu_pipeline.operations.measuring import shapes_of
from gpu_pipeline.runtime.errors import CorruptError
from gpu_pipeline.stages import search

_PROBES, _CONFIRMED, _SECTORS, _FREE, _CURL_PER_RADIAN = map(
    search.RECORDS.constant, ("PROBES_PER_RING", "CONFIRMED", "SECTORS", "FREE", "CURL_PER_RADIAN")
)
# A boolean rounds each crossing, and may do so again as it settles.
_ON_EDGE_STEPS = 2


def rings_around(
    call: Call, rings: RingSet, layers: Indices, points: NDArray[np.integer], *, all_inside: bool = False
) -> Indices:
    """For each grid point, the innermost ring of its layer that surrounds it, or `NO_RING`.

    `all_inside` promises that there is one, which spares the CPU some tests.
    """
    found, areas = np.full(len(layers), NO_RING), shapes_of(call, rings).doubled_areas
    counts = np.bincount(layers, minlength=rings.layer_count)
    if len(numbers := np.flatnonzero(counts[rings.ring_layers])) == 0:
        return found

    def on_cpu(own: Indices | slice) -> None:
        asking = layers[own], points[own].astype(np.int64), call.cancel.raise_if_cancelled
        found[own] = innermost(
            on_host(call, rings), shapes_of(call, rings), numbers, *asking, all_inside=all_inside
        )

    if not _device_pays(call):
        with call.timed("cpu search"):
            on_cpu(slice(None))
        return found
    order, offsets = _by_layer(layers, rings)

    def ask(tree: Tree) -> None:
        own, rows = order[offsets[tree.layers.start] : offsets[tree.layers.stop]], numbers[tree.rows[0]]
        spots = np.zeros(len(own), search.SPOTS.dtype)
        spots["point"], spots["layer"] = points[own], layers[own] - tree.layers.start
        uploads = {search.SPOTS: spots, search.AREAS: areas[rows].view(search.AREAS.dtype)}
        answers = tree.answers(search.LOCATE, len(own), len(own), uploads)[search.ANSWERS].view(np.int32)
        if answers.min() < NO_RING or answers.max() >= len(rows):
            raise CorruptError
        found[own] = np.append(rows, NO_RING)[answers]

    if (left := _on_device(call, [rings.in_layers(counts > 0)], ask, offsets)).any():
        with _on_cpu(call):
            on_cpu(np.flatnonzero(left[layers]))
    return found


def _device_pays(call: Call) -> bool:
    """A software adapter locates a point in six times numpy's time, on the same cores."""
    return call.has_real_gpu


def outers_around(call: Call, rings: RingSet, layers: Indices, points: NDArray[np.integer]) -> Indices:
    """For grid points that should lie in the material: the outer of each one's polygon, or `NO_RING`."""
    is_outer = shapes_of(call, rings).doubled_areas > 0
    found = rings_around(call, rings.selected(is_outer), layers, points, all_inside=True)
    return np.append(np.flatnonzero(is_outer), NO_RING)[found]


def is_within(call: Call, grid: Grid, rings: RingSet, layers: Indices, points: NDArray[np.float64]) -> Flags:
    """Whether each point, in millimetres, lies in the region of its layer."""
    return areas_around(call, grid, rings, layers, points) > 0


def areas_around(
    call: Call, grid: Grid, rings: RingSet, layers: Indices, points: NDArray[np.float64]
) -> Indices:
    """For each point, the doubled area of the innermost ring around it: negative for a hole, 0 for none."""
    found = rings_around(call, rings, layers, grid.from_mm(points).astype(np.int64))
    return np.append(shapes_of(call, rings).doubled_areas, 0)[found]


def surely_overlapping(call: Call, rings: RingSet, other: RingSet) -> Flags:
    """The outers with probes that lie well inside both regions. The rest may overlap too."""
    found = np.zeros(rings.ring_count, bool)
    areas = [shapes_of(call, one).doubled_areas for one in (rings, other)]

    def ask(tree: Tree) -> None:
        own = np.concatenate([one[rows] for one, rows in zip(areas, tree.rows, strict=True)])
        count, uploads = len(tree.rows[0]), {search.AREAS: own.view(search.AREAS.dtype)}
        marks = tree.answers(search.PROBE, _PROBES * count, count, uploads)[search.ANSWERS]
        found[tree.rows[0]] = (marks >= _CONFIRMED) & (marks <= _PROBES)

    _on_device(call, [rings, other], ask, _PROBES * rings.layer_offsets)
    return found


def edges_on_outline(call: Call, polygons: RingSet, region: RingSet) -> tuple[Flags, Flags]:
    """Which edges of some parts of a region lie on its outline, and the rings that may be held twice.

    Each other ring has one run of held edges at most, which does not curl far enough to face itself.
    """
    found, may_span = np.zeros(polygons.ring_offsets[-1], bool), np.ones(polygons.ring_count, bool)
    region = region.in_layers(polygons.is_filled)

    def ask(tree: Tree) -> None:
        count, rows = tree.edge_counts[0], tree.rows[0]
        uploads = {search.RUNS: np.zeros(len(rows), search.RUNS.dtype)}
        downloads = tree.answers(search.SIDES, count, count, uploads, _ON_EDGE_STEPS)
        found[tree.edges_of(polygons)] = downloads[search.ANSWERS] == _FREE
        runs = downloads[search.RUNS]
        may_span[rows] = (runs["stops"] > 1) | (runs["curl"] >= OPPOSITE * _CURL_PER_RADIAN)

    if (left := _on_device(call, [polygons, region], ask)).any():
        with _on_cpu(call):
            own, outline = (on_host(call, one.in_layers(left)) for one in (polygons, region))
            redone = middles_near(own, outline, _ON_EDGE_STEPS, call.cancel.raise_if_cancelled)
            found[np.repeat(left, np.diff(polygons.layer_point_offsets))] = redone
            may_span |= left[polygons.ring_layers]
    return found, may_span


def rings_near(call: Call, ones: RingSet, others: RingSet, distances: NDArray[np.float64]) -> Indices:
    """(2, n): a ring of each set, of which one has a corner within their layer's distance of the other.

    Distances are in grid steps. A pair may come more than once.
    """
    reaches, found = np.minimum(distances, MAX_GRID_STEPS).astype(np.int64), [np.empty((2, 0), np.int64)]

    def ask(tree: Tree) -> None:
        rows = np.concatenate(tree.rows)
        uploads = {search.REACHES: reaches[tree.layers.start : tree.layers.stop].astype(np.int32)}
        pairs = tree.pairs(search.NEAR, uploads, len(rows))
        if (pairs[0] >= len(tree.rows[0])).any() or (pairs[1] < len(tree.rows[0])).any():
            raise CorruptError
        found.append(rows[pairs])

    if (left := _on_device(call, [ones, others], ask)).any():
        with _on_cpu(call):
            first, second = (on_host(call, one.in_layers(left)) for one in (ones, others))
            pairs = near_rings(first, second, reaches, call.cancel.raise_if_cancelled)
            numbers = (np.flatnonzero(left[one.ring_layers]) for one in (ones, others))
            found.append(np.stack([own[side] for own, side in zip(numbers, pairs, strict=True)]))
    return np.hstack(found)


def may_be_crowded(call: Call, rings: RingSet, steps: int) -> Flags:
    """The layers in which two rings may come within so many steps. The CPU rules none out."""
    found = np.zeros(rings.layer_count, bool)

    def ask(tree: Tree) -> None:
        downloads = tree.answers(search.CROWDED, tree.edge_counts[0], len(tree.layers), {}, steps)
        found[tree.layers.start : tree.layers.stop] = downloads[search.ANSWERS] != 0

    return _on_device(call, [rings], ask) | found


def chords_in(call: Call, rings: RingSet, limit: float) -> Chords:
    """The shortest lines through the material, where those are under the limit, which is in grid steps."""
    hosted, checkpoint = on_host(call, rings), call.cancel.raise_if_cancelled
    listed = [np.empty(0, np.int64)]

    def ask(tree: Tree) -> None:
        pairs = tree.pairs(search.CHORDS, {}, tree.edge_counts[0], min(int(limit) + 1, MAX_GRID_STEPS))
        corner, edge = np.r_[tree.edges_of(rings)][pairs]
        listed.append(corner << 32 | edge)

    left = _on_device(call, [rings], ask)
    pairs = np.stack(np.divmod(distinct(np.concatenate(listed)), 1 << 32))

    def find(layers: range) -> Chords:
        checkpoint()
        if left[layers.start : layers.stop].any():
            corners = Corners.at(hosted, RingEdges.of(hosted, rings_in(hosted, layers)).sources)
            return corners.chords(corners.facing(limit, checkpoint), limit)
        ends = hosted.layer_point_offsets[[layers.start, layers.stop]]
        own = pairs[:, slice(*np.searchsorted(pairs[0], ends))]
        corner, edge = np.arange(own.size).reshape(own.shape)
        return Corners.at(hosted, own.ravel()).chords([(corner, edge)], limit)

    with _on_cpu(call) if left.any() else call.timed("necks"):
        layers, middles, ways = map(np.concatenate, zip(*map_layers(find, hosted), strict=True))
    return layers, middles, ways


def sees(call: Call, region: RingSet, target: RingSet, looks: Looks, distance: float) -> Flags:
    """Which looks reach their eye and see some of the target nearby, with no edge of the region between."""
    found, farthest = np.zeros(len(looks.layers), bool), min(round(distance), MAX_GRID_STEPS)
    order, offsets = _by_layer(looks.layers, region)
    asked = np.diff(offsets) > 0
    sets = [one.in_layers(asked) for one in (region, target)]

    def ask(tree: Tree) -> None:
        some = looks.picked(own := order[offsets[tree.layers.start] : offsets[tree.layers.stop]])
        records: NDArray[Any] = np.zeros(len(own), search.LOOKS.dtype)
        records["origin"], records["eye"], records["ahead"] = map(
            as_pairs, (some.origins, some.eyes, some.aheads)
        )
        records["layer"] = some.layers - tree.layers.start
        downloads = tree.answers(
            search.SIGHT, _SECTORS * len(own), len(own), {search.LOOKS: records}, farthest
        )
        found[own] = downloads[search.ANSWERS] == 1

    if (left := _on_device(call, sets, ask, _SECTORS * offsets)).any():
        with _on_cpu(call):
            own, (outline, seen) = left[looks.layers], (on_host(call, one.in_layers(left)) for one in sets)
            found[own] = sightings(outline, seen, looks.picked(own), farthest, call.cancel.raise_if_cancelled)
    return found


def _on_device(
    call: Call, sets: Sequence[RingSet], ask: Callable[[Tree], None], threads: Indices | int = 0
) -> Flags:
    """Returns the layers that are left to the CPU. Those in which a set is empty are not searched."""
    left = np.all([rings.is_filled for rings in sets], axis=0)
    if call.pipeline is None or not (left := search_layers(call, sets, ask, threads, left)).any():
        return left
    # Rings mostly follow their neighbours already, as a mesh's faces do. Where they do not, walks are long.
    orders = [nearby_order(rings.ring_layers, shapes_of(call, rings).boxes[:, 0]) for rings in sets]
    return search_layers(call, sets, ask, threads, left, orders)


def _on_cpu(call: Call) -> AbstractContextManager[None]:
    return call.timed("fallback" if call.pipeline else "cpu search")


def _by_layer(layers: Indices, rings: RingSet) -> tuple[Indices, Indices]:
    """An order that puts questions layer by layer, and the offsets of the layers in it."""
    return np.argsort(layers, kind="stable"), offsets_of(np.bincount(layers, minlength=rings.layer_count))
