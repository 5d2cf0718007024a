"""The mesh report of the sliced models, made once for each reading of a file."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notices
from app.document.base.worker import Task, Worker
from app.document.results.slicing import Result
from app.mending import Mended
from app.mesh_report import inspect_mesh
from app.problems import RimLoops
from gpu_pipeline import Assembly, CancelToken, Mesh

# The most faults of one kind that are drawn for one mesh. The counts include them all.
_MOST_DRAWN = 100_000


@dataclass(frozen=True, eq=False)
class MeshFindings:
    counts: dict[str, int]
    shapes: dict[str, NDArray[np.float64]]
    """By kind of fault: (n, 2, 3) edges or (n, 3, 3) faces."""
    rims: RimLoops

    @staticmethod
    def joined(findings: list[MeshFindings]) -> MeshFindings:
        counts: Counter[str] = Counter()
        for one in findings:
            counts.update(one.counts)
        kinds = findings[0].shapes
        shapes = {kind: np.concatenate([one.shapes[kind] for one in findings]) for kind in kinds}
        return MeshFindings(dict(counts), shapes, RimLoops.joined([one.rims for one in findings]))

    def transformed(self, matrix: NDArray[np.float64]) -> MeshFindings:
        moved = {kind: shapes @ matrix[:3, :3].T + matrix[:3, 3] for kind, shapes in self.shapes.items()}
        return MeshFindings(self.counts, moved, self.rims.transformed(matrix))


class Inspection:
    def __init__(self, worker: Worker, events: Events, notices: Notices) -> None:
        self._worker, self._events, self._notices = worker, events, notices
        # Only the worker touches this.
        self._by_source: WeakKeyDictionary[Mended, MeshFindings] = WeakKeyDictionary()
        self._surface: object = None
        self._waiting: Result | None = None
        self.findings: MeshFindings | None = None
        """In the coordinates of the layers. None until they are known."""

    def update(self, result: Result | None) -> None:
        surface = result.surface if result else None
        if surface is self._surface:
            return
        self._surface, self._waiting, self.findings = surface, result, None
        self._worker.cancel_all()
        self._notices.dismiss("inspect")

    def start(self) -> None:
        """Call once the result is on the screen, so that this work takes no core from the first picture."""
        result, self._waiting = self._waiting, None
        if result is not None:
            failed = partial(self._notices.error, "inspect")
            self._worker.submit(
                "inspect", "Inspecting the mesh", partial(self._inspect, result), self._arrived, failed
            )

    def _inspect(self, result: Result, task: Task) -> MeshFindings:
        findings = []
        for placed, source in zip(result.request.plate, result.assembled.mended, strict=True):
            if source not in self._by_source:
                self._by_source[source] = _findings_of(source.solid, task.cancel)
            findings.append(self._by_source[source].transformed(result.stack.transform @ placed.matrix))
        return MeshFindings.joined(findings)

    def _arrived(self, findings: MeshFindings) -> None:
        self.findings = findings
        self._events.emit(Change.FINDINGS)


def _findings_of(solid: Mesh | Assembly, cancel: CancelToken) -> MeshFindings:
    findings, reports = [], {}
    for mesh in Assembly([solid]).meshes():
        report = reports[id(mesh)] = inspect_mesh(mesh, cancel)
        corners: dict[str, NDArray[np.integer]] = {
            "flipped_faces": mesh.faces[report.flipped_faces[:_MOST_DRAWN]],
            "degenerate_faces": mesh.faces[report.degenerate_faces[:_MOST_DRAWN]],
            "open_edges": report.open_edges[:_MOST_DRAWN],
            "non_manifold_edges": report.non_manifold_edges[:_MOST_DRAWN],
        }
        shapes = {kind: mesh.vertices[indices].astype(float) for kind, indices in corners.items()}
        findings.append(MeshFindings(report.counts(), shapes, RimLoops()))
    return replace(MeshFindings.joined(findings), rims=RimLoops.of(solid, cancel, reports))
