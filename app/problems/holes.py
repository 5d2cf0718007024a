"""The holes of a mesh, and the layers that meet them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from app.mesh_report import MeshReport, inspect_mesh
from app.problems.kinds import HOLE
from app.problems.table import Located, ProblemTable
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, toolkit


@dataclass(frozen=True, eq=False)
class RimLoops:
    """Closed loops of points, one after another."""

    points: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3)))
    sizes: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @staticmethod
    def reported(mesh: Mesh, report: MeshReport) -> RimLoops:
        return RimLoops(mesh.vertices[report.rim_vertices].astype(float), report.rim_sizes)

    @staticmethod
    def of(solid: Mesh | Assembly, cancel: CancelToken, known: Mapping[int, MeshReport] = {}) -> RimLoops:
        """`known` has the reports that were made already, by the id of their mesh."""
        return RimLoops.joined(
            [
                RimLoops.reported(mesh, known.get(id(mesh)) or inspect_mesh(mesh, cancel))
                for mesh in Assembly([solid]).meshes(negatives=True)
                if id(mesh) in known or toolkit.survey_if_open(mesh, cancel)
            ]
        )

    @staticmethod
    def joined(loops: Sequence[RimLoops]) -> RimLoops:
        every = [RimLoops(), *loops]
        return RimLoops(
            np.concatenate([one.points for one in every]), np.concatenate([one.sizes for one in every])
        )

    def transformed(self, matrix: NDArray[np.float64]) -> RimLoops:
        return RimLoops(self.points @ matrix[:3, :3].T + matrix[:3, 3], self.sizes)


def hole_problems(stack: LayerStack, rims: RimLoops) -> Located:
    if len(rims.sizes) == 0:
        return Located(ProblemTable.of(HOLE))
    offsets, points = toolkit.offsets_of(rims.sizes), rims.points
    starts, steps = offsets[:-1], points[toolkit.cyclic_next(offsets)] - points
    side_lengths = np.linalg.norm(steps, axis=1)
    lengths = np.add.reduceat(side_lengths, starts)
    centres = np.add.reduceat((points + steps / 2) * side_lengths[:, None], starts) / lengths[:, None]
    boxes = np.stack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)], axis=1)

    # As in the cut: heights are rounded to the grid, and an edge has its lower end but not its upper one.
    planes = np.rint(stack.z / stack.resolution)
    firsts, stops = np.searchsorted(planes, np.rint(boxes[:, :, 2].T / stack.resolution))
    nearest = np.searchsorted((stack.z[1:] + stack.z[:-1]) / 2, centres[:, 2])
    firsts, lasts = np.where(firsts < stops, [firsts, stops - 1], nearest)
    table = ProblemTable.of(
        HOLE,
        firsts=firsts,
        lasts=lasts,
        worsts=nearest.clip(firsts, lasts),
        amounts=lengths,
        places=centres,
        boxes=boxes[:, :, :2],
    )
    return Located(table, (), np.stack([points, points + steps], axis=1), toolkit.owners_of(offsets))
