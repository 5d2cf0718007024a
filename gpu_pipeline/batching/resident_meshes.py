"""Keeps the meshes of the latest slice on the device, so that only those that changed are uploaded."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import offsets_of, run_offsets, split_by_weight
from gpu_pipeline.geometry.grid import Rounding
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.runtime.errors import UnfitError
from gpu_pipeline.runtime.loading import Fill, Load, copy_into, loads_of
from gpu_pipeline.runtime.plan import Array
from gpu_pipeline.runtime.recording import Copy, Recording, Resident
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages import cut

Table = NDArray[Any]
# Small meshes are joined, up to this many rows, and sent as one.
_JOINED_ROWS = 1 << 16
_SMALL_BYTES = 1 << 20
_SPARE_ITEMS = 1 << 12


class ResidentMeshes:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._vertices = _Packing(runner, cut.VERTICES, lambda mesh: mesh.vertices)
        self._faces = _Packing(runner, cut.FACES, lambda mesh: mesh.faces)
        self._rounding: Rounding | None = None
        self._tables: dict[Array, Resident] = {}
        self._written: dict[Array, bytes] = {}
        self._guests: ResidentMeshes | None = None

    @property
    def bytes_used(self) -> int:
        own = sum(resident.size for resident in self.bindings.values())
        return own + (self._guests.bytes_used if self._guests else 0)

    @property
    def bindings(self) -> dict[Array, Resident]:
        packed = {one.array: one.resident for one in (self._vertices, self._faces) if one.resident}
        return packed | self._tables

    def hold(self, meshes: Sequence[Mesh], rounding: Rounding) -> None:
        """Leaves just these on the device."""
        meshes, self._guests = list(dict.fromkeys(meshes)), None
        for packing in (self._faces, self._vertices):
            self._runner.require_bindable(packing.array, packing.rows_of(meshes))
        if rounding != self._rounding:
            self._vertices.firsts, self._rounding = {}, rounding
        try:
            vertices = self._vertices.repack(meshes, partial(_round_into, rounding))
            self._runner.load(vertices + self._faces.repack(meshes, copy_into))
        except UnfitError:
            self.forget()
            raise

    def holding(self, meshes: Sequence[Mesh], rounding: Rounding) -> "ResidentMeshes":
        """Itself if it has these. Otherwise they get buffers of their own, until the next `hold`."""
        for one in (self, self._guests):
            if one and one._rounding == rounding and all(mesh in one._vertices.firsts for mesh in meshes):
                return one
        self._guests = self._guests or ResidentMeshes(self._runner)
        self._guests.hold(meshes, rounding)
        return self._guests

    def choose(self, meshes: Sequence[Mesh], planes: NDArray[np.int32]) -> int:
        """Readies some of the held meshes to be cut as one. Returns their number of triangles."""
        places = np.empty(len(meshes), cut.MESH_PLACES.dtype)
        places["first_face"] = [self._faces.firsts[mesh] for mesh in meshes]
        places["first_vertex"] = [self._vertices.firsts[mesh] for mesh in meshes]
        offsets = offsets_of([len(mesh.faces) for mesh in meshes]).astype(np.uint32)
        for array, table in ((cut.MESH_PLACES, places), (cut.MESH_OFFSETS, offsets), (cut.PLANES, planes)):
            if (data := table.tobytes()) != self._written.get(array):
                self._runner.store(self._table(array, len(table)), table)
                self._written[array] = data
        self._table(cut.RANGES, int(offsets[-1]))
        return int(offsets[-1])

    def forget(self) -> None:
        """Forgets which meshes are held, but keeps the buffers for the next."""
        self._vertices.firsts, self._faces.firsts, self._guests = {}, {}, None

    def close(self) -> None:
        self.forget()
        self._vertices.resident = self._faces.resident = None
        self._tables = {}

    def _table(self, array: Array, items: int) -> Resident:
        if not _suits(self._tables.get(array), items):
            # A part that is turned has other planes in each frame.
            spare = min(items, _SPARE_ITEMS)
            self._tables = self._tables | {array: self._runner.allocate(array, items + spare)}
        return self._tables[array]


class _Packing:
    """One table of each mesh, one after the other in one buffer."""

    def __init__(self, runner: Runner, array: Array, table_of: Callable[[Mesh], Table]) -> None:
        self._runner, self.array, self._table_of = runner, array, table_of
        self.resident: Resident | None = None
        self.firsts: dict[Mesh, int] = {}

    def rows_of(self, meshes: Sequence[Mesh]) -> int:
        return sum(len(self._table_of(mesh)) for mesh in meshes)

    def repack(self, meshes: Sequence[Mesh], fill: Fill) -> list[Load]:
        """Moves those that it has to their new places. Returns the loads for the others."""
        offsets = offsets_of([len(self._table_of(mesh)) for mesh in meshes])
        # A mesh that was moved is a new one, but has the very faces of the one whose place it takes.
        held = {first: self._table_of(mesh) for mesh, first in self.firsts.items()}
        had = np.array(
            [
                first if held.get(first) is self._table_of(mesh) else self.firsts.get(mesh, -1)
                for mesh, first in zip(meshes, offsets.tolist(), strict=False)
            ]
        )
        is_new, moves = had < 0, offsets[:-1] - had
        if moves[~is_new].any() or not _suits(self.resident, offsets[-1]):
            old, new = self.resident, self._runner.allocate(self.array, int(offsets[-1]))
            recording = Recording()
            for run in _runs(np.where(is_new, np.iinfo(np.int64).max, moves)):
                if old and not is_new[run.start]:
                    first, rows = int(offsets[run.start]), int(offsets[run.stop] - offsets[run.start])
                    recording.copies_in.append(Copy(old, new, rows, int(had[run.start]), first))
            if recording.copies_in:
                self._runner.run(recording)
            self.resident = new
        self.firsts = dict(zip(meshes, offsets.tolist(), strict=False))

        assert self.resident is not None
        loads = []
        for run in (run for run in _runs(is_new) if is_new[run.start]):
            for part in split_by_weight(offsets[run.start : run.stop + 1], _JOINED_ROWS, len(run)):
                tables = [self._table_of(meshes[run[number]]) for number in part]
                table = np.concatenate(tables) if tables[1:] else tables[0]
                first = int(offsets[run[part.start]])
                loads += loads_of(self.resident, first, table, fill)
        return loads


def _round_into(rounding: Rounding, vertices: Table, target: Table) -> None:
    rounding.round_into(target.view(np.int32).reshape(-1, 3), vertices)


def _suits(resident: Resident | None, items: int) -> bool:
    if resident is None:
        return False
    size = items * resident.dtype.itemsize
    return size <= resident.size <= max(2 * size, _SMALL_BYTES)


def _runs(values: Table) -> Iterator[range]:
    """The runs of equal neighbours."""
    return starmap(range, pairwise(run_offsets(values).tolist()))
