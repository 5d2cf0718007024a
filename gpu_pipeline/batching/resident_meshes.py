"""Keeps the meshes of the latest slice on the device."""

import weakref
from collections.abc import Sequence

from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.runtime.recording import Resident


class ResidentMeshes:
    def __init__(self) -> None:
        self._places: list[tuple[weakref.ref[GridMesh], Resident]] = []
        self._spare: list[Resident] = []

    @property
    def bytes_used(self) -> int:
        residents = [resident for _, resident in self._places] + self._spare
        return sum(buffer.size for resident in residents for buffer in list(resident.buffers.values()))

    def keep_only(self, meshes: Sequence[GridMesh]) -> None:
        """The buffers of other meshes go to those of these that have none."""
        kept = [place for place in self._places if place[0]() in meshes]
        spare = [resident for mesh, resident in self._places if mesh() not in meshes]
        self._places, self._spare = kept, spare[: len(meshes) - len(kept)]

    def place_for(self, mesh: GridMesh) -> tuple[Resident, bool]:
        """Also says whether the mesh is yet to be uploaded."""
        for known, resident in self._places:
            if known() is mesh:
                return resident, False
        self._places.append((weakref.ref(mesh), self._spare.pop() if self._spare else Resident()))
        return self._places[-1][1], True
