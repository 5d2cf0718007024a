"""Many polylines or rings in one array, as a sketch takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline import Layer, LayerStack, toolkit

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Paths:
    points: NDArray[Any]
    """(n, 2) or (n, 3). A closed path repeats its first point."""
    offsets: NDArray[np.int64]
    """Path i is `points[offsets[i]:offsets[i + 1]]`."""

    @staticmethod
    def open(chains: Sequence[NDArray[np.float64]]) -> Paths:
        points = np.concatenate(chains) if chains else np.empty((0, 2))
        return Paths(points, np.cumsum([0, *map(len, chains)]))

    @staticmethod
    def of_rows(rows: ArrayLike) -> Paths:
        """From an array of shape (paths, points, 2 or 3), for paths of equal length such as segments."""
        table = np.asarray(rows, float)
        return Paths(table.reshape(-1, table.shape[2]), np.arange(len(table) + 1) * table.shape[1])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def closed(self) -> Paths:
        """Each path with its first point again after its last."""
        offsets = self.offsets + np.arange(len(self.offsets))
        order = np.arange(offsets[-1]) - np.repeat(np.arange(len(self)), np.diff(offsets))
        order[offsets[1:] - 1] = self.offsets[:-1]
        return Paths(self.points.take(order, axis=0), offsets)

    def clamped(self, low: NDArray[np.float64], high: NDArray[np.float64]) -> Paths:
        """Clips 2D paths to a box. What lies outside is moved onto its sides, so closed paths stay closed."""
        steps = np.diff(self.points, axis=0, append=self.points[-1:])
        steps[self.offsets[1:] - 1] = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = np.concatenate([(low - self.points) / steps, (high - self.points) / steps], axis=1)
        crossings[~((crossings > 0) & (crossings < 1))] = 0
        along = np.sort(np.pad(crossings, ((0, 0), (1, 0))), axis=1)
        points = np.clip(self.points[:, None] + along[..., None] * steps[:, None], low, high).reshape(-1, 2)
        offsets = self.offsets * along.shape[1]
        kept = np.ones(len(points), bool)
        kept[1:] = (points[1:] != points[:-1]).any(axis=1)
        kept[offsets[:-1]] = True
        return Paths(points[kept], np.concatenate([[0], np.cumsum(kept)])[offsets])


@dataclass(frozen=True, eq=False)
class DrawnRings:
    """Closed, level outlines to be filled or stroked."""

    points: NDArray[Any]
    """(n, 2). A point is at `zero + step × point` millimetres, so a stack's array needs no copy."""
    offsets: NDArray[np.int64]
    zero: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    step: float = 1.0

    @staticmethod
    def of_layer(layer: Layer) -> DrawnRings:
        stack = layer.stack
        first, stop = stack.layer_offsets[layer.index : layer.index + 2].tolist()
        offsets = stack.ring_offsets[first : stop + 1]
        points = stack.points[offsets[0] : offsets[-1]]
        return DrawnRings(points, offsets - offsets[0], stack.to_mm(np.zeros(2)), stack.resolution)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def in_mm(self) -> NDArray[np.float64]:
        return self.zero + self.step * self.points

    def only(self, wanted: NDArray[np.bool_]) -> DrawnRings:
        if wanted.all():
            return self
        sizes = np.diff(self.offsets)
        points = self.points.compress(np.repeat(wanted, sizes), axis=0)
        return replace(self, points=points, offsets=np.append(0, np.cumsum(sizes[wanted])))

    def clamped(self, low: NDArray[np.float64], high: NDArray[np.float64]) -> DrawnRings:
        paths = Paths(self.in_mm(), self.offsets).closed().clamped(low, high)
        return DrawnRings(paths.points, paths.offsets)


def outlines_in(
    stack: LayerStack, layers: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
    """The points of these layers in millimetres, the point that follows each, and how many each layer has."""
    counts = np.diff(stack.layer_offsets)[layers]
    rings = toolkit.Rings(stack.points, stack.ring_offsets, stack.layer_offsets).picked(
        toolkit.ranges(stack.layer_offsets[layers], counts), toolkit.offsets_of(counts)
    )
    following = toolkit.cyclic_next(rings.ring_offsets)
    return stack.to_mm(rings.points), following, np.diff(rings.layer_point_offsets)


def rings_of(lines: Sequence[NDArray[np.float64]]) -> DrawnRings:
    paths = Paths.open(lines)
    return DrawnRings(paths.points, paths.offsets)


def corner_brackets(boxes: NDArray[np.float64], part_of_edge: float = 0.15) -> Paths:
    """Short lines at each corner of (n, 2, 3) boxes, which mark them without hiding what is in them."""
    corners = boxes[:, list(product((0, 1), repeat=3)), range(3)][:, :, None]
    ends = corners + np.eye(3) * 2 * part_of_edge * (boxes.mean(axis=1)[:, None, None] - corners)
    return Paths.of_rows(np.stack(np.broadcast_arrays(corners, ends), axis=3).reshape(-1, 2, 3))
