"""Closed contours from a mesh on the CPU: cut, check, and bridge what is open."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, map_threads
from gpu_pipeline.cpu.bridging import Joining, join_chains
from gpu_pipeline.cpu.chains import has_length, is_closed, open_chains
from gpu_pipeline.cpu.contour import Contour
from gpu_pipeline.cpu.cut import PlaneRanges, cut_edges, cut_segments
from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.findings import Fallback

_FEWEST_SEGMENTS_PER_TASK, _MOST_SEGMENTS_PER_TASK = 1 << 15, 1 << 18
_LAYERS_PER_TASK = 256


@dataclass(frozen=True, eq=False)
class _OpenLayer:
    plane: int
    closed: Segments
    chains: list[Segments]
    chain_triangles: list[NDArray[np.int32]]


class MeshContours:
    def __init__(
        self, mesh: GridMesh, planes: NDArray[np.int32], max_gap: float, cancel: CancelToken
    ) -> None:
        self._mesh, self._planes, self._max_gap, self._cancel = mesh, planes, max_gap, cancel
        self._ranges = PlaneRanges.of(mesh, planes)
        self.offsets = self._ranges.segment_offsets(len(planes))

    def contours(self, layers: range) -> list[Contour]:
        nearby = self._ranges.within(layers)
        offsets = self.offsets[layers.start : layers.stop + 1]
        share = np.clip(
            (offsets[-1] - offsets[0]) // WORKERS, _FEWEST_SEGMENTS_PER_TASK, _MOST_SEGMENTS_PER_TASK
        )
        tasks = split_by_weight(offsets, share, _LAYERS_PER_TASK)
        results = map_threads(lambda task: self._cut(nearby, layers[task.start : task.stop]), tasks)
        # Bridging is many small steps, for which threads would only queue for the GIL.
        return [cut if isinstance(cut, Contour) else self._bridged(cut) for cuts in results for cut in cuts]

    def _cut(self, nearby: PlaneRanges, layers: range) -> list[Contour | _OpenLayer]:
        self._cancel.raise_if_cancelled()
        numbers, triangles = nearby.within(layers).by_layer()
        segments = cut_segments(self._mesh, triangles, self._planes[numbers])
        kept = has_length(segments)
        splits = np.searchsorted(numbers[kept], layers[1:])
        parts = np.split(segments.compress(kept, axis=0), splits), np.split(triangles[kept], splits)
        return [
            Contour(cut) if is_closed(cut) else self._taken_apart(cut, cut_triangles, layer)
            for layer, cut, cut_triangles in zip(layers, *parts, strict=True)
        ]

    def _taken_apart(self, segments: Segments, triangles: NDArray[np.int32], layer: int) -> _OpenLayer:
        self._cancel.raise_if_cancelled()
        chains = open_chains(segments)
        is_closed_part = np.ones(len(segments), bool)
        is_closed_part[np.concatenate(chains)] = False
        return _OpenLayer(
            self._planes[layer],
            segments.compress(is_closed_part, axis=0),
            [segments[chain] for chain in chains],
            [triangles[chain] for chain in chains],
        )

    def _bridged(self, layer: _OpenLayer) -> Contour:
        self._cancel.raise_if_cancelled()
        grid = self._mesh.grid
        joining = join_chains(layer.chains, self._max_gap / grid.resolution * (1 + 1e-12))
        ends = [divmod(end, 2) for end in joining.open_ends]
        points = np.array([layer.chains[chain][-side, side] for chain, side in ends], int).reshape(-1, 2)
        triangles = np.array([layer.chain_triangles[chain][-side] for chain, side in ends], np.int32)
        edges = cut_edges(self._mesh, triangles, np.array([layer.plane]))[
            range(len(ends)), [side for _, side in ends]
        ]
        bridges = grid.to_mm(np.reshape(joining.bridges, (-1, 2, 2)))
        repair = Fallback(
            "open",
            _describe(joining, np.hypot(*(bridges[:, 1] - bridges[:, 0]).T), self._max_gap),
            places=grid.to_mm(np.unique(points, axis=0)),
            bridges=bridges,
            open_chains=tuple(map(grid.to_mm, joining.polylines)),
            mesh_edges=grid.to_mm(edges),
        )
        loops = [loop[has_length(loop)] for loop in joining.loops]
        return Contour(np.concatenate([layer.closed, *loops]), repair)


def _describe(joining: Joining, bridge_lengths: NDArray[np.float64], max_gap: float) -> str:
    gaps = bridge_lengths[bridge_lengths > 0]
    parts = []
    if len(gaps) == 1:
        parts.append(f"a gap of {gaps[0]:.3g} mm was bridged")
    elif len(gaps):
        parts.append(f"{len(gaps)} gaps of up to {gaps.max():.3g} mm were bridged")
    if len(gaps) < len(bridge_lengths):
        parts.append("faces that point the wrong way were followed backwards")
    if count := len(joining.polylines):
        chains = "a chain stays open and adds" if count == 1 else f"{count} chains stay open and add"
        parts.append(f"{chains} no area (the widest gap to bridge is {max_gap:g} mm)")
    return f"Open contour: {'; '.join(parts)}."
