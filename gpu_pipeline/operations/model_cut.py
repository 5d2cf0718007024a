"""Puts a model on the grid, and makes its layers: cuts of its meshes, combined as its assembly says."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.model.limits import MAX_TRIANGLES, require_within
from gpu_pipeline.model.mesh import Assembly, Mesh
from gpu_pipeline.model.settings import Settings, orientation
from gpu_pipeline.operations import shaping
from gpu_pipeline.operations.mesh_outlines import MeshOutlines
from gpu_pipeline.operations.placing import grid_for
from gpu_pipeline.operations.policy import unite
from gpu_pipeline.operations.region import Region
from gpu_pipeline.operations.scheduling import schedule_layers

Group = tuple[Mesh, ...]
"""Meshes that are cut as one."""
Rounded = dict[tuple[Group, Grid], GridMesh]


class ModelCut:
    def __init__(self, model: Assembly, settings: Settings) -> None:
        self._model = model
        self.triangles = sum(len(mesh.faces) for mesh in model.meshes(negatives=True))
        require_within(self.triangles, MAX_TRIANGLES, "triangles")
        turn = orientation(settings)
        material = _bounds(list(model.meshes()), turn)
        everything = _bounds(list(model.meshes(negatives=True)), turn)
        self.grid = grid_for(everything, float(material[0, 2]), settings)
        width, depth, height = (material[1] - material[0]).tolist()
        self.size = width, depth, height
        self.schedule = schedule_layers(settings, self.grid, height)
        self._outlines: dict[Group, MeshOutlines] = {}

    @property
    def unions(self) -> int:
        """How many `region` takes."""
        return _count_unions(self._model)

    def round_meshes(self, kept: Rounded) -> None:
        """Leaves in `kept` this model's rounded meshes and no others, using those already there."""
        keys = [(group, self.grid) for group in _groups(self._model)]
        for stale in kept.keys() - keys:
            del kept[stale]
        for key in keys:
            if key not in kept:
                mesh = Mesh.joined(key[0])
                kept[key] = GridMesh(self.grid.round_vertices(mesh.vertices), mesh.faces, self.grid)
            self._outlines[key[0]] = MeshOutlines(kept[key], self.schedule.planes)

    def region(self, job: Job) -> Region:
        if job.engine == "gpu":
            job.gpu.meshes.keep_only([outlines.mesh for outlines in self._outlines.values()])
        return self._assembly_region(job, self._model)

    def raw_cut(self, layer: int) -> NDArray[np.float64]:
        return self.grid.to_mm(np.concatenate([cut.raw_cut(layer) for cut in self._outlines.values()]))

    def _assembly_region(self, job: Job, assembly: Assembly) -> Region:
        material = self._parts_region(job, assembly.bodies)
        if not assembly.negatives:
            return material
        return shaping.difference(job, self.grid, material, self._parts_region(job, assembly.negatives))

    def _parts_region(self, job: Job, parts: Sequence[Mesh | Assembly]) -> Region:
        groups, carved = _sorted_parts(parts)
        regions = [
            unite(job, self.grid, self._outlines[group], job.settings.fill, from_host=job.engine == "hybrid")
            for group in groups
        ]
        regions += [self._assembly_region(job, assembly) for assembly in carved]
        return shaping.union(job, self.grid, *regions) if len(regions) > 1 else regions[0]


def _sorted_parts(parts: Sequence[Mesh | Assembly]) -> tuple[list[Group], list[Assembly]]:
    meshes, carved = _flattened(parts)
    return _groups_apart(meshes), carved


def _flattened(parts: Sequence[Mesh | Assembly]) -> tuple[list[Mesh], list[Assembly]]:
    """Into plain meshes, and assemblies that have something taken away."""
    meshes: list[Mesh] = []
    carved: list[Assembly] = []
    for part in parts:
        if isinstance(part, Mesh):
            meshes.append(part)
        elif part.negatives:
            carved.append(part)
        else:
            inner_meshes, inner_carved = _flattened(part.bodies)
            meshes += inner_meshes
            carved += inner_carved
    return meshes, carved


def _groups_apart(meshes: Sequence[Mesh]) -> list[Group]:
    """The fill rule holds for each mesh by itself, so only those whose boxes lie apart are cut as one."""
    boxes = np.array([mesh.bounds for mesh in meshes])
    numbers: list[int] = []
    groups: dict[int, list[Mesh]] = {}
    for index, mesh in enumerate(meshes):
        overlaps = ((boxes[:index, 0] < mesh.bounds[1]) & (mesh.bounds[0] < boxes[:index, 1])).all(axis=1)
        taken = {numbers[other] for other in np.flatnonzero(overlaps)}
        numbers.append(min({*groups, len(groups)} - taken))
        groups.setdefault(numbers[-1], []).append(mesh)
    return [tuple(group) for group in groups.values()]


def _groups(assembly: Assembly) -> Iterator[Group]:
    for groups, carved in map(_sorted_parts, (assembly.bodies, assembly.negatives)):
        yield from groups
        for inner in carved:
            yield from _groups(inner)


def _count_unions(assembly: Assembly) -> int:
    count = int(bool(assembly.negatives))
    for groups, carved in map(_sorted_parts, (assembly.bodies, assembly.negatives)):
        count += len(groups) + sum(map(_count_unions, carved)) + (len(groups) + len(carved) > 1)
    return count


def _bounds(meshes: Sequence[Mesh], turn: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(over="ignore", invalid="ignore"):
        corners = np.concatenate([mesh.bounds for mesh in meshes]) @ turn.T
    return np.array([corners.min(axis=0), corners.max(axis=0)])
