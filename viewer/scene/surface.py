"""A model's triangles as the 3D view wants them. Slow to make: do it on a worker."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, adapters, toolkit
from viewer.geometry.cameras import power_of_two_above
from viewer.geometry.paths import outlines_in

_CELL_BITS = 20
_AREA_SAMPLES = 20_000


@dataclass(frozen=True)
class Budget:
    """How many triangles or contour segments one picture may have: while things move, and at rest."""

    draft: int
    full: int
    draft_points: int
    """How many of the layers' points a draft may read. At rest all layers are drawn."""


# 3.7 million triangles are the most that one 128 MiB binding holds.
_HARDWARE = Budget(draft=200_000, full=3_700_000, draft_points=1_000_000)
_SOFTWARE = Budget(draft=40_000, full=500_000, draft_points=200_000)


def drawing_budget() -> Budget:
    return _HARDWARE if any(adapter.kind != "software" for adapter in adapters()) else _SOFTWARE


class HeightSorted:
    """Triangles or segments, sorted by height so that one draw call covers a band of heights."""

    def __init__(self, corners: NDArray[np.float32], indices: NDArray[Any]) -> None:
        heights = [corners[:, 2].take(column) for column in indices.T]
        lows, highs = np.minimum.reduce(heights), np.maximum.reduce(heights)
        order = np.argsort(lows)
        self.corners_each = indices.shape[1]
        self.corners = corners.take(indices.take(order, axis=0).ravel(), axis=0)
        self._lows = lows.take(order)
        self._highest_yet = np.maximum.accumulate(highs.take(order))

    def __len__(self) -> int:
        return len(self._lows)

    def between(self, low: float, high: float) -> tuple[int, int]:
        """The first corner and the count of a range that includes every shape between the heights."""
        first = int(np.searchsorted(self._highest_yet, np.float32(low), "left"))
        stop = int(np.searchsorted(self._lows, np.float32(high), "right"))
        return first * self.corners_each, max(stop - first, 0) * self.corners_each


class Posed(NamedTuple):
    shapes: HeightSorted
    rows: NDArray[np.float64] | None = None
    """(3, 4): a matrix that the shapes are drawn through. With one, they are no longer sorted by height."""


@dataclass(frozen=True, eq=False)
class Surface:
    bounds: NDArray[np.float64]
    """(2, 3): the box around the material, in the coordinates of the layers."""
    origin: NDArray[np.float64]
    """Subtracted from all coordinates, so that float32 holds a part that is far from zero."""
    full: HeightSorted
    draft: HeightSorted
    negatives: HeightSorted | None
    radius: float
    """The radius of the smallest ball about the middle of the bounds that holds the material."""

    def material(self, draft: bool) -> list[Posed]:
        return [Posed(self.draft if draft else self.full)]

    def taken_away(self) -> list[Posed]:
        return [] if self.negatives is None else [Posed(self.negatives)]

    @staticmethod
    def of(
        solid: Mesh | Assembly,
        transform: NDArray[np.float64],
        budget: Budget,
        cancel: CancelToken | None = None,
    ) -> Surface:
        """`transform` is a stack's, which only swaps, scales and shifts the axes."""
        cancel = cancel or CancelToken()
        whole = Assembly([solid])
        material = Mesh.joined(list(whole.meshes()))
        bounds = np.sort(material.bounds @ transform[:3, :3].T + transform[:3, 3], axis=0)
        origin = np.array([*bounds.mean(axis=0)[:2], 0.0])

        def sorted_within(mesh: Mesh, limit: int) -> HeightSorted:
            vertices = (mesh.vertices @ transform[:3, :3].T + (transform[:3, 3] - origin)).astype(np.float32)
            return HeightSorted(*_simplified(vertices, mesh.faces, limit, cancel))

        full = sorted_within(material, budget.full)
        draft = full if len(full) <= budget.draft else sorted_within(material, budget.draft)
        taken = list(toolkit.negative_meshes(whole))
        negatives = sorted_within(Mesh.joined(taken), budget.draft) if taken else None
        reach = np.linalg.norm(draft.corners - (bounds.mean(axis=0) - origin), axis=1)
        radius = max(reach.max(initial=0), (bounds[1] - bounds[0]).max() / 2)
        return Surface(bounds, origin, full, draft, negatives, float(radius))

    @staticmethod
    def of_layers(stack: LayerStack, height: float, budget: Budget, cancel: CancelToken) -> Surface:
        """For layers that have no mesh: walls on the outlines of a sample of them, each up to the next."""
        stride = max(1, math.ceil(4 * len(stack.points) / budget.full))
        bottoms = np.arange(0, len(stack), stride)
        tops = np.append(bottoms[1:], len(stack))
        feet, after, sizes = outlines_in(stack, (bottoms + tops) // 2)
        levels = (np.c_[feet, stack.boundaries[one].repeat(sizes)] for one in (bottoms, tops))
        flat = toolkit.stack_bounds(stack) if len(stack.points) else np.array([[-1, -1], [1, 1]])
        own, up = np.arange(len(feet)), len(feet)
        walls = np.c_[own, after, after + up, own, after + up, own + up].reshape(-1, 3)
        # A triangle with no area spans the whole, so that the bounds are right whichever layers were chosen.
        vertices = np.concatenate([*levels, np.c_[flat, [0, height]]])
        mesh = Mesh(vertices, np.concatenate([walls, [(2 * up, 2 * up + 1, 2 * up + 1)]]))
        return Surface.of(mesh, np.eye(4), budget, cancel)


def _simplified(
    vertices: NDArray[np.float32], faces: NDArray[Any], limit: int, cancel: CancelToken
) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """Merges the vertices of each cell of a grid that is just coarse enough."""
    cancel.raise_if_cancelled()
    if len(faces) <= limit:
        return vertices, faces
    a, b, c = vertices[faces[:: len(faces) // _AREA_SAMPLES + 1]].astype(float).transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).mean() / 2 * len(faces)
    columns = np.nan_to_num(vertices.T.copy())
    cell = max(float(np.sqrt(area / limit)), float(np.abs(a).max()) / (1 << (_CELL_BITS - 2)), 1e-9)
    while True:
        cancel.raise_if_cancelled()
        cells = _cell_numbers(columns, cell)
        first, second, third = (cells.take(column) for column in faces.T)
        kept = np.flatnonzero((first != second) & (second != third) & (third != first))
        if len(kept) <= limit:
            break
        cell *= 1.05 * (len(kept) / limit) ** 0.6
    corners = faces.take(kept, axis=0).ravel()
    cells = cells.take(corners)
    # np.unique would hold the GIL, and so freeze the window, for a quarter of a second.
    rising = np.sort(cells)
    cluster = np.searchsorted(rising[np.diff(rising, prepend=-1) != 0], cells)
    members = np.bincount(cluster)
    means = np.stack([np.bincount(cluster, column.take(corners)) / members for column in columns], axis=1)
    return means.astype(np.float32), cluster.reshape(-1, 3)


def _cell_numbers(columns: NDArray[np.float32], cell: float) -> NDArray[np.int64]:
    numbers = np.zeros(columns.shape[1], np.int64)
    half = 1 << (_CELL_BITS - 1)
    for column in columns:
        numbers <<= _CELL_BITS
        numbers += np.clip(np.floor(column / np.float32(cell)), -half, half - 1).astype(np.int64) + half
    return numbers


class MovingPart(NamedTuple):
    surface: Surface
    matrix: NDArray[np.float64]
    """From the surface's coordinates to those of the layers."""
    is_negative: bool

    def rows(self, origin: NDArray[np.float64]) -> NDArray[np.float64]:
        """The matrix, from points relative to the surface's own origin to points relative to this one."""
        turn, shift = self.matrix[:3, :3], self.matrix[:3, 3]
        rows: NDArray[np.float64] = np.c_[turn, turn @ self.surface.origin + shift - origin]
        return rows


@dataclass(frozen=True, eq=False)
class MovingSurface:
    """Replaces a slow `Surface` during a drag: triangles stay on the device, and only matrices change."""

    bounds: NDArray[np.float64]
    parts: Sequence[MovingPart]

    @cached_property
    def origin(self) -> NDArray[np.float64]:
        """Near the middle. It seldom changes during a drag, so that grids and cameras are not sent again."""
        step = power_of_two_above(self.radius)
        return np.array([*(round(x / step) * step for x in self.bounds.mean(axis=0)[:2].tolist()), 0.0])

    @property
    def radius(self) -> float:
        return math.dist(*self.bounds.tolist()) / 2

    def material(self, draft: bool) -> list[Posed]:
        return [Posed(one.surface.draft, one.rows(self.origin)) for one in self.parts if not one.is_negative]

    def taken_away(self) -> list[Posed]:
        whole = [Posed(one.surface.draft, one.rows(self.origin)) for one in self.parts if one.is_negative]
        own = [(one.surface.negatives, one) for one in self.parts]
        return whole + [Posed(shapes, one.rows(self.origin)) for shapes, one in own if shapes is not None]
