"""Cuts triangles with planes, and amends the cut. The twin of stages/cut: same points, same order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, ranges, rising_order
from gpu_pipeline.arrays.threads import map_threads, row_chunks
from gpu_pipeline.cpu.chains import has_length, is_closed
from gpu_pipeline.geometry.grid import Grid, GridMesh
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.requirements import MAX_SEGMENTS, require_within


class PlaneRanges:
    """The triangles that some plane cuts, each with its run of planes."""

    def __init__(
        self, triangles: NDArray[np.int32], firsts: NDArray[np.int32], stops: NDArray[np.int32]
    ) -> None:
        self.triangles, self.firsts, self.stops = triangles, firsts, stops

    @staticmethod
    def of(mesh: GridMesh, planes: NDArray[np.int32]) -> PlaneRanges:
        planes_below = np.empty(len(mesh.vertices), np.int32)

        def rank_vertices(rows: slice) -> None:
            planes_below[rows] = np.searchsorted(planes, mesh.vertices[rows, 2])

        def cut_triangles(rows: slice) -> NDArray[np.int32]:
            a, b, c = planes_below.take(mesh.faces[rows].T)
            firsts, stops = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
            cut = np.flatnonzero(firsts < stops)
            return np.array([cut + rows.start, firsts[cut], stops[cut]], np.int32)

        map_threads(rank_vertices, row_chunks(len(mesh.vertices)))
        return PlaneRanges(*np.hstack(map_threads(cut_triangles, row_chunks(len(mesh.faces)))))

    def segment_offsets(self, plane_count: int) -> Indices:
        starting, stopping = (
            np.bincount(ends, minlength=plane_count + 1) for ends in (self.firsts, self.stops)
        )
        return segment_offsets(starting - stopping)

    def within(self, layers: range) -> PlaneRanges:
        kept = np.flatnonzero((self.firsts < layers.stop) & (self.stops > layers.start))
        firsts, stops = np.maximum(self.firsts[kept], layers.start), np.minimum(self.stops[kept], layers.stop)
        return PlaneRanges(self.triangles[kept], firsts, stops)

    def by_layer(self) -> tuple[Indices, NDArray[np.int32]]:
        """The layer and the triangle of every segment, ordered by both."""
        sizes = self.stops - self.firsts
        layers = ranges(self.firsts, sizes)
        order = rising_order(layers)
        return layers[order], np.repeat(self.triangles, sizes)[order]


def segment_offsets(count_changes: Indices) -> Indices:
    """Where each layer's segments begin, given how many more each plane cuts than the one below."""
    offsets = offsets_of(np.cumsum(count_changes[:-1]))
    require_within(offsets[-1], MAX_SEGMENTS, "cut segments")
    return offsets


def cut_layers(
    mesh: GridMesh, nearby: PlaneRanges, planes: NDArray[np.int32], layers: range
) -> list[tuple[Segments, NDArray[np.int32]]]:
    """Each layer's segments that have a length, and their triangles."""
    numbers, triangles = nearby.within(layers).by_layer()
    segments = cut_segments(mesh, triangles, planes[numbers])
    kept = has_length(segments)
    splits = np.searchsorted(numbers[kept], layers[1:])
    parts = np.split(segments.compress(kept, axis=0), splits), np.split(triangles[kept], splits)
    return list(zip(*parts, strict=True))


@dataclass(frozen=True, eq=False)
class UncutLayers:
    """Some planes and the triangles that they cut, apart from the mesh, to be sent to another process."""

    corners: NDArray[np.int32]
    grid: Grid
    firsts: NDArray[np.int32]
    stops: NDArray[np.int32]
    planes: NDArray[np.int32]

    @staticmethod
    def of(mesh: GridMesh, nearby: PlaneRanges, planes: NDArray[np.int32], layers: range) -> UncutLayers:
        own, start = nearby.within(layers), layers.start
        corners = mesh.vertices.take(mesh.faces.take(own.triangles, axis=0).ravel(), axis=0)
        return UncutLayers(
            corners, mesh.grid, own.firsts - start, own.stops - start, planes[start : layers.stop]
        )

    def contours(self) -> list[Segments] | None:
        """None if any layer is open, since bridging needs the whole mesh."""
        soup = GridMesh(self.corners, np.arange(len(self.corners), dtype=np.uint32).reshape(-1, 3), self.grid)
        every = PlaneRanges(np.arange(len(self.firsts), dtype=np.int32), self.firsts, self.stops)
        cuts = [segments for segments, _ in cut_layers(soup, every, self.planes, range(len(self.planes)))]
        return cuts if all(map(is_closed, cuts)) else None


def cut_segments(mesh: GridMesh, triangles: NDArray[np.int32], planes: NDArray[np.int32]) -> Segments:
    corners = mesh.faces.take(triangles, axis=0)
    above = mesh.vertices[:, 2][corners] > planes[:, None]
    pattern = above[:, 0] + 2 * above[:, 1].view(np.uint8) + 4 * above[:, 2].view(np.uint8)
    picks = _EDGE_CORNERS.take(pattern, axis=0) + np.arange(0, corners.size, 3)[:, None]
    return points_on_edges(
        mesh.vertices.take(corners.ravel().take(picks), axis=0).reshape(-1, 2, 2, 3), planes
    )


def points_on_edges(edges: NDArray[np.int32], planes: NDArray[np.int32]) -> NDArray[np.int32]:
    """Where planes cut (n, ..., 2, 3) edges. The lower end comes first, so neighbours get the same point."""
    lower, upper = edges.T.swapaxes(0, 1).astype(np.int64, order="C")
    upper -= lower
    rise = upper[2]
    points = upper[:2] * (2 * (planes - lower[2]))
    points += rise
    points //= 2 * rise
    points += lower[:2]
    return points.T.astype(np.int32, order="C")


def _edge_corners(pattern: int) -> list[int]:
    """A segment runs from where the triangle's boundary goes down to where it goes up."""
    above = [bool(pattern >> corner & 1) for corner in range(3)]
    edges = [(corner, (corner + 1) % 3) for corner in range(3)]
    down = next(([b, a] for a, b in edges if above[a] and not above[b]), [0, 0])
    up = next(([a, b] for a, b in edges if above[b] and not above[a]), [0, 0])
    return down + up


_EDGE_CORNERS = np.array([_edge_corners(pattern) for pattern in range(8)])


@dataclass(frozen=True, eq=False)
class Amendments:
    """Bridges, which follow the cut's own segments, and changes to those. Both are in layer order."""

    bridge_layers: Indices
    bridges: Segments
    changed_layers: Indices
    changed_triangles: Indices
    signs: Indices
    """-1 to reverse the triangle's segment, and 0 to drop it."""

    @staticmethod
    def none() -> Amendments:
        nothing = np.empty(0, np.int64)
        return Amendments(nothing, np.empty((0, 2, 2), np.int32), nothing, nothing, nothing)

    def __len__(self) -> int:
        return len(self.bridges) + len(self.signs)

    def within(self, start: int, stop: int) -> Amendments:
        """The amendments to these layers."""
        added, changed = (
            slice(*np.searchsorted(layers, [start, stop]))
            for layers in (self.bridge_layers, self.changed_layers)
        )
        return Amendments(
            self.bridge_layers[added],
            self.bridges[added],
            self.changed_layers[changed],
            self.changed_triangles[changed],
            self.signs[changed],
        )

    def applied(self, layer: int, segments: Segments, triangles: NDArray[np.int32]) -> Segments:
        """One layer's cut, amended. Its triangles must rise. The twin of stages/cut/amend.wgsl."""
        own = self.within(layer, layer + 1)
        signs = np.ones(len(segments), np.int8)
        signs[np.searchsorted(triangles, own.changed_triangles)] = own.signs
        turned = np.where((signs < 0)[:, None, None], segments[:, ::-1], segments)
        return np.concatenate([turned.compress(signs != 0, axis=0), own.bridges])
