"""Follows chains one by one, where the mesh's holes leave ends without a partner."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, split_by_weight
from gpu_pipeline.arrays.threads import column_bounds
from gpu_pipeline.cpu.chains import end_keys, has_length, is_closed, open_chains
from gpu_pipeline.cpu.cut import PlaneRanges, cut_layers
from gpu_pipeline.cpu.gaps.joining import Joined, join_chains
from gpu_pipeline.geometry.grid_mesh import GridMesh, Placing
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.mesh_arrays import used_vertices
from gpu_pipeline.surface.openings import Openings

_BATCH_SEGMENTS, _BATCH_LAYERS = 1 << 18, 256
_OUTWARD = {"positive": 1, "negative": -1, "evenodd": 0}


@dataclass(eq=False)
class LooseLayer:
    """What is decided for one mesh in one layer."""

    signs: NDArray[np.int8]
    """For each segment that was given: 1 to keep it, -1 to reverse it and 0 to drop it."""
    bridges: list[Segments] = field(default_factory=list)
    polylines: list[NDArray[np.int32]] = field(default_factory=list)


class LooseParts:
    """The parts of a mesh that have loose ends. No other part is cut on the host."""

    def __init__(
        self, mesh: Mesh, openings: Openings, parts: Indices, placing: Placing, max_gap: float, rule: str
    ) -> None:
        """`max_gap` is in grid steps."""
        self._mesh, self._openings, self._placing, self._max_gap = mesh, openings, placing, max_gap
        self._outward = _OUTWARD.get(rule, openings.outward)
        self.has_part = np.isin(np.arange(len(openings.is_solid)), parts)
        self._has_face = self.has_part.take(openings.part_of_face)

    def cuts(self, planes: NDArray[np.int32], cancel: CancelToken) -> Iterator[tuple[Segments, Indices]]:
        """For each plane, the segments and their faces in the mesh."""
        faces = np.flatnonzero(self._has_face)
        corners = self._placing.rounded(self._mesh.vertices.take(self._mesh.faces[faces].ravel(), axis=0))
        soup = GridMesh(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3), self._placing.grid)
        nearby = PlaneRanges.of(soup, planes)
        for batch in split_by_weight(nearby.segment_offsets(len(planes)), _BATCH_SEGMENTS, _BATCH_LAYERS):
            for segments, triangles in cut_layers(soup, nearby, planes, batch):
                cancel.raise_if_cancelled()
                yield segments, faces[triangles]

    def decide(self, segments: Segments, faces: Indices, bridge_parts: Indices, plane: int) -> LooseLayer:
        """`segments` are the cuts of `faces`, and then the bridges so far."""
        layer = LooseLayer(np.ones(len(segments), np.int8))
        if is_closed(segments):
            return layer
        openings = self._openings
        parts = np.append(openings.part_of_face[faces], bridge_parts)
        is_wall = np.append(openings.is_wall[faces], np.zeros(len(bridge_parts), bool))
        chains = open_chains(segments, is_wall, self._outward or openings.outward)
        closed_points = np.sort(np.delete(end_keys(segments)[0], np.concatenate(chains)))
        for joined in join_chains([segments[chain] for chain in chains], self._max_gap):
            own = np.concatenate([chains[number] for number in joined.chains])
            if (
                not joined.is_loop
                or joined.is_flat
                or _is_inner_wall(joined, closed_points)
                or self._may_take_area(joined, segments, own, parts, plane)
            ):
                layer.signs[own] = 0
                layer.polylines.append(joined.path)
                continue
            for number, backwards in zip(joined.chains, joined.backwards, strict=True):
                layer.signs[chains[number]] = -1 if backwards else 1
            # Chains that merely run on through a junction have no gap between them.
            turns_about = np.not_equal(joined.backwards, np.roll(joined.backwards, -1))
            layer.bridges.append(joined.bridges[has_length(joined.bridges) | turns_about])
        return layer

    def _may_take_area(
        self, loop: Joined, segments: Segments, own: Indices, parts: Indices, plane: int
    ) -> bool:
        """Whether it is a guess from sheets, runs as a cavity does, and might lie in something."""
        if loop.area * self._outward > 0 or self._openings.is_solid[parts[own]].any() or loop.is_only_cracked:
            return False
        rest = np.delete(segments[:, 0], own, axis=0)
        boxes = [column_bounds(rest)] if len(rest) else []
        boxes += [box[:, :2] for box in self._box_of_others if box[0, 2] <= plane < box[1, 2]]
        low, high = column_bounds(loop.path)
        return any((box[0] < high).all() and (low < box[1]).all() for box in boxes)

    @cached_property
    def _box_of_others(self) -> list[NDArray[np.int32]]:
        if self._has_face.all():
            return []
        used = used_vertices(len(self._mesh.vertices), self._mesh.faces[~self._has_face])
        return [np.sort(self._placing.rounded(column_bounds(self._mesh.vertices[used])), axis=0)]


def _is_inner_wall(loop: Joined, closed_points: Indices) -> bool:
    """Whether a gap begins and ends on outlines that are closed without it."""
    keys = np.array(end_keys(loop.bridges[has_length(loop.bridges)]))
    is_on_outline = np.searchsorted(closed_points, keys) < np.searchsorted(closed_points, keys, "right")
    return bool(is_on_outline.all(axis=0).any())
