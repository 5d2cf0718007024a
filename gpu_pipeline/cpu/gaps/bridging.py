"""Works out the amendments that close every layer of some meshes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, owners_of, rising_order, run_offsets
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.gaps.account import GapAccount
from gpu_pipeline.cpu.gaps.ends import Ends
from gpu_pipeline.cpu.gaps.loose import LooseParts
from gpu_pipeline.geometry.amendments import Amendments
from gpu_pipeline.geometry.grid_mesh import Placing
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.surface.openings import LOOSE, Openings, openings_of


@dataclass(frozen=True, eq=False)
class Bridging:
    amendments: Amendments
    fallbacks: dict[int, Fallback]
    """For the layers that were open."""


def bridge(
    meshes: Sequence[Mesh],
    placing: Placing,
    planes: NDArray[np.int32],
    settings: Settings,
    cancel: CancelToken,
) -> Bridging:
    """The meshes are cut as one, but no bridge joins two of them."""
    found = {number: one for number, mesh in enumerate(meshes) if (one := openings_of(mesh, cancel))}
    if not found:
        return Bridging(Amendments.none(), {})
    work = _Work(list(found.values()), placing, planes, settings, cancel)
    first_faces = offsets_of([len(mesh.faces) for mesh in meshes])
    numbers = list(found)
    for position in np.unique(work.owner_of_side[work.ends.sides[work.loose]]).tolist():
        work.follow_chains(position, meshes[numbers[position]], int(first_faces[numbers[position]]))
    return work.finished()


class _Work:
    def __init__(
        self,
        openings: list[Openings],
        placing: Placing,
        planes: NDArray[np.int32],
        settings: Settings,
        cancel: CancelToken,
    ) -> None:
        self._openings, self._placing, self._planes = openings, placing, planes
        self._settings, self._cancel = settings, cancel
        self._max_gap = (
            (10.0 if settings.max_gap is None else settings.max_gap) / placing.grid.resolution * (1 + 1e-12)
        )
        self.owner_of_side = owners_of(offsets_of([len(one.gaps) for one in openings]))
        self._part_of_side = np.concatenate([one.parts for one in openings])
        corners = np.concatenate([one.points for one in openings]).reshape(-1, 3)
        self._sides = placing.rounded(corners).reshape(-1, 2, 3)
        self.ends = ends = Ends.of(self._sides, planes)

        gaps = np.concatenate([one.gaps for one in openings])
        first_gaps = offsets_of([one.gaps.max(initial=LOOSE) + 1 for one in openings])
        stops, starts = ends.paired(
            np.where(gaps == LOOSE, LOOSE, gaps + first_gaps[self.owner_of_side]), cancel
        )
        bridges = np.stack([ends.points.take(stops, axis=0), ends.points.take(starts, axis=0)], axis=1)
        self.loose = np.ones(len(ends.layers), bool)
        kept = np.ones(len(bridges), bool)
        if settings.max_gap is not None:
            kept = np.hypot(*(bridges[:, 1] - bridges[:, 0]).T) <= self._max_gap
        self.loose[stops[kept]] = self.loose[starts[kept]] = False
        kept &= has_length(bridges)
        self._bridges, self._stops = bridges.compress(kept, axis=0), stops[kept]
        self._layers = ends.layers[self._stops]
        self._signs = np.ones(len(self._bridges), np.int8)

        self._later_bridges: list[tuple[int, NDArray[np.int32]]] = []
        self._changes = [np.empty((0, 3), np.int64)]
        self._polylines: dict[int, list[NDArray[np.int32]]] = {}

    def follow_chains(self, owner: int, mesh: Mesh, first_face: int) -> None:
        ends, openings = self.ends, self._openings[owner]
        own = self.loose & (self.owner_of_side[ends.sides] == owner)
        loose = LooseParts(
            mesh,
            openings,
            self._part_of_side[ends.sides[own]],
            self._placing,
            self._max_gap,
            self._settings.fill,
        )
        sides = ends.sides[self._stops]
        known = np.flatnonzero(self.owner_of_side[sides] == owner)
        known = known[loose.has_part[self._part_of_side[sides[known]]]]
        layers, known_layers = np.unique(ends.layers[own]), self._layers[known]
        cuts = loose.cuts(self._planes[layers], self._cancel)
        for layer, (segments, faces) in zip(layers.tolist(), cuts, strict=True):
            here = known[slice(*np.searchsorted(known_layers, [layer, layer + 1]))]
            decided = loose.decide(
                np.concatenate([segments, self._bridges[here]]),
                faces,
                self._part_of_side[sides[here]],
                self._planes[layer],
            )
            signs, self._signs[here] = np.split(decided.signs, [len(faces)])
            self._changes.append(np.c_[np.full(len(faces), layer), first_face + faces, signs][signs != 1])
            self._later_bridges += [(layer, bridges) for bridges in decided.bridges]
            if decided.polylines:
                self._polylines.setdefault(layer, []).extend(decided.polylines)

    def finished(self) -> Bridging:
        bridges, layers = self._bridges, self._layers
        changes = np.concatenate(self._changes)
        if self.loose.any():
            bridges = np.where((self._signs < 0)[:, None, None], bridges[:, ::-1], bridges)[self._signs != 0]
            bridges = np.concatenate([bridges, *(more for _, more in self._later_bridges)])
            layers = np.concatenate(
                [layers[self._signs != 0], *(np.full(len(more), at) for at, more in self._later_bridges)]
            )
            order = rising_order(layers)
            bridges, layers, changes = bridges[order], layers[order], changes[rising_order(changes[:, 0])]
        account = GapAccount(
            self._placing.grid,
            10.0 if self._settings.max_gap is None else self._settings.max_gap,
            self._sides,
            self.ends,
            bridges,
            layers,
            self._polylines,
        )
        real = has_length(bridges)
        amendments = Amendments(layers[real], bridges.compress(real, axis=0), *changes.T)
        opened: Indices = self.ends.layers[run_offsets(self.ends.layers)[:-1]]
        return Bridging(amendments, account.fallbacks(opened.tolist()))
