"""Problems as slabs, and finding which problem a picked point belongs to."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit
from viewer.geometry.picking import encloses, nearest_on_segments
from viewer.geometry.section import HalfPlane
from viewer.scene.problem_paint import ProblemPaint
from viewer.slabs.caps import cap_walls
from viewer.slabs.levels import SlabRange
from viewer.slabs.outlines import MARKED, Slabs, slab_table

_MOST_RINGS_TRIED = 64


class ProblemSlabs:
    """One slab for each layer and tag. A tag stands for one colour in one entry of the paint's regions."""

    def __init__(self, paint: ProblemPaint, stack: LayerStack, only_row: int | None = None) -> None:
        self.paint, self._stack = paint, stack
        self._caps: tuple[HalfPlane, Slabs] | None = None
        # Tag 0 is not used, since the walls treat it as plain material.
        self.colours = ["ink"]
        none = np.empty(0, np.int64)
        by_slab: list[tuple[NDArray[Any], ...]] = [(np.empty(0), np.empty(0), none, none)]
        by_ring: list[tuple[NDArray[Any], ...]] = [(none, none, np.empty((0, 2), np.int32))]
        for flagged, rows in paint.regions:
            chosen = rows if only_row is None else np.where(rows == only_row, rows, -1)
            for colour, wanted in paint.by_colour(chosen, None):
                rings, own = np.flatnonzero(wanted), flagged.points
                sizes = np.diff(flagged.ring_offsets)[rings]
                if len(rings) < len(wanted):
                    own = own.take(toolkit.ranges(flagged.ring_offsets[rings], sizes), axis=0)
                by_ring.append((rows[rings], sizes, _on_grid_of(stack, own, flagged)))
                counts = np.diff(rings.searchsorted(flagged.layer_offsets))
                layers, heights = np.flatnonzero(counts), flagged.boundaries
                tags = np.full(len(layers), len(self.colours))
                by_slab.append((heights[layers], heights[layers + 1], tags, counts[layers]))
                self.colours.append(colour)
        rows, sizes, self._points = map(np.concatenate, zip(*by_ring, strict=True))
        lows, highs, tags, counts = map(np.concatenate, zip(*by_slab, strict=True))
        rising, firsts = np.argsort(lows, kind="stable"), toolkit.offsets_of(counts)
        lows, highs, tags, counts = (column[rising] for column in (lows, highs, tags, counts))
        self._order = order = toolkit.ranges(firsts[rising], counts)
        self._slab_of_ring = slab_of_ring = np.arange(len(counts)).repeat(counts)
        self._offsets, self._spans = toolkit.offsets_of(sizes), (lows, highs)
        self._tags, self._rows, self._lows = tags[slab_of_ring], rows[order], lows[slab_of_ring]

        # What a baseline has above the top goes with the top layer.
        layers = np.searchsorted(stack.boundaries, (lows + highs) / 2) - 1
        self._layer_of_slab = np.maximum.accumulate(layers.clip(0, len(stack) - 1))
        table, starts = slab_table(lows, highs, tags, MARKED), self._offsets[order]
        self.slabs = Slabs(stack, table, self._points, starts, sizes[order], slab_of_ring, self._rows)
        self.corners = np.empty((0, 3))
        """The lowest and the highest corner of the box around all the problems. Empty if there are none."""
        if len(sizes):
            flat = stack.to_mm(toolkit.column_bounds(self._points))
            self.corners = np.column_stack([flat, [lows[0], highs.max()]])

    @cached_property
    def _boxes(self) -> NDArray[np.float64]:
        flat = self._stack.to_mm(toolkit.ring_boxes(self._points, self._offsets))[self._order]
        return np.concatenate([flat, np.column_stack(self._spans)[self._slab_of_ring, :, None]], axis=2)

    def with_caps(self, layers: range, kept: HalfPlane | None) -> list[SlabRange]:
        """These layers' slabs, and the faces that a section cuts into them."""
        if kept is None:
            return [(self.slabs, self._within(layers))]
        if self._caps is None or self._caps[0] != kept:
            self._caps = kept, cap_walls(self.slabs, kept, self._stack)
        return [(slabs, self._within(layers)) for slabs in (self.slabs, self._caps[1])]

    def _within(self, layers: range) -> range:
        return range(*np.searchsorted(self._layer_of_slab, [layers.start, layers.stop]).tolist())

    def colours_shown(self, shown: NDArray[np.bool_] | None) -> set[str]:
        tags = self._tags[self.paint.among(self._rows, shown)]
        return {self.colours[tag] for tag in np.flatnonzero(np.bincount(tags))}

    def row_at(self, point: NDArray[np.float64], tag: int, shown: NDArray[np.bool_] | None) -> int:
        """The problem of this tag that is nearest to the point."""
        rings = np.flatnonzero((self._tags == tag) & self.paint.among(self._rows, shown))
        outside = np.maximum(np.maximum(self._boxes[rings, 0] - point, point - self._boxes[rings, 1]), 0)
        nearest = np.argsort(np.linalg.norm(outside, axis=1))[:_MOST_RINGS_TRIED]
        # A ring's box may hold other problems, so the rings themselves decide.
        distances = [np.hypot(self._distance(point[:2], rings[n]), outside[n, 2]) for n in nearest]
        return int(self._rows[rings[nearest[np.argmin(distances)]]]) if distances else -1

    def _distance(self, point: NDArray[np.float64], ring: int) -> float:
        """The distance to the ring within its layer, or 0 inside the material of the ring's problem."""
        first, stop = (np.searchsorted(self._lows, self._lows[ring], side) for side in ("left", "right"))
        boxes = self._boxes[first:stop, :, :2]
        around = (self._rows[first:stop] == self._rows[ring]) & (
            (boxes[:, 0] <= point) & (point <= boxes[:, 1])
        ).all(axis=1)
        if sum(encloses(self._ring(first + n), tuple(point)) for n in np.flatnonzero(around)) % 2:
            return 0.0
        corners = self._ring(ring)
        return float(nearest_on_segments(point, corners, np.roll(corners, -1, axis=0))[0].min())

    def _ring(self, ring: int) -> NDArray[np.float64]:
        given = self._order[ring]
        return self._stack.to_mm(self._points[self._offsets[given] : self._offsets[given + 1]])


def _on_grid_of(stack: LayerStack, points: NDArray[np.int32], source: LayerStack) -> NDArray[np.int32]:
    zero = stack.to_mm(np.zeros(2))
    if source.resolution == stack.resolution and (source.to_mm(np.zeros(2)) == zero).all():
        return points
    return np.round((source.to_mm(points) - zero) / stack.resolution).astype(np.int32)
