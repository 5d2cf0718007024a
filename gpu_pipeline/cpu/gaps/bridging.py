"""Works out the amendments that close every layer of some meshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, owners_of, rising_order
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.cpu.cut import Amendments, PlaneRanges, cut_segments
from gpu_pipeline.cpu.gaps.account import GapAccount
from gpu_pipeline.cpu.gaps.ends import Ends
from gpu_pipeline.cpu.gaps.loose import LooseParts, OpenChain, soup_of
from gpu_pipeline.geometry.grid import Placing
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.surface.openings import LOOSE, Openings, openings_of
from gpu_pipeline.surface.survey import Surveyor, survey_on_host

# Millimetres. With no limit set, holes in solids are bridged at any width, and other gaps up to this.
_AUTOMATIC_GAP = 10.0


@dataclass(frozen=True, eq=False)
class Bridging:
    amendments: Amendments
    account: GapAccount | None
    """None if no mesh is open."""


def bridge(
    meshes: Sequence[Mesh],
    placing: Placing,
    planes: NDArray[np.int32],
    settings: Settings,
    cancel: CancelToken,
    surveyor: Surveyor = survey_on_host,
) -> Bridging:
    """The meshes are cut as one, but no bridge joins two of them."""
    found = {
        number: one for number, mesh in enumerate(meshes) if (one := openings_of(mesh, cancel, surveyor))
    }
    if not found:
        return Bridging(Amendments.none(), None)
    work = _BridgeBuilder(
        [meshes[number] for number in found], list(found.values()), placing, planes, settings, cancel
    )
    first_faces = offsets_of([len(mesh.faces) for mesh in meshes])
    numbers = list(found)
    for position in np.unique(work.owner_of_side[work.ends.sides[work.loose]]).tolist():
        work.follow_chains(position, meshes[numbers[position]], int(first_faces[numbers[position]]))
    return work.finished()


class _BridgeBuilder:
    def __init__(
        self,
        meshes: list[Mesh],
        openings: list[Openings],
        placing: Placing,
        planes: NDArray[np.int32],
        settings: Settings,
        cancel: CancelToken,
    ) -> None:
        self._openings, self._placing, self._planes = openings, placing, planes
        self._settings, self._cancel = settings, cancel
        self._max_gap_mm = _AUTOMATIC_GAP if settings.max_gap is None else settings.max_gap
        self._max_gap = self._max_gap_mm / placing.grid.resolution * (1 + 1e-12)
        self.owner_of_side = owners_of(offsets_of([len(one.gaps) for one in openings]))
        self._part_of_side = np.concatenate([one.parts for one in openings])
        pairs = list(zip(meshes, openings, strict=True))
        corners = np.concatenate([mesh.vertices[one.ends.ravel()] for mesh, one in pairs])
        self._patches = np.concatenate([mesh.vertices[one.patches] for mesh, one in pairs])
        self._sides = placing.rounded(corners).reshape(-1, 2, 3)
        self.ends = ends = Ends.of(self._sides, planes)

        gaps = np.concatenate([one.gaps for one in openings])
        first_gaps = offsets_of([one.gaps.max(initial=LOOSE) + 1 for one in openings])
        self._gaps = np.where(gaps == LOOSE, LOOSE, gaps + first_gaps[self.owner_of_side])
        self._patch_gaps = np.concatenate(
            [one.patch_gaps + first_gaps[at] for at, one in enumerate(openings)]
        )
        stops, starts = ends.paired(self._gaps, np.concatenate([one.mouths for one in openings]), cancel)
        bridges = np.stack([ends.points.take(stops, axis=0), ends.points.take(starts, axis=0)], axis=1)
        self.loose = np.ones(len(ends.layers), bool)
        kept = np.ones(len(bridges), bool)
        if settings.max_gap is not None:
            kept = np.hypot(*(bridges[:, 1] - bridges[:, 0]).T) <= self._max_gap
        self.loose[stops[kept]] = self.loose[starts[kept]] = False
        # Ends that the limit parts seek no other partner. Otherwise a lower limit could close more.
        self._barred = np.zeros(len(ends.layers), bool)
        self._barred[stops[~kept]] = self._barred[starts[~kept]] = True
        kept &= has_length(bridges)
        self._bridges, self._stops = bridges.compress(kept, axis=0), stops[kept]
        self._layers = ends.layers[self._stops]
        self._signs = np.ones(len(self._bridges), np.int8)

        self._later_bridges: list[tuple[Indices, Segments]] = []
        self._changes = [np.empty((0, 3), np.int64)]
        self._chains: dict[int, list[OpenChain]] = {}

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
        barred = np.flatnonzero(own & self._barred)
        layers, known_layers, barred_layers = (
            np.unique(ends.layers[own]),
            self._layers[known],
            ends.layers[barred],
        )
        cuts = loose.cuts(self._planes[layers], self._cancel)
        for layer, (segments, faces) in zip(layers.tolist(), cuts, strict=True):
            here = known[slice(*np.searchsorted(known_layers, [layer, layer + 1]))]
            is_own = loose.has_part[self._part_of_side[sides[here]]]
            here, elsewhere = here[is_own], here[~is_own]
            decided = loose.decide(
                np.concatenate([segments, self._bridges[here]]),
                faces,
                self._part_of_side[sides[here]],
                ends.points[barred[slice(*np.searchsorted(barred_layers, [layer, layer + 1]))]],
                partial(loose.outlines_of_others, self._planes[layer], self._bridges[elsewhere]),
            )
            signs, self._signs[here] = np.split(decided.signs, [len(faces)])
            self._changes.append(np.c_[np.full(len(faces), layer), first_face + faces, signs][signs != 1])
            self._later_bridges += [(np.full(len(more), layer), more) for more in decided.bridges]
            if decided.chains:
                self._chains.setdefault(layer, []).extend(decided.chains)

    def finished(self) -> Bridging:
        changes = np.concatenate(self._changes)
        changes = changes[rising_order(changes[:, 0])]
        bridges, layers = self._all_bridges(self._signs, self._later_bridges)
        account = GapAccount(
            self._placing.grid,
            self._max_gap_mm,
            self._sides,
            self.ends,
            bridges,
            layers,
            self._chains,
        )
        if len(self._patch_gaps):
            is_replaced, cuts = self._patch_cuts()
            bridges, layers = self._all_bridges(self._signs * ~is_replaced, [*self._later_bridges, cuts])
        real = has_length(bridges)
        return Bridging(Amendments(layers[real], bridges.compress(real, axis=0), *changes.T), account)

    def _all_bridges(
        self, signs: NDArray[np.int8], more: list[tuple[Indices, Segments]]
    ) -> tuple[Segments, Indices]:
        """The bridges across holes, kept or turned by `signs`, and `more`, with their layers in order."""
        if not more and (signs == 1).all():
            return self._bridges, self._layers
        bridges = np.where((signs < 0)[:, None, None], self._bridges[:, ::-1], self._bridges)[signs != 0]
        bridges = np.concatenate([bridges, *(added for _, added in more)])
        layers = np.concatenate([self._layers[signs != 0], *(at for at, _ in more)])
        order = rising_order(layers)
        return bridges[order], layers[order]

    def _patch_cuts(self) -> tuple[NDArray[np.bool_], tuple[Indices, Segments]]:
        """Which bridges are replaced, and the cuts of patches, in layers that wholly bridge their holes."""
        keys = self.ends.layers << 32 | self._gaps[self.ends.sides] - LOOSE
        is_whole = ~np.isin(keys, np.append(keys[self.loose], keys[self._stops[self._signs != 1]]))
        soup = soup_of(self._patches, self._placing)
        layers, triangles = PlaneRanges.of(soup, self._planes).by_layer()
        cut_keys = layers << 32 | self._patch_gaps[triangles] - LOOSE
        used = np.isin(cut_keys, keys[is_whole])
        cuts = cut_segments(soup, triangles[used], self._planes[layers[used]])
        return np.isin(keys[self._stops], cut_keys[used]), (layers[used], cuts)
