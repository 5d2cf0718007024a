"""The steps that look for problems: in the meshes, in the flagged layers, and by each print check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from app.mending import Mended, reading_notes
from app.mesh_report import inspect_mesh
from app.plate.marks import points_under
from app.plate.project import SavedProject
from app.printers.hazards import SCREEN_CHECKS
from app.problems import Located, RimLoops, check_problems, empty_problems, hole_problems, layer_problems
from app.problems.flags import has_open_layers
from app.step import Context, Output, Sliced, Step
from gpu_pipeline import Assembly, CancelToken, LayerStack, toolkit

# The most faults of one kind that are drawn for one mesh. The counts include them all.
_MOST_DRAWN = 100_000


@dataclass(frozen=True, eq=False)
class InspectedMesh:
    counts: dict[str, int]
    shapes: dict[str, NDArray[np.float64]]
    """By kind of fault: (n, 2, 3) edges or (n, 3, 3) faces."""

    @staticmethod
    def joined(faults: list[InspectedMesh]) -> InspectedMesh:
        counts: Counter[str] = Counter()
        for one in faults:
            counts.update(one.counts)
        shapes = {kind: np.concatenate([one.shapes[kind] for one in faults]) for kind in faults[0].shapes}
        return InspectedMesh(dict(counts), shapes)

    def transformed(self, matrix: NDArray[np.float64]) -> InspectedMesh:
        moved = {kind: points_under(matrix, shapes) for kind, shapes in self.shapes.items()}
        return InspectedMesh(self.counts, moved)


# A mesh is inspected once, in its file's coordinates, however often it is moved and sliced.
_inspecting = Lock()
_rims: WeakKeyDictionary[Mended, RimLoops] = WeakKeyDictionary()
_faults: WeakKeyDictionary[Mended, InspectedMesh] = WeakKeyDictionary()


def rims_of(mended: Mended, cancel: CancelToken) -> RimLoops:
    """Much quicker than `faults_of` for a closed mesh."""
    with toolkit.holding(_inspecting, cancel):
        if mended not in _rims:
            _rims[mended] = RimLoops.of(mended.solid, cancel)
        return _rims[mended]


def faults_of(mended: Mended, cancel: CancelToken) -> InspectedMesh:
    with toolkit.holding(_inspecting, cancel):
        if mended not in _faults:
            faults, reports = [], {}
            for mesh in Assembly([mended.solid]).meshes():
                report = reports[id(mesh)] = inspect_mesh(mesh, cancel)
                corners: dict[str, NDArray[np.integer]] = {
                    "flipped_faces": mesh.faces[report.flipped_faces[:_MOST_DRAWN]],
                    "degenerate_faces": mesh.faces[report.degenerate_faces[:_MOST_DRAWN]],
                    "open_edges": report.open_edges[:_MOST_DRAWN],
                    "non_manifold_edges": report.non_manifold_edges[:_MOST_DRAWN],
                }
                shapes = {kind: mesh.vertices[indices].astype(float) for kind, indices in corners.items()}
                faults.append(InspectedMesh(report.counts(), shapes))
            _rims[mended] = RimLoops.of(mended.solid, cancel, reports)
            _faults[mended] = InspectedMesh.joined(faults)
        return _faults[mended]


def _in_layers(sliced: Sliced, *, negatives: bool) -> Iterable[tuple[Mended, NDArray[np.float64]]]:
    """Each part's mesh, and the matrix that takes it to the coordinates of the layers."""
    for mended, placed in zip(sliced.assembled.mended, sliced.assembled.plate, strict=True):
        if negatives or not placed.part.negative:
            yield mended, sliced.stack.transform @ placed.matrix


def _has_no_mesh(sliced: Sliced) -> bool:
    """True of a reproducer and of a printer file, whose solids are placeholders."""
    return not sliced.assembled.plate[0].file.model.has_mesh


def _mesh_faults(context: Context, _: object, sliced: Sliced) -> InspectedMesh:
    if _has_no_mesh(sliced):
        return InspectedMesh(Counter(), {})
    meshes = _in_layers(sliced, negatives=False)
    return InspectedMesh.joined([faults_of(one, context.cancel).transformed(to) for one, to in meshes])


def _holes(context: Context, _: object, sliced: Sliced) -> Located:
    if _has_no_mesh(sliced):
        return Located.joined([])
    meshes = _in_layers(sliced, negatives=True)
    rims = [rims_of(one, context.cancel).transformed(to) for one, to in meshes]
    holes = hole_problems(sliced.stack, RimLoops.joined(rims))
    keys = np.repeat([placed.part.key for placed in sliced.assembled.plate], [len(one.sizes) for one in rims])
    return replace(holes, table=replace(holes.table, parts=keys))


def _readings(context: Context, _: object, sliced: Sliced, holes: Located) -> list[str]:
    if _has_no_mesh(sliced):
        return []
    may_be_read_two_ways = len(holes.table) > 1 or has_open_layers(sliced.stack.fallbacks)
    return reading_notes(sliced.stack, sliced.solid, context.cancel) if may_be_read_two_ways else []


def _limits(kind: str, project: SavedProject, _: Output) -> dict[str, Any] | None:
    """The fields of `Settings` that a check depends on."""
    if kind not in project.checks.kinds:
        return None
    return project.checks.limits_of(kind) | ({"pixel": project.pixel} if kind in SCREEN_CHECKS else {})


def _limited(stack: LayerStack, limits: dict[str, Any]) -> LayerStack:
    # Validating new settings would slow every step of a drag.
    if all(getattr(stack.settings, name) == value for name, value in limits.items()):
        return stack
    return replace(stack, settings=replace(stack.settings, **limits))


def _check(kind: str, context: Context, limits: dict[str, Any], sliced: Sliced) -> LayerStack:
    stack = _limited(sliced.stack, limits)
    return context.slicer.check(stack, kind, progress=context.progress, cancel=context.cancel)


def _places(
    kind: str, context: Context, limits: dict[str, Any], sliced: Sliced, flagged: LayerStack
) -> Located:
    return check_problems(context.slicer, _limited(sliced.stack, limits), kind, flagged, context.cancel)


def _empty_layers(_: Context, are_problems: bool, sliced: Sliced) -> tuple[Sequence[int], Located]:
    return sliced.stack.empty_layers, empty_problems(sliced.stack) if are_problems else Located.joined([])


def _itself(value: Any) -> Any:
    return value


MESH_FAULTS = Step(
    name="mesh faults",
    label="Inspecting the mesh",
    run=_mesh_faults,
    lane="mesh",
    is_for_report=True,
    report=lambda faults: {"mesh": faults.counts},
)
HOLES = Step(name="holes", label="Finding holes", run=_holes, lane="mesh", problems=_itself)
READINGS = Step(
    name="readings",
    label="Pairing rims",
    run=_readings,
    needs=("slice", "holes"),
    lane="mesh",
    warnings=_itself,
)
FLAGGED_LAYERS = Step(
    name="flagged layers",
    label="Listing",
    run=lambda context, _, sliced: layer_problems(sliced.stack, context.cancel),
    lane="listing",
    problems=_itself,
)
EMPTY_LAYERS = Step(
    name="empty layers",
    label="Listing",
    run=_empty_layers,
    # The report lists them after any check, but they are problems only if they are ticked.
    inputs=lambda project, _: toolkit.EMPTY in project.checks.kinds if project.checks.kinds else None,
    lane="listing",
    problems=lambda found: found[1],
    report=lambda found: {"empty_layers": found[0]},
)
CHECKS: dict[str, Step[LayerStack]] = {
    kind: Step(
        name=kind,
        label=f"Checking: {check.label.lower()}",
        run=partial(_check, kind),
        inputs=partial(_limits, kind),
    )
    for kind, check in toolkit.CHECKS.items()
}
"""By kind: each gives the regions that its check flags."""
PLACES: dict[str, Step[Located]] = {
    kind: Step(
        name=f"{kind} places",
        label=check.label,
        run=partial(_places, kind),
        inputs=check.inputs,
        needs=("slice", kind),
        problems=_itself,
    )
    for kind, check in CHECKS.items()
}
"""By kind: each joins those regions into problems. A drag shows the regions, and has no time for this."""
