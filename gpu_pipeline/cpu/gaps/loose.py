"""Follows chains one by one, where the mesh's holes leave ends without a partner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, split_by_weight
from gpu_pipeline.cpu.chains import (
    end_keys,
    has_length,
    is_closed,
    keys_of,
    open_chains,
    path_of,
    runs_between_junctions,
)
from gpu_pipeline.cpu.cut import PlaneRanges, cut_layers, cut_segments
from gpu_pipeline.cpu.gaps.holding import lie_in_material, meets_material
from gpu_pipeline.cpu.gaps.joining import JoinedChains, join_chains
from gpu_pipeline.geometry.grid import GridMesh, Placing
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.surface.grouping import scrambled
from gpu_pipeline.surface.openings import Openings

_BATCH_SEGMENTS, _BATCH_LAYERS = 1 << 18, 256
_OUTWARD = {"positive": 1, "negative": -1}


@dataclass(frozen=True, eq=False)
class OpenChain:
    path: NDArray[np.int32]
    may_bound_void: bool = False
    """Whether only `max_gap` left the chain open, and it may bound a cavity that the layer then lacks."""


@dataclass(eq=False)
class LooseLayer:
    """What is decided for one mesh in one layer."""

    signs: NDArray[np.int8]
    """For each segment that was given: 1 to keep it, -1 to reverse it and 0 to drop it."""
    bridges: list[Segments] = field(default_factory=list)
    chains: list[OpenChain] = field(default_factory=list)


class LooseParts:
    """The parts of a mesh that have loose ends. The others are cut on the host only to test a guess."""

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
        soup = self._soup(faces)
        nearby = PlaneRanges.of(soup, planes)
        for batch in split_by_weight(nearby.segment_offsets(len(planes)), _BATCH_SEGMENTS, _BATCH_LAYERS):
            for segments, triangles in cut_layers(soup, nearby, planes, batch):
                cancel.raise_if_cancelled()
                yield segments, faces[triangles]

    def outlines_of_others(self, plane: int, bridges: Segments) -> Segments:
        """The cut of the mesh's other parts, which these bridges close."""
        if self._has_face.all():
            return bridges
        planes = np.array([plane], np.int32)
        cut = cut_segments(self._others, PlaneRanges.of(self._others, planes).triangles, planes)
        return np.concatenate([cut, bridges])

    def decide(
        self,
        segments: Segments,
        faces: Indices,
        bridge_parts: Indices,
        barred: NDArray[np.int32],
        others: Callable[[], Segments],
    ) -> LooseLayer:
        """`segments` are the cuts of `faces`, then the bridges so far. None is added at a `barred` point."""
        layer, openings = LooseLayer(np.ones(len(segments), np.int8)), self._openings
        rows = np.flatnonzero(openings.is_wall[faces])
        layer.signs[rows] = 0
        walls = segments[rows][has_length(segments[rows])]
        layer.chains += [OpenChain(path_of(walls[run])) for run in runs_between_junctions(walls)]
        rest = np.flatnonzero(layer.signs)
        if is_closed(segments[rest]):
            return layer

        parts = np.append(openings.part_of_face[faces], bridge_parts)
        is_solid = openings.is_solid[parts]
        torn = rest[_is_of_open_part(segments[rest], parts[rest])]
        chains = [torn[run] for run in open_chains(segments[torn], is_solid[torn], self._outward)]
        closed = segments[np.setdiff1d(rest, np.concatenate(chains))]
        closed_points, barred_points = np.sort(end_keys(closed)[0]), keys_of(barred)
        points, degrees = np.unique(keys_of(segments[has_length(segments)]), return_counts=True)
        others, outlines = cache(others), [closed]

        def is_guess(loop: JoinedChains) -> bool:
            """Whether the loop is made of sheets, with more than cracks between them."""
            if any(is_solid[chains[number]].any() for number in loop.chains):
                return False
            return not loop.is_only_cracked or bool(np.isin(keys_of(loop.path), points[degrees > 2]).any())

        found = join_chains([segments[chain] for chain in chains], self._max_gap, barred)
        # Each guess is tested against all that is surer, or larger.
        ranked = sorted(
            ((one.is_loop and is_guess(one), one) for one in found),
            key=lambda pair: -abs(pair[1].area) if pair[0] else -np.inf,
        )
        for guessed, joined in ranked:
            own = np.concatenate([chains[number] for number in joined.chains])
            if (
                not joined.is_loop
                or joined.is_flat
                or _is_inner_wall(joined, closed_points)
                or (guessed and self._spoils(joined, np.concatenate([*outlines, others()])))
            ):
                layer.signs[own] = 0
                is_barred = len(barred) > 0 and np.isin(keys_of(joined.path[[0, -1]]), barred_points).any()
                may_bound_void = is_barred and (joined.is_flat or joined.area * self._outward < 0)
                layer.chains.append(OpenChain(joined.path, bool(may_bound_void)))
                continue
            for number, backwards in zip(joined.chains, joined.backwards, strict=True):
                layer.signs[chains[number]] = -1 if backwards else 1
            # Chains that merely run on through a junction have no gap between them.
            turns_about = np.not_equal(joined.backwards, np.roll(joined.backwards, -1))
            layer.bridges.append(joined.bridges[has_length(joined.bridges) | turns_about])
            outlines += [*joined.walked, joined.bridges]
        return layer

    def _spoils(self, loop: JoinedChains, outlines: Segments) -> bool:
        """Whether a guess could take area from closed outlines, or is made of walls within them."""
        if loop.runs_against(self._outward):
            return meets_material(loop.path, outlines)
        return bool(lie_in_material(list(map(path_of, loop.walked)), outlines).all())

    @cached_property
    def _others(self) -> GridMesh:
        return self._soup(np.flatnonzero(~self._has_face))

    def _soup(self, faces: Indices) -> GridMesh:
        return soup_of(self._mesh.vertices.take(self._mesh.faces[faces], axis=0), self._placing)


def soup_of(triangles: NDArray[np.floating], placing: Placing) -> GridMesh:
    """An unwelded mesh on the grid, from (n, 3, 3) corners."""
    corners = placing.rounded(triangles.reshape(-1, 3))
    return GridMesh(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3), placing.grid)


def _is_of_open_part(segments: Segments, parts: Indices) -> NDArray[np.bool_]:
    """A part whose own outline is closed keeps it, whatever touches it."""
    starts, ends = (scrambled(scrambled(scrambled(keys.astype(np.uint64)))) for keys in end_keys(segments))
    numbers, own = np.unique(parts, return_inverse=True)
    balances = np.zeros(len(numbers), np.uint64)
    np.add.at(balances, own, starts - ends)
    return balances[own] != 0


def _is_inner_wall(loop: JoinedChains, closed_points: Indices) -> bool:
    """Whether a gap begins and ends on outlines that are closed without it."""
    keys = np.array(end_keys(loop.bridges[has_length(loop.bridges)]))
    is_on_outline = np.searchsorted(closed_points, keys) < np.searchsorted(closed_points, keys, "right")
    return bool(is_on_outline.all(axis=0).any())
